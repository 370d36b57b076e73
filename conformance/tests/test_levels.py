from pathlib import Path

import pytest
from harness import broken, digests, isobit, isobit_json, refusal

SOME = ["conform", "--device=cpu", "--filter=mul/f16/exact/*"]


def cases_of(*words, **options):
    return isobit_json(*words, **options)["devices"][0]["cases"]


def test_every_16_bit_input_of_a_cast_is_right():
    words = ["conform", "--device=cpu", "--level=exhaustive", "--filter=cast/*16/*every*"]
    assert [case["ulp_histogram"] for case in cases_of(*words)] == [[2**16]] * 16


@pytest.mark.parametrize(
    ("plugin", "name"),
    [
        ("truncating_bf16", "cast/f32/exact/to-bf16-every-3f800000"),
        ("saturating_overflow", "add/f16/exact/every-7b000000"),
    ],
)
def test_a_piece_of_a_sweep_passes_the_cpu_and_fails_a_broken_plugin(plugin, name):
    words = ["conform", *broken(plugin), "--device=cpu", f"--device={plugin}", "--level=exhaustive"]
    good, bad = isobit_json(*words, "--filter", name, status=1)["devices"]
    assert good["cases"][0]["ulp_histogram"] == [2**22]
    assert bad["cases"][0]["mismatch"]["inputs"]


def test_shards_share_out_the_cases():
    shards = [cases_of(*SOME, f"--shard={index}/3") for index in [1, 2, 3]]
    whole = cases_of(*SOME)
    assert shards == [whole[0::3], whole[1::3], whole[2::3]]
    for shard in ["0/3", "4/3", "3", "1/0", "a/b"]:
        assert "--shard" in refusal(*SOME, "--shard", shard)
    assert "is empty" in refusal(*SOME, "--shard=999/999")


def test_the_cases_depend_on_the_seed_but_not_on_the_level_or_the_jobs(cpu):
    full = digests(isobit_json(*SOME, "--level=full", "--jobs=3"))
    quick = {name: digest for name, digest in digests(cpu).items() if name.startswith("mul/f16")}
    assert quick.items() < full.items()
    assert (
        digests(isobit_json(*SOME, "--seed=1"))["mul/f16/exact/bell"] != full["mul/f16/exact/bell"]
    )


def test_a_resumed_run_reports_what_a_whole_one_does():
    words = ["conform", *broken("half_claiming_0_ulp"), "--filter=sum/f16/*/b*"]
    whole = cases_of(*words, status=1)
    isobit(*words, "--resume=journal", status=1)
    lines = Path("journal").read_text().splitlines(keepends=True)
    Path("journal").write_text("".join(lines[:-2]) + lines[-2][:20])
    for resumed in [len(whole) - 2, len(whole)]:
        report = isobit_json(*words, "--resume=journal", status=1)
        assert report["resumed"] == resumed
        assert report["devices"][0]["cases"] == whole


def test_a_journal_serves_only_its_own_run_and_no_other_file_is_touched():
    isobit(*SOME, "--resume=journal")
    journal = Path("journal").read_text()
    Path("damaged").write_text(journal.replace('"passed"', '"splendid"', 1))
    Path("notes").write_text("precious")
    for flag in ["--seed=1", "--option=isa=scalar", "--max-ulp=3"]:
        assert "another run" in refusal(*SOME, "--resume=journal", flag)
    assert "line 2 is damaged" in refusal(*SOME, "--resume=damaged")
    assert "not a journal" in refusal(*SOME, "--resume=notes")
    assert (Path("journal").read_text(), Path("notes").read_text()) == (journal, "precious")

import json

import pytest
from harness import ROOT, digests, isobit_json

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
REQUIRED = [
    *(f"{op}/{dtype}/*" for op in ["add", "mul", "less", "relu"] for dtype in ["f32", *INTEGERS]),
    *("matmul/i8/*", "matmul/f32/*", "sum/f32/*", "copy/*"),
]


def assert_has_the_recorded_digests(*flags):
    """Those are the CPU's, as another test checks."""
    report = isobit_json("conform", "--device=rtl", "--jobs=1", *flags)
    cases = report["devices"][0]["cases"]
    assert {case["name"].split("/")[3] for case in cases if case["status"] == "skipped"} <= {
        *("native-handles", "native-context", "routines")
    }
    own = {name: digest for name, digest in digests(report).items() if digest is not None}
    recorded = digests(json.loads((ROOT / "conformance/digests.json").read_text()))
    assert own
    assert own.items() <= recorded.items()


def test_every_op_of_the_chip_conforms_with_the_digests_of_the_cpu():
    assert_has_the_recorded_digests(*(f"--require={glob}" for glob in REQUIRED))


@pytest.mark.parametrize(
    ("options", "glob"),
    [
        ("memory_words=1", "matmul/i8/exact/[bcnrs]*"),
        ("memory_words=1", "matmul/f32/exact/b*"),
        ("memory_words=7", "add/*32/exact/[b-s]*"),
        ("memory_words=13", "sum/f32/exact/[cs]*"),
        ("memory_words=37", "matmul/f32/exact/[bcr]*"),
        ("multipliers=1", "matmul/i8/exact/[blrs]*"),
        ("multipliers=3 memory_words=50", "matmul/f32/exact/sp*"),
    ],
)
def test_tiles_and_fewer_multipliers_change_no_bit(options, glob):
    flags = [f"--option={option}" for option in options.split()]
    assert_has_the_recorded_digests(*flags, f"--filter={glob}", f"--require={glob}")

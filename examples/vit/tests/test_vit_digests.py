import shutil

import numpy as np
import pytest
from harness import BUILD, broken, isobit, isobit_json, need_plugin
from samples import script_for
from vit_support import VIT, needs_vit, photograph, run_with_pytorch, vit

pytestmark = needs_vit

# Of the first random image's logits, as in docs/vit.md.
TINY = {"f32": "f8ca8adea45f3bfe", "f16": "9a1e750743996825", "bf16": "8ace4b28cf9b6488"}
FULL = "48c1b4d34f60819b"


def image_digests(*flags, **options):
    return [image["digest"] for image in vit("--seeded=tiny", *flags, **options)["images"]]


@pytest.mark.parametrize("isa", ["scalar", "sse4", "avx2", "avx512", "amx", "neon"])
def test_every_instruction_set_and_thread_count_gives_one_digest(isa):
    levels = ["scalar", "sse4", "avx2", "avx512", "amx"]
    best = vit_device()["driver"].split(",")[0]
    if isa not in (levels[: levels.index(best) + 1] if best in levels else ["scalar", best]):
        pytest.skip(f"this processor lacks {isa}")
    for dtype, digest in TINY.items():
        for threads in (1, 2):
            flags = [f"--option=isa={isa}", f"--threads={threads}", f"--dtype={dtype}"]
            assert image_digests(*flags) == [digest]


def vit_device():
    devices = isobit_json("devices")["devices"]
    return next(device for device in devices if device["id"] == "cpu:0")


def test_an_image_has_one_digest_in_any_batch():
    digests = image_digests("--count=8")
    assert (digests[0], len(set(digests))) == (TINY["f32"], 8)
    for flag in ["--batch=1", "--batch=3", "--option=route=residues"]:
        assert image_digests("--count=8", flag) == digests


def test_the_digests_are_those_of_the_saved_logits():
    report = vit("--seeded=tiny", "--count=2", "--save-logits=logits.npy")
    np.save("second.npy", np.load("logits.npy")[1])
    assert isobit_json("run", "copy", "logits.npy")["digest"] == report["digest"]
    assert isobit_json("run", "copy", "second.npy")["digest"] == report["images"][1]["digest"]


@pytest.mark.parametrize(
    ("flag", "tolerance"), [("--mode=fast", 1e-4), ("--dtype=f16", 0.02), ("--dtype=bf16", 0.15)]
)
def test_less_precision_gives_other_logits_nearby(flag, tolerance):
    vit("--seeded=tiny", "--count=8", "--save-logits=exact.npy")
    vit("--seeded=tiny", "--count=8", "--save-logits=other.npy", flag)
    assert 0 < np.abs(np.load("other.npy") - np.load("exact.npy")).max() < tolerance


def test_the_full_size_has_its_digest():
    assert vit("--seeded=full", "--threads=1")["digest"] == FULL


def test_all_devices_give_one_digest(monkeypatch):
    need_plugin("opencl")
    need_plugin("level_zero")
    driver = BUILD / "plugins/level_zero/tests/libze_test_driver.so"
    monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", str(driver))
    # Then PoCL builds each kernel once, for groups of any size.
    monkeypatch.setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")
    expected = image_digests("--count=8")
    for batch in (1, 8):
        report = vit("--seeded=tiny", "--count=8", f"--batch={batch}", "--all-devices")
        rows = {row["device"]: row for row in report["devices"] if "failure" not in row}
        assert report["agree"]
        assert rows.keys() >= {"cpu:0", "opencl:0", "level_zero:0"}
        for row in rows.values():
            assert [image["digest"] for image in row["images"]] == expected


def test_a_device_with_other_bits_fails_the_comparison(tmp_path):
    (tmp_path / "plugins").mkdir()
    shutil.copy(broken("f32_accumulation")[1], "plugins")
    environment = {"ISOBIT_PLUGIN_PATH": str(tmp_path / "plugins"), "OCL_ICD_VENDORS": "absent"}
    table = isobit("--seeded=tiny", "--all-devices", program=VIT, env=environment, status=1).stdout
    rows = {line.split()[0]: line for line in table.splitlines() if line}
    assert TINY["f32"] in rows["cpu:0"]
    assert TINY["f32"] not in rows["f32_accumulation:0"]
    assert table.endswith("The digests differ.\n")


@pytest.mark.emulated
def test_neon_decodes_the_same_pixels_and_gives_the_same_digests(tmp_path):
    program = BUILD / "aarch64/examples/vit/vit"
    if not program.exists():
        pytest.skip(f"{program} is not built; `./dev test --only emulated` builds it")
    arm = script_for("qemu-aarch64", "-L", BUILD / "sysroot-aarch64", "-cpu", "cortex-a53", program)
    for dtype, digest in TINY.items():
        assert image_digests("--option=isa=neon", f"--dtype={dtype}", program=arm) == [digest]
    (tmp_path / "images").mkdir()
    run_with_pytorch("pillow_images.py", "images")
    images = [photograph(), *tmp_path.glob("images/*g")]
    assert image_digests(*images, program=arm) == image_digests(*images)

import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, ROOT, isobit, isobit_json, refusal
from samples import agreeing_cases, script_for

GLIBC = r"ld-linux|lib(c|m|dl|rt|pthread)\.so"


def unpack(name, *flags):
    subprocess.run([sys.executable, ROOT / "scripts/bundle.py", BUILD, *flags], check=True)
    with tarfile.open(BUILD / name) as archive:
        archive.extractall("some where")
    return Path("some where/isobit-bundle").resolve()


def loaded_from_outside(top, *words, **options):
    """The output of a command, and the names of the libraries that it took from the machine."""
    result = isobit(*words, **options)
    loaded = [Path(path) for path in re.findall(r"calling init: (.*)", result.stderr)]
    outside = [path.name for path in loaded if not path.is_relative_to(top)]
    assert len(loaded) > len(outside)
    return result.stdout, outside


def stated_glibc(top):
    return re.search(r"glibc (2\.\d+) or newer", (top / "README.txt").read_text())[1]


def test_the_bundle_runs_elsewhere_on_its_own_libraries():
    top = unpack("isobit-bundle.tar.xz")
    assert stated_glibc(top)
    options = {"program": top / "bin/isobit", "env": {"LD_DEBUG": "libs"}}
    words = ["bench", "--filter", "matmul/f32/32x128", "--filter", "*-vector-matrix"]
    output, outside = loaded_from_outside(top, *words, **options)
    assert "oneDNN" in output
    assert all(re.match(GLIBC, name) for name in outside), outside

    built = {file.name for file in BUILD.glob("plugins/*.so")}
    assert {file.name for file in top.glob("lib/isobit/*")} == built
    np.save("x.npy", np.float32([0.1, 0.2, 0.3]))
    digest = isobit_json("run", "sum", "x.npy")["digest"]
    for device in ("rtl", "webgpu"):
        if f"isobit_{device}.so" in built:
            words = ["run", "sum", "x.npy", f"--device={device}", "--json"]
            output, outside = loaded_from_outside(top, *words, **options)
            assert digest in output
            # The Vulkan drivers, and what they link, are the machine's.
            assert not {"libvulkan.so.1", "libwgpu_native.so", "libstdc++.so.6"} & {*outside}


def only_glibc():
    """An Arm machine's root, with nothing else on it."""
    sysroot, root = BUILD / "sysroot-aarch64", Path("raspberry").resolve()
    (root / "lib").mkdir(parents=True)
    for file in sysroot.glob("lib/aarch64-linux-gnu/*.so.*"):
        if re.match(GLIBC, file.name):
            shutil.copy(file, root / "lib")
    return root


def assert_loads_on_pages_of(size, file):
    headers = subprocess.check_output(["readelf", "-lW", file], text=True)
    segments = re.findall(r"LOAD +(\S+) (\S+)", headers)
    assert segments
    assert all(int(offset, 16) % size == int(start, 16) % size for offset, start in segments), file


@pytest.mark.emulated
def test_the_arm_bundle_runs_on_a_raspberry_pi_with_only_glibc(cpu):
    if not (BUILD / "aarch64/tools/isobit").exists():
        pytest.skip("there is no Arm build; `./dev test --only emulated` makes it")
    top = unpack("isobit-bundle-aarch64.tar.xz", "--arm")
    emulator = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", only_glibc()]
    tool = script_for(*emulator, top / "bin/isobit")
    devices = isobit_json("devices", program=tool)["devices"]
    assert [(one["id"], one["driver"].split(",")[0]) for one in devices] == [("cpu:0", "neon")]
    agreeing_cases(cpu, tool, ["*/f32/exact/*short"], "--in-process")
    vit = script_for(*emulator, top / "bin/vit", path="vit")
    on_this_machine = isobit_json("--seeded=tiny", program=BUILD / "examples/vit/vit")
    assert isobit_json("--seeded=tiny", program=vit)["digest"] == on_this_machine["digest"]

    assert "Linux on aarch64" in (top / "README.txt").read_text()
    # Raspberry Pi OS 12 has glibc 2.36, and on a Pi 5 pages of 16 KiB, which QEMU does not show.
    assert int(stated_glibc(top).split(".")[1]) <= 36
    for file in [*top.glob("bin/*"), *top.rglob("*.so*")]:
        assert_loads_on_pages_of(16384, file)
    assert {"libdnnl2", "libstdc++6"} <= {file.stem for file in top.glob("licenses/*")}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--arch", "sparc"], "--arch takes aarch64 or this machine's own"),
        (["--arch="], "not ''"),
        (["--arch"], "takes only --arch ARCHITECTURE, not '--arch'"),
        (["aarch64"], "takes only --arch ARCHITECTURE, not 'aarch64'"),
        (["--arch", "aarch64", "--fast"], "not '--arch aarch64 --fast'"),
    ],
)
def test_unknown_arguments_are_refused(words, message):
    assert message in refusal("bundle", *words, program=ROOT / "dev")

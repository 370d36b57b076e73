"""pip builds the wheel from a git URL, and installs it in a clean environment."""

import os
import shutil
import sys

import pytest
from harness import BUILD, isobit, isobit_json
from outside import commit_a_copy

WHEELS = BUILD / "wheels"
CPU_ONLY = ["auto_features=disabled", "mpi=auto"]
PROGRAM = """
import isobit, numpy
print(isobit.sum(numpy.float32([1e8, 1, -1e8])), isobit.__file__)
try:
    isobit.torch
except ModuleNotFoundError as error:
    print(error)
"""


@pytest.mark.wheel
def test_the_wheel_holds_the_package_its_types_the_plugins_and_the_command(tmp_path):
    if not WHEELS.exists():
        pytest.skip(f"there is no {WHEELS}; `./dev test` fills it")
    commit_a_copy(tmp_path / "source")
    offline = ["--no-index", f"--find-links={WHEELS}"]
    settings = [f"-Csetup-args=-D{option}" for option in CPU_ONLY + werror()]
    # With the paths relative to the clone, ccache has the main build's objects.
    caching = {"TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path)}
    isobit(
        *["-m", "pip", "wheel", "--no-deps", *offline, *settings, f"git+file://{tmp_path}/source"],
        program=sys.executable,
        env=caching,
    )
    shutil.rmtree("source")
    (wheel,) = tmp_path.glob("isobit-*.whl")
    isobit("-m", "venv", "--without-pip", "clean", program=sys.executable)
    python, command = tmp_path / "clean/bin/python", tmp_path / "clean/bin/isobit"
    isobit("-m", "pip", f"--python={python}", "install", *offline, wheel, program=sys.executable)

    first, second = isobit("-I", "-c", PROGRAM, program=python).stdout.splitlines()
    assert first.startswith(f"1.0 {tmp_path}/clean/")
    assert second.startswith("isobit.torch needs PyTorch")
    assert [one["id"] for one in isobit_json("devices", program=command)["devices"]] == ["cpu:0"]
    words = ["conform", "--device=cpu", "--filter=sum/f32/*"]
    ours, theirs = isobit_json(*words), isobit_json(*words, program=command)
    assert theirs["devices"][0]["digest"] == ours["devices"][0]["digest"]

    (tmp_path / "typed.py").write_text("import isobit\nisobit.sum([1.0], axes=0)\n")
    checking = ["-m", "mypy", f"--python-executable={python}", "typed.py"]
    complaints = isobit(*checking, program=sys.executable, status=1).stdout
    assert 'Unexpected keyword argument "axes" for overloaded function "sum"' in complaints
    errors = {line.split(": ")[0] for line in complaints.splitlines() if ": error:" in line}
    assert errors == {"typed.py:2"}


def werror():
    return ["werror=true"] if os.environ.get("CI") == "true" else []

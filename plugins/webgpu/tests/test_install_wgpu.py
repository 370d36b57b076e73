"""scripts/install_wgpu.sh, with stand-ins for micromamba and pip that note each call."""

import os
import subprocess
from pathlib import Path

from harness import ROOT

UNPACK_WHEEL = """
while [ "$1" != --target ]; do shift; done
mkdir -p "$2/wgpu/resources" && cd "$2/wgpu/resources" &&
touch webgpu.h wgpu.h libwgpu_native-release.so
"""
SCRIPT = f"""
set -euo pipefail
root={ROOT} build=$PWD/build venv=$PWD
source $root/scripts/install.sh
source $root/scripts/install_wgpu.sh
install_wgpu
"""


def install(pip, ci="false"):
    """Returns the result, and the programs that it called. micromamba always fails."""
    Path("bin").mkdir(exist_ok=True)
    Path("build").mkdir(exist_ok=True)
    calls = Path("calls").resolve()
    calls.write_text("")
    for name, body in {"micromamba": "exit 1", "pip": pip}.items():
        Path("bin", name).write_text(f"#!/bin/sh\necho {name} >>{calls}\n{body}\n")
        Path("bin", name).chmod(0o755)
    environment = os.environ | {"CI": ci, "PATH": f"{Path.cwd()}/bin:{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", "-c", SCRIPT], env=environment, capture_output=True, text=True, check=False
    )
    return result, calls.read_text().split()


def test_the_wheel_serves_where_conda_does_not_and_is_fetched_once():
    result, calls = install(UNPACK_WHEEL)
    assert (result.returncode, calls) == (0, ["micromamba", "pip"])
    assert Path("build/wgpu/lib/libwgpu_native.so").exists()
    assert Path("build/wgpu/include/webgpu.h").exists()
    result, calls = install("exit 1")
    assert (result.returncode, result.stderr, calls) == (0, "", [])


def test_a_failed_fetch_turns_the_backend_off_but_fails_ci():
    for expected in [["micromamba", "pip"], []]:
        result, calls = install("exit 1")
        assert (result.returncode, calls) == (0, expected)
        assert "the webgpu backend is off" in result.stderr
    assert install("exit 1", ci="true")[0].returncode == 2

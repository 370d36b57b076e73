"""The Python package in the build tree. Importing this skips a test module where there is none."""

import importlib
import os
import subprocess
import sys

import pytest
from harness import BUILD

FOLDER = BUILD / "host/python"
ENVIRONMENT = {"PYTHONPATH": str(FOLDER)}

if not any(FOLDER.glob("isobit/_native.*.so")):
    pytest.skip("the Python package is not built", allow_module_level=True)
sys.path.insert(0, str(FOLDER))
isobit = importlib.import_module("isobit")


def run_python(code, status=0):
    """In a process of its own, which must print nothing on standard error if it succeeds."""
    result = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert result.returncode == status, result.stderr
    assert status != 0 or result.stderr == ""
    return result

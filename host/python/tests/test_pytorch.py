"""Runs the tests in pytorch/, in the Python that has PyTorch. Loading that takes long, so once."""

import os
import subprocess
from pathlib import Path

import pytest
from built_package import ENVIRONMENT
from harness import BUILD

PYTHON = BUILD / "pytorch/bin/python"


def test_pytorchs_tensors_ops_and_models():
    if not PYTHON.exists():
        pytest.skip(f"there is no {PYTHON}; ./dev test installs it")
    command = [PYTHON, "-m", "pytest", "-qrfEs", "--tb=short", Path(__file__).parent / "pytorch"]
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    result = subprocess.run(
        command, env=environment | ENVIRONMENT, capture_output=True, text=True, timeout=1800
    )
    print(result.stdout)
    assert result.returncode == 0, result.stderr[-5000:]

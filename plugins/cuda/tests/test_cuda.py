import subprocess

import pytest
from harness import BUILD, isobit_json, need_plugin


@pytest.mark.parametrize(
    "command", [["cuda_test"], ["cuda_test", "[fault]"], ["runtime_test"]], ids=" ".join
)
def test_on_a_gpu(command, monkeypatch):
    need_plugin("cuda")
    if "cuda:0" not in [device["id"] for device in isobit_json("devices")["devices"]]:
        pytest.skip("there is no NVIDIA GPU")
    monkeypatch.setenv("ISOBIT_TEST_DEVICES", "cuda")
    subprocess.run([BUILD / "testing" / command[0], *command[1:]], check=True, timeout=600)

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, isobit_json, refusal
from samples import assert_sample_agrees, script_for

pytestmark = pytest.mark.emulated

# QEMU's name for each processor, and the instruction set that the plugin must choose there.
LEGS = {"qemu64": "scalar", "cortex-a53": "neon"}


def emulated(processor, program="tools/isobit"):
    if os.uname().machine != "x86_64":
        pytest.skip("the emulated legs are set up on x86-64 only")
    if processor == "cortex-a53":
        build, emulator = BUILD / "aarch64", ["qemu-aarch64", "-L", BUILD / "sysroot-aarch64"]
    else:
        build, emulator = BUILD, ["qemu-x86_64"]
    if shutil.which(emulator[0]) is None:
        pytest.skip(f"{emulator[0]} is not installed")
    if not (build / program).exists():
        pytest.skip(f"{build / program} is not built; `./dev test --only emulated` builds it")
    return script_for(*emulator, "-cpu", processor, build / program)


@pytest.mark.parametrize("processor", LEGS)
def test_an_emulated_processor_has_the_same_digests(cpu, processor):
    assert_sample_agrees(cpu, emulated(processor), "--in-process")


@pytest.mark.parametrize(("processor", "isa"), [*LEGS.items(), ("Westmere", "sse4")])
def test_every_plugin_loads_and_the_cpu_chooses_what_the_processor_has(processor, isa):
    # With no driver to find, only our own code and the libraries that it links are loaded.
    Path("no drivers").mkdir()
    variables = ["OCL_ICD_VENDORS", "VK_ICD_FILENAMES"]
    environment = dict.fromkeys(variables, str(Path("no drivers").resolve()))
    listing = isobit_json("devices", program=emulated(processor), env=environment)
    drivers = {device["id"]: device["driver"] for device in listing["devices"]}
    assert drivers["cpu:0"].startswith(f"{isa},")
    unloaded = [file for file in listing["rejected"] if "plugin" not in file]
    assert [file for file in unloaded if file["path"].endswith(".so")] == []


@pytest.mark.parametrize("processor", LEGS)
def test_an_instruction_set_that_the_processor_lacks_is_refused(processor):
    np.save("x.npy", np.ones(3, np.float32))
    message = refusal("run", "sum", "x.npy", "--option=isa=avx2", program=emulated(processor))
    assert "needs instructions that this processor lacks" in message


@pytest.mark.parametrize("processor", LEGS)
def test_narrow_floats_are_right_and_bf16_leaves_the_status_flags_clear(processor):
    environment = os.environ | {"ISOBIT_TEST_BRIEFLY": "1"}
    subprocess.run([emulated(processor, "testing/cpu_test")], env=environment, check=True)

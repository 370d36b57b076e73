from pathlib import Path

import pytest
from harness import assert_agrees_with


@pytest.mark.parametrize("isa", ["scalar", "sse4", "avx2"])
def test_each_instruction_set_has_the_same_digest(cpu, isa):
    if isa != "scalar" and isa.replace("sse4", "sse4_2") not in Path("/proc/cpuinfo").read_text():
        pytest.skip(f"this processor lacks {isa}")
    device = assert_agrees_with(cpu, "--device=cpu", f"--option=isa={isa}", "--mode=exact")
    assert device["digest"] == cpu["devices"][0]["digest"]

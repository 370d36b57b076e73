import re
from pathlib import Path

import numpy as np
import pytest
from harness import assert_agrees_with, isobit_json, refusal

# What /proc/cpuinfo shows on a processor that can run each; the best last.
FLAGS = {
    "scalar": set(),
    "neon": {"asimd"},
    "sse4": {"sse4_2", "aes", "pclmulqdq"},
    "avx2": {"avx2", "bmi2", "f16c", "fma"},
    "avx512": {"avx512f", "avx512bw", "avx512dq", "avx512vl"},
    "amx": {"amx_tile", "amx_int8"},
}


def lacking(isa):
    flags = re.search(r"^(?:flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return ", ".join(sorted(FLAGS[isa] - set(flags[1].split())))


@pytest.fixture
def small_run():
    np.save("x.npy", np.ones(3, np.float32))
    return ["run", "sum", "x.npy"]


@pytest.mark.parametrize("isa", FLAGS)
def test_each_instruction_set_has_the_same_digest(cpu, small_run, isa):
    option = f"--option=isa={isa}"
    if lacking(isa):
        assert f"isa={isa}" in refusal(*small_run, option)
        pytest.skip(f"{isa}: this processor lacks {lacking(isa)}")
    device = assert_agrees_with(cpu, "--device=cpu", option, "--mode=exact")
    assert device["digest"] == cpu["devices"][0]["digest"]


@pytest.mark.parametrize("op", ["matmul", "conv2d"])
def test_products_by_residues_have_the_same_digests(cpu, op):
    options = ("--option=route=residues", "--mode=exact", f"--filter={op}/*")
    assert_agrees_with(cpu, "--device=cpu", *options)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("route=amx", "route is 'amx', but must be auto or residues"),
        ("workspace_limit=1000", "must be a whole number from 65536"),
    ],
)
def test_a_bad_option_for_products_is_refused(small_run, option, message):
    assert message in refusal(*small_run, f"--option={option}")


def test_the_default_is_the_best_that_the_processor_has():
    best = [isa for isa in FLAGS if not lacking(isa)][-1]
    drivers = {device["id"]: device["driver"] for device in isobit_json("devices")["devices"]}
    assert drivers["cpu:0"].startswith(f"{best},")


def test_an_unknown_instruction_set_is_refused_with_the_choices(small_run):
    assert re.search(
        "isa=avx is unknown; choose from .*scalar", refusal(*small_run, "--option=isa=avx")
    )

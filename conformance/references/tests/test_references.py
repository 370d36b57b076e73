import functools
import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import eigen_reference
import numpy as np
import numpy_reference
import pytest
from agreement import disagreement, same_bits
from blas_libraries import blas_flags
from harness import isobit
from numpy_reference import FIXTURES
from reference_cases import DTYPES, ELEMENTWISE, OPS, cases_of
from safetensors import deserialize

every_op = pytest.mark.parametrize("op", OPS)
every_dtype = pytest.mark.parametrize("dtype", DTYPES)


def load(path, dtype):
    return {
        name: np.frombuffer(tensor["data"], DTYPES[dtype]).reshape(tensor["shape"])
        for name, tensor in deserialize(Path(path).read_bytes())
    }


def run(case, *flags):
    fixture = FIXTURES / f"{case.dtype}.safetensors"
    inputs = [f"{fixture}:{case.name}.input{at}" for at in range(len(case.inputs))]
    attributes = [f"--set={name}={value}" for name, value in case.attributes.items()]
    isobit("run", case.op, *inputs, *attributes, *flags, "-o", "output.safetensors")
    return load("output.safetensors", case.dtype)["output"]


@functools.cache
def with_exact_outputs(op, dtype):
    return [(case, run(case)) for case in cases_of(op, dtype)]


def from_fixture(case):
    return load(FIXTURES / f"{case.dtype}.safetensors", case.dtype)[f"{case.name}.output"]


def from_blas(name, case):
    flags = blas_flags(name)
    if case.op in ELEMENTWISE and case.dtype == "bf16":
        pytest.skip("a BLAS has no bf16 add or mul")
    return run(case, *flags, "--mode=fast")


REFERENCES = {
    "fixtures": from_fixture,
    "NumPy": lambda case: numpy_reference.compute(case, np.float32),
    "Eigen": eigen_reference.compute,
    "OpenBLAS": functools.partial(from_blas, "OpenBLAS"),
    "MKL": functools.partial(from_blas, "MKL"),
}


@every_dtype
@every_op
@pytest.mark.parametrize("reference", REFERENCES)
def test_an_outside_reference_agrees(reference, op, dtype):
    for case, exact in with_exact_outputs(op, dtype):
        assert disagreement(case, REFERENCES[reference](case), exact) == ""


# A mean's quotient is rounded in f64 first, and ml_dtypes reaches bf16 through f32.
@pytest.mark.parametrize("dtype", ["f32", "f16"])
@pytest.mark.parametrize("op", ["sum", "matmul", "conv2d"])
def test_a_fixture_that_numpy_rounded_once_has_the_same_bits(op, dtype):
    for case, exact in with_exact_outputs(op, dtype):
        assert same_bits(from_fixture(case), exact).all(), case.name


@every_dtype
@every_op
def test_a_wrong_reference_would_not_agree(op, dtype):
    for case, exact in with_exact_outputs(op, dtype):
        assert "wrong" in disagreement(case, np.zeros_like(exact), exact)
        if op in ELEMENTWISE:
            wrong = (exact.view(f"u{exact.itemsize}") ^ 1).view(exact.dtype)
        else:
            wrong = np.array(exact.astype(np.float64) * (1 + 2.0**-5)).astype(exact.dtype)
        assert "wrong" in disagreement(case, wrong, exact)


def older_processor():
    """Makes NumPy and its BLAS use the oldest of their kernels."""
    newer = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    core = {"x86_64": "Nehalem", "aarch64": "ARMV8"}[os.uname().machine]
    return {"NPY_DISABLE_CPU_FEATURES": " ".join(newer), "OPENBLAS_CORETYPE": core}


@pytest.mark.parametrize("environment", [dict, older_processor], ids=["this", "older"])
def test_the_generator_writes_the_committed_fixtures_on_any_processor(environment):
    command = [sys.executable, numpy_reference.__file__, "fresh"]
    subprocess.run(command, check=True, env=os.environ | environment())
    fresh = {file.name: file.read_bytes() for file in Path("fresh").iterdir()}
    assert fresh.keys() == {file.name for file in FIXTURES.iterdir()}
    assert [name for name in fresh if fresh[name] != (FIXTURES / name).read_bytes()] == []


def test_the_python_references_have_the_pinned_versions():
    pins = (FIXTURES.parent / "requirements.txt").read_text().split()
    for package, version in (pin.split("==") for pin in pins):
        assert importlib.metadata.version(package) == version


def blas_version(name):
    case = cases_of("sum", "f32")[0]
    words = ["run", "copy", f"{FIXTURES}/f32.safetensors:{case.name}.output", *blas_flags(name)]
    log = isobit(*words, env={"ISOBIT_LOG": "1"}).stderr
    return re.search(r" is .*?(?:OpenBLAS|Version) ([\d.]+)", log)[1]


@pytest.mark.parametrize(
    ("name", "pinned"), [("Eigen", "3.4.0"), ("OpenBLAS", "0.3.21"), ("MKL", "2025.3")]
)
def test_a_native_reference_has_the_pinned_version(name, pinned):
    found = eigen_reference.version() if name == "Eigen" else blas_version(name)
    if found != pinned and os.environ.get("CI") != "true":
        pytest.skip(f"this system's {name} is {found}, and CI's is {pinned}")
    assert found == pinned

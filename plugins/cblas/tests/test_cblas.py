import collections
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from blas_libraries import blas_flags
from harness import BUILD, isobit, isobit_json, need_plugin, op_cases, refusal

MOCKS = BUILD / "plugins/cblas"
every_blas = pytest.mark.parametrize("name", ["OpenBLAS", "MKL"])


@pytest.fixture(autouse=True)
def _operands(_work_in_an_empty_folder):
    """Of several tiles along every axis, with a part of one at each end."""
    need_plugin("cblas")
    random = np.random.default_rng(0)
    np.save("a.npy", random.standard_normal((401, 1100), np.float32))
    np.save("b.npy", random.standard_normal((1100, 403), np.float32))


CALLS = [["matmul", "a.npy", "b.npy"], ["sum", "a.npy", "--set=axis=1"], ["mul", "a.npy", "a.npy"]]


def on(library):
    return ["--device=cblas", f"--option=library={library}"]


@every_blas
def test_a_blas_conforms_in_fast_mode(name):
    (device,) = isobit_json("conform", "--mode=fast", *blas_flags(name))["devices"]
    statuses = collections.defaultdict(set)
    for case in op_cases(device):
        op, dtype, *_ = case["name"].split("/")
        statuses[op, dtype].add(case["status"])
    for op in ["add", "mul", "sum", "mean", "matmul", "conv2d"]:
        for dtype in ["f32", "f16", "bf16"]:
            expected = "unsupported" if op in ("add", "mul") and dtype == "bf16" else "passed"
            assert statuses[op, dtype] == {expected}, (op, dtype)


def test_the_ops_of_a_device_with_fast_mode_alone_are_listed():
    assert "matmul" in [op["name"] for op in isobit_json("ops", *blas_flags("OpenBLAS"))["ops"]]


@every_blas
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_neither_our_threads_nor_the_librarys_change_a_bit(name, call):
    def digest(threads, chunk, its_threads):
        variables = ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"]
        words = ["run", *call, "--mode=fast", f"--threads={threads}", f"--chunk={chunk}"]
        environment = dict.fromkeys(variables, str(its_threads)) | {"MKL_DYNAMIC": "false"}
        return isobit_json(*words, *blas_flags(name), env=environment)["digest"]

    assert digest(1, 10**9, 1) == digest(1, 1000, 7) == digest(5, 7, 2) == digest(200, 4096, 3)


@pytest.mark.parametrize("mock", ["plain", "threaded", "serial"])
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_the_library_is_called_on_one_thread_with_aligned_operands(mock, call):
    random = np.random.default_rng(1)
    for file, shape in [("a.npy", (401, 1100)), ("b.npy", (1100, 9 if mock != "plain" else 403))]:
        np.save(file, random.integers(1, 9, shape).astype(np.float32))
    flags = ["--mode=fast", "--threads=4", *on(MOCKS / f"lib{mock}_blas.so")]
    # Sums of small integers are exact in any order.
    assert isobit_json("run", *call, *flags)["digest"] == isobit_json("run", *call)["digest"]


def test_exact_arithmetic_is_unsupported_but_inputs_can_be_cast():
    flags = on(MOCKS / "libplain_blas.so")
    for call in CALLS:
        assert "ask for fast mode" in refusal("run", *call, *flags)
    np.save("wide.npy", np.arange(4.0))
    isobit("run", "sum", "wide.npy", "--as=f32", "--mode=fast", *flags, "-o", "total.npy")
    assert np.load("total.npy") == 6


def test_a_bad_library_is_refused_with_the_cause():
    shutil.copy(MOCKS / "libplain_blas.so", "here.so")
    Path("cut.so").write_bytes(Path("here.so").read_bytes()[:5000])
    Path("text.so").write_text("hello" * 20)
    os.mkfifo("pipe.so")
    for library, cause in {
        "": "the path is empty",
        "./absent.so": "No such file",
        "./cut.so": "truncated",
        "./pipe.so": "not a regular file",
        "./text.so": "invalid ELF header",
        "here.so": "say ./here.so",
        "libm.so.6": "is no CBLAS: it lacks cblas_sgemm",
        MOCKS / "libpartial_blas.so": "lacks cblas_sgemv",
    }.items():
        assert cause in refusal("run", "sum", "a.npy", "--mode=fast", *on(library))
    assert "takes library=" in refusal("run", "sum", "a.npy", "--device=cblas", "--option=lib=x")


def test_with_no_library_named_the_device_says_what_it_needs():
    assert "library=PATH" in isobit("devices").stdout
    assert "no BLAS is named" in refusal("run", "sum", "a.npy", "--device=cblas")
    assert "no BLAS is named" in refusal("conform", "--device=cblas")


def test_with_no_library_named_a_plain_conform_checks_the_other_devices():
    verdict = isobit("conform", "--filter=add/f32/exact/edges").stdout
    assert "cpu:0 conforms" in verdict
    assert "no BLAS is named" in verdict

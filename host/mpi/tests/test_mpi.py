import functools
import shutil

import pytest
from harness import BUILD, ROOT, isobit, isobit_json, need_plugin
from ranks import mpirun

RANKS = BUILD / "host/mpi/tests/ranks"
EXAMPLE = BUILD / "examples/average-gradients"


@functools.cache
def digests_on(count):
    return mpirun("-n", count, RANKS, "all", "cpu").splitlines()


@pytest.mark.parametrize("count", [2, 3, 5])
def test_uneven_and_empty_shards_have_the_digests_of_one_rank(count):
    assert len(digests_on(1)) > 500
    assert digests_on(count) == digests_on(1)


def test_a_rank_on_opencl_changes_no_digest():
    need_plugin("opencl")
    # The last rank has the largest share. PoCL then builds each kernel once.
    words = ["-n", 2, RANKS, "f32", "cpu", ":", "-n", 1, RANKS, "f32", "opencl"]
    mixed = mpirun(*words, env={"POCL_WORK_GROUP_SPECIALIZATION": "0"}).splitlines()
    assert len(mixed) > 100
    assert set(mixed) <= set(digests_on(1))


@pytest.mark.parametrize("count", [2, 3])
def test_ranks_that_disagree_or_fail_all_get_the_error_and_go_on(count):
    assert mpirun("-n", count, RANKS, "failures", "cpu").count("sum/after-failure") == 21


def test_the_example_learns_the_same_weights_only_with_isobit():
    plain, exact = zip(
        *(mpirun("-n", count, EXAMPLE).splitlines() for count in [1, 3]), strict=True
    )
    assert plain[0] != plain[1]
    assert exact[0] == exact[1]
    assert float(exact[0].split()[4]) == pytest.approx(1, abs=0.1)


def test_the_header_is_strict_c99():
    if shutil.which("mpicc") is None:
        pytest.skip("there is no mpicc")
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic-errors", "-Werror", "-fsyntax-only"]
    isobit(*flags, f"-I{ROOT}/api/include", ROOT / "host/mpi/include/isobit/mpi.h", program="mpicc")


def test_libisobit_does_not_link_mpi():
    assert "libmpi" not in isobit(BUILD / "host/libisobit.so", program="ldd").stdout


def test_the_benchmark_races_mpi_or_says_why_not(tmp_path):
    words = ["bench", "--filter=allreduce/f32/1000000"]
    (skipped,) = isobit_json(*words, env={"PATH": str(tmp_path)})["results"]
    assert (skipped["seconds"], skipped["ratio"]) == (None, None)
    assert "mpi" in skipped["peer_skipped"].lower()
    mpirun("--version")
    (raced,) = isobit_json(*words, env={"OMPI_MCA_mpi_yield_when_idle": "1"})["results"]
    assert raced["peer"] == "MPI_Allreduce"

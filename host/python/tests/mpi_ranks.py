"""What each rank of test_python_mpi.py runs."""

import math

import isobit
import numpy as np
import pytest
from mpi4py import MPI

RANK, SIZE = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
random = np.random.default_rng(0)
x = np.float32(random.normal(size=(11, 40)) * 10.0 ** random.integers(-6, 6, (11, 40)))
w = np.float32(random.normal(size=(40, 7)))


def share(count):
    """Uneven, and empty on the first of several ranks."""
    edges = [0, *(count * rank**2 // max(SIZE - 1, 1) ** 2 for rank in range(SIZE - 1)), count]
    return slice(edges[RANK], edges[RANK + 1])


def assert_same(result, expected):
    assert type(result) is type(expected)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    assert isobit.digest(result) == isobit.digest(expected)


sums = isobit.mpi.allreduce(x[share(11)], stacked=True, out_dtype="f64")
assert sums.tolist() == [math.fsum(column) for column in x.T]
assert_same(isobit.mpi.allreduce(x[share(11)], "mean", stacked=True), isobit.mean(x, axis=0))
assert_same(isobit.mpi.allreduce(x[RANK, ::2]), isobit.sum(x[:SIZE, ::2], axis=0))
assert_same(isobit.mpi.allreduce(isobit.asarray(x), comm=MPI.COMM_SELF), isobit.asarray(x))
assert isobit.mpi.allreduce(RANK + 1) == SIZE * (SIZE + 1) // 2

product = isobit.matmul(x, w, w[0], relu=True)
assert_same(isobit.mpi.matmul(x[share(11)], w, w[0], split="rows", relu=True), product)
terms = share(40)
assert_same(isobit.mpi.matmul(x[:, terms], w[terms], w[0], split="terms", relu=True), product)

for cause, wrong in {
    "not made of numbers": lambda: isobit.mpi.allreduce("text"),
    "must be 'sum' or 'mean'": lambda: isobit.mpi.allreduce(x, "max"),
    "threads is 0": lambda: isobit.mpi.allreduce(x, threads=0),
    "must be 'rows' or 'terms'": lambda: isobit.mpi.matmul(x, w, split="k"),
    "unknown keyword 'out'": lambda: isobit.mpi.matmul(x, w, split="rows", out=x),
    **({"but rank 0": lambda: isobit.mpi.allreduce(x[1:])} if SIZE > 1 else {}),
}.items():
    with pytest.raises(isobit.InvalidArgumentError, match=f"rank {SIZE - 1}: .*{cause}"):
        wrong() if RANK == SIZE - 1 else isobit.mpi.allreduce(x)
    assert isobit.mpi.allreduce(1) == SIZE
with pytest.raises(isobit.InvalidArgumentError, match="MPI_COMM_NULL"):
    isobit.mpi.allreduce(x, comm=MPI.COMM_NULL)
print("checked")

"""Sparse ops and solvers on SciPy's matrices."""

import signal

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from built_package import isobit
from harness import isobit_json
from running import assert_same


def laplacian(size):
    return scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(size, size)).tocsr()


A = laplacian(20)
X = np.arange(20.0) ** 2


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_any_format_multiplies(form, dtype):
    matrix = scipy.sparse.triu(A).asformat(form).astype(dtype)
    assert_same(isobit.spmv(matrix, X.astype(dtype)), matrix @ X.astype(dtype))


def test_duplicates_in_any_order_are_summed_exactly_and_left_as_they_are():
    matrix = scipy.sparse.csr_array(([1e20, 5.0, 1.0, -1e20], [1, 0, 1, 1], [0, 4]), shape=(1, 2))
    assert_same(isobit.spmv(matrix, [0, 1]), np.array([1.0]))
    assert matrix.indices.tolist() == [1, 0, 1, 1]


@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csr_matrix])
def test_factors_come_back_as_the_same_kind_of_matrix(kind):
    lower, upper = isobit.split_lu(isobit.ilu0(kind(A)))
    assert type(lower) is type(upper) is kind
    assert np.allclose((lower.toarray() + np.eye(20)) @ upper.toarray(), A.toarray())


def test_a_matrix_on_a_device_gives_matrices_and_tensors_there():
    factor = isobit.ic0(isobit.csr(A))
    assert np.allclose(factor.scipy().toarray(), np.linalg.cholesky(A.toarray()))
    x = isobit.trsv(factor, isobit.trsv(factor, isobit.asarray(A @ X)), transpose=True)
    assert np.allclose(x.numpy(), X)


@pytest.mark.parametrize("method", ["cg", "bicgstab", "gmres"])
def test_a_solution_has_the_commands_bits(method):
    solution = isobit.solve(A, A @ X, method=method, preconditioner="jacobi", tolerance=1e-12)
    assert (solution.converged, solution.outcome, solution.method) == (True, "converged", method)
    assert np.allclose(solution.x, X, atol=1e-7)
    scipy.io.mmwrite("A.mtx", A)
    np.save("b.npy", A @ X)
    flags = [f"--method={method}", "--precondition=jacobi", "--tolerance=1e-12"]
    report = isobit_json("solve", "A.mtx", "b.npy", *flags)
    assert (report["digest"], report["iterations"]) == (
        isobit.digest(solution.x),
        solution.iterations,
    )


def test_a_solver_takes_new_values_and_its_progress_can_stop_it():
    solver = isobit.Solver(A, method="cg")
    solver.update(2 * A.data)
    assert np.allclose(solver.solve(A @ X).x, X / 2, atol=1e-4)
    stopped = solver.solve(X, progress=lambda iteration, _: iteration < 3)
    assert (stopped.outcome, stopped.iterations) == ("stopped", 3)
    with pytest.raises(ZeroDivisionError):
        solver.solve(X, progress=lambda *_: 1 / 0)
    assert isobit.solve(A, X, max_iterations=0).outcome == "limit"


def test_a_signal_interrupts_a_long_run():
    solver = isobit.Solver(laplacian(100_000), method="cg", max_iterations=10**9, threads=1)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            solver.solve(np.ones(100_000))
    finally:
        signal.signal(signal.SIGVTALRM, before)


def damaged(part, index, value):
    matrix = A.copy()
    getattr(matrix, part)[index] = value
    return matrix


Invalid = isobit.InvalidArgumentError
REFUSALS = [
    (lambda: isobit.spmv(A.toarray(), X), Invalid, "needs a SciPy sparse matrix"),
    (lambda: isobit.spmv(A), Invalid, "takes the inputs matrix, x"),
    (lambda: isobit.spmv(A, np.ones(21)), Invalid, "20 columns, but x is (21,)"),
    (lambda: isobit.spmv(A, X, out=X), Invalid, "unknown keyword 'out'"),
    (lambda: isobit.spmv(damaged("indptr", 3, 10**6), X), Invalid, "offsets falls"),
    (lambda: isobit.spmv(damaged("indices", 3, 77), X), ValueError, "77"),
    (lambda: isobit.ilu0(A[:, :19]), Invalid, "20x19, but must be square"),
    (lambda: isobit.ic0(-A), isobit.NumericalError, "row 0"),
    (lambda: isobit.solve(A, X, method="gc"), Invalid, "gc"),
    (lambda: isobit.solve(A, X, tolerance=0), Invalid, "tolerance is 0"),
    (lambda: isobit.solve(A, X, threads=-1), Invalid, "threads is -1"),
    (lambda: isobit.solve(A, X.astype(np.float32)), Invalid, "f32"),
]


@pytest.mark.parametrize(("call", "kind", "cause"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_a_bad_matrix_or_option_is_named(call, kind, cause):
    with pytest.raises(kind) as raised:
        call()
    assert cause in str(raised.value)

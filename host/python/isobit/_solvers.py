"""Iterative solvers for A x = b."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

from isobit import _native
from isobit._converting import choose_device, is_array
from isobit._errors import InvalidArgumentError
from isobit._sparse import csr, home_of_matrix, vector_for
from isobit._tensor import DeviceLike, Tensor, home_of, like

Progress = Callable[[int, float], bool | None]


class SolverOptions(TypedDict, total=False):
    method: Literal["cg", "bicgstab", "gmres"] | None
    preconditioner: Literal["none", "jacobi", "ic0", "ilu0"] | None
    tolerance: float | None
    max_iterations: int
    restart: int | None
    shift: float
    threshold: float
    threads: int | None


@dataclass(frozen=True)
class Solution:
    """How a run ended. One that did not converge is no error, and still has a finite `x`."""

    x: Any
    """An array of the kind and shape of b."""
    converged: bool
    iterations: int
    residual: float
    """|b - A x| / |b| in the 2-norm, recomputed from x."""
    outcome: str
    """converged, limit, stopped, stagnated, breakdown, indefinite or overflow."""
    reason: str
    method: str


def _count(name: str, value: int | None, least: int, most: int) -> int:
    """The host takes 0 for its default."""
    if value is not None and not least <= operator.index(value) <= most:
        raise InvalidArgumentError(f"solve: {name} is {value}, but must be from {least} to {most}")
    return 0 if value is None else int(value)


class Solver:
    """Keeps a matrix's analysis and preconditioner, for many right-hand sides or new values.

    The matrix is a SciPy sparse matrix or a `Csr`, in f64 or f32. The method is "bicgstab" by
    default, or "cg" with "ic0". The tolerance is 1e-8 in f64 and 1e-5 in f32, and `restart` is 30.
    `shift` and `threshold` are for the preconditioner's pivots. A solver serves one call at a time.
    """

    __module__ = "isobit"

    def __init__(
        self,
        matrix: Any,
        *,
        device: DeviceLike | None = None,
        method: Literal["cg", "bicgstab", "gmres"] | None = None,
        preconditioner: Literal["none", "jacobi", "ic0", "ilu0"] | None = None,
        tolerance: float | None = None,
        max_iterations: int = 10000,
        restart: int | None = None,
        shift: float = 0.0,
        threshold: float = 0.0,
        threads: int | None = None,
    ) -> None:
        if tolerance is not None and not tolerance > 0:
            raise InvalidArgumentError(f"solve: tolerance is {tolerance}, but must be positive")
        self._matrix = csr(matrix, device)
        self._solver = _native.make_solver(
            self._matrix._views,
            self._matrix.column_count,
            method,
            preconditioner or "none",
            float(tolerance or 0),
            _count("max_iterations", max_iterations, 0, 2**63 - 1),
            _count("restart", restart, 1, 10000),
            float(shift),
            float(threshold),
            _count("threads", threads, 1, 1024),
        )

    def solve(self, b: Any, *, progress: Progress | None = None) -> Solution:
        """Solves from x = 0. `progress(iteration, estimate)` stops the run by returning False."""
        ending = self._solver.solve(vector_for(self._matrix, b)._view, progress)
        return Solution(like(b, Tensor(ending[0])), *ending[1:])

    def update(self, values: Any) -> None:
        """Takes other values for the same entries, in CSR order, and factors them again."""
        self._solver.update(vector_for(self._matrix, values)._view)


def solve(
    matrix: Any,
    b: Any,
    *,
    device: DeviceLike | None = None,
    progress: Progress | None = None,
    **options: Unpack[SolverOptions],
) -> Solution:
    """Solves A x = b, with the same iterations and bits on every device. See `Solver`."""
    homes = [home_of_matrix(matrix), *([home_of(b)] if is_array(b) else [])]
    solver = Solver(matrix, device=choose_device("solve", device, homes), **options)
    return solver.solve(b, progress=progress)

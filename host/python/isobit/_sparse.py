"""Sparse matrices, and the ops on them."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from isobit import _native
from isobit._catalogue import MATRIX_PARTS, Entry
from isobit._converting import bind, choose_device, is_array, list_as
from isobit._devices import known
from isobit._dtypes import codes, numpy_dtypes
from isobit._errors import InvalidArgumentError
from isobit._native import Device
from isobit._tensor import DeviceLike, Tensor, asarray, home_of, like


@dataclass(frozen=True)
class Csr:
    """A matrix in compressed rows, on a device; `csr` makes one from SciPy's.

    Its pattern is checked once, and what an op works out from the pattern is kept with it.
    """

    offsets: Tensor
    columns: Tensor
    values: Tensor
    column_count: int

    def __post_init__(self) -> None:
        _native.check_matrix(self._views, self.column_count)

    @property
    def _views(self) -> list[_native.View]:
        return [self.offsets._view, self.columns._view, self.values._view]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.offsets.size - 1, self.column_count

    @property
    def device(self) -> Device:
        """Where its tensors are."""
        return self.values.device

    def scipy(self) -> Any:
        """A `scipy.sparse.csr_array` with copies of its tensors."""
        from scipy.sparse import csr_array

        parts = (self.values, self.columns, self.offsets)
        return csr_array(tuple(np.array(part) for part in parts), shape=self.shape)


def _is_scipy(matrix: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(matrix))


def _copy_to(array: Any, device: Device) -> Tensor:
    """The host would read a pattern in shared memory again at every call."""
    array = np.ascontiguousarray(array)
    return Tensor(_native.upload(device, codes[array.dtype], array.shape, array))


def csr(matrix: Any, device: DeviceLike | None = None) -> Csr:
    """Puts a SciPy sparse matrix, or a `Csr`, on a device.

    Entries may be in any order and any format; duplicates are summed with one rounding. On the CPU,
    the values of a sorted CSR matrix are shared, not copied.
    """
    if isinstance(matrix, Csr):
        if device is None or known[device] is matrix.device:
            return matrix
        parts = (matrix.offsets, matrix.columns, matrix.values)
        offsets, columns, values = (part.to(device) for part in parts)
        return Csr(offsets, columns, values, matrix.column_count)
    if not _is_scipy(matrix) or matrix.ndim != 2:
        raise InvalidArgumentError(
            f"got a {type(matrix).__name__}, but needs a SciPy sparse matrix of two axes, or a Csr"
        )
    target = known["cpu" if device is None else device]
    row_count, column_count = matrix.shape
    if matrix.format == "csr":
        offsets, columns = _copy_to(matrix.indptr, target), _copy_to(matrix.indices, target)
        try:
            return Csr(offsets, columns, asarray(matrix.data, target), column_count)
        except InvalidArgumentError:
            # Rows that are out of order are fine, but SciPy would crash on damaged offsets.
            if not _has_sound_offsets(matrix):
                raise
    entries = matrix.tocoo()
    code = codes[entries.dtype]
    views = _native.from_triplets(
        target,
        row_count,
        column_count,
        code,
        np.ascontiguousarray(entries.row, np.int64),
        np.ascontiguousarray(entries.col, np.int64),
        np.ascontiguousarray(entries.data, numpy_dtypes[code]),
    )
    offsets, columns, values = map(Tensor, views)
    return Csr(offsets, columns, values, column_count)


def _has_sound_offsets(matrix: Any) -> bool:
    offsets = matrix.indptr
    return bool(
        offsets.size == matrix.shape[0] + 1
        and offsets[0] == 0
        and offsets[-1] == matrix.indices.size == matrix.data.size
        and (offsets[:-1] <= offsets[1:]).all()
    )


def home_of_matrix(matrix: Any) -> Device:
    return matrix.device if isinstance(matrix, Csr) else known["cpu"]


def vector_for(matrix: Csr, vector: Any) -> Tensor:
    if isinstance(vector, (list, tuple)):
        vector = list_as(vector, matrix.values.dtype)
    return asarray(vector, matrix.device)


def _check_shape(entry: Entry, matrix: Csr, vectors: list[Tensor]) -> None:
    """An op's tensors do not say how many columns the matrix has."""
    rows, columns = matrix.shape
    has_pivots = "threshold" in entry.attributes
    if has_pivots and rows != columns:
        raise InvalidArgumentError(
            f"{entry.name}: the matrix is {rows}x{columns}, but must be square"
        )
    for name, vector in zip(entry.input_names[1:], vectors, strict=False):
        if vector.ndim > 0 and vector.shape[0] != columns:
            raise InvalidArgumentError(
                f"{entry.name}: the matrix has {columns} columns, but {name} is {vector.shape}"
            )


def _like_matrix(model: Any, matrix: Csr) -> Any:
    if isinstance(model, Csr):
        return matrix
    scipy = sys.modules["scipy.sparse"]
    return scipy.csr_matrix(matrix.scipy()) if scipy.isspmatrix(model) else matrix.scipy()


def call(entry: Entry, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    inputs = bind(entry, given, keywords)
    if len(inputs) != len(entry.input_names):
        names = ", ".join(entry.input_names)
        raise InvalidArgumentError(f"{entry.name}: takes the inputs {names}, but got {len(inputs)}")
    model, *dense = inputs
    homes = [home_of_matrix(model), *(home_of(value) for value in dense if is_array(value))]
    matrix = csr(model, choose_device(entry.name, keywords.get("device"), homes))
    vectors = [vector_for(matrix, value) for value in dense]
    _check_shape(entry, matrix, vectors)
    outputs = entry.native.run([*matrix._views, *(vector._view for vector in vectors)], keywords)
    if len(outputs) == 1:
        return like(dense[0] if dense else None, outputs[0])
    results = [
        _like_matrix(model, Csr(outputs[at], outputs[at + 1], outputs[at + 2], matrix.column_count))
        for at in range(0, len(outputs), MATRIX_PARTS)
    ]
    return results[0] if len(results) == 1 else tuple(results)

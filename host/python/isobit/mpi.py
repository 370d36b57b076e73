"""Sums and matrix products across mpi4py's ranks, with the bits that one process gives.

    mean = isobit.mpi.allreduce(gradient, "mean")

Every rank of the communicator makes each call, in the same order. If the ranks disagree, or one has
a bad argument, all raise the same error, and the communicator stays usable.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

try:
    from mpi4py import MPI
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"isobit.mpi needs mpi4py: {error}", name=error.name) from error

from isobit import _native
from isobit._catalogue import ENTRIES
from isobit._converting import choose_device, is_array
from isobit._errors import BY_STATUS, Error, InvalidArgumentError, OutOfMemoryError
from isobit._tensor import DeviceLike, Tensor, asarray, home_of, like

_SPLITS = {"rows": 1, "terms": 2}


def _load() -> None:
    folder = Path(_native.library_path()).resolve().parent
    # Installed, and in a build tree.
    files = [*folder.glob("libisobit_mpi.so.1"), *folder.glob("mpi/libisobit_mpi.so.1")]
    if not files or not hasattr(_native, "load_mpi"):
        raise ImportError("isobit was built without MPI; install libopenmpi-dev and build it again")
    try:
        _native.load_mpi(str(files[0]))
    except Error as error:
        raise ImportError(f"isobit.mpi needs the MPI that it was built with: {error}") from None


_load()


def _together(comm: MPI.Comm | None, prepare: Callable[[], tuple[Any, int]]) -> Tensor:
    if not isinstance(comm, MPI.Comm | None):
        raise InvalidArgumentError(f"comm is {comm!r}, but must be a communicator of mpi4py")
    handle = (MPI.COMM_WORLD if comm is None else comm).handle
    try:
        collective, split = prepare()
    except Exception as error:
        kind = OutOfMemoryError if isinstance(error, MemoryError) else type(error)
        status = BY_STATUS.index(kind if kind in BY_STATUS[1:] else InvalidArgumentError)
        _native.fail_together(handle, status, str(error).encode(errors="replace").decode())
        raise
    return Tensor(collective.run(handle, split))


def _on_one_device(name: str, values: list[Any], device: DeviceLike | None) -> list[Tensor]:
    chosen = choose_device(name, device, [home_of(value) for value in values if is_array(value)])
    return [asarray(value, chosen) for value in values]


def allreduce(
    x: Any,
    op: Literal["sum", "mean"] = "sum",
    *,
    comm: MPI.Comm | None = None,
    stacked: bool = False,
    device: DeviceLike | None = None,
    out_dtype: Any = None,
    threads: int | None = None,
) -> Any:
    """The sum or mean of every rank's x, element by element, on every rank.

    With `stacked`, x holds any number of contributions along its first axis, or none. The result
    then does not depend on which rank has which, nor on the number of ranks.
    """

    def prepare() -> tuple[Any, int]:
        if op not in ("sum", "mean"):
            raise InvalidArgumentError(f"allreduce: op is {op!r}, but must be 'sum' or 'mean'")
        (tensor,) = _on_one_device("allreduce", [x], device)
        if not stacked:
            tensor = tensor.broadcast_to((1, *tensor.shape))
        keywords = {"out_dtype": out_dtype, "threads": threads}
        return _native.make_collective(ENTRIES[op].native, [tensor._view], keywords), 0

    return like(x, _together(comm, prepare))


def matmul(
    a: Any,
    b: Any,
    bias: Any = None,
    *,
    split: Literal["rows", "terms"],
    comm: MPI.Comm | None = None,
    device: DeviceLike | None = None,
    out_dtype: Any = None,
    threads: int | None = None,
    **attributes: Any,
) -> Any:
    """The whole product of two matrices that are shared out, on every rank.

    Split by "rows", each rank has some rows of a, all of b, and the bias of its rows. Split by
    "terms", it has some columns of a, those rows of b, and the whole bias, which counts once. The
    attributes are those of `isobit.matmul`.
    """

    def prepare() -> tuple[Any, int]:
        entry = ENTRIES["matmul"]
        if split not in _SPLITS:
            raise InvalidArgumentError(f"matmul: split is {split!r}, but must be 'rows' or 'terms'")
        if unknown := attributes.keys() - entry.attributes.keys():
            known = ", ".join(entry.attributes)
            raise InvalidArgumentError(f"matmul: unknown keyword '{min(unknown)}'; it has {known}")
        tensors = _on_one_device("matmul", [a, b] if bias is None else [a, b, bias], device)
        keywords = attributes | {"out_dtype": out_dtype, "threads": threads}
        views = [tensor._view for tensor in tensors]
        return _native.make_collective(entry.native, views, keywords), _SPLITS[split]

    return like(a, _together(comm, prepare))

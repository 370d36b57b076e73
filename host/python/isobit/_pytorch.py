"""PyTorch's tensors as inputs and outputs. Nothing here imports PyTorch."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from isobit import _native
from isobit._dtypes import DTYPES, Table, code_named, codes
from isobit._errors import UnsupportedError


def is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _find_dtype(code: int) -> Any:
    return getattr(sys.modules["torch"], DTYPES[code].numpy_name.rstrip("_"), None)


_dtypes = Table(_find_dtype)


@functools.cache
def connect() -> None:
    """From now on the extension reads PyTorch's tensors, and makes them, by itself."""
    torch = sys.modules["torch"]

    def empty(model: Any, shape: tuple[int, ...], dtype: Any) -> Any:
        return (
            model.new_empty(shape) if model.dtype is dtype else model.new_empty(shape, dtype=dtype)
        )

    def current_stream(gpu: int) -> int:
        if torch.cuda.is_current_stream_capturing():
            raise UnsupportedError("isobit's ops cannot be captured into PyTorch's CUDA graphs")
        stream: int = torch._C._cuda_getCurrentRawStream(gpu)
        return stream

    shared_codes = Table[Any, int](lambda dtype: code_named(str(dtype)))
    written = torch.autograd.graph.increment_version
    _native.connect_torch(
        torch.Tensor, torch.nn.Parameter, shared_codes, _dtypes, empty, current_stream, written
    )


def check_if_tensor(value: Any) -> None:
    if not is_tensor(value):
        return
    if value.device.type not in ("cpu", "cuda"):
        raise UnsupportedError(f"isobit cannot use a tensor on PyTorch's device {value.device}")
    if value.is_nested or value.layout != sys.modules["torch"].strided:
        raise UnsupportedError("isobit takes PyTorch's dense tensors, not sparse or nested ones")
    codes[value.dtype]


@contextmanager
def exportable(value: Any) -> Iterator[Any]:
    """The value in a form, and in a state of PyTorch, that `__dlpack__` accepts."""
    if not is_tensor(value):
        yield value
        return
    with sys.modules["torch"].cuda.device_of(value):
        yield value.detach().resolve_conj().resolve_neg()


def from_tensor(tensor: Any, code: int) -> Any:
    if _dtypes[code] is None:
        raise UnsupportedError(f"PyTorch has no {DTYPES[code].name}; pass isobit.asarray(input)")
    return sys.modules["torch"].from_dlpack(tensor)

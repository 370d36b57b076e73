"""The dtypes' codes, and their twins in NumPy."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from isobit import _native
from isobit._errors import InvalidArgumentError, UnsupportedError

Key = TypeVar("Key")
Value = TypeVar("Value")


class Table(dict[Key, Value]):
    """A dictionary that fills itself, so that the extension finds an entry without Python code."""

    def __init__(self, find: Callable[[Key], Value]) -> None:
        self.find = find

    def __missing__(self, key: Key) -> Value:
        return self.setdefault(key, self.find(key))


class Dtype(NamedTuple):
    name: str
    numpy_name: str
    bits: int


DTYPES = {code: Dtype(*row) for code, row in enumerate(_native.list_dtypes(), start=1)}
_BY_NUMPY_NAME = {dtype.numpy_name.rstrip("_"): code for code, dtype in DTYPES.items()}


def code_named(name: str) -> int:
    """By its name in NumPy, ml_dtypes or PyTorch; 0 if there is none."""
    return _BY_NUMPY_NAME.get(name.removeprefix("torch."), 0)


def _find_code(dtype: Any) -> int:
    if isinstance(dtype, str):
        return _native.find_dtype(dtype)
    try:
        name = str(dtype) if type(dtype).__module__ == "torch" else np.dtype(dtype).name
    except TypeError:
        raise InvalidArgumentError(f"{dtype!r} is not a dtype, such as 'f32'") from None
    if not code_named(name):
        known = ", ".join(_BY_NUMPY_NAME)
        raise UnsupportedError(f"isobit has no dtype {name}; it has {known}")
    return code_named(name)


def _find_numpy_dtype(code: int) -> np.dtype[Any]:
    name = DTYPES[code].numpy_name
    owner = np if hasattr(np, name) else importlib.import_module("ml_dtypes")
    dtype: np.dtype[Any] = np.dtype(getattr(owner, name))
    return dtype


def is_packed(code: int) -> bool:
    """Whether two elements share a byte, which they do not in ml_dtypes."""
    return DTYPES[code].bits < 8


def _find_shared_code(dtype: np.dtype[Any]) -> int:
    code = code_named(dtype.name)
    return code if code and dtype.isnative and not is_packed(code) else 0


codes = Table(_find_code)
numpy_dtypes = Table(_find_numpy_dtype)
# Of the dtypes whose arrays are used where they lie.
shared_codes = Table(_find_shared_code)
shared_dtypes = Table[int, Any](lambda code: None if is_packed(code) else numpy_dtypes[code])

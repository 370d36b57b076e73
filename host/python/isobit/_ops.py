"""A function for each op in the catalogue. The build writes their types, as `_ops.pyi`."""

from collections.abc import Callable
from typing import Any

from isobit import _converting, _sparse
from isobit._catalogue import ENTRIES, Entry


def _function_of(entry: Entry) -> Callable[..., Any]:
    call = entry.native.call
    convert_and_call = _sparse.call if entry.is_sparse else _converting.call

    def function(*inputs: Any, **keywords: Any) -> Any:
        result = call(inputs, keywords, True, False)
        return convert_and_call(entry, inputs, keywords) if result is NotImplemented else result

    function.__name__ = function.__qualname__ = entry.name
    function.__module__ = "isobit"
    function.__doc__ = entry.docstring()
    function.__dict__["__signature__"] = entry.signature()
    return function


__all__ = [*ENTRIES]
globals().update({name: _function_of(entry) for name, entry in ENTRIES.items()})

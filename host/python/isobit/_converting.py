"""The calls that the extension cannot take as they are.

Their inputs are named, or are lists, come by DLPack, lie on another device, or are not aligned.
Each becomes a tensor on the device, and the result becomes an array of the inputs' kind.
"""

import difflib
from typing import Any

import numpy as np

from isobit import _pytorch
from isobit._catalogue import ENTRIES, INDICES, VALUES, Entry
from isobit._devices import known
from isobit._errors import Error, InvalidArgumentError, NumericalError
from isobit._native import Device
from isobit._tensor import Tensor, asarray, empty, home_of, is_foreign, like, plain_array


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float, complex)) and not isinstance(value, np.generic)


def is_array(value: Any) -> bool:
    """Whether it has a place of its own, as a number or a list has not."""
    return isinstance(value, (np.ndarray, Tensor)) or is_foreign(value)


def bind(entry: Entry, given: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    """The inputs in order. It takes those that were named out of `keywords`."""
    inputs = list(given)
    names = entry.input_names
    for name in sorted(keywords.keys() - entry.keywords.keys(), key=[*names, *keywords].index):
        if name not in names:
            choices = [*entry.keywords, *names]
            nearest = difflib.get_close_matches(name, choices, n=1)
            hint = f"did you mean '{nearest[0]}'?" if nearest else f"it has {', '.join(choices)}"
            raise InvalidArgumentError(f"{entry.name}: unknown keyword '{name}'; {hint}")
        if names.index(name) < len(inputs):
            raise InvalidArgumentError(f"{entry.name}: {name} is given twice")
        if names.index(name) > len(inputs):
            raise InvalidArgumentError(f"{entry.name}: {names[len(inputs)]} is missing")
        inputs.append(keywords.pop(name))
    while len(inputs) > entry.required_inputs and inputs[-1] is None:
        inputs.pop()
    if entry.is_variadic and len(inputs) == 1 and isinstance(inputs[0], (list, tuple)):
        return list(inputs[0])
    return inputs


def choose_device(name: str, chosen: Any, homes: list[Device]) -> Device:
    if chosen is not None:
        return known[chosen]
    if len(set(homes)) > 1:
        places = " and ".join(repr(home) for home in dict.fromkeys(homes))
        raise InvalidArgumentError(f"{name}: the arrays are on {places}; say which with device=")
    return homes[0] if homes else known["cpu"]


def list_as(values: Any, dtype: str | None) -> Tensor:
    """A list of numbers takes a dtype as a single number does."""
    array = plain_array(values)
    tensor = asarray(array)
    if dtype in (None, tensor.dtype):
        return tensor
    try:
        cast: Tensor = ENTRIES["cast"].native.call(
            (tensor,), {"out_dtype": dtype, "checked": True}, True, True
        )
    except (NumericalError, InvalidArgumentError) as error:
        raise InvalidArgumentError(f"the list does not fit in {dtype}: {error}") from None
    if cast.dtype.startswith(("i", "u", "bool")) and not np.array_equal(cast.numpy(), array):
        raise InvalidArgumentError(f"the list does not fit in {dtype}")
    return cast


def _to_device(entry: Entry, inputs: list[Any], device: Device) -> tuple[Any, ...]:
    moved = list(inputs)
    dtype = None
    lists_last = sorted(range(len(inputs)), key=lambda at: isinstance(inputs[at], (list, tuple)))
    for index in lists_last:
        value, role = inputs[index], entry.role(index)
        try:
            if isinstance(value, (list, tuple)):
                wanted = (
                    dtype if role == VALUES else "i64" if role == INDICES and not value else None
                )
                moved[index] = list_as(value, wanted).to(device)
            elif not is_number(value):
                moved[index] = asarray(value, device)
                if role == VALUES:
                    dtype = dtype or moved[index].dtype
            elif not isinstance(value, int):
                moved[index] = float(value) if isinstance(value, float) else complex(value)
        except Error as error:
            name = entry.inputs[index] if index < len(entry.inputs) else f"input {index}"
            raise type(error)(f"{entry.name}: {name}: {error}") from None
    return tuple(moved)


def _write_out(name: str, result: Tensor, out: Any) -> None:
    if isinstance(out, np.ndarray):
        if not out.flags.writeable:
            raise InvalidArgumentError(f"{name}: out must be an array that may be written to")
        out[...] = result.numpy()
    elif _pytorch.is_tensor(out):
        out.detach().copy_(like(out, result))
    else:
        target = asarray(out)
        ENTRIES["copy"].native.call((result.to(target.device),), {"out": target}, True, True)


def call(entry: Entry, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    inputs = bind(entry, given, keywords)
    out = keywords.get("out")
    if out is not None and not is_array(out):
        raise InvalidArgumentError(f"{entry.name}: out must be an array that may be written to")
    arrays = [value for value in (*inputs, out) if is_array(value)]
    if any(map(_pytorch.is_tensor, arrays)):
        _pytorch.connect()
    # Binding the inputs, or meeting PyTorch, may be all that was needed.
    result = entry.native.call(tuple(inputs), keywords, True, False)
    if result is not NotImplemented:
        return result
    device = choose_device(entry.name, keywords.get("device"), [*map(home_of, arrays)])
    keywords = keywords | {"device": device, "out": None}
    if out is not None:
        keywords["out"] = empty(tuple(out.shape), out.dtype, device)
    result = entry.native.call(_to_device(entry, inputs, device), keywords, True, True)
    if out is not None:
        _write_out(entry.name, result, out)
        return out
    model = arrays[0] if arrays else None
    if isinstance(result, tuple):
        return tuple(like(model, part) for part in result)
    return like(model, result)

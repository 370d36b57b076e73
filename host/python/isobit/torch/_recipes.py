"""The table of recipes, and what they are written with.

T is a result's dtype. W is f32 for a narrower T, and otherwise T. See docs/pytorch.md.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor

from isobit import _converting
from isobit._catalogue import ENTRIES
from isobit._errors import UnsupportedError

Function = TypeVar("Function", bound=Callable[..., Any])
Operand: TypeAlias = Tensor | complex

# By the op's name. A recipe's parameters have the names of the op's, but x for self or input.
RECIPES: dict[str, Callable[..., Any]] = {}


class UncoveredError(UnsupportedError):
    """A PyTorch op, or this use of it, has no exact recipe."""

    __module__ = "isobit.torch"


def recipe(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        RECIPES.update(dict.fromkeys(names, function))
        return function

    return register


class _State(threading.local):
    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}


_state = _State()


@contextmanager
def using(settings: dict[str, Any]) -> Iterator[None]:
    outer, _state.settings = _state.settings, settings
    try:
        yield
    finally:
        _state.settings = outer


class _Ops:
    """isobit's ops. On a GPU they join PyTorch's stream and do not wait, as its own do."""

    def __getattr__(self, name: str) -> Callable[..., Tensor]:
        if name not in ENTRIES:
            raise AttributeError(name)
        entry = ENTRIES[name]

        def run(*inputs: Any, **keywords: Any) -> Tensor:
            keywords.update(_state.settings)
            result: Tensor = entry.native.call(inputs, keywords, False, False)
            return _converting.call(entry, inputs, keywords) if result is NotImplemented else result

        setattr(self, name, run)
        return run


ops = _Ops()


def is_inexact(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex)


def wide(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if dtype.itemsize < 4 else dtype


def cast(x: Tensor, dtype: torch.dtype) -> Tensor:
    return x if x.dtype is dtype else ops.cast(x, out_dtype=dtype)


def _category(dtype: torch.dtype) -> int:
    return 3 if dtype.is_complex else 2 if dtype.is_floating_point else int(dtype is not torch.bool)


def _dtype_of_number(number: complex) -> torch.dtype:
    if isinstance(number, int):
        return torch.bool if isinstance(number, bool) else torch.int64
    default = torch.get_default_dtype()
    return default if isinstance(number, float) else default.to_complex()


def result_type(*operands: Operand) -> torch.dtype:
    """PyTorch's rule: a tensor of no axes, and then a number, counts only if of a higher kind."""
    ranks: list[Any] = [None, None, None]
    for operand in operands:
        if isinstance(operand, Tensor):
            rank, dtype = int(operand.ndim == 0), operand.dtype
        else:
            rank, dtype = 2, _dtype_of_number(operand)
        is_new = ranks[rank] is None or ranks[rank] is dtype
        ranks[rank] = dtype if is_new else torch.promote_types(ranks[rank], dtype)
    result, *lesser = (dtype for dtype in ranks if dtype is not None)
    for dtype in lesser:
        if _category(dtype) > _category(result):
            result = result.to_complex() if result.is_floating_point else dtype
    return result


def converted(dtype: torch.dtype, *operands: Operand) -> list[Any]:
    """In one dtype and on one device. Numbers stay, for isobit to round."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    gpu = next((tensor.device for tensor in tensors if tensor.is_cuda), None)
    results = []
    for operand in operands:
        if not isinstance(operand, Tensor):
            overflows = dtype.is_floating_point and abs(operand) > torch.finfo(dtype).max
            if tensors and not overflows:
                results.append(operand)
                continue
            widest = torch.complex128 if isinstance(operand, complex) else torch.float64
            operand = torch.scalar_tensor(operand, dtype=widest, device="cpu")
        if gpu is not None and operand.ndim == 0 and operand.is_cpu:
            operand = operand.to(gpu)
        results.append(cast(operand, dtype))
    return results


def pointwise(
    formula: Callable[..., Tensor], *operands: Operand, is_one_op: bool = False
) -> Tensor:
    """The formula in W, rounded to T. One op on operands that are all of T needs no W."""
    first = operands[0]
    dtype = getattr(first, "dtype", None)
    is_uniform = is_one_op and all(
        isinstance(operand, Tensor) and operand.dtype is dtype and operand.ndim > 0
        for operand in operands
    )
    if is_uniform and is_inexact(dtype):
        result = formula(*operands)
    else:
        dtype = result_type(*operands)
        if not is_inexact(dtype):
            dtype = torch.get_default_dtype()
        result = cast(formula(*converted(wide(dtype), *operands)), dtype)
    if isinstance(first, Tensor) and not first.is_contiguous() and first.shape == result.shape:
        # PyTorch keeps the order of the axes in memory, and a later `view` may count on that.
        return torch.empty_like(first, dtype=dtype).copy_(result)
    return torch.clone(result) if result is first else result

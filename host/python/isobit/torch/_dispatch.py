"""The dispatch mode. An op goes to a recipe, to PyTorch or to its parts, or is an error."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from isobit._dtypes import Table
from isobit._errors import Error, InvalidArgumentError, UnsupportedError
from isobit.torch import _norms, _pointwise, _products, _reductions, _resizing  # noqa: F401
from isobit.torch._moves import EXACT_ON_INTEGERS, MOVES
from isobit.torch._recipes import RECIPES, UncoveredError, cast, is_inexact

Arguments = tuple[Any, ...]
Route = Callable[["ExactMode", Arguments, dict[str, Any]], Any]

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
# These are registered as made of other ops, but compute by themselves.
_FALSE_COMPOSITES = ("fbgemm_", "quantized_", "choose_qparams", "_choose_qparams", "_wrapped_")
# Their results are channels-last if their images are, and a later `view` may count on that.
_OF_IMAGES = ("convolution", "pool2d", "batch_norm", "group_norm", "upsample_")


def _is_integral(values: Iterable[Any]) -> bool:
    for value in values:
        dtype = value.dtype if isinstance(value, Tensor) else value
        if isinstance(dtype, torch.dtype) and is_inexact(dtype):
            return False
        if isinstance(value, (float, complex)):
            return False
        if isinstance(value, (list, tuple)) and not _is_integral(value):
            return False
    return True


def _store(target: Tensor, result: Tensor, may_resize: bool) -> Tensor:
    if not torch.can_cast(result.dtype, target.dtype):
        raise InvalidArgumentError(f"the result is {result.dtype}, but its place is {target.dtype}")
    if target.shape != result.shape:
        if not may_resize:
            raise InvalidArgumentError(f"the result is {result.shape}, not {target.shape}")
        target.resize_(result.shape)
    return target.copy_(cast(result, target.dtype))


def _in_order_of(image: Tensor, result: Any) -> Any:
    last = torch.channels_last
    if image.ndim != 4 or image.is_contiguous() or not image.is_contiguous(memory_format=last):
        return result
    if isinstance(result, tuple):
        return _in_order_of(image, result[0]), *result[1:]
    return result.contiguous(memory_format=last)


def _by_recipe(op: Any, name: str) -> Route | None:
    """One recipe serves every overload whose arguments it names, in place and with `out` too."""
    function = RECIPES.get(name) or RECIPES.get(name.removesuffix("_"))
    if function is None:
        return None
    is_in_place = name not in RECIPES
    arguments = op._schema.arguments
    outs = [one.name for one in arguments if one.is_out]
    names = [
        "x" if one.name in ("self", "input") else one.name for one in arguments if not one.is_out
    ]
    is_of_images = any(part in name for part in _OF_IMAGES)
    sums_in_dtype_of_out = bool(outs) and name in ("sum", "mean", "cumsum")
    try:
        inspect.signature(function).bind(**dict.fromkeys(names))
    except TypeError:
        return None

    def route(_: "ExactMode", given: Arguments, keywords: dict[str, Any]) -> Any:
        targets = [keywords.pop(out) for out in outs]
        try:
            if torch.is_grad_enabled():
                raise UncoveredError("gradients were turned on, but it is for inference alone")
            if sums_in_dtype_of_out and keywords.get("dtype") is None:
                keywords["dtype"] = targets[0].dtype
            result = function(**dict(zip(names, given, strict=False)), **keywords)
            if is_of_images:
                result = _in_order_of(given[0], result)
            if is_in_place:
                return _store(given[0], result, may_resize=False)
            if len(targets) > 1:
                return tuple(_store(*pair, True) for pair in zip(targets, result, strict=True))
            return _store(targets[0], result, may_resize=True) if targets else result
        except UnsupportedError as error:
            raise UncoveredError(f"isobit.torch.exact() cannot run {op}: {error}") from None
        except Error as error:
            raise type(error)(f"{op}: {error}") from None

    return route


def _by_parts(op: Any, name: str) -> Route | None:
    """Another library's op may be registered so, and still compute in C++ of its own."""
    if op.namespace != "aten" or name.startswith(_FALSE_COMPOSITES):
        return None
    if not torch._C._dispatch_has_kernel(op.name()):
        return None
    if not torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), _COMPOSITE):
        return None

    def route(mode: "ExactMode", given: Arguments, keywords: dict[str, Any]) -> Any:
        try:
            with mode:
                return op._op_dk(_COMPOSITE, *given, **keywords)
        except UncoveredError as error:
            raise UncoveredError(f"{error}; it is a part of {op}") from None

    return route


def _find_route(op: Any) -> Route:
    name = op._schema.name.removeprefix("aten::")
    plain_name = name if name.endswith("__") else name.removesuffix("_")

    def by_pytorch(_: "ExactMode", given: Arguments, keywords: dict[str, Any]) -> Any:
        return op(*given, **keywords)

    def refusal(*_: Any) -> Any:
        raise UncoveredError(f"isobit.torch.exact() has no exact recipe for {op}")

    if plain_name in MOVES or op.namespace in ("prim", "profiler"):
        return by_pytorch
    is_view = op.namespace == "aten" and (op.is_view or torch.Tag.inplace_view in op.tags)
    route = _by_recipe(op, name) or _by_parts(op, name) or (by_pytorch if is_view else refusal)
    if plain_name not in EXACT_ON_INTEGERS:
        return route

    def by_dtype(mode: "ExactMode", given: Arguments, keywords: dict[str, Any]) -> Any:
        is_integral = _is_integral(given) and _is_integral(keywords.values())
        return op(*given, **keywords) if is_integral else route(mode, given, keywords)

    return by_dtype


_routes = Table(_find_route)


class ExactMode(TorchDispatchMode):  # type: ignore[misc]
    def __torch_dispatch__(
        self, op: Any, types: Any, given: Arguments = (), keywords: dict[str, Any] | None = None
    ) -> Any:
        # A subclass unwraps itself, and its inner ops come back here.
        if types and any(kind is not Tensor for kind in types):
            return NotImplemented
        return _routes[op](self, given, keywords or {})

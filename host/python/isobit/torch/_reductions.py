"""Sums, extremes, orders, norms and softmax."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from isobit.torch._recipes import UncoveredError, cast, is_inexact, ops, pointwise, recipe, wide

Dims = int | Sequence[int] | None
NO_REDUCTION, MEAN = 0, 1


def _axes(x: Tensor, dim: Dims) -> list[int]:
    """In PyTorch, no axes means all of them, and a scalar has an axis 0."""
    dims = [dim] if isinstance(dim, int) else list(dim or range(x.ndim))
    return [] if x.ndim == 0 and dims in ([0], [-1]) else dims


def _reduce(op: Callable[..., Tensor], x: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    return op(x, axis=_axes(x, dim), keepdims=keepdim)


def _along(op: Callable[..., Tensor], x: Tensor, dim: int) -> Tensor:
    return op(x, axis=dim) if x.ndim > 0 else op(x[None], axis=dim)[0]


@recipe("sum")
def _sum(x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    return cast(_reduce(ops.sum, cast(x, dtype or x.dtype), dim, keepdim), dtype or x.dtype)


@recipe("mean")
def _mean(x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    if not is_inexact(dtype or x.dtype):
        raise UncoveredError("a mean of integers needs a floating-point dtype=")
    return _reduce(ops.mean, cast(x, dtype or x.dtype), dim, keepdim)


@recipe("cumsum")
def _cumsum(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    return cast(_along(ops.cumsum, cast(x, dtype or x.dtype), dim), dtype or x.dtype)


@recipe("amax")
def _amax(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _reduce(ops.amax, x, dim, keepdim)


@recipe("amin")
def _amin(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _reduce(ops.amin, x, dim, keepdim)


@recipe("aminmax")
def _aminmax(x: Tensor, dim: Dims = None, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    return _amin(x, dim, keepdim), _amax(x, dim, keepdim)


@recipe("argmax")
def _argmax(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _reduce(ops.argmax, x, dim, keepdim)


@recipe("argmin")
def _argmin(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _argmax(ops.neg(x) if is_inexact(x.dtype) else ~x, dim, keepdim)


def _extreme(name: str, find: Callable[..., Tensor]) -> None:
    @recipe(name)
    def extreme(x: Tensor, other: Any = None, dim: Dims = None, keepdim: bool = False) -> Any:
        if other is not None:
            return pointwise(getattr(ops, f"{name}imum"), x, other, is_one_op=True)
        values = _reduce(getattr(ops, f"a{name}"), x, dim, keepdim)
        return values if dim is None else (values, find(x, dim, keepdim))


_extreme("max", _argmax)
_extreme("min", _argmin)


@recipe("sort")
def _sort(x: Tensor, dim: int = -1, descending: bool = False, stable: Any = None) -> Any:
    # A stable sort has one answer, once there is one zero and one NaN.
    keys = ops.add(x, 0) if is_inexact(x.dtype) else x
    indices = keys.sort(stable=True, dim=dim, descending=descending).indices
    return x.gather(dim, indices), indices


@recipe("topk")
def _topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    parts = _sort(x, dim, largest)
    return tuple(part.narrow(dim, 0, k).contiguous() if x.ndim else part for part in parts)


def _moments(x: Tensor, dim: Dims, correction: Any, keepdim: bool) -> tuple[Tensor, Tensor]:
    """The variance and the mean, in f64."""
    if not x.is_floating_point():
        raise UncoveredError(f"it has none for {x.dtype}")
    values = cast(x, torch.float64)
    mean = _reduce(ops.mean, values, dim, keepdim=True)
    deviations = ops.sub(values, mean)
    total = _reduce(ops.sum, ops.mul(deviations, deviations), dim, keepdim)
    count = math.prod(x.shape[axis] for axis in _axes(x, dim))
    freedom = max(count - (1 if correction is None else correction), 0)
    return ops.div(total, freedom), mean.reshape(total.shape)


def _spread(name: str, finish: Callable[[Tensor], Tensor]) -> None:
    @recipe(f"{name}_mean")
    def with_mean(
        x: Tensor, dim: Dims = None, correction: Any = None, keepdim: bool = False
    ) -> Any:
        variance, mean = _moments(x, dim, correction, keepdim)
        return cast(finish(variance), x.dtype), cast(mean, x.dtype)

    @recipe(name)
    def alone(x: Tensor, dim: Dims = None, correction: Any = None, keepdim: bool = False) -> Any:
        return with_mean(x, dim, correction, keepdim)[0]


_spread("var", lambda variance: variance)
_spread("std", ops.sqrt)


@recipe("linalg_vector_norm")
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    others = {1: ops.sum, math.inf: ops.amax, -math.inf: ops.amin}
    if not x.is_floating_point() or (ord != 2 and ord not in others):
        raise UncoveredError("it has one only for real floats, and the orders 1, 2 and infinity")
    x = cast(x, dtype or x.dtype)
    if ord != 2:
        return _reduce(others[ord], ops.abs(x), dim, keepdim)
    values = cast(x, torch.float64)
    return cast(ops.sqrt(_reduce(ops.sum, ops.mul(values, values), dim, keepdim)), x.dtype)


@recipe("norm")
def _norm(x: Tensor, p: Any = 2, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Any:
    return vector_norm(x, 2 if p is None else p, dim, keepdim, dtype)


@recipe("softmax")
def _softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    return _along(ops.softmax, cast(x, dtype or x.dtype), dim)


@recipe("_softmax")
def _inner_softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return _softmax(x, dim, torch.float32 if half_to_float else None)


@recipe("_safe_softmax")
def safe_softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    """A row that is all masked gives zeros."""
    is_masked = ops.equal(_amax(x, dim, keepdim=True), -math.inf)
    return ops.where(is_masked, 0, _softmax(x, dim, dtype))


def _log_of_sum(shifted: Tensor, dim: Dims) -> Tensor:
    return ops.log(_reduce(ops.sum, ops.exp(shifted), dim, keepdim=True))


@recipe("_log_softmax")
def _log_softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    values = cast(x, wide(x.dtype))
    shifted = ops.sub(values, _amax(values, dim, keepdim=True))
    result = ops.sub(shifted, _log_of_sum(shifted, dim))
    return result if half_to_float else cast(result, x.dtype)


@recipe("logsumexp")
def _logsumexp(x: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    dtype = x.dtype if is_inexact(x.dtype) else torch.get_default_dtype()
    values = cast(x, wide(dtype))
    top = _amax(values, dim, keepdim=True)
    top = ops.where(top.isinf(), 0, top)
    result = cast(ops.add(_log_of_sum(ops.sub(values, top), dim), top), dtype)
    return result if keepdim else result.squeeze(_axes(x, dim))


@recipe("nll_loss_forward")
def _nll_loss(x: Tensor, target: Tensor, weight: Any, reduction: int, ignore_index: int) -> Any:
    counts = target != ignore_index
    classes = target.masked_fill(~counts, 0).long()
    losses = ops.neg(cast(x.gather(-1, classes[..., None])[..., 0], torch.float64))
    weights = cast(counts, torch.float64)
    if weight is not None:
        weights = ops.mul(weights, cast(weight.take(classes), torch.float64))
    losses = ops.where(counts, ops.mul(losses, weights), 0)
    total_weight = ops.sum(weights)
    if reduction != NO_REDUCTION:
        losses = ops.div(ops.sum(losses), total_weight) if reduction == MEAN else ops.sum(losses)
    return cast(losses, x.dtype), cast(total_weight, x.dtype)


@recipe("mse_loss")
def _mse_loss(x: Tensor, target: Tensor, reduction: int = MEAN) -> Tensor:
    errors = pointwise(ops.sub, x, target, is_one_op=True)
    squares = ops.mul(errors, errors)
    return squares if reduction == NO_REDUCTION else (_mean if reduction == MEAN else _sum)(squares)

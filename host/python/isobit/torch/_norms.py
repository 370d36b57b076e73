"""Normalising layers."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from isobit._errors import InvalidArgumentError
from isobit.torch._recipes import UncoveredError, cast, ops, pointwise, recipe, wide
from isobit.torch._reductions import vector_norm


def _affine(x: Tensor, size: int, weight: Any, bias: Any) -> list[Tensor]:
    return [
        x.new_full((size,), neutral)
        if given is None
        else given
        if given.ndim == 1
        else given.flatten()
        for given, neutral in ((weight, 1), (bias, 0))
    ]


def _normalized(op: Any, x: Tensor, vectors: list[Tensor], eps: float) -> Tensor:
    """Beside a narrow input, PyTorch lets the vectors be in f32."""
    if all(vector.dtype is x.dtype for vector in vectors):
        return op(x, *vectors, epsilon=eps)
    return cast(op(*(cast(one, wide(x.dtype)) for one in (x, *vectors)), epsilon=eps), x.dtype)


def _rows(x: Tensor, normalized_shape: Sequence[int]) -> Tensor:
    rank = len(normalized_shape)
    if rank == 0 or list(x.shape[-rank:]) != list(normalized_shape):
        raise InvalidArgumentError(f"the input, {x.shape}, does not end in {normalized_shape}")
    return x if rank == 1 else x.flatten(-rank)


@recipe("layer_norm")
def _layer_norm(
    x: Tensor,
    normalized_shape: Sequence[int],
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    rows = _rows(x, normalized_shape)
    result = _normalized(ops.layer_norm, rows, _affine(x, rows.shape[-1], weight, bias), eps)
    return result if rows is x else result.view(x.shape)


@recipe("native_layer_norm")
def _layer_norm_with_statistics(
    x: Tensor, normalized_shape: Sequence[int], weight: Any, bias: Any, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    values = cast(x, wide(x.dtype))
    axes = list(range(-len(normalized_shape), 0))
    mean = ops.mean(values, axis=axes, keepdims=True)
    deviations = ops.sub(values, mean)
    variance = ops.mean(ops.mul(deviations, deviations), axis=axes, keepdims=True)
    result = _layer_norm(x, normalized_shape, weight, bias, eps)
    return result, mean, ops.rsqrt(ops.add(variance, eps))


@recipe("rms_norm")
def _rms_norm(
    x: Tensor, normalized_shape: Sequence[int], weight: Any = None, eps: Any = None
) -> Any:
    rows = cast(_rows(x, normalized_shape), wide(x.dtype))
    squares = ops.mean(ops.mul(rows, rows), axis=-1, keepdims=True)
    eps = torch.finfo(rows.dtype).eps if eps is None else eps
    result = ops.mul(rows, ops.rsqrt(ops.add(squares, eps))).view(x.shape)
    return cast(result if weight is None else ops.mul(result, cast(weight, rows.dtype)), x.dtype)


@recipe("batch_norm")
def _batch_norm(
    x: Tensor,
    weight: Any,
    bias: Any,
    running_mean: Any,
    running_var: Any,
    eps: float,
    training: bool = False,
    momentum: float = 0,
    cudnn_enabled: bool = True,
) -> Tensor:
    if training or running_mean is None or running_var is None:
        raise UncoveredError("it would use the batch's statistics; call model.eval() first")
    vectors = [*_affine(x, running_mean.numel(), weight, bias), running_mean, running_var]
    return _normalized(ops.batch_norm, x, vectors, eps)


@recipe("native_batch_norm", "_native_batch_norm_legit_no_training")
def _batch_norm_with_statistics(
    x: Tensor,
    weight: Any,
    bias: Any,
    running_mean: Any,
    running_var: Any,
    momentum: float,
    eps: float,
    training: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    result = _batch_norm(x, weight, bias, running_mean, running_var, eps, training)
    return result, x.new_empty(0), x.new_empty(0)


@recipe("group_norm")
def _group_norm(
    x: Tensor,
    num_groups: int,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    if x.ndim < 2 or num_groups < 1 or x.shape[1] % num_groups != 0:
        raise InvalidArgumentError(f"the channels of {x.shape} do not make {num_groups} groups")
    size = math.prod(x.shape[1:]) // num_groups
    rows = cast(x, wide(x.dtype)).reshape(x.shape[0], num_groups, size)
    result = _layer_norm(rows, [size], eps=eps).view(x.shape)
    by_channel = (-1, *[1] * (x.ndim - 2))
    vectors = [
        cast(one, rows.dtype).view(by_channel) for one in _affine(x, x.shape[1], weight, bias)
    ]
    return cast(ops.fma(result, *vectors), x.dtype)


@recipe("instance_norm")
def _instance_norm(
    x: Tensor,
    weight: Any,
    bias: Any,
    running_mean: Any,
    running_var: Any,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    if running_mean is None:
        return _group_norm(x, x.shape[1], weight, bias, eps)
    return _batch_norm(x, weight, bias, running_mean, running_var, eps, use_input_stats)


@recipe("_weight_norm")
def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    others = [axis for axis in range(v.ndim) if axis != dim]
    norms = vector_norm(v, 2, others, True, wide(v.dtype)) if others else ops.abs(v)
    return cast(pointwise(lambda a, b, c: ops.mul(a, ops.div(b, c)), v, g, norms), v.dtype)

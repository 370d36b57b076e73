"""Matrix products, convolutions, attention and Fourier transforms."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from isobit._errors import InvalidArgumentError
from isobit.torch._recipes import UncoveredError, cast, converted, is_inexact, ops, recipe, wide
from isobit.torch._reductions import safe_softmax


def _check_ranks(a: Tensor, b: Tensor, ranks: tuple[int, int]) -> None:
    if (a.ndim, b.ndim) != ranks:
        raise InvalidArgumentError(f"its factors have {a.ndim} and {b.ndim} axes, not {ranks}")


def _product(a: Tensor, b: Tensor, ranks: tuple[int, int]) -> Tensor:
    _check_ranks(a, b, ranks)
    return ops.matmul(a, b)


def _added_product(
    x: Tensor, a: Tensor, b: Tensor, beta: float, alpha: float, ranks: tuple[int, int]
) -> Tensor:
    _check_ranks(a, b, ranks)
    if alpha == 1 and beta in (0, 1):
        return ops.matmul(a, b, x) if beta else ops.matmul(a, b)
    product = ops.matmul(a, b, out_dtype=wide(a.dtype))
    if beta == 0:
        return cast(ops.mul(product, alpha), a.dtype)
    return cast(ops.fma(product, alpha, ops.mul(cast(x, product.dtype), beta)), a.dtype)


recipe("matmul")(lambda x, other: ops.matmul(x, other))
recipe("dot")(lambda x, tensor: _product(x, tensor, (1, 1)))
recipe("mv")(lambda x, vec: _product(x, vec, (2, 1)))
recipe("mm")(lambda x, mat2: _product(x, mat2, (2, 2)))
recipe("bmm")(lambda x, mat2: _product(x, mat2, (3, 3)))


@recipe("addmv")
def _addmv(x: Tensor, mat: Tensor, vec: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    return _added_product(x, mat, vec, beta, alpha, (2, 1))


@recipe("addmm")
def _addmm(x: Tensor, mat1: Tensor, mat2: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    return _added_product(x, mat1, mat2, beta, alpha, (2, 2))


@recipe("baddbmm")
def _baddbmm(
    x: Tensor, batch1: Tensor, batch2: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor:
    return _added_product(x, batch1, batch2, beta, alpha, (3, 3))


@recipe("linear")
def _linear(x: Tensor, weight: Tensor, bias: Any = None) -> Tensor:
    if not is_inexact(x.dtype):
        return torch.nn.functional.linear(x, weight, bias)
    return ops.matmul(x, weight, *([] if bias is None else [bias]), transpose_b=True)


def _as_forward(
    x: Tensor, weight: Tensor, geometry: Sequence[list[int]], groups: int
) -> tuple[Tensor, Tensor]:
    """The input and filters of the plain convolution that equals a transposed one."""
    stride, padding, dilation, extra = geometry
    sizes = [(x.shape[2 + axis] - 1) * stride[axis] + 1 for axis in range(2)]
    spread = x.new_zeros((*x.shape[:2], *sizes))
    spread[:, :, :: stride[0], :: stride[1]] = x
    borders = []
    for axis in (1, 0):
        border = dilation[axis] * (weight.shape[2 + axis] - 1) - padding[axis]
        borders += [border, border + extra[axis]]
    filters = weight.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1).flip(2, 3)
    return torch.constant_pad_nd(spread, borders), filters


@recipe("convolution", "_convolution")
def _convolution(
    x: Tensor,
    weight: Tensor,
    bias: Any,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    **_: bool,
) -> Tensor:
    if weight.ndim not in (3, 4) or not is_inexact(x.dtype):
        raise UncoveredError("it has one only for floats, in one or two dimensions")
    is_line = weight.ndim == 3
    geometry = [
        [neutral, given[0]] if is_line else [given[0], given[-1]]
        for given, neutral in ((stride, 1), (padding, 0), (dilation, 1), (output_padding or [0], 0))
    ]
    if is_line:
        x, weight = x.unsqueeze(2), weight.unsqueeze(2)
    if transposed:
        x, weight = _as_forward(x, weight, geometry, groups)
        geometry[:2] = [1, 1], [0, 0]
    result = ops.conv2d(
        x,
        weight,
        *([] if bias is None else [bias]),
        stride=geometry[0],
        padding=geometry[1],
        dilation=geometry[2],
        groups=groups,
    )
    return result.squeeze(2) if is_line else result


@recipe("scaled_dot_product_attention")
def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Any = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if dropout_p > 0:
        raise UncoveredError("its dropout is random; call model.eval() first")
    if enable_gqa:
        key, value = (
            one.repeat_interleave(query.shape[-3] // one.shape[-3], dim=-3) for one in (key, value)
        )
    if scale is None:
        scale = 1 / math.sqrt(max(query.shape[-1], 1))
    scores = ops.matmul(query, key, transpose_b=True, out_dtype=wide(query.dtype))
    if attn_mask is None or attn_mask.dtype is torch.bool:
        scores = ops.mul(scores, scale, out=scores)
    else:
        scores = ops.fma(*converted(scores.dtype, scores, scale, attn_mask))
    if attn_mask is not None and attn_mask.dtype is torch.bool:
        scores = ops.where(attn_mask, scores, -math.inf)
    if is_causal:
        earlier = scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril()
        scores = ops.where(earlier, scores, -math.inf)
    may_be_all_masked = attn_mask is not None and scores.numel() > 0
    weights = safe_softmax(scores, -1) if may_be_all_masked else ops.softmax(scores)
    return ops.matmul(cast(weights, value.dtype), value)


def _transform(name: str) -> None:
    @recipe(f"fft_{name}")
    def transform(
        x: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
    ) -> Tensor:
        if not is_inexact(x.dtype):
            x = cast(x, torch.get_default_dtype())
        if name != "rfft":
            x = cast(x, x.dtype.to_complex())
        return getattr(ops, name)(x.movedim(dim, -1), n=n, norm=norm).movedim(-1, dim)


for _name in ("fft", "ifft", "rfft", "irfft"):
    _transform(_name)

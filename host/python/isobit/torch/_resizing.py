"""Pooling and interpolation."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from isobit.torch._recipes import UncoveredError, cast, ops, recipe, wide

Sizes = Sequence[int]


def _pair(values: Sizes) -> list[int]:
    return [values[0], values[-1]]


def _window(x: Tensor, kernel_size: Sizes, stride: Sizes, padding: Sizes, ceil_mode: bool) -> Any:
    """isobit's attributes. `ceil_mode` is more padding at the end, for one more window."""
    kernel, stride, before = _pair(kernel_size), _pair(stride or kernel_size), _pair(padding)
    after = list(before)
    for axis in range(2):
        size = x.shape[axis - 2]
        reach = size + 2 * before[axis] - kernel[axis]
        extra = -reach % max(stride[axis], 1)
        if ceil_mode and reach + extra < size + before[axis]:
            after[axis] += extra
    return {"kernel": kernel, "stride": stride, "padding": before + after}


def _pool(op: Callable[..., Tensor], x: Tensor, **attributes: Any) -> Tensor:
    return op(x[None], **attributes)[0] if x.ndim == 3 else op(x, **attributes)


@recipe("max_pool2d")
def _max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    dilation: Sizes = (1,),
    ceil_mode: bool = False,
) -> Tensor:
    if max(dilation) != 1:
        raise UncoveredError("it has none with dilation")
    return _pool(ops.max_pool2d, x, **_window(x, kernel_size, stride, padding, ceil_mode))


@recipe("max_pool1d")
def _max_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    dilation: Sizes = (1,),
    ceil_mode: bool = False,
) -> Tensor:
    window = [1, *kernel_size], [1, *(stride or kernel_size)], [0, *padding]
    return _max_pool2d(x.unsqueeze(-2), *window, dilation, ceil_mode).squeeze(-2)


@recipe("avg_pool2d")
def _avg_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    if not x.is_floating_point():
        raise UncoveredError(f"it has none for {x.dtype}")
    window = _window(x, kernel_size, stride, padding, ceil_mode)
    counted = _pair(padding) if count_include_pad else [0, 0]
    uncounted = [all - part for all, part in zip(window["padding"], counted * 2, strict=True)]
    if divisor_override is None and not any(uncounted):
        return _pool(ops.avg_pool2d, x, **window)
    means = _pool(ops.avg_pool2d, x, **window, out_dtype=torch.float64)
    if divisor_override is None:
        ones = means.new_ones(1, 1, x.shape[-2] + 2 * counted[0], x.shape[-1] + 2 * counted[1])
        shares = ops.avg_pool2d(ones, **window | {"padding": uncounted})[0, 0]
    else:
        shares = means.new_full((), divisor_override / math.prod(window["kernel"]))
    return cast(ops.div(means, shares), x.dtype)


@recipe("adaptive_avg_pool2d", "_adaptive_avg_pool2d")
def _adaptive_avg_pool2d(x: Tensor, output_size: Sizes) -> Tensor:
    if not x.is_floating_point() or 0 in output_size:
        raise UncoveredError("it has one only for floats, and an output that is not empty")
    if max(output_size) == 1:
        return ops.mean(x, axis=(-2, -1), keepdims=True)
    axes = list(zip(x.shape[-2:], _pair(output_size), strict=True))
    if all(size % count == 0 for size, count in axes):
        return _avg_pool2d(x, [size // count for size, count in axes])
    rows, columns = (
        [slice(at * size // count, -(-(at + 1) * size // count)) for at in range(count)]
        for size, count in axes
    )
    means = [ops.mean(x[..., row, column], axis=(-2, -1)) for row in rows for column in columns]
    return torch.stack(means, -1).unflatten(-1, (len(rows), len(columns)))


def _ratio(size: int, count: int, scale: float | None) -> float:
    """Its callers ignore the scale where PyTorch does."""
    return 1 / scale if scale else size / count


def _nearest(x: Tensor, output_size: Sizes, scales: Sequence[Any], centre: float) -> Tensor:
    for axis, (count, scale) in enumerate(zip(output_size, scales, strict=True), start=2):
        size = x.shape[axis]
        if centre == 0 and count in (size, 2 * size):
            scale = None
        # PyTorch finds these in f32.
        places = (np.arange(count, dtype=np.float32) + centre) * np.float32(
            _ratio(size, count, scale)
        )
        indices = np.minimum(places.astype(np.int64), size - 1)
        x = x.index_select(axis, torch.from_numpy(indices).to(x.device))
    return x


def _linear_taps(places: Any) -> dict[int, Any]:
    t = np.where(places < 0, 1.0, places - np.floor(places))
    return {0: 1 - t, 1: t}


def _cubic_taps(places: Any) -> dict[int, Any]:
    """Keys' kernel, with a = -3/4."""
    t = places - np.floor(places)
    near = [(1.25 * d - 2.25) * d * d + 1 for d in (t, 1 - t)]
    far = [((-0.75 * d + 3.75) * d - 6) * d + 3 for d in (1 + t, 2 - t)]
    return {-1: far[0], 0: near[0], 1: near[1], 2: far[1]}


def _interpolated(
    x: Tensor, output_size: Sizes, align_corners: bool, scales: Sequence[Any], taps_at: Any
) -> Tensor:
    if not x.is_floating_point():
        raise UncoveredError(f"it has none for {x.dtype}")
    values = cast(x, wide(x.dtype))
    for axis, (count, scale) in enumerate(zip(output_size, scales, strict=True), start=2):
        size = x.shape[axis]
        if count == size and taps_at is _linear_taps:
            scale = None
        if align_corners:
            places = np.arange(count) * ((size - 1) / max(count - 1, 1))
        else:
            places = (np.arange(count) + 0.5) * _ratio(size, count, scale) - 0.5
        total: Any = 0
        for offset, weights in taps_at(places).items():
            indices = np.clip(np.floor(places).astype(np.int64) + offset, 0, size - 1)
            tap = values.index_select(axis, torch.from_numpy(indices).to(x.device))
            factors = cast(torch.from_numpy(weights).to(x.device), values.dtype)
            total = ops.fma(tap, factors.view(-1, *[1] * (x.ndim - 1 - axis)), total)
        values = total
    return cast(values, x.dtype)


def _register_nearest(prefix: str, centre: float) -> None:
    @recipe(f"{prefix}1d")
    def along_one(x: Tensor, output_size: Sizes, scales: Any = None) -> Tensor:
        return _nearest(x, output_size, [scales], centre)

    @recipe(f"{prefix}2d")
    def along_two(x: Tensor, output_size: Sizes, scales_h: Any = None, scales_w: Any = None) -> Any:
        return _nearest(x, output_size, [scales_h, scales_w], centre)


def _register_smooth(name: str, taps_at: Any) -> None:
    @recipe(name)
    def along_two(
        x: Tensor,
        output_size: Sizes,
        align_corners: bool,
        scales_h: Any = None,
        scales_w: Any = None,
    ) -> Tensor:
        return _interpolated(x, output_size, align_corners, [scales_h, scales_w], taps_at)


_register_nearest("upsample_nearest", 0)
_register_nearest("_upsample_nearest_exact", 0.5)
_register_smooth("upsample_bilinear2d", _linear_taps)
_register_smooth("upsample_bicubic2d", _cubic_taps)


@recipe("upsample_linear1d")
def _upsample_linear1d(
    x: Tensor, output_size: Sizes, align_corners: bool, scales: Any = None
) -> Any:
    return _interpolated(x, output_size, align_corners, [scales], _linear_taps)

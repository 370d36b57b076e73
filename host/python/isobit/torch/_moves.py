"""The ops that round nothing, which PyTorch runs itself; and those that may hide a rounding."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from isobit._errors import InvalidArgumentError
from isobit.torch._recipes import UncoveredError, cast, is_inexact, ops, recipe, result_type

aten = torch.ops.aten

# Views need no entry, but it spares the common ones from being taken apart.
MOVES = frozenset(
    """
    reshape view_as reshape_as flatten unflatten contiguous expand_as chunk narrow movedim
    _unsafe_view unsafe_split unsafe_split_with_sizes split_with_sizes_copy view_copy
    clone lift_fresh_copy resize set zero fill masked_fill index_fill masked_scatter
    empty empty_like empty_strided empty_permuted zeros zeros_like ones ones_like full full_like
    new_empty new_empty_strided new_zeros new_ones new_full scalar_tensor eye
    tril_indices triu_indices tril triu flip roll rot90 repeat diag_embed block_diag
    index _unsafe_index index_select gather take masked_select embedding nonzero count_nonzero
    slice_scatter select_scatter diagonal_scatter repeat_interleave
    constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d
    replication_pad1d replication_pad2d replication_pad3d
    im2col pixel_shuffle pixel_unshuffle channel_shuffle complex _conj_physical conj_physical
    isnan isinf isposinf isneginf signbit any all equal _is_all_true _is_any_true
    logical_not logical_and logical_or logical_xor searchsorted bucketize isin
    item _local_scalar_dense is_nonzero is_same_size is_set_to is_pinned _pin_memory record_stream
    sym_size sym_stride sym_numel sym_storage_offset _has_compatible_shallow_copy_type
    _assert_async _assert_scalar _assert_tensor_metadata _nested_tensor_from_mask_left_aligned
    """.split()  # noqa: SIM905
)
# PyTorch runs these too, if no operand is of floating point.
EXACT_ON_INTEGERS = frozenset(
    """
    add sub rsub mul neg abs sign sgn pow relu floor ceil round trunc addcmul
    floor_divide remainder fmod gcd lcm clamp clamp_min clamp_max maximum minimum
    eq ne lt le gt ge sum prod cumsum cumprod amax amin aminmax max min
    mm bmm mv dot matmul addmm _int_mm index_add scatter_add bincount _unique2 unique_consecutive
    bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift
    __lshift__ __rshift__ __ilshift__ __irshift__
    """.split()  # noqa: SIM905
)


def _rounds(source: torch.dtype, target: torch.dtype) -> bool:
    return source is not target and (is_inexact(source) or is_inexact(target))


@recipe("_to_copy")
def _to_copy(x: Tensor, dtype: Any = None, memory_format: Any = None, **options: Any) -> Tensor:
    if dtype is None or not _rounds(x.dtype, dtype):
        return aten._to_copy(x, dtype=dtype, memory_format=memory_format, **options)
    order = memory_format or torch.preserve_format
    result = ops.cast(x, out=torch.empty_like(x, dtype=dtype, memory_format=order))
    stays = options.get("device") in (None, x.device) and not options.get("pin_memory")
    return result if stays else aten._to_copy(result, **options)


@recipe("copy_")
def _copy(x: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    if isinstance(src, Tensor) and _rounds(src.dtype, x.dtype):
        src = cast(src, x.dtype)
    return x.copy_(src, non_blocking)


def _joining(join: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def joined(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
        if len({tensor.dtype for tensor in tensors}) > 1:
            dtype = result_type(*(tensor[None] for tensor in tensors))
            tensors = [cast(tensor, dtype) for tensor in tensors]
        return join(tensors, dim)

    return joined


recipe("cat")(_joining(torch.cat))
recipe("stack")(_joining(torch.stack))


@recipe("where")
def _where(condition: Tensor, x: Any, other: Any) -> Tensor:
    dtype = result_type(x, other)
    return torch.where(
        condition, *(cast(one, dtype) if isinstance(one, Tensor) else one for one in (x, other))
    )


def _refuse_repeats(writes: Tensor) -> None:
    if writes.numel() > 0 and writes.max() > 1:
        raise UncoveredError(
            "it writes one place twice, and which write wins depends on the device"
        )


def _ones_like(x: Tensor) -> Tensor:
    return x.new_ones((), dtype=torch.int32).expand(x.shape)


@recipe("index_put_", "_index_put_impl_")
def _index_put_in_place(
    x: Tensor,
    indices: Sequence[Any],
    values: Tensor,
    accumulate: bool = False,
    unsafe: bool = False,
) -> Tensor:
    if accumulate and is_inexact(x.dtype):
        raise UncoveredError("accumulate=True adds in an order that depends on the device")
    has_positions = any(one is not None and one.dtype is not torch.bool for one in indices)
    if has_positions and values.numel() > 1 and not accumulate:
        writes = torch.zeros_like(x, dtype=torch.int32)
        _refuse_repeats(aten.index_put_(writes, indices, writes.new_ones(()), True))
    return aten.index_put_(x, indices, values, accumulate)


@recipe("index_put")
def _index_put(
    x: Tensor, indices: Sequence[Any], values: Tensor, accumulate: bool = False
) -> Tensor:
    return _index_put_in_place(x.clone(), indices, values, accumulate)


@recipe("index_copy")
def _index_copy(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    result = x.index_copy(dim, index, source)
    _refuse_repeats(index.reshape(-1).bincount())
    return result


@recipe("scatter")
def _scatter(x: Tensor, dim: int, index: Tensor, src: Any = None, value: Any = None) -> Tensor:
    if src is None:
        return x.scatter(dim, index, value)
    _refuse_repeats(
        torch.zeros_like(x, dtype=torch.int32).scatter_add_(dim, index, _ones_like(index))
    )
    return x.scatter(dim, index, src)


def _steps(start: float, step: float, count: int, device: Any) -> Tensor:
    indices = cast(torch.arange(count, device=device or "cpu"), torch.float64)
    return ops.fma(indices, float(step), float(start))


@recipe("arange")
def _arange(
    end: float, start: float = 0, step: float = 1, dtype: Any = None, device: Any = None, **_: Any
) -> Tensor:
    if all(isinstance(number, int) for number in (start, end, step)):
        return cast(torch.arange(start, end, step, device=device or "cpu"), dtype or torch.int64)
    if step == 0 or not 0 <= (end - start) / step < math.inf:
        raise InvalidArgumentError(f"steps of {step} do not lead from {start} to {end}")
    values = _steps(start, step, math.ceil((end - start) / step), device)
    return cast(values, dtype or torch.get_default_dtype())


@recipe("linspace")
def _linspace(
    start: float, end: float, steps: int, dtype: Any = None, device: Any = None, **_: Any
) -> Tensor:
    start, end = float(start), float(end)
    values = _steps(start, (end - start) / max(steps - 1, 1), steps, device)
    values[max(steps - 1, 1) :].fill_(end)
    return cast(values, dtype or torch.get_default_dtype())


@recipe("dropout", "feature_dropout")
def _dropout(x: Tensor, p: float, train: bool) -> Tensor:
    if train and p > 0:
        raise UncoveredError("it is random while training; call model.eval() first")
    return x

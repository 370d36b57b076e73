"""Arithmetic, comparisons, functions and activations."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from isobit.torch._recipes import (
    Operand,
    UncoveredError,
    cast,
    converted,
    is_inexact,
    ops,
    pointwise,
    recipe,
    result_type,
)

Formula = Callable[..., Tensor]

# Written out, since the platform's logarithm may round otherwise.
LOG10_OF_E = 0.4342944819032518
SQRT_OF_HALF = 0.7071067811865476
SQRT_OF_TWO_OVER_PI = 0.7978845608028654


def _in_f64(formula: Formula) -> Formula:
    def widened(*operands: Any) -> Tensor:
        if result_type(*operands).is_complex:
            raise UncoveredError("it has none for complex numbers")
        return formula(*converted(torch.float64, *operands))

    return widened


def _unary(name: str, formula: Formula, *, is_one_op: bool = False) -> None:
    recipe(name)(lambda x: pointwise(formula, x, is_one_op=is_one_op))


def _binary(name: str, formula: Formula) -> None:
    recipe(name)(lambda x, other: pointwise(formula, x, other, is_one_op=True))


def _comparison(name: str, compare: Formula) -> None:
    recipe(name)(lambda x, other: compare(*converted(result_type(x, other), x, other)))


def _ceil(x: Tensor) -> Tensor:
    return ops.neg(ops.floor(ops.neg(x)))


def _trunc(x: Tensor) -> Tensor:
    return ops.where(ops.less(x, 0), _ceil(x), ops.floor(x))


def _sign(x: Tensor) -> Tensor:
    return ops.sub(cast(ops.less(0, x), x.dtype), cast(ops.less(x, 0), x.dtype))


def _log1p(x: Tensor) -> Tensor:
    """Kahan's: the ratio undoes the rounding of 1 + x."""
    u = ops.add(x, 1)
    corrected = ops.mul(ops.log(u), ops.div(x, ops.sub(u, 1)))
    return ops.where(ops.equal(u, 1) | ops.equal(u, math.inf), x, corrected)


def _expm1(x: Tensor) -> Tensor:
    t = ops.tanh(ops.mul(x, 0.5))
    near_zero = ops.div(ops.add(t, t), ops.sub(1, t))
    return ops.where(ops.less(ops.abs(x), 1), near_zero, ops.sub(ops.exp(x), 1))


def _sigmoid(x: Tensor) -> Tensor:
    if x.dtype is not torch.float64:
        return ops.sigmoid(x)
    return ops.div(1, ops.add(ops.exp(ops.neg(x)), 1))


def _softplus(x: Tensor) -> Tensor:
    return ops.add(ops.relu(x), _log1p(ops.exp(ops.neg(ops.abs(x)))))


def _hardsigmoid(x: Tensor) -> Tensor:
    return ops.div(ops.minimum(ops.relu(ops.add(x, 3)), 6), 6)


for _name in (
    "neg",
    "abs",
    "floor",
    "round",
    "relu",
    "sqrt",
    "rsqrt",
    "exp",
    "exp2",
    "log",
    "log2",
):
    _unary(_name, getattr(ops, _name), is_one_op=True)
for _name in ("sin", "cos", "tanh", "erf"):
    _unary(_name, getattr(ops, _name), is_one_op=True)
_unary("sigmoid", _sigmoid, is_one_op=True)
_unary("reciprocal", lambda x: ops.div(1, x), is_one_op=True)
_unary("ceil", _ceil)
_unary("trunc", _trunc)
_unary("frac", lambda x: ops.sub(x, _trunc(x)))
_unary("sign", _sign)
_unary("sgn", _sign)
_unary("log10", _in_f64(lambda x: ops.mul(ops.log(x), LOG10_OF_E)))
_unary("log1p", _in_f64(_log1p))
_unary("expm1", _in_f64(_expm1))
_unary("tan", _in_f64(lambda x: ops.div(ops.sin(x), ops.cos(x))))
_unary("silu", lambda x: ops.mul(x, _sigmoid(x)))
_unary("mish", lambda x: ops.mul(x, ops.tanh(_softplus(x))))
_unary("log_sigmoid", lambda x: ops.neg(_softplus(ops.neg(x))))
_unary("hardsigmoid", _hardsigmoid)
_unary("hardswish", lambda x: ops.mul(x, _hardsigmoid(x)))

_binary("mul", ops.mul)
_binary("maximum", ops.maximum)
_binary("minimum", ops.minimum)

_comparison("eq", ops.equal)
_comparison("ne", lambda a, b: ~ops.equal(a, b))
_comparison("lt", ops.less)
_comparison("le", ops.less_equal)
_comparison("gt", lambda a, b: ops.less(b, a))
_comparison("ge", lambda a, b: ops.less_equal(b, a))


@recipe("add")
def _add(x: Operand, other: Operand, alpha: float = 1) -> Tensor:
    if alpha == 1:
        return pointwise(ops.add, x, other, is_one_op=True)
    return pointwise(lambda a, b: ops.fma(b, alpha, a), x, other)


@recipe("sub")
def _sub(x: Operand, other: Operand, alpha: float = 1) -> Tensor:
    return pointwise(ops.sub, x, other, is_one_op=True) if alpha == 1 else _add(x, other, -alpha)


@recipe("rsub")
def _rsub(x: Operand, other: Operand, alpha: float = 1) -> Tensor:
    return _sub(other, x, alpha)


@recipe("div")
def _div(x: Operand, other: Operand, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return pointwise(ops.div, x, other, is_one_op=True)
    if not is_inexact(result_type(x, other)):
        return torch.div(x, other, rounding_mode=rounding_mode)
    if rounding_mode != "trunc":
        raise UncoveredError("it has none for the floor of a quotient of floats")
    return pointwise(lambda a, b: _trunc(ops.div(a, b)), x, other)


@recipe("addcmul")
def _addcmul(x: Tensor, tensor1: Tensor, tensor2: Tensor, value: float = 1) -> Tensor:
    return pointwise(lambda a, b, c: ops.fma(ops.mul(b, value), c, a), x, tensor1, tensor2)


@recipe("addcdiv")
def _addcdiv(x: Tensor, tensor1: Tensor, tensor2: Tensor, value: float = 1) -> Tensor:
    return pointwise(lambda a, b, c: ops.fma(ops.div(b, c), value, a), x, tensor1, tensor2)


@recipe("lerp")
def _lerp(x: Tensor, end: Tensor, weight: Operand) -> Tensor:
    return pointwise(lambda a, b, w: ops.fma(w, b, ops.fma(ops.neg(a), w, a)), x, end, weight)


def _by_squaring(size: Tensor, count: Tensor) -> Tensor:
    """For whole counts below 64. A power that f64 holds exactly comes out exactly."""
    product: Any = 1
    for _ in range(6):
        half = ops.mul(count, 0.5)
        count = ops.floor(half)
        product = ops.mul(ops.where(ops.less(count, half), size, 1), product)
        size = ops.mul(size, size)
    result: Tensor = product
    return result


def _power(x: Any, y: Any) -> Tensor:
    x, y = (one if isinstance(one, Tensor) else _filled(x, y, one) for one in (x, y))
    size = ops.abs(x)
    magnitude = ops.exp2(ops.mul(y, ops.log2(size)))
    magnitude = ops.where(ops.equal(y, 0) | ops.equal(size, 1), 1, magnitude)
    half = ops.mul(y, 0.5)
    is_whole = ops.equal(ops.floor(y), y)
    product = _by_squaring(size, ops.abs(y))
    is_normal = ops.less(torch.finfo(product.dtype).tiny, product) & product.isfinite()
    product = ops.where(ops.less(y, 0), ops.div(1, product), product)
    magnitude = ops.where(is_whole & ops.less(ops.abs(y), 64) & is_normal, product, magnitude)
    is_odd = is_whole & ops.less(ops.floor(half), half)
    signed = ops.where(is_odd & x.signbit(), ops.neg(magnitude), magnitude)
    return ops.where(ops.less(x, 0) & x.isfinite() & ~is_whole, math.nan, signed)


def _filled(x: Any, y: Any, number: float) -> Tensor:
    return (x if isinstance(x, Tensor) else y).new_full((), number)


_POWERS: dict[complex, Formula] = {
    1: ops.copy,
    2: lambda x: ops.mul(x, x),
    3: lambda x: ops.mul(ops.mul(x, x), x),
    0.5: ops.sqrt,
    -0.5: ops.rsqrt,
    -1: lambda x: ops.div(1, x),
}


@recipe("pow")
def _pow(x: Operand, exponent: Operand) -> Tensor:
    if not isinstance(exponent, Tensor) and exponent in _POWERS:
        return pointwise(_POWERS[exponent], x)
    return pointwise(_in_f64(_power), x, exponent)


@recipe("clamp", "clamp_min", "clamp_max")
def _clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is None or max is None:
        limit, bound = (ops.maximum, min) if max is None else (ops.minimum, max)
        return x.clamp() if bound is None else pointwise(limit, x, bound)
    return pointwise(lambda a, low, high: ops.minimum(ops.maximum(a, low), high), x, min, max)


@recipe("hardtanh")
def _hardtanh(x: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    return (
        _clamp(x, min_val, max_val) if is_inexact(x.dtype) else x.clamp(int(min_val), int(max_val))
    )


@recipe("threshold")
def _threshold(x: Tensor, threshold: float, value: float) -> Tensor:
    return x.masked_fill(ops.less_equal(x, threshold), value)


@recipe("nan_to_num")
def _nan_to_num(x: Tensor, nan: Any = None, posinf: Any = None, neginf: Any = None) -> Tensor:
    return x.nan_to_num(nan, posinf, neginf)


def _gelu_by_erf(x: Tensor) -> Tensor:
    half = ops.mul(x, 0.5)
    return ops.fma(half, ops.erf(ops.mul(x, SQRT_OF_HALF)), half)


def _gelu_by_tanh(x: Tensor) -> Tensor:
    half = ops.mul(x, 0.5)
    cubic = ops.fma(ops.mul(ops.mul(x, x), 0.044715), x, x)
    return ops.fma(half, ops.tanh(ops.mul(cubic, SQRT_OF_TWO_OVER_PI)), half)


@recipe("gelu")
def _gelu(x: Tensor, approximate: str = "none") -> Tensor:
    if approximate not in ("none", "tanh"):
        raise UncoveredError(f"it has none for approximate={approximate!r}")
    if approximate == "tanh":
        return pointwise(_gelu_by_tanh, x)
    return pointwise(_gelu_by_erf if x.dtype is torch.float64 else ops.gelu, x, is_one_op=True)


def _leaky(x: Tensor, slope: Operand) -> Tensor:
    return ops.where(ops.less(0, x), x, ops.mul(x, slope))


@recipe("leaky_relu")
def _leaky_relu(x: Tensor, negative_slope: float = 0.01) -> Tensor:
    return pointwise(_leaky, x, negative_slope)


@recipe("_prelu_kernel")
def _prelu(x: Tensor, weight: Tensor) -> Tensor:
    return pointwise(_leaky, x, weight)


@recipe("elu")
def _elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    def formula(a: Tensor) -> Tensor:
        below = ops.mul(_expm1(ops.mul(a, input_scale)), alpha)
        return ops.mul(ops.where(ops.less(0, a), a, below), scale)

    return pointwise(formula, x)


@recipe("celu")
def _celu(x: Tensor, alpha: float = 1) -> Tensor:
    return _elu(x, alpha, 1, 1 / alpha)


@recipe("softplus")
def _scaled_softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    def formula(a: Tensor) -> Tensor:
        scaled = ops.mul(a, beta)
        return ops.where(ops.less(threshold, scaled), a, ops.div(_softplus(scaled), beta))

    return pointwise(formula, x)


@recipe("glu")
def _glu(x: Tensor, dim: int = -1) -> Tensor:
    halves = x.unflatten(dim, (2, -1)).unbind(dim % x.ndim)
    return pointwise(lambda a, b: ops.mul(a, _sigmoid(b)), *halves).contiguous()

"""The calls on which isobit is compared with other libraries. They are the same on any machine."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES: dict[str, Any] = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
ELEMENTWISE = ("add", "mul")
OPS = (*ELEMENTWISE, "sum", "mean", "matmul", "conv2d")


def limits_of(dtype: np.dtype[Any]) -> Any:
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    label: str
    inputs: list[Array]
    attributes: dict[str, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.op}.{self.label}"


class Source:
    """Draws from SHAKE-128, whose stream no release of NumPy can change."""

    def __init__(self, op: str, dtype: str) -> None:
        self.dtype = np.dtype(DTYPES[dtype])
        self.name = f"{op}/{dtype}"
        self.draws = 0

    def _draw(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        self.draws += 1
        stream = hashlib.shake_128(f"{self.name}/{self.draws}".encode())
        return np.frombuffer(stream.digest(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)

    def patterns(self, *shape: int) -> Array:
        return self._draw(self.dtype, shape)

    def signed(self, *shape: int) -> Array:
        """Multiples of 2^-22 in [-2, 2]. Any sum of 128 of their products is exact in f64."""
        return ((self._draw(np.dtype("<i4"), shape) >> 8) * 2.0**-22).astype(self.dtype)

    def positive(self, *shape: int) -> Array:
        return np.abs(self.signed(*shape))

    def edges(self) -> Array:
        limits = limits_of(self.dtype)
        step, least = float(limits.eps), float(limits.smallest_subnormal)
        normal = float(limits.smallest_normal)
        values = [0, least, 3 * least, normal - least, normal, step / 2, 0.5, 1, 1 + step, 1.5]
        values += [float(limits.max), math.inf]
        return np.array([*values, *(-float(value) for value in values), math.nan], self.dtype)


def cases_of(op: str, dtype: str) -> list[Case]:
    source = Source(op, dtype)
    signed, positive = source.signed, source.positive

    def case(label: str, *inputs: Array, **attributes: int) -> Case:
        return Case(op, dtype, label, list(inputs), attributes)

    if op in ELEMENTWISE:
        return [
            case("edges", source.edges()[:, None], source.edges()),
            case("patterns", source.patterns(401), source.patterns(401)),
            case("close", signed(401), signed(401)),
        ]
    if op in ("sum", "mean"):
        return [
            case("rows", signed(9, 70), axis=1),
            case("columns", signed(50, 11), axis=0),
            case("all", positive(3, 500)),
        ]
    if op == "matmul":
        return [
            case("plain", signed(13, 37), signed(37, 17)),
            case("deep", positive(3, 120), positive(120, 4)),
            case("bias", signed(7, 9), signed(9, 10), signed(10)),
        ]
    spread = {"stride": 2, "dilation": 2, "groups": 2}
    return [
        case("padded", signed(2, 3, 7, 8), signed(4, 3, 3, 3), signed(4), padding=1),
        case("spread", signed(1, 4, 11, 10), signed(6, 2, 3, 3), **spread),
    ]

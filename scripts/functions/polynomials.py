"""Fits the polynomials of the elementary functions, and bounds their errors.

Each is a Taylor series with its highest Chebyshev terms taken out. docs/functions.md proves the
bound that `error_of` computes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mpmath import mp  # type: ignore[import-untyped]

Real = Any
mp.prec = 1700

TERMS = 128
# Each function is under 2^18 on the disc of 1.99 times its interval's reach, so by Cauchy's
# estimate this bounds the terms that are left out.
REMAINDER = mp.ldexp(1, 21 - TERMS)
ROUNDOFF = mp.ldexp(1, -53)
NARROW_BITS = 43


@dataclass(frozen=True)
class Target:
    """A function that is monotonic and of one sign on [low, high], by its Taylor series at 0."""

    name: str
    formula: str
    low: float
    high: float
    bits: int  # The relative error must be under 2^-bits.
    coefficient: Callable[[int], Real]

    @property
    def is_split(self) -> bool:
        """Summing the even and the odd terms apart halves the latency, but rounds more often."""
        return self.bits == NARROW_BITS


def substitute(series: list[Real], offset: Real, factor: Real) -> list[Real]:
    """Returns the coefficients of p(offset + factor * x)."""
    result: list[Real] = []
    for coefficient in reversed(series):
        pairs = zip([*result, 0], [0, *result], strict=True)
        result = [offset * same + factor * lower for same, lower in pairs]
        result[0] += coefficient
    return result


def chebyshev_polynomials() -> list[list[int]]:
    rows = [[1], [0, 1]]
    while len(rows) < TERMS:
        rows.append([2 * a - b for a, b in zip([0, *rows[-1]], [*rows[-2], 0, 0], strict=True)])
    return rows


CHEBYSHEV = chebyshev_polynomials()


def economize(series: list[Real], count: int) -> tuple[list[Real], Real]:
    """Returns `count` coefficients, and a bound on what that changes on [-1, 1]."""
    kept = list(series)
    change = mp.zero
    while len(kept) > count:
        row = CHEBYSHEV[len(kept) - 1]
        weight = kept[-1] / row[-1]
        kept = [a - weight * b for a, b in zip(kept, row, strict=True)][:-1]
        change += abs(weight)
    return kept, change


def error_of(target: Target, series: list[Real], fitted: list[float]) -> Real:
    """Bounds the relative error of Horner's rule on `fitted`, fused or not."""
    low, high = mp.mpf(target.low), mp.mpf(target.high)
    difference = [c - (fitted[n] if n < len(fitted) else 0) for n, c in enumerate(series)]
    _, approximation = economize(substitute(difference, (low + high) / 2, (high - low) / 2), 0)
    reach = max(-low, high)
    last = 3 if target.is_split else 1
    rounding = sum(
        ((1 + ROUNDOFF) ** (2 * n + last) - 1) * abs(c) * reach**n for n, c in enumerate(fitted)
    )
    least = min(abs(sum(c * end**n for n, c in enumerate(series))) for end in (low, high))
    return (approximation + REMAINDER + rounding) / (least - REMAINDER)


def fit(target: Target) -> tuple[list[float], float]:
    """Returns the shortest polynomial that meets the target, and log2 of its error bound."""
    series = [mp.mpf(target.coefficient(n)) for n in range(TERMS)]
    centre = (mp.mpf(target.low) + target.high) / 2
    radius = target.high - centre
    centred, _ = economize(substitute(series, centre, radius), 32)
    for count in range(2, 32):
        kept, change = economize(centred, count)
        if change > mp.ldexp(abs(series[0]), 4 - target.bits):
            continue
        fitted = [float(c) for c in substitute(kept, -centre / radius, 1 / radius)]
        error = error_of(target, series, fitted)
        if error < mp.ldexp(1, -target.bits):
            return fitted, float(mp.log(error, 2))
    raise ValueError(f"no polynomial for {target.name} reaches {target.bits} bits")


def mills_series() -> list[Real]:
    """Of R(4 + 12t / (1 - t)), where R(a) = exp(a^2 / 2) Phi(-a) has R' = aR - 1 / sqrt(2 pi)."""
    at_four = [mp.exp(8) * mp.ncdf(-4)]
    at_four.append(4 * at_four[0] - 1 / mp.sqrt(2 * mp.pi))
    for n in range(1, TERMS):
        at_four.append((4 * at_four[n] + at_four[n - 1]) / (n + 1))
    series = [mp.zero] * TERMS
    for coefficient in reversed(at_four):
        total = mp.zero
        for n in range(TERMS):
            series[n], total = 12 * total, total + series[n]
        series[0] = coefficient
    return series


def erf_coefficient(n: int) -> Real:
    moment = mp.gammainc(n + 0.5, 0, 8) / mp.power(8, n + 0.5)
    return (-1) ** n * moment / (mp.factorial(n) * mp.sqrt(mp.pi))


def erf_step(j: int, bits: int) -> Target:
    """The factor of z^j in G(w, z); for j = 0, less 1 and divided by w."""
    first = 1 if j == 0 else 0

    def coefficient(n: int) -> Real:
        i = n + first
        return (-2) ** i * (-1) ** j / (mp.factorial(i) * mp.factorial(j) * (i + 2 * j + 1))

    formula = "(G(x, 0) - 1) / x" if j == 0 else f"The factor of z^{j} in G(x, z)"
    return Target(f"erf_step{j}", formula, -0.0235, 0.0235, bits, coefficient)


def targets() -> list[Target]:
    def over_factorial(numerator: Real, n: int) -> Real:
        return numerator / mp.factorial(n)

    return [
        Target("exp2", "(2^x - 1) / x", -0.5, 0.5, NARROW_BITS,
               lambda n: over_factorial(mp.ln2 ** (n + 1), n + 1)),
        Target("log", "2 atanh(s) / s, with x = s^2", 0, 0.0295, NARROW_BITS,
               lambda n: mp.mpf(2) / (2 * n + 1)),
        Target("sin", "sin(r) / r, with x = r^2", 0, 2.4675, NARROW_BITS,
               lambda n: over_factorial((-1) ** n, 2 * n + 1)),
        Target("erf", "erf(a) / a, with x = a^2 - 8", -8, 8, NARROW_BITS, erf_coefficient),
        Target("mills", "exp(a^2 / 2) Phi(-a), with x = (a - 4) / (a + 8)", -0.5001, 0.5001,
               NARROW_BITS, mills_series().__getitem__),
        Target("exp_tail", "(exp(x) - 1 - x) / x^2", -0.00136, 0.00136, 52,
               lambda n: over_factorial(1, n + 2)),
        Target("log_tail", "(log(1 + x) - x) / x^2", -0.00139, 0.00139, 52,
               lambda n: mp.mpf((-1) ** (n + 1)) / (n + 2)),
        Target("cos_tail", "(cos(r) - 1) / r^2, with x = r^2", 0, 9.5e-6, 52,
               lambda n: over_factorial((-1) ** (n + 1), 2 * n + 2)),
        Target("sin_tail", "(sin(r) - r) / r^3, with x = r^2", 0, 9.5e-6, 52,
               lambda n: over_factorial((-1) ** (n + 1), 2 * n + 3)),
        *(erf_step(j, bits) for j, bits in enumerate([51, 51, 36, 18])),
    ]  # fmt: skip

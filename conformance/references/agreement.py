"""Whether a reference's output agrees with isobit's exact one; docs/references.md has the bound."""

import numpy as np
from numpy_reference import FUNCTIONS
from reference_cases import ELEMENTWISE, Array, Case, limits_of


def bound(case: Case, exact: Array) -> Array:
    """How far from `exact` a result can be that was summed in f32, in any order, and rounded."""
    function = FUNCTIONS[case.op]
    magnitudes = [np.abs(array.astype(np.float64)) for array in case.inputs]
    ones = [np.ones_like(array) for array in magnitudes]
    if case.op == "mean":
        roundings = np.sum(ones[0], axis=case.attributes.get("axis")) + 2
    else:
        roundings = function(*ones, **case.attributes)
    gamma = np.expm1(roundings * np.log1p(2.0**-24))
    summing = gamma * function(*magnitudes, **case.attributes) + roundings * (1 + gamma) * 2.0**-149

    limits = limits_of(exact.dtype)
    unit, least = float(limits.eps) / 2, float(limits.smallest_subnormal)
    result = (np.abs(exact.astype(np.float64)) + least / 2) / (1 - unit)
    # The last factor covers the roundings in working this out in f64.
    return np.asarray((summing + unit * (2 * result + summing) + least) * (1 + 2.0**-20))


def same_bits(output: Array, exact: Array) -> Array:
    """Any NaN matches any NaN."""
    bits = f"u{exact.itemsize}"
    with np.errstate(invalid="ignore"):
        both_nan = np.isnan(output) & np.isnan(exact)
    return np.asarray((output.view(bits) == exact.view(bits)) | both_nan)


def disagreement(case: Case, output: Array, exact: Array) -> str:
    """Describes the first element that is wrong; empty if none is."""
    if (output.dtype, output.shape) != (exact.dtype, exact.shape):
        return f"{case.name}: {output.dtype} {output.shape}, not {exact.dtype} {exact.shape}"
    if case.op in ELEMENTWISE:
        agrees = same_bits(output, exact)
    else:
        agrees = np.abs(output.astype(np.float64) - exact.astype(np.float64)) <= bound(case, exact)
    wrong = np.flatnonzero(~agrees)
    if wrong.size == 0:
        return ""
    theirs, ours = (float(array.flat[wrong[0]]).hex() for array in (output, exact))
    return f"{case.name}: {wrong.size} wrong; element {wrong[0]} is {theirs}, and isobit's {ours}"

"""NumPy with ml_dtypes as an outside reference. As a script, it writes the fixtures."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from reference_cases import DTYPES, ELEMENTWISE, OPS, Array, Case, cases_of
from safetensors.numpy import save

FIXTURES = Path(__file__).resolve().parent / "fixtures"


def matmul(a: Array, b: Array, bias: Array | None = None) -> Array:
    product: Array = a @ b
    return product if bias is None else product + bias


def conv2d(
    x: Array,
    w: Array,
    bias: Array | None = None,
    stride: int = 1,
    padding: int = 0,
    dilation: int = 1,
    groups: int = 1,
) -> Array:
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    span = [(taps - 1) * dilation + 1 for taps in w.shape[2:]]
    windows = sliding_window_view(padded, (*x.shape[:2], *span))[0, 0]
    patches = windows[::stride, ::stride, :, :, ::dilation, ::dilation]
    by_group = zip(np.split(patches, groups, axis=3), np.split(w, groups), strict=True)
    parts = [np.einsum("yxncij,ocij->noyx", images, filters) for images, filters in by_group]
    output: Array = np.concatenate(parts, axis=1)
    return output if bias is None else output + bias[:, None, None]


FUNCTIONS: dict[str, Any] = {
    "add": np.add,
    "mul": np.multiply,
    "sum": np.sum,
    "mean": np.mean,
    "matmul": matmul,
    "conv2d": conv2d,
}


def compute(case: Case, accumulator: Any) -> Array:
    """add and mul work in the case's own dtype, and the other ops in the accumulator's."""
    dtype = DTYPES[case.dtype]
    working = dtype if case.op in ELEMENTWISE else accumulator
    with np.errstate(all="ignore"):
        inputs = [array.astype(working) for array in case.inputs]
        output = np.array(FUNCTIONS[case.op](*inputs, **case.attributes)).astype(dtype)
        # The sign and the payload of a NaN differ between processors.
        output[np.isnan(output)] = np.nan
    return output


def fixture_bytes(dtype: str) -> bytes:
    """These sums are exact in f64, so no processor's order of additions changes a bit."""
    tensors: dict[str, Array] = {}
    for case in (case for op in OPS for case in cases_of(op, dtype)):
        tensors |= {f"{case.name}.input{at}": array for at, array in enumerate(case.inputs)}
        tensors[f"{case.name}.output"] = compute(case, np.float64)
    return bytes(save({name: array.copy(order="C") for name, array in tensors.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=FIXTURES)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for dtype in DTYPES:
        (folder / f"{dtype}.safetensors").write_bytes(fixture_bytes(dtype))


if __name__ == "__main__":
    main()

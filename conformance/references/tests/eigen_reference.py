"""Runs a case on Eigen. Eigen would sum f16 and bf16 in their own type, so it widens them first."""

import ctypes
import functools

import numpy as np
import pytest
from harness import BUILD
from reference_cases import DTYPES, ELEMENTWISE

MODULE = BUILD / "conformance/references/libeigen_reference.so"


@functools.cache
def library():
    if not MODULE.exists():
        pytest.skip("Eigen's headers were not found when the build was set up")
    return ctypes.CDLL(MODULE)


def call(name, *arguments, shape, dtype=np.float32):
    def for_c(value):
        if isinstance(value, np.ndarray):
            return np.require(value, requirements="C").ctypes.data_as(ctypes.c_void_p)
        return value.encode() if isinstance(value, str) else ctypes.c_int64(value)

    output = np.zeros(shape, dtype)
    getattr(library(), f"eigen_{name}")(*map(for_c, [*arguments, output]))
    return output


def version():
    return ".".join(map(str, call("version", shape=3, dtype=np.int64)))


def elementwise(op, dtype, a, b):
    a, b = np.broadcast_arrays(a, b)
    return call(op, dtype, a.size, a, b, shape=a.shape, dtype=a.dtype)


def reduction(op, x, axis=None):
    lines = x.ravel() if axis is None else np.moveaxis(x, axis, -1)
    terms = lines.shape[-1]
    return call(op, lines.size // terms, terms, lines, shape=lines.shape[:-1])


def matmul(a, b, bias=None):
    product = call("matmul", *a.shape, b.shape[1], a, b, shape=(len(a), b.shape[1]))
    return product if bias is None else elementwise("add", "f32", product, bias)


def conv2d(x, w, bias=None, stride=1, padding=0, dilation=1, groups=1):
    taps = w.shape[-1]
    shape = [(size + 2 * padding - dilation * (taps - 1) - 1) // stride + 1 for size in x.shape[2:]]

    def plane(image, index):
        group = np.split(image, groups)[index * groups // len(w)]
        window = (taps, stride, padding, dilation)
        return call("conv2d", *group.shape, *window, group, w[index], shape=shape)

    output = np.array([[plane(image, index) for index in range(len(w))] for image in x])
    return output if bias is None else elementwise("add", "f32", output, bias[:, None, None])


IN_F32 = {
    "sum": functools.partial(reduction, "sum"),
    "mean": functools.partial(reduction, "mean"),
    "matmul": matmul,
    "conv2d": conv2d,
}


def compute(case):
    if case.op in ELEMENTWISE:
        return elementwise(case.op, case.dtype, *case.inputs)
    inputs = [call("widen", case.dtype, x.size, x, shape=x.shape) for x in case.inputs]
    wide = IN_F32[case.op](*inputs, **case.attributes)
    return call("narrow", case.dtype, wide.size, wide, shape=wide.shape, dtype=DTYPES[case.dtype])

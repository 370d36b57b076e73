"""Ops on NumPy's arrays."""

import inspect
import subprocess
import sys
import tracemalloc
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from built_package import FOLDER, isobit
from harness import TOYS, isobit_json
from running import assert_same

RANDOM = np.random.default_rng(0)
A = RANDOM.standard_normal((5, 7), np.float32)
B = RANDOM.standard_normal((7, 3), np.float32)
NUMPY_DTYPES = ["f8", "f4", "f2", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "c8", "c16"]
ML_DTYPES = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
ML_DTYPES += [ml_dtypes.float4_e2m1fn]


def test_every_op_of_the_command_is_a_documented_function():
    listed = isobit_json("ops")["ops"]
    assert [op["name"] for op in listed] == list(isobit.OPS)
    for op in listed:
        function = getattr(isobit, op["name"])
        assert op["guarantee"] in function.__doc__
        assert {*op["attributes"], "device"} <= inspect.signature(function).parameters.keys()


def test_a_product_is_the_exact_one_rounded_once_with_the_commands_digest():
    exact = [
        [
            float(
                sum(
                    Fraction(float(x)) * Fraction(float(y))
                    for x, y in zip(row, column, strict=True)
                )
            )
            for column in B.T
        ]
        for row in A
    ]
    product = isobit.matmul(A, B, device="cpu", mode="exact", threads=2, chunk=4)
    assert_same(product, np.array(exact, np.float32))
    assert_same(isobit.matmul(A, B, out_dtype=np.float64), np.array(exact))
    np.save("a.npy", A)
    np.save("b.npy", B)
    assert isobit.digest(product) == isobit_json("run", "matmul", "a.npy", "b.npy")["digest"]


def test_attributes_are_keywords_and_each_value_gets_its_own_kernel():
    x = np.arange(24.0).reshape(2, 3, 4)
    for axis in (0, 1, -1, (0, 2), np.int64(1), None):
        for keepdims in (True, False, np.True_):
            expected = np.asarray(x.sum(axis, keepdims=bool(keepdims)))
            assert_same(isobit.sum(x, axis=axis, keepdims=keepdims), expected)
    assert_same(isobit.full(shape=[2], value=1 - 2j, out_dtype="c64"), np.full(2, 1 - 2j, "c8"))
    assert_same(isobit.fft(np.ones(4, "c8"), norm="ortho"), np.array([2, 0, 0, 0], "c8"))
    assert isobit.random_bits(shape=1)[0] == 0x6627E8D5
    assert isobit.random_bits(shape=1, seed=2**64 - 1)[0] != 0x6627E8D5


def test_more_shapes_than_are_kept_all_work():
    for size in [*range(300), 1]:
        assert isobit.sum(np.ones(size)) == size


def test_inputs_may_be_named_left_out_or_listed():
    bias = np.ones(3, np.float32)
    assert_same(isobit.matmul(bias=bias, b=B, a=A), isobit.matmul(A, B, bias))
    assert_same(isobit.matmul(A, B, None), isobit.matmul(A, B))
    assert_same(isobit.concat([A, A], axis=1), np.concatenate([A, A], 1))
    assert_same(isobit.concat(A, A, A), np.concatenate([A, A, A]))


@pytest.mark.parametrize("dtype", NUMPY_DTYPES + ML_DTYPES)
def test_every_dtype_comes_back_as_itself_and_a_number_takes_it(dtype):
    x = np.array([0, 1, 2]).astype(dtype)
    assert_same(isobit.add(x, 1), np.array([1, 2, 3]).astype(dtype))
    assert_same(isobit.mul(2, x[::-1]), np.array([4, 2, 0]).astype(dtype))
    assert_same(
        isobit.cast(np.array([0, 1, 2]), out_dtype=dtype if dtype in ML_DTYPES else x.dtype), x
    )
    assert_same(isobit.asarray(x).numpy(), x)


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def field(x):
    records = np.zeros(x.shape, [("value", x.dtype), ("tag", "u1")])
    records["value"] = x
    return records["value"]


class Subclass(np.ndarray):
    pass


LAYOUTS = {
    "reversed": A[::-1, ::-2],
    "transposed": A.T,
    "broadcast": np.broadcast_to(A[0], (4, 7)),
    "big-endian": A.astype(">f4"),
    "read-only": np.frombuffer(A.tobytes(), A.dtype),
    "unaligned": unaligned(A),
    "half-aligned complex": np.arange(9.0)[1:].view(complex),
    "field": field(A),
    "no axes": np.array(1.5, np.float32),
    "NumPy's scalar": np.float32(1.5),
    "empty": A[:0],
    "subclass": A.view(Subclass),
}


@pytest.mark.parametrize("device", ["cpu", "toy"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_any_layout_gives_the_same_values(name, device):
    isobit.load_plugin(TOYS / "isobit_toy.so")
    x = LAYOUTS[name]
    expected = np.array(x, x.dtype.newbyteorder("="))
    assert_same(isobit.asarray(x, device).numpy(), expected)
    if x.dtype.kind == "f":
        result = isobit.add(x, x, device=device)
        assert type(result) is np.ndarray
        assert_same(result, np.asarray(expected + expected))


def test_numbers_and_lists_alone_take_numpys_dtypes():
    assert_same(isobit.add(1, 2), np.array(3))
    assert_same(isobit.add(1, 0.5), np.array(1.5))
    assert_same(isobit.sum([[1.0, 2.0]], axis=1), np.array([3.0]))
    assert_same(isobit.where([True, False], 1.0, A[0, :2]), np.array([1, A[0, 1]], np.float32))
    assert_same(isobit.add([0.1] * 7, A), A + np.float32(0.1))
    assert_same(isobit.take(A, [-1], axis=0), A[-1:])
    assert_same(isobit.take(A, 2, axis=0), A[2])
    assert_same(isobit.take(A, [], axis=0), A[:0])
    assert_same(isobit.add(np.zeros(1, "u8"), 2**64 - 1), np.full(1, 2**64 - 1, "u8"))


def test_a_number_is_rounded_once():
    result = isobit.add(np.zeros(1, ml_dtypes.bfloat16), 1 + 2**-8 + 2**-30)
    assert result.view(np.uint16)[0] == 0x3F81


@pytest.mark.parametrize("make", [np.copy, np.asfortranarray, field, lambda x: x.astype(">f4")])
def test_out_receives_the_result_even_if_it_is_an_input(make):
    out = make(A.copy())
    assert isobit.add(out, out, out=out) is out
    assert np.array_equal(out, A + A)


def test_no_input_is_copied():
    x = np.ones((1000, 1000), np.float32)
    tracemalloc.start()
    assert isobit.sum(x) == isobit.sum(x.T[::-1]) == isobit.sum(x=x.astype(bool)[:1]) * 1000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 2
    # The host can only see this overlap if it was given the arrays' own memory.
    with pytest.raises(isobit.InvalidArgumentError, match="overlaps"):
        isobit.neg(x[1:], out=x[:-1])


INTEGERS = np.arange(3, dtype=np.int8)
Invalid = isobit.InvalidArgumentError
REFUSALS = [
    (lambda: isobit.matmul(A, A), Invalid, "a is 5x7 but b is 5x7"),
    (lambda: isobit.add(A, A.astype(float)), Invalid, "a is f32 but b is f64"),
    (lambda: isobit.add(A), Invalid, "takes the inputs a, b"),
    (lambda: isobit.add(A, A, a=A), Invalid, "a is given twice"),
    (lambda: isobit.add(b=A), Invalid, "a is missing"),
    (lambda: isobit.add(A, None), Invalid, "add: b: got a NoneType"),
    (lambda: isobit.add(A, "1"), Invalid, "got a str"),
    (lambda: isobit.add(A, [[1], [1, 2]]), Invalid, "the list is no array"),
    (lambda: isobit.add(A, 1j), Invalid, "1j does not fit in f32"),
    (lambda: isobit.add(A, 1e39), Invalid, "1e+39 does not fit in f32"),
    (lambda: isobit.add(A, 10**30), Invalid, "over 64 bits"),
    (lambda: isobit.add(INTEGERS, 128), Invalid, "128 does not fit in i8"),
    (lambda: isobit.add(INTEGERS, 0.5), Invalid, "0.5 does not fit in i8"),
    (lambda: isobit.add(INTEGERS, [0.5]), Invalid, "does not fit in i8"),
    (lambda: isobit.add(INTEGERS, [300]), Invalid, "does not fit in i8"),
    (lambda: isobit.neg(np.ma.masked_less(A, 0)), Invalid, "mask"),
    (lambda: isobit.neg(np.zeros((1,) * 9)), Invalid, "rank 9"),
    (lambda: isobit.neg(A, out=LAYOUTS["read-only"].reshape(5, 7)), Invalid, "written to"),
    (lambda: isobit.neg(A, out=unaligned(A)), Invalid, "written to"),
    (lambda: isobit.neg(A, out=[1]), Invalid, "written to"),
    (lambda: isobit.neg(A, out=B.copy()), Invalid, "the output is f32 7x3"),
    (lambda: isobit.sum(A, axes=0), Invalid, "did you mean 'axis'"),
    (lambda: isobit.sum(A, axis=2), Invalid, "axis 2"),
    (lambda: isobit.sum(A, axis=0.5), Invalid, "axis must be an integer"),
    (lambda: isobit.sum(A, axis=object()), Invalid, "axis is <object"),
    (lambda: isobit.sum(A, mode="quick"), Invalid, "'exact' or 'fast'"),
    (lambda: isobit.sum(A, threads=0), Invalid, "threads is 0"),
    (lambda: isobit.sum(A, chunk=-1), Invalid, "chunk is -1"),
    (lambda: isobit.sum(A, out_dtype="float23"), Invalid, "float23"),
    (lambda: isobit.sum(A, out_dtype=3), Invalid, "3 is not a dtype"),
    (lambda: isobit.sum(A, device="cpuu"), Invalid, "did you mean 'cpu'"),
    (lambda: isobit.sum(A, device=0), Invalid, "device is 0"),
    (lambda: isobit.exp(INTEGERS), isobit.UnsupportedError, "x is i8"),
    (lambda: isobit.neg(np.zeros(1, np.longdouble)), isobit.UnsupportedError, "float128"),
    (lambda: isobit.take(A, np.array([99])), Invalid, "out of range"),
    (lambda: isobit.empty(2**50), isobit.OutOfMemoryError, "bytes"),
    (lambda: isobit.matmull, AttributeError, "did you mean 'matmul'"),
]


@pytest.mark.parametrize(("call", "kind", "cause"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_bad_input_raises_its_kind_and_names_the_cause(call, kind, cause):
    with pytest.raises(kind) as raised:
        call()
    assert cause in str(raised.value)


def test_a_type_checker_knows_each_ops_keywords_and_result():
    Path("user.py").write_text(
        "import isobit\n"
        "tensor: isobit.Tensor = isobit.sum(isobit.empty(3), axis=0)\n"
        "text: str = isobit.neg(tensor)\n"
        "isobit.matmul(tensor, tensor, axis=0)\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "user.py"]
    found = subprocess.run(
        command, env={"MYPYPATH": str(FOLDER)}, capture_output=True, text=True, check=False
    )
    errors = {line.split(": ")[0] for line in found.stdout.splitlines() if ": error:" in line}
    assert errors == {"user.py:3", "user.py:4"}, found.stdout + found.stderr

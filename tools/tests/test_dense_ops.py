"""The elementwise ops and the moves beside NumPy and ml_dtypes, and their known right values."""

import ml_dtypes
import numpy as np
import pytest
from harness import isobit_json
from running import assert_refused, assert_same, run, stored_bytes

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("flags", "values", "expected"),
    [
        ("f8e4m3", [256, 300, 2**-9, 2**-7, 0.015, 1e-10], "78 79 01 04 08 00"),
        ("f8e4m3", [448, 464, 465, 1000], "7e 7e 7f 7f"),
        ("f8e4m3 --set saturate=true", [448, 464, 465, 1000], "7e 7e 7e 7e"),
        ("f8e5m2", [2**-16, 6e-5, 61440], "01 04 7c"),
        ("f8e5m2 --set saturate=true", [61440], "7b"),
        ("f4e2m1", [1, -np.inf, np.nan], "f2 07"),
        ("bf16", np.array([16842753], np.int32), "81 4b"),
        ("i8", [-1.9, 300, np.nan], "ff 7f 00"),
        ("u8", [-1, 257], "ff 01"),
    ],
)
def test_a_cast_gives_the_known_bits(flags, values, expected):
    assert stored_bytes("cast", values, flags=f"--out-dtype {flags}") == bytes.fromhex(expected)


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_casts_to_f8_agree_with_ml_dtypes_on_every_f16(dtype):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    expected = values.astype(np.float32).astype(dtype)
    got = np.frombuffer(stored_bytes("cast", values, flags=f"--out-dtype {dtype.__name__}"), dtype)
    is_nan = np.isnan(expected.astype(np.float32))
    assert np.isnan(got[is_nan].astype(np.float32)).all()
    assert_same(got[~is_nan], expected[~is_nan])


@pytest.mark.parametrize("isa", ["scalar", None])
def test_a_c64_product_just_beside_a_tie_rounds_once(isa):
    # The real parts are 1 + 2^-11 + 2^-24 +- 2^-80, which f64 rounds onto a tie of f32.
    a = np.full(32, complex(1 + 2**-12, 2**-40), np.complex64)
    b = np.tile([a[0].conjugate(), a[0]], 16)
    got = run("mul", a, b, flags=f"--option isa={isa}" if isa else "")
    assert got.real.tolist() == [1 + 2**-11 + 2**-23, 1 + 2**-11] * 16


def test_a_bf16_fma_rounds_once():
    assert stored_bytes("fma", [1.0625], [1.0625], [2**-30], flags="--as bf16") == b"\x91\x3f"


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_number_times_its_conjugate_is_real(dtype):
    z = np.array([0.4713259 + 0.14339028j], dtype)
    assert run("mul", z, z.conj()).imag.tobytes() == bytes(z.real.nbytes)


@pytest.mark.parametrize("dtype", ["f8", "f2", "i1", "u8"])
@pytest.mark.parametrize(
    ("op", "function"),
    [("sub", np.subtract), ("maximum", np.maximum), ("less", np.less), ("equal", np.equal)],
)
def test_binary_ops_agree_with_numpy(op, function, dtype):
    a, b = (RANDOM.integers(1, 100, shape).astype(dtype) for shape in [(30, 1), (2, 1, 40)])
    assert_same(run(op, a, b), function(a, b))


def test_integers_wrap_and_truncate():
    a, b = np.array([[-128, -7, 7, 5], [-1, 2, -2, 0]], np.int8)
    assert run("div", a, b).tolist() == [-128, -3, -3, 0]
    assert run("abs", a).tolist() == [-128, 7, 7, 5]


def test_the_moves_agree_with_numpy():
    x = RANDOM.standard_normal((3, 4, 5))
    indices = RANDOM.integers(-4, 4, (2, 3))
    assert_same(run("take", x, indices, flags="--set axis=-2"), x.take(indices, -2))
    assert_same(run("take", np.asfortranarray(x), indices * 9), x.take(indices * 9))
    assert_same(run("concat", x, x[:, :1], x, flags="--set axis=1"), np.hstack([x, x[:, :1], x]))
    assert_same(
        run("where", x[0] > 0, x, 1.0, flags="--as f32"), np.where(x[0] > 0, x, 1).astype("f4")
    )
    assert_same(run("full", flags="--set shape=2,3 --set value=-0.1"), np.full((2, 3), -0.1))
    assert_same(run("full", x[0, 0], flags="--set shape=2,5"), np.full((2, 5), x[0, 0]))
    assert isobit_json("run", "full", "--set=shape=1", "--set=value=7", "--as=u8")["dtype"] == "u8"


@pytest.mark.parametrize(
    ("call", "arrays", "cause"),
    [
        ("cast --out-dtype i32 --set checked=true", [[1, 2**31]], "index 1 does not fit in i32"),
        ("take", [[1.0, 2.0], [0, 2, 5]], "index 1 is out of range"),
        ("take", [[1.0], [0.0]], "indices is f64"),
        ("take", [np.zeros(0), [0]], "nothing to take"),
        ("cast --set checked=true --set saturate=true", [[1]], "choose one"),
        ("cast --out-dtype f32", [[1j]], "imaginary"),
        ("where", [[1], [1], [1]], "condition is i64"),
        ("add", [[True], [True]], "a is bool"),
        ("concat", [np.ones((1, 2)), np.ones((1, 3))], "input 1 is 1x3"),
        ("concat", [[1], [1], [1.0]], "input 2 is f64"),
        ("full --set value=1", [], "shape must be set"),
        (f"full --set shape=2 --set value={2**63 + 1} --out-dtype u64", [], "would round it"),
        ("full --set shape=2", [], "either as an input"),
        ("full --set shape=2 --set value=300 --out-dtype u8", [], "does not fit in u8"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause_and_writes_nothing(call, arrays, cause):
    assert_refused(call, arrays, cause)


def test_a_fast_product_of_operands_with_rows_2_kib_apart_is_right():
    # Small whole numbers, whose sums are exact in any order.
    a, b = (RANDOM.integers(-9, 9, (600, 512)).astype(np.float32) for _ in range(2))
    bias = np.arange(512, dtype=np.float32)
    got = run("matmul", a, b, bias, flags="--mode fast --set transpose_a=true")
    assert_same(got, a.T @ b + bias)

"""What the conformance cases leave thin: each float format as a bias and an output."""

from fractions import Fraction

import numpy as np
import pytest
from harness import isobit_json
from running import assert_same, run, save

RTL = "--device=rtl"


def random_floats(random, shape, lowest, highest, dtype):
    signs = random.choice([-1.0, 1.0], shape)
    return np.ldexp(
        signs * random.uniform(1, 2, shape), random.integers(lowest, highest, shape)
    ).astype(dtype)


@pytest.mark.parametrize("relu", [False, True])
def test_an_f64_bias_of_any_size_is_one_more_term_of_the_exact_sum(relu):
    random = np.random.default_rng(1)
    tiny, huge = np.finfo("f4").smallest_subnormal, np.finfo("f4").max
    factors = np.array([0, tiny, -tiny, 3 * tiny, 1, huge, -huge], "f4")
    exponents = [-1074, -1030, *range(-420, -290), *range(250, 360, 3), 354, 355, 356, 1023]
    significands = [1, -1, 1 + 2**-52, -2 + 2**-52, *random.uniform(-2, 2, 2)]
    bias = np.array([0.0, -0.0, *(np.ldexp(s, e) for e in exponents for s in significands)])
    a = factors[:, None]
    for factor in (tiny, huge):
        b = np.full((1, len(bias)), factor, "f4")
        products = [Fraction(float(one)) * Fraction(float(factor)) for one in factors]
        expected = np.array([[float(p + Fraction(term)) for term in bias] for p in products])
        flags = f"{RTL} --out-dtype=f64 --set relu={str(relu).lower()}"
        assert_same(run("matmul", a, b, bias, flags=flags), expected.clip(0) if relu else expected)


@pytest.mark.parametrize("dtype", ["f64", "f32", "f16", "bf16", "f8e4m3", "f8e5m2", "f4e2m1"])
def test_each_format_rounds_and_takes_a_bias_as_on_the_cpu(dtype):
    random = np.random.default_rng(2)
    specials = [0.0, -0.0, np.inf, -np.inf, np.nan]
    # Few bits make many ties.
    short = np.ldexp(random.integers(-64, 64, 150), random.integers(-30, 12, 150))
    wide = random_floats(random, 100, -149, 127, "f8")
    values = np.concatenate([specials, short, wide])
    a, b, bias = save(values.astype("f4")[:, None], np.ones((1, len(values)), "f4"), values)
    isobit_json("run", "cast", bias, f"--out-dtype={dtype}", "-o", "bias.safetensors")
    for relu in ("false", "true"):
        call = ["run", "matmul", a, b, "bias.safetensors", f"--out-dtype={dtype}"]
        call.append(f"--set=relu={relu}")
        assert isobit_json(*call, RTL)["digest"] == isobit_json(*call)["digest"]


@pytest.mark.parametrize(("op", "reference"), [("add", np.add), ("mul", np.multiply)])
def test_f32_arithmetic_is_that_of_ieee_754(op, reference):
    random = np.random.default_rng(3)
    a = random_floats(random, 200_000, -149, 127, "f4")
    # Half are near enough to cancel or to round, and half are anything.
    b = random_floats(random, a.shape, -149, 127, "f4")
    with np.errstate(over="ignore", under="ignore"):
        b[::2] = a[::2] * random_floats(random, a[::2].shape, -26, 0, "f4")
        expected = reference(a, b)
    assert_same(run(op, a, b, flags=RTL), expected)


@pytest.mark.parametrize(
    ("bias_dtype", "out_dtype"), [("i1", "i32"), ("i2", "i16"), ("u1", "u8"), ("i8", "i64")]
)
def test_an_i8_product_takes_a_bias_of_its_inputs_or_its_outputs_dtype(bias_dtype, out_dtype):
    random = np.random.default_rng(4)
    a, b = random.integers(-128, 128, (2, 40, 40), "i1")
    limits = np.iinfo(bias_dtype)
    bias = random.integers(limits.min, limits.max, 40, bias_dtype)
    call = ["run", "matmul", *save(a, b, bias), f"--out-dtype={out_dtype}", "--set=shift=3"]
    call.append("--set=saturate=true")
    assert isobit_json(*call, RTL)["digest"] == isobit_json(*call)["digest"]


def test_the_accumulator_carries_through_a_long_sum_of_one_sign():
    x = np.full(2**20, np.float32(2**24 - 1))
    assert run("sum", -x, flags=f"{RTL} --out-dtype=f64") == -(2**20) * (2**24 - 1)

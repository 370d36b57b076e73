"""Reductions, products of every dtype, pools and normalisations, beside NumPy and exact values."""

import math
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from running import assert_refused, assert_same, run, stored_bytes

RANDOM = np.random.default_rng(0)


def wide_range(*shape):
    return RANDOM.standard_normal(shape) * 2.0 ** RANDOM.integers(-200, 200, shape)


def test_the_sum_of_an_image_does_not_wrap():
    image = np.full((512, 512), 200, np.uint8)
    assert_same(run("sum", image), np.array(52428800, np.uint64))
    assert_same(run("mean", image), np.array(200.0))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8"])
@pytest.mark.parametrize("op", ["sum", "mean", "amax", "amin", "argmax", "cumsum"])
def test_integers_have_the_values_and_dtypes_of_numpy(op, dtype):
    x = RANDOM.integers(0, 9, (7, 300)).astype(dtype)
    assert_same(run(op, x, flags="--set axis=1"), getattr(np, op)(x, axis=1))


def test_f64_sums_are_exact_over_any_range():
    x = wide_range(300)
    x = np.concatenate([x, -x[::-1][:-1], [5e-324]])
    prefixes = list(accumulate(map(Fraction, x)))
    assert run("sum", x) == math.fsum(x)
    assert run("mean", x) == float(prefixes[-1] / len(x))
    assert run("cumsum", x, flags="--chunk 64").tolist() == list(map(float, prefixes))
    assert run("mean", [1.7e308] * 3) == 1.7e308
    assert run("sum", [1.7e308, 1.7e308, -1.7e308]) == 1.7e308


def test_an_f64_product_is_exact_over_any_range():
    a, b = wide_range(5, 40), wide_range(40, 9)
    exact = np.vectorize(Fraction)(a) @ np.vectorize(Fraction)(b)
    assert_same(run("matmul", a, b), exact.astype(float))
    assert run("matmul", [1e300, -1e300, 1e-200], [1e300, 1e300, 1e-110]) == 1e-310


def test_a_mean_of_integers_rounds_once():
    assert run("mean", np.array([2**64 - 1] * 2, np.uint64)) == 2.0**64
    assert run("mean", [2**53 + 1, 2**53 + 2]) == 2.0**53 + 2


def test_argmax_gives_the_first_nan_or_maximum_in_c_order():
    assert run("argmax", [1, np.inf, np.nan, np.nan]) == 2
    assert run("argmax", [-0.0, 0.0]) == 0
    assert run("argmax", np.asfortranarray([[0, 0, 7], [7, 0, 0]])) == 2
    assert_same(run("amax", [-0.0, 0.0]), np.array(0.0))
    assert_same(run("amin", [0.0, -0.0]), np.array(-0.0))


def test_f8_sums_do_not_overflow_on_the_way():
    assert stored_bytes("sum", [448, 448, -448], flags="--as f8e4m3") == b"\x7e"
    assert run("matmul", [448] * 9, [448] * 9, flags="--as f8e4m3 --out-dtype f32") == 9 * 448**2


def test_an_i8_product_shifts_to_even_before_relu_and_the_clamp():
    a = np.array([[1], [3], [5], [-3], [127]], np.int8)
    arrays = a, np.array([[1, 100]], np.int8), np.array([0, 2], np.int32)
    assert_same(run("matmul", *arrays, flags="--out-dtype i32"), a * np.int32([1, 100]) + arrays[2])
    assert run("matmul", *arrays, flags="--set shift=1")[:, 0].tolist() == [0, 2, 2, -2, 64]
    layer = run("matmul", *arrays, flags="--set shift=2 --set relu=true --set saturate=true")
    assert layer[:, 1].tolist() == [26, 76, 126, 0, 127]


def test_a_maximum_ignores_padding_and_a_mean_counts_it():
    x = -np.arange(1.0, 5.0).reshape(1, 1, 2, 2)
    flags = "--set kernel=2 --set padding=1"
    assert_same(run("max_pool2d", x, flags=flags), x)
    assert_same(run("avg_pool2d", x, flags=flags), x / 4)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_normalisations_follow_their_recipes(dtype):
    x, (gamma, beta, mean) = (RANDOM.standard_normal((3, 50)).astype(dtype) for _ in "ab")
    single = x.astype(np.float32)

    def rounded(values):
        return np.asarray(values, np.float32)

    def total(terms, count=1):
        return rounded([[math.fsum(row) / count] for row in terms])

    def normalised(differences, variance):
        quotient = differences / np.sqrt(variance + np.float32(1e-5))
        return rounded(quotient.astype(float) * gamma + beta).astype(dtype)

    powers = rounded(np.exp((single - single.max(1, keepdims=True)).astype(float)))
    assert_same(run("softmax", x), (powers / total(powers)).astype(dtype))
    differences = single - total(single, 50)
    variance = total(differences.astype(float) ** 2, 50)
    assert_same(run("layer_norm", x, gamma, beta), normalised(differences, variance))
    expected = normalised(single - mean, rounded(abs(mean)))
    assert_same(run("batch_norm", x, gamma, beta, mean, abs(mean)), expected)


def test_softmax_of_special_values_follows_the_steps():
    rows = np.float32([[np.nan, 0], [np.inf, 0], [-np.inf, -np.inf], [-np.inf, 3e38]])
    assert_same(run("softmax", rows), np.float32([[np.nan] * 2] * 3 + [[0, 1]]))


IMAGE = np.ones((1, 1, 2, 2))


@pytest.mark.parametrize(
    ("call", "arrays", "cause"),
    [
        ("amax", [np.ones((2, 0))], "no element to choose"),
        ("amax", [[1j]], "x is c128"),
        ("sum --out-dtype i32", [[1.0]], "the output is i32"),
        ("cumsum", [1.0], "of rank 0"),
        ("cumsum --set axis=0,1", [IMAGE], "one value"),
        ("matmul --set shift=1", [[1.0], [1.0]], "shift is for i8"),
        ("matmul --set shift=32 --as i8", [[1], [1]], "from 0 to 31"),
        ("matmul --set shift=-1 --as i8", [[1], [1]], "from 0 to 31"),
        ("matmul", [np.int8([1]), np.int8([1]), 1.0], "sums in i32"),
        ("max_pool2d", [IMAGE], "needs the attribute kernel"),
        ("max_pool2d --set kernel=3", [IMAGE], "does not fit"),
        ("max_pool2d --set kernel=1 --set padding=1", [IMAGE], "only padding"),
        ("avg_pool2d --set kernel=0", [IMAGE], "kernel is 0"),
        ("layer_norm", [IMAGE, [1.0], [1.0]], "gamma is 1; it needs one axis of 2"),
        ("layer_norm --set epsilon=-1", [[1.0]] * 3, "not negative"),
        ("batch_norm", [[1.0]] * 5, "channels on axis 1"),
        ("softmax", [[1]], "x is i64"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause_and_writes_nothing(call, arrays, cause):
    assert_refused(call, arrays, cause)

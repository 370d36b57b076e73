"""The random ops beside Philox's known answers, the true transform, and statistics."""

import math

import ml_dtypes
import numpy as np
import pytest
from harness import isobit, isobit_json, public_data, refusal
from mpmath import mp
from safetensors.numpy import load_file

DTYPES = {"f64": np.float64, "f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
LAST = 2**64 - 1
COUNT = 2**22


def draw(op, count, dtype=None, **attributes):
    flags = [f"--set={name}={value}" for name, value in {"shape": count, **attributes}.items()]
    flags += [f"--out-dtype={dtype}"] if dtype else []
    isobit("run", f"random_{op}", *flags, "-o", "out.safetensors")
    return load_file("out.safetensors")["output"]


def philox(counter, key):
    a, b, c, d = counter
    for step in range(10):
        first, second = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b = second[0] ^ b ^ (key[0] + step * 0x9E3779B9) % 2**32, second[1]
        c, d = first[0] ^ d ^ (key[1] + step * 0xBB67AE85) % 2**32, first[1]
    return [a, b, c, d]


def words_of(number, count):
    return [number >> 32 * word & 2**32 - 1 for word in range(count)]


def test_philox_gives_its_known_answers():
    """Most have counters that no offset reaches, so they check `philox`, and that checks the op."""
    vectors = public_data("philox/philox4x32-10.txt")
    rows = [[int(word, 16) for word in line.split()[2:]] for line in vectors.open()]
    assert len(rows) >= 3
    for row in rows:
        assert philox(row[:4], row[4:6]) == row[6:]
    (reached,) = (row for row in rows if not any(row[:6]))
    assert draw("bits", 4).tolist() == reached[6:]


@pytest.mark.parametrize(("seed", "offset"), [(0, 0), (2**63, 2**34 - 5), (LAST, LAST)])
def test_a_word_is_that_of_its_block_for_any_seed_and_offset(seed, offset):
    indices = range(offset, offset + 12)
    expected = [philox(words_of(at // 4, 4), words_of(seed, 2))[at % 4] for at in indices]
    assert draw("bits", "3,4", seed=seed, offset=offset).ravel().tolist() == expected


@pytest.mark.parametrize("op", ["uniform", "normal"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_an_offset_continues_the_stream(op, dtype):
    whole = draw(op, 1000, dtype, seed=7)
    assert whole[333:].tobytes() == draw(op, 667, dtype, seed=7, offset=333).tobytes()


@pytest.mark.parametrize(("dtype", "words", "angle_bits"), [("f32", 2, 24), ("f64", 4, 52)])
def test_normal_values_are_close_to_the_true_transform(dtype, words, angle_bits):
    values = draw("normal", 4000, dtype, seed=1).reshape(-1, 2)
    stream = draw("bits", len(values) * words, seed=1).reshape(-1, words)
    errors = []
    with mp.workprec(120):
        for pair, bits in zip(values.tolist(), stream, strict=True):
            k, t = divmod(int.from_bytes(bits.tobytes(), "little"), 2**angle_bits)
            radius = mp.sqrt(-2 * mp.log(mp.ldexp(2 * k + 1, angle_bits - 32 * words - 1)))
            half_turns = mp.ldexp(2 * t + 1, -angle_bits) - 0.25
            true = [radius * mp.cospi(half_turns), radius * mp.sinpi(half_turns)]
            errors += [abs(got / expected - 1) for got, expected in zip(pair, true, strict=True)]
    assert max(errors) < 3 * np.finfo(values.dtype).eps


def assert_counts_fit(counts, probabilities):
    """Pearson's test, on both sides, by Wilson and Hilferty's approximation."""
    expected = counts.sum() * np.asarray(probabilities)
    freedom = len(counts) - 1
    statistic = ((counts - expected) ** 2 / expected).sum() / freedom
    variance = 2 / (9 * freedom)
    assert abs(statistic ** (1 / 3) - 1 + variance) < 4 * math.sqrt(variance)


def normal_below(x):
    return math.erfc(-x / math.sqrt(2)) / 2


@pytest.mark.parametrize("dtype", DTYPES)
def test_uniform_values_fall_below_each_threshold_as_often_as_it_says(dtype):
    values = draw("uniform", COUNT, dtype, seed=2).astype(np.float64)
    assert values.min() >= 0
    assert values.max() < 1
    edges = np.concatenate([[0], 2.0 ** np.arange(-16, -8), np.arange(1, 257) / 256])
    assert_counts_fit(np.histogram(values, edges)[0], np.diff(edges))


@pytest.mark.parametrize("dtype", DTYPES)
def test_normal_values_have_the_right_shape_into_the_tails(dtype):
    values = draw("normal", COUNT, dtype, seed=3).astype(np.float64)
    # What rounds to a multiple of 1/16 or above starts at the tie below that.
    marks = (np.arange(-70, 71) / 16).astype(DTYPES[dtype])
    ties = (np.nextafter(marks, marks - marks.dtype.type(1)).astype(np.float64) + marks) / 2
    edges = [-math.inf, *ties, math.inf]
    assert_counts_fit(np.histogram(values, edges)[0], np.diff([normal_below(x) for x in edges]))
    for power, mean, variance in [(1, 0, 1), (2, 1, 2), (3, 0, 15), (4, 3, 96)]:
        assert abs(np.mean(values**power) - mean) < 4 * math.sqrt(variance / COUNT)


@pytest.mark.parametrize("op", ["uniform", "normal"])
@pytest.mark.parametrize("dtype", ["f64", "f32"])
def test_neighbouring_elements_and_seeds_are_independent(op, dtype):
    def cells(seed):
        values = draw(op, COUNT // 4, dtype, seed=seed)
        return np.searchsorted(np.quantile(values, np.arange(1, 16) / 16), values)

    first = cells(4)
    pairs = first.reshape(-1, 8).T
    others = [(first, cells(5)), (first, cells(4 + 2**32))]
    for a, b in [*((pairs[0], pairs[lag]) for lag in [1, 2, 3, 4]), *others]:
        assert_counts_fit(np.bincount(16 * a + b, minlength=256), np.full(256, 1 / 256))


def test_the_defaults_are_f64_and_the_start_of_seed_0():
    plain = isobit_json("run", "random_normal", "--set=shape=2,3")
    assert (plain["dtype"], plain["shape"]) == ("f64", [2, 3])
    spelt_out = ["--set=shape=6", "--set=seed=0", "--set=offset=0", "--as=f64"]
    assert isobit_json("run", "random_normal", *spelt_out)["digest"] == plain["digest"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("random_bits", "shape must be set"),
        ("random_bits --set shape=-1", "negative"),
        ("random_bits --set shape=1 --set seed=-1", f"from 0 to {LAST}, not '-1'"),
        (f"random_bits --set shape=1 --set offset={LAST + 1}", f"from 0 to {LAST}"),
        ("random_bits --set shape=1 --set seed=1,2", "seed takes one whole number"),
        ("random_bits --set shape=1 --out-dtype f32", "is f32, but must be one of u32"),
        ("random_normal --set shape=1 --out-dtype i8", "must be one of f64, f32, f16, bf16"),
        ("random_uniform x.npy --set shape=1", "takes no inputs, but got 1"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(call, cause):
    np.save("x.npy", np.zeros(1))
    assert cause in refusal("run", *call.split())

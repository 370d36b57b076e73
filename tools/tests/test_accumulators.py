from fractions import Fraction

import numpy as np
import pytest
from harness import isobit, isobit_json, refusal


def run(op, *arrays, flags=()):
    names = [f"{index}.npy" for index in range(len(arrays))]
    for name, array in zip(names, arrays, strict=True):
        np.save(name, array)
    isobit("run", op, *names, *flags, "-o", "output.npy")
    return np.load("output.npy")


def test_the_example_of_the_docs_has_its_bytes():
    words = run("partial_sum", np.array([1.5, -4, np.inf], "f4"))
    assert words.dtype == "<u8"
    assert words.tolist() == [1, 3, 0, 0, 0, 0, 2**63, 2**64 - 3, *[2**64 - 1] * 4]


@pytest.mark.parametrize(("dtype", "words"), [("f4", 12), ("f8", 70)])
def test_the_sum_is_one_fixed_point_number_over_the_whole_range(dtype, words):
    limits = np.finfo(dtype)
    a = np.array([limits.max, limits.smallest_subnormal, 0.1], dtype)
    b = np.array([-limits.max, limits.smallest_subnormal, 3], dtype)
    data = run("partial_matmul", a, b, np.array(7, dtype)).tobytes()
    exact = 7 + sum(Fraction(float(x)) * Fraction(float(y)) for x, y in zip(a, b, strict=True))
    assert data[:16] == bytes(8) + (4).to_bytes(8, "little")
    assert int.from_bytes(data[16:], "little", signed=True) == exact * 2 ** (32 * (words - 2))


def test_parts_merge_to_the_bytes_of_the_whole_and_round_to_its_mean():
    random = np.random.default_rng(3)
    x = (random.standard_normal((40, 9)) * 2.0 ** random.integers(-99, 99, (40, 9))).astype("f4")
    down = ["--set=axis=0"]
    parts = [run("partial_sum", rows, flags=down) for rows in [x[31:], x[:0], x[:31]]]
    merged = run("merge_partials", np.stack(parts[:2]), parts[2], flags=down)
    assert merged.tobytes() == run("partial_sum", x, flags=down).tobytes()
    mean = run("round_partials", merged, flags=["--out-dtype=f32", "--set=mean=true"])
    assert mean.tobytes() == run("mean", x, flags=down).tobytes()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("round_partials short.npy", "has 12 or 70 words"),
        ("round_partials floats.npy", "must be one of u64"),
        ("round_partials zeros.npy --set mean=true --out-dtype i32", "a mean must be a float"),
        ("round_partials half.npy --out-dtype i32", "index 18 does not fit an accumulator of int"),
        ("merge_partials zeros.npy wide.npy", "b is u64 2x70, but must be like the output"),
        ("merge_partials zeros.npy floats.npy", "b is f64"),
        ("merge_partials zeros.npy --set axis=1", "axis 1 is out of range"),
        ("merge_partials zeros.npy flagged.npy", "index 36, counting through a and then b,"),
        ("partial_sum deep.npy --set axis=0 --set keepdims=true", "leaves no axis"),
        ("partial_matmul floats.npy floats.npy zeros.npy", "bias is u64, but must be a float"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    zeros = np.zeros((2, 12), "u8")
    half, flagged = zeros.copy(), zeros.copy()
    half[1, 6] = 2**63
    flagged[1, 0] = 4
    arrays = {"zeros": zeros, "half": half, "flagged": flagged, "short": zeros[:, :11]}
    arrays |= {"wide": np.zeros((2, 70), "u8"), "floats": np.zeros((12, 12))}
    for name, array in (arrays | {"deep": np.zeros((1,) * 8)}).items():
        np.save(name, array)
    assert cause in refusal("run", *call.split())


def test_a_count_that_overflows_is_refused_by_the_next_op():
    full = np.array([0, 2**56, *[0] * 10], "u8")
    assert run("round_partials", full, flags=["--set=mean=true"]) == 0
    assert run("merge_partials", np.tile(full, (256, 1)), flags=["--set=axis=0"])[1] == 2**56 + 1
    assert "index 1 " in refusal("run", "round_partials", "output.npy")


def test_a_device_lists_the_ops_that_take_accumulators():
    listed = {op["name"]: op["dtypes"] for op in isobit_json("ops", "--device=cpu")["ops"]}
    assert listed["merge_partials"] == listed["round_partials"] == ["u64"]

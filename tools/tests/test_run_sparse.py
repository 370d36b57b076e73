import random
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from harness import isobit, isobit_json, public_data, refusal
from running import assert_same, run, save
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

BANNER = "%%MatrixMarket matrix coordinate real general\n"
# [[4, 2, 0], [2, 5, 0], [0, 0, 9]]
SQUARE = [(3, 3, 9), (1, 1, 4), (2, 1, 2), (1, 2, 2), (2, 2, 5)]
WIDE = [(1, 1, 1), (2, 1, 2), (2, 3, 3)]


def text_of(rows, columns, entries):
    lines = [(rows, columns, len(entries)), *entries]
    return BANNER + "".join(" ".join(map(str, line)) + "\n" for line in lines)


def matrix(rows, columns, entries, name="a.mtx"):
    Path(name).write_text(text_of(rows, columns, entries))
    return name


def result(op, path, vector, *flags):
    isobit("run", op, path, *save(np.array(vector, float)), *flags, "-o", "out.npy")
    return np.load("out.npy")


def digests(*words):
    return [output["digest"] for output in isobit_json("run", *words)["outputs"]]


def test_one_file_or_three_stand_for_the_matrix():
    expected = np.array([1.0, 302, 0])
    assert_same(result("spmv", matrix(3, 3, WIDE), [1, 10, 100]), expected)
    tensors = {
        "offsets": np.array([0, 1, 3, 3]),
        "columns": np.array([0, 0, 2]),
        "values": np.array([1.0, 2, 3]),
    }
    assert_same(run("spmv", *tensors.values(), np.array([1.0, 10, 100])), expected)
    save_file(tensors, "a.safetensors")
    assert_same(result("spmv", "a.safetensors", [1, 10, 100]), expected)


def test_arrays_serve_as_the_matrix_and_as_x_and_the_result_is_a_column():
    array = "%%MatrixMarket matrix array real general\n"
    Path("a.mtx").write_text(array + "2 3\n1\n2\n0\n0\n0\n3\n")
    isobit("run", "spmv", "a.mtx", matrix(3, 1, [(3, 1, 100), (1, 1, 1)], "x.mtx"), "-o", "y.mtx")
    assert Path("y.mtx").read_text() == array + "2 1\n1\n302\n"


def test_as_casts_after_duplicates_are_summed():
    # Each small term alone is 0 in f32, and their sum its least subnormal.
    a = matrix(1, 1, [(1, 1, 2.0**-151)] * 4)
    assert_same(result("spmv", a, [1], "--as", "f32"), np.array([2.0**-149], "f4"))


def test_trsv_takes_a_unit_diagonal_that_is_not_stored():
    a = matrix(3, 3, [(2, 1, 1), (3, 1, 1), (3, 2, 1)])
    assert_same(result("trsv", a, [1, 2, 3], "--set", "unit_diagonal=true"), np.ones(3))


@pytest.mark.parametrize(
    ("op", "entries"),
    [
        ("ilu0", [(1, 1, 4), (1, 2, 2), (2, 1, 0.5), (2, 2, 4), (3, 3, 9)]),
        ("ic0", [(1, 1, 2), (2, 1, 1), (2, 2, 2), (3, 3, 3)]),
        ("extract_lower", [(1, 1, 4), (2, 1, 2), (2, 2, 5), (3, 3, 9)]),
    ],
)
def test_a_resulting_matrix_is_written_in_either_format(op, entries):
    for name in ["f.mtx", "f.safetensors"]:
        isobit("run", op, matrix(3, 3, SQUARE), "-o", name)
    assert Path("f.mtx").read_text() == text_of(3, 3, entries)
    assert load_file("f.safetensors")["values"].tolist() == [entry[2] for entry in entries]
    assert isobit_json("compare", "f.mtx", "f.safetensors")["equal"]


def test_two_matrices_go_by_name_into_one_file_with_their_column_count():
    report = isobit_json("run", "split_lu", matrix(2, 7, WIDE), "-o", "lu.safetensors")
    stored = {name: array.tolist() for name, array in load_file("lu.safetensors").items()}
    assert stored == {
        **{"l_offsets": [0, 0, 1], "l_columns": [0], "l_values": [2]},
        **{"u_offsets": [0, 1, 2], "u_columns": [0, 2], "u_values": [1, 3]},
    }
    with safe_open("lu.safetensors", "np") as file:
        assert file.metadata() == {"l_column_count": "7", "u_column_count": "7"}
    assert_same(result("spmv", "lu.safetensors:u", range(1, 8)), np.array([1.0, 9]))
    assert "such as :l" in refusal("run", "extract_lower", "lu.safetensors")

    assert (report["dtype"], report["shape"]) == ("f64", [2, 7])
    assert [report["digest"]] == digests("copy", *save(np.array([2.0, 1, 3])))
    assert {output["name"] for output in report["outputs"]} == stored.keys()
    assert [report["outputs"][4]["digest"]] == digests("copy", "lu.safetensors:u_columns")
    summary = isobit("run", "split_lu", "a.mtx").stdout
    assert all(name in summary for name in stored)
    listed = {op["name"]: op["outputs"] for op in isobit_json("ops")["ops"]}
    assert (set(listed["split_lu"]), listed["spmv"]) == (stored.keys(), ["output"])


def test_three_tensors_are_written_wide_enough_for_their_columns():
    files = save(np.array([0, 2]), np.array([0, 4]), np.array([1.0, 2]))
    isobit("run", "extract_lower", *files, "-o", "l.mtx")
    assert Path("l.mtx").read_text() == text_of(1, 5, [(1, 1, 1)])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("spmv wide.mtx 0.npy", "the matrix is 2x7, but x has 3 elements; x needs 7"),
        ("ic0 tall.mtx", "the matrix is 3x2, but must be square"),
        ("trsv tall.mtx 0.npy", "the matrix is 3x2, but must be square"),
        ("spmv wide.mtx", "`spmv MATRIX x` or `spmv offsets columns values x`"),
        ("ilu0 0.npy", ".npy holds no sparse matrix"),
        ("ilu0 lying.safetensors", "but its column_count is 1"),
        # It has no pivots, so the file is refused before anything is computed.
        ("ilu0 empty.mtx -o out.npy", "out.npy: .npy cannot hold a sparse matrix; use .mtx or"),
        ("split_lu wide.mtx -o out.mtx", "out.mtx: .mtx holds one matrix, not 2; use .safetensors"),
    ],
)
def test_a_call_that_does_not_fit_its_files_is_refused(call, cause):
    matrix(2, 7, WIDE, "wide.mtx")
    matrix(3, 2, [(1, 1, 1)], "tall.mtx")
    matrix(2, 2, [], "empty.mtx")
    save(np.ones(3))
    tensors = {"offsets": np.array([0, 1]), "columns": np.array([1]), "values": np.ones(1)}
    save_file(tensors, "lying.safetensors", {"column_count": "1"})
    assert cause in refusal("run", *call.split())
    assert not list(Path().glob("out.*"))


def test_empty_rows_and_an_empty_matrix_work():
    assert_same(result("spmv", matrix(4, 1, [(3, 1, 2)]), [3]), np.array([0.0, 0, 6, 0]))
    for op in ["spmv", "trsv"]:
        assert_same(result(op, matrix(0, 0, []), []), np.zeros(0))
    for op in ["ilu0", "ic0", "extract_lower"]:
        isobit("run", op, "a.mtx", "-o", "f.mtx")
        assert Path("f.mtx").read_text() == text_of(0, 0, [])
    assert "0x0" in isobit("run", "split_lu", "a.mtx").stdout


def test_shuffling_a_file_changes_no_bit_of_any_result():
    rng = random.Random(2)
    size = 20
    entries = [(index, index, 1e6) for index in range(1, size + 1)]
    for _ in range(300):
        place = (rng.randint(1, size), rng.randint(1, size))
        large = rng.random() * 1e15
        entries += [(*place, value) for value in (large, rng.random(), -large)]
    sums = np.zeros((size, size), object)
    for row, column, value in entries:
        sums[row - 1, column - 1] += Fraction(value)
    (x,) = save(np.linspace(-1, 2, size))
    calls = [["spmv", x], ["trsv", x], ["ilu0"], ["ic0"], ["split_lu"]]
    results = []
    for _ in range(2):
        rng.shuffle(entries)
        a = matrix(size, size, entries)
        results.append([digests(op, a, *rest) for op, *rest in calls])
        isobit("run", "copy", a, "-o", "dense.npy")
        assert_same(np.load("dense.npy"), sums.astype(float))
    assert results[0] == results[1]


def test_a_public_matrix_equals_its_jumbled_copy():
    files = [public_data(f"matrices/west0067{suffix}.mtx") for suffix in ["", "_jumbled"]]
    assert digests("split_lu", files[0]) == digests("split_lu", files[1])
    assert isobit_json("compare", *files)["equal"]


@pytest.mark.parametrize(("op", "name", "row"), [("ic0", "LFAT5", 13), ("ilu0", "west0067", 0)])
def test_a_failed_pivot_names_its_row_and_writes_nothing(op, name, row):
    message = refusal("run", op, public_data(f"matrices/{name}.mtx"), "-o", "f.mtx")
    assert re.search(rf"\b(row|index) {row}\b", message)
    assert "shift" in message
    assert not Path("f.mtx").exists()

import gzip
import random
from pathlib import Path

import numpy as np
import pytest
from harness import isobit, isobit_json, public_data, refusal
from running import assert_same

BANNER = "%%MatrixMarket matrix "
REAL = BANNER + "coordinate real general\n"
SYMMETRIC = BANNER + "coordinate real symmetric\n"
PLAIN = REAL + "% a comment\n2 3 3\n2 3 -1.5\n1 1 10\n1 2 0.25\n"


def write(contents, name="a.mtx"):
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


def read(path, *flags):
    isobit("run", "copy", path, *flags, "-o", "out.npy")
    return np.load("out.npy")


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("crlf.mtx", "\ufeff" + PLAIN.replace("\n", "\r\n")),
        ("cr.mtx", PLAIN.replace("\n", "\r")),
        ("CAPITALS.MTX", PLAIN.upper().rstrip()),
        ("spaced.mtx", "\n " + PLAIN.replace(" ", " \t").replace("\n", " \n\n\t% note\n  ")),
        ("fortran.mtx", REAL + "+2 3 3\n+2 03 -.15D+01\n1 1 +1.d1\n1 2 25E-2\n"),
        ("long-comment.mtx", PLAIN.replace("a comment", "é" * 200_000)),
        ("one.mtx.GZ", gzip.compress(PLAIN.encode())),
        ("two.mtx.gz", gzip.compress(PLAIN[:70].encode()) + gzip.compress(PLAIN[70:].encode())),
    ],
    ids=lambda value: value if ".mtx" in str(value).lower() else "",
)
def test_a_file_is_read_however_it_was_typed_or_saved(name, contents):
    assert_same(read(write(contents, name)), np.array([[10, 0.25, 0], [0, 0, -1.5]]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("array real general\n2 3\n1\n2\n3\n4\n5\n6", [[1, 3, 5], [2, 4, 6]]),
        ("array real symmetric\n3 3\n1\n2\n3\n4\n5\n6", [[1, 2, 3], [2, 4, 5], [3, 5, 6]]),
        ("array integer skew-symmetric\n3 3\n1\n0\n3", [[0, -1, 0], [1, 0, -3], [0, 3, 0]]),
        ("array complex hermitian\n2 2\n1 0\n2 3\n4 0", [[1, 2 - 3j], [2 + 3j, 4]]),
        ("array real general\n0 36028797018963968", np.zeros((0, 2**55))),
        ("coordinate pattern symmetric\n2 2 2\n2 1\n2 2", [[0, 1], [1, 1]]),
        ("coordinate real symmetric\n3 3 2\n1 2 5\n3 1 7", [[0, 5, 7], [5, 0, 0], [7, 0, 0]]),
        ("coordinate real skew-symmetric\n2 2 3\n2 1 5\n1 1 0\n2 1 1", [[0, -6], [6, 0]]),
        ("coordinate complex symmetric\n2 2 1\n2 1 2 3", [[0, 2 + 3j], [2 + 3j, 0]]),
        ("coordinate complex hermitian\n2 2 1\n1 2 2 3", [[0, 2 + 3j], [2 - 3j, 0]]),
        ("coordinate real general\n1 1 3\n1 1 1e100\n1 1 3\n1 1 -1e100", [[3]]),
        ("coordinate real general\n0 0 0", np.zeros((0, 0))),
    ],
    ids=lambda value: value.split("\n")[0] if isinstance(value, str) else "",
)
def test_each_form_field_and_symmetry_gives_its_matrix(text, expected):
    dtype = complex if "complex" in text else float
    assert_same(read(write(BANNER + text)), np.array(expected, dtype))


def test_text_rounds_to_the_nearest_f64():
    rng = random.Random(0)
    texts = [
        *("9007199254740993", "9007199254740993." + "0" * 900 + "1", "1e23", "-0", "-1e-400"),
        *("2.4703282292062327e-324", "2.4703282292062328e-324", "2.2250738585072011e-308"),
        *("1.7976931348623158e308", "1.7976931348623159e308", "-1e99999999999999999999"),
        *("0e999999999999", "INF", "-Infinity", "NaN"),
        *(
            f"{rng.getrandbits(rng.randrange(1, 90))}e{rng.randrange(-350, 310)}"
            for _ in range(9000)
        ),
    ]
    name = write(f"{BANNER}array real general\n{len(texts)} 1\n" + "\r\n".join(texts))
    assert_same(read(name), np.array([[float(text)] for text in texts]))


def damaged_gzip():
    data = bytearray(gzip.compress(PLAIN.encode()))
    data[-8] ^= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "line 1: the file is empty"),
        ("1 1 1\n", "line 1: not a Matrix Market file"),
        (PLAIN.encode("utf-16"), "line 1: the text is UTF-16"),
        (
            BANNER + "coordinate real\n1 1 0",
            "line 1: '%%MatrixMarket matrix coordinate real' has 4",
        ),
        (BANNER + "coordinate real symetric", "line 1: unknown symmetry 'symetric'; did you mean"),
        (BANNER + "array pattern general\n1 1", "line 1: an array cannot be a pattern"),
        (BANNER + "coordinate pattern skew-symmetric", "line 1: a pattern has no signs"),
        (REAL + "% nothing\n", "line 2: the file is truncated"),
        (REAL + "2 2\n", "line 2: '2 2' has 2 field(s), but needs 3"),
        (REAL + "2 -2 0\n", "line 2: the number of columns is '-2'"),
        (REAL + f"{10**30} 2 0\n", "line 2: the number of rows is"),
        (REAL + f"2 2 {10**12}\n1 1 1\n", "line 2: the file is truncated: its header promises"),
        (REAL + f"{10**13} 1 1\n1 1 1\n", "line 2: a dense 10000000000000x1 matrix of 1 entries"),
        (BANNER + f"array real general\n{2**40} {2**40}\n", "overflows"),
        (SYMMETRIC + "2 3 0\n", "line 2: the matrix is 2x3, but only a square one"),
        (REAL + "2 2 1\n\n1 1 1,5\n", "line 4: the value is '1,5', but must be a number; write a"),
        (
            REAL + "2 2 1\r\n\r\n0 1 1\r\n",
            "line 4: the row is '0', but must be from 1 to 2; Matrix",
        ),
        (REAL + "2 2 1\n1 3 1\n", "line 3: the column is '3', but must be from 1 to 2"),
        (REAL + "2 2 1\n1.0 1 1\n", "line 3: the row is '1.0', but must be a whole number"),
        (REAL + "2 2 1\n1 1 \u22121\n", r"line 3: the value is '\xe2\x88\x921'"),
        (REAL + "2 2 1\n1 1 +-1\n", "line 3: the value is '+-1'"),
        (REAL + "2 2 1\n1 1 1d\n", "line 3: the value is '1d'"),
        (REAL + "2 2 1\n1 1 1 000\n", "line 3: '1 1 1 000' has 4 field(s), but needs 3"),
        (REAL + "2 2 2\n1 1 1\n", "line 3: the file is truncated: it ends after 1 of the 2"),
        (REAL + "2 2 1\n1 1 1\n2 2 1\n", "line 4: the file is too long"),
        (
            BANNER + "array integer general\n1 1\n1.5",
            "line 3: the value is '1.5', but must be a whole",
        ),
        (SYMMETRIC + "3 3 4\n2 1 1\n1 3 1\n\n1 2 1\n3 1 1", "line 6: row 1, column 2 is listed as"),
        (BANNER + "coordinate real skew-symmetric\n1 1 1\n1 1 2", "line 3: the value is '2', but"),
        (
            BANNER + "array complex hermitian\n2 2\n1 0\n2 3\n4 5",
            "line 5: the imaginary part is '5'",
        ),
        (gzip.compress(PLAIN.encode())[:-1], "the gzip data is truncated"),
        (damaged_gzip(), "the gzip data is damaged"),
        (gzip.compress(REAL.encode() + b"1" * 2**24), "line 2 is longer than the limit"),
    ],
    ids=lambda value: value[:40] if str(value).startswith(("line", "the")) else "",
)
def test_a_wrong_or_ambiguous_file_is_refused_with_the_line(contents, cause):
    message = refusal("run", "copy", write(contents))
    assert "a.mtx: " in message
    assert cause in message


def test_a_crlf_across_two_reads_is_one_line_end():
    for padding in ["", " "]:
        text = REAL + padding + "\r\n" * 100_000 + "x"
        assert "line 100002: " in refusal("run", "copy", write(text))


def test_more_rows_than_memory_holds_are_refused():
    message = refusal("run", "extract_lower", write(REAL + f"{10**12} 1 1\n1 1 1\n"))
    assert "line 2: a 1000000000000x1 matrix" in message
    assert "out of memory" in message


@pytest.mark.parametrize(
    ("dtype", "name"),
    [("f8", "x.mtx"), ("c16", "x.mtx.gz"), ("f4", "x.mtx"), ("f2", "x.mtx"), ("i4", "x.mtx")],
)
def test_written_values_read_back_to_the_same_bits(dtype, name):
    dtype = np.dtype(dtype)
    array = np.frombuffer(random.Random(1).randbytes(9000 * dtype.itemsize), dtype).copy()
    if dtype.kind == "f":
        # As f32, the last one's shortest text would round to its neighbour by way of f64.
        array[:4] = [-0.0, np.inf, -np.inf, np.uint32(0x15AE43FD).view("f4")]
        if dtype.itemsize < 8:
            array[np.isnan(array)] = np.nan
    np.save("x.npy", array.reshape(-1, 3))
    isobit("run", "copy", "x.npy", "-o", name)
    assert_same(read(name, "--as", dtype.name), array.reshape(-1, 3))


def test_a_tensor_is_written_column_after_column_and_a_vector_as_one():
    np.save("x.npy", np.array([[1, 0.1], [-2.5, 1e300]]))
    isobit("run", "copy", "x.npy", "-o", "x.mtx.gz")
    text = gzip.decompress(Path("x.mtx.gz").read_bytes()).decode()
    assert text == BANNER + "array real general\n2 2\n1\n-2.5\n0.1\n1e+300\n"
    np.save("x.npy", np.array([7, -(2**60)]))
    isobit("run", "copy", "x.npy", "-o", "x.mtx")
    assert Path("x.mtx").read_text() == f"{BANNER}array integer general\n2 1\n7\n{-(2**60)}\n"


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.zeros((1, 2, 3)), "two axes at most"), (np.array([2**53 + 1]), "would round")],
)
def test_what_would_not_read_back_is_not_written(array, cause):
    np.save("x.npy", array)
    assert cause in refusal("run", "copy", "x.npy", "-o", "x.mtx")
    assert not Path("x.mtx").exists()


def test_sparse_files_are_compared_without_becoming_dense():
    head = f"{REAL}3 {10**15} "
    a = write(head + "3\n1 1 1\n2 5 2\n3 1 0\n")
    assert isobit_json("compare", a, write(head + "2\n2 5 2\n1 1 1\n", "b.mtx"))["equal"]
    write(head + "3\n1 1 1\n2 5 2.0000000000000004\n3 2 5e-324\n", "b.mtx")
    result = isobit_json("compare", a, "b.mtx", status=1)
    assert (result["differing"], result["max_ulp"], result["first_index"]) == (2, 1, 10**15 + 4)
    assert "row 1 and column 4" in isobit("compare", a, "b.mtx", status=1).stdout
    assert "one dtype and shape" in refusal("compare", a, write(PLAIN, "b.mtx"))


def test_a_column_compares_with_a_vector_in_the_dtype_of_as():
    np.save("x.npy", np.array([0.1, 0], "f4"))
    a = write(REAL + "2 1 1\n1 1 0.1\n")
    assert isobit_json("compare", a, "x.npy", "--as", "f32")["equal"]
    assert "--as casts" in refusal("compare", a, "x.npy")


def test_public_valid_files_are_read_and_equal_their_general_forms():
    digests = {
        file.stem: isobit_json("run", "copy", file)["digest"]
        for file in public_data("matrix-market/valid").iterdir()
    }
    twins = [name for name in digests if f"{name}_general" in digests]
    assert len(twins) >= 4
    for name in twins:
        assert digests[name] == digests[f"{name}_general"], name
    assert digests["eye3"] == digests["eye3_pattern"]
    assert len({digest for name, digest in digests.items() if "nist_ex1" in name}) == 1


def test_public_invalid_files_are_refused_with_a_line():
    files = list(public_data("matrix-market/invalid").iterdir())
    assert files
    for file in files:
        assert f"{file.name}: line " in refusal("run", "extract_lower", file)

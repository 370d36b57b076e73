import json
import os
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from harness import isobit, refusal
from safetensors.numpy import load_file, save_file

X = np.arange(24).reshape(2, 3, 4)


def copied(source):
    isobit("run", "copy", source, "-o", "out.npy")
    return np.load("out.npy")


def npy(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def npy_of(descr, shape, data=b""):
    return npy(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}", data)


def safetensors(data, **tensors):
    header = json.dumps(
        {
            name: {"dtype": dtype, "shape": shape, "data_offsets": offsets}
            for name, (dtype, shape, offsets) in tensors.items()
        }
    )
    return struct.pack("<Q", len(header)) + header.encode() + data


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize(
    "array",
    [
        X.astype(">f4"),
        np.asfortranarray(X.astype("f2")),
        np.asfortranarray((X + 1j).astype(">c16")),
        X > 5,
        np.array(2.5),
        np.zeros((3, 0), "i2"),
    ],
    ids=lambda array: str(array.dtype),
)
def test_npy_is_read_in_every_version_order_and_byte_order(array, version):
    with Path("a b é.NPY").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    expected = array.astype(array.dtype.newbyteorder("<"))
    np.testing.assert_array_equal(copied("a b é.NPY"), expected, strict=True)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(), (0,), (3, 5, 7), (3, 2796203)])
def test_f4_is_read_from_a_byte_for_each_element(shape, order):
    codes = np.random.default_rng(0).integers(0, 16, shape, np.uint8)
    array = np.array(codes.view(ml_dtypes.float4_e2m1fn), order=order)
    np.save("x.npy", array)
    isobit("run", "cast", "x.npy", "--as", "f4e2m1", "--out-dtype", "f16", "-o", "out.npy")
    assert np.load("out.npy").tobytes() == array.astype(np.float16).tobytes()
    assert np.load("out.npy").shape == shape


def test_bytes_that_are_no_f4_are_refused():
    np.save("x.npy", np.array([0, 0, 1], ml_dtypes.float8_e4m3fn))
    assert "byte 2 of its data is 0x38" in refusal("run", "copy", "x.npy", "--as", "f4e2m1")
    np.save("x.npy", np.zeros(2, ml_dtypes.bfloat16))
    assert "cannot be f4e2m1" in refusal("run", "copy", "x.npy", "--as", "f4e2m1")


def test_safetensors_are_chosen_by_name_and_written_as_output():
    save_file({"a": X.astype("f4"), "b:c.npy": X.astype("f2")}, "m.safetensors", {"k": "v"})
    np.testing.assert_array_equal(copied("m.safetensors:b:c.npy"), X.astype("f2"), strict=True)
    assert "FILE:NAME" in refusal("run", "copy", "m.safetensors")
    assert "did you mean 'a'" in refusal("run", "copy", "m.safetensors:A")
    isobit("run", "copy", "m.safetensors:a", "-o", "one.safetensors")
    np.testing.assert_array_equal(load_file("one.safetensors")["output"], X)
    np.testing.assert_array_equal(copied("one.safetensors"), X)


@pytest.mark.parametrize(
    ("extension", "contents", "cause"),
    [
        ("npy", b"1,2,3\n4,5,6\n", "not a .npy file"),
        ("npy", npy_of("'<f4'", "(1000000000000,)"), "promises 4000000000000 bytes"),
        ("npy", npy_of("'<f4'", "(1,)", bytes(8)), "too long"),
        ("npy", npy_of("'<f4'", f"({2**40}, {2**40})"), "overflows"),
        ("npy", npy_of("'<f4'", f"({2**70},)"), "overflows"),
        ("npy", npy_of("'<f4'", "(-1,)"), "negative"),
        ("npy", npy_of("'<f4'", str((1,) * 9), bytes(4)), "rank 9"),
        ("npy", npy_of("'|O'", "(1,)"), "pickled"),
        ("npy", npy_of("'<V2'", "(1,)", bytes(2)), "--as bf16"),
        ("npy", npy_of("[('a', '<f4')]", "(1,)"), "structured"),
        ("npy", npy("{'descr': '<f4'}"), "lacks 'fortran_order'"),
        ("safetensors", struct.pack("<Q", 2**63) + b"{}", "truncated"),
        ("safetensors", struct.pack("<Q", 2) + b"[]", "JSON object"),
        ("safetensors", struct.pack("<Q", 10**5) + b"[" * 10**5, "nests"),
        ("safetensors", safetensors(bytes(4), x=("F32", [2], [0, 4])), "takes 8 bytes"),
        ("safetensors", safetensors(bytes(4), x=("F32", [-1], [0, 4])), "not a valid size"),
        ("safetensors", safetensors(bytes(4), x=("F32", [1], [4, 0])), "not a range"),
        ("safetensors", safetensors(bytes(4), x=("F31", [1], [0, 4])), "F31"),
        ("safetensors", safetensors(b"1", x=("U8", [], [0, 1]), y=("U8", [], [0, 1])), "overlap"),
        ("txt", b"", ".npy or .safetensors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_lying_file_is_refused_with_the_cause(extension, contents, cause):
    Path(f"bad.{extension}").write_bytes(contents)
    message = refusal("run", "copy", f"bad.{extension}")
    assert f"bad.{extension}: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("x.npy", npy_of("'<f4'", "(2,)", bytes(8))),
        ("x.safetensors", safetensors(bytes(8), x=("F32", [2], [0, 8]))),
    ],
    ids=["npy", "safetensors"],
)
def test_a_file_cut_at_any_byte_is_refused(name, whole):
    for length in range(len(whole)):
        Path(name).write_bytes(whole[:length])
        assert "truncated" in refusal("run", "copy", name)


def test_a_file_of_very_many_tensors_opens():
    entries = {f"t{index}": ("U8", [], [index, index + 1]) for index in range(200_000)}
    Path("many.safetensors").write_bytes(safetensors(bytes(range(200)) * 1000, **entries))
    assert copied("many.safetensors:t207") == 7


def test_a_named_pipe_does_not_hang():
    os.mkfifo("pipe.npy")
    assert "not a regular file" in refusal("run", "copy", "pipe.npy")


def test_writing_through_a_link_keeps_the_link_and_the_permissions():
    np.save("x.npy", X)
    Path("real.npy").touch(0o600)
    Path("out.npy").symlink_to("real.npy")
    np.testing.assert_array_equal(copied("x.npy"), X)
    assert Path("out.npy").is_symlink()
    assert Path("real.npy").stat().st_mode & 0o777 == 0o600

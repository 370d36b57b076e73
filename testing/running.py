"""Running one op on NumPy's arrays, through files."""

from pathlib import Path

import numpy as np
from harness import isobit, refusal


def save(*arrays):
    for index, array in enumerate(arrays):
        np.save(f"{index}.npy", array)
    return [f"{index}.npy" for index in range(len(arrays))]


def run(op, *arrays, flags=""):
    isobit("run", op, *save(*arrays), *flags.split(), "-o", "out.npy")
    return np.load("out.npy")


def stored_bytes(op, *arrays, flags):
    isobit("run", op, *save(*arrays), *flags.split(), "-o", "out.safetensors")
    data = Path("out.safetensors").read_bytes()
    return data[8 + int.from_bytes(data[:8], "little") :]


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tobytes() == expected.tobytes()


def assert_refused(call, arrays, cause):
    op, *flags = call.split()
    assert cause in refusal("run", op, *save(*arrays), *flags, "-o", "out.npy")
    assert not Path("out.npy").exists()

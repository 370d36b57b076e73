"""Exchanges tensors with NumPy, whose DLPack is not ours."""

import ctypes as c
import gc
import weakref

import numpy as np
import pytest
from harness import BUILD


class Tensor(c.Structure):
    _fields_ = (
        *(("buffer", c.c_uint64), ("offset", c.c_uint64)),
        *(("dtype", c.c_uint32), ("rank", c.c_uint32)),
        *(("shape", c.c_int64 * 8), ("strides", c.c_int64 * 8)),
    )


def python_function(name, result, *arguments):
    return c.PYFUNCTYPE(result, *arguments)((name, c.pythonapi))


FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"
pointer_in = python_function("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
rename = python_function("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)
new_capsule = python_function("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)


class Library:
    def __init__(self):
        self.raw = c.CDLL(str(BUILD / "host/libisobit.so"))
        self.raw.isobit_last_error.restype = c.c_char_p
        self.device = c.c_uint64()
        self.call("open", b"cpu", None, 0, c.byref(self.device))

    def call(self, name, *arguments):
        if getattr(self.raw, f"isobit_{name}")(*arguments) != 0:
            raise ValueError(self.raw.isobit_last_error().decode())

    def take(self, array):
        capsule = array.__dlpack__(max_version=(1, 0))
        tensor = Tensor()
        self.call(
            "from_dlpack", self.device, c.c_void_p(pointer_in(capsule, FRESH)), c.byref(tensor)
        )
        rename(capsule, USED)
        return tensor

    def give(self, tensor):
        managed = c.c_void_p()
        self.call("to_dlpack", c.byref(tensor), c.byref(managed))
        self.call("release", c.c_uint64(tensor.buffer))

        class Offer:
            def __dlpack__(self, **_):
                return new_capsule(managed, FRESH, None)

        return np.from_dlpack(Offer())

    def read(self, tensor, like):
        result = np.empty(like.shape, like.dtype)
        self.call("read_tensor", c.byref(tensor), result.ctypes, c.c_uint64(result.nbytes))
        return result


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i1", "i8", "u2", "u4", "?", "c8", "c16"])
@pytest.mark.parametrize("view", [np.s_[...], np.s_[::-1, 1::2], np.s_[1, 2, ...], np.s_[:0]])
def test_an_array_comes_in_and_goes_out_without_a_copy(dtype, view):
    library = Library()
    array = np.arange(12).reshape(3, 4).astype(dtype)[view]
    tensor = library.take(array)
    assert np.array_equal(library.read(tensor, array), array)
    back = library.give(tensor)
    assert (back.dtype, back.shape) == (array.dtype, array.shape)
    assert np.array_equal(back, array)
    assert array.size == 0 or (back.ctypes.data, back.strides) == (array.ctypes.data, array.strides)


def test_the_owner_lives_as_long_as_its_last_user():
    library = Library()
    array = np.ones(3)
    owner = weakref.ref(array)
    back = library.give(library.take(array))
    del array
    assert owner() is not None
    del back
    gc.collect()
    assert owner() is None


def test_a_read_only_array_stays_so():
    library = Library()
    array = np.ones(3)
    array.flags.writeable = False
    tensor = library.take(array)
    with pytest.raises(ValueError, match="reading only"):
        library.call("write", c.c_uint64(tensor.buffer), c.c_uint64(0), b"abc", c.c_uint64(3))
    assert not library.give(tensor).flags.writeable


def test_a_misaligned_array_is_refused_and_stays_with_its_owner():
    array = np.zeros(17, "u1")[1:].view("f4")
    with pytest.raises(ValueError, match="not a multiple of 4"):
        Library().take(array)

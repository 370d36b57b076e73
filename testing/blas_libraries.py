"""Where the tests find each BLAS."""

import ctypes.util
import functools
import sys
from pathlib import Path

import pytest
from harness import need_plugin


@functools.cache
def find_blas(name):
    if name == "MKL":
        return max(Path(sys.prefix, "lib").glob("libmkl_rt.so.*"), default=None)
    return ctypes.util.find_library(name.lower())


def blas_flags(name):
    """The flags that open the cblas device on "OpenBLAS" or "MKL"; skips the test without it."""
    need_plugin("cblas")
    if find_blas(name) is None:
        pytest.skip(f"{name} is not installed")
    return ["--device=cblas", f"--option=library={find_blas(name)}"]

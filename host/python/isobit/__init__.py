"""Numeric ops that return the same bits on every device.

    c = isobit.matmul(a, b, device="cuda")
    s = isobit.sum(x, axis=0)

Every op of the catalogue is a function here, with its attributes as keywords; `OPS` names them.
NumPy arrays in give NumPy out, and PyTorch's tensors give PyTorch's. `isobit.torch.exact()` runs an
unchanged PyTorch model, and `isobit.mpi` adds up across ranks.
"""

from typing import TYPE_CHECKING

import numpy as _numpy

from isobit import _catalogue, _devices, _dtypes, _errors, _native
from isobit._devices import DeviceInfo as DeviceInfo
from isobit._devices import devices as devices
from isobit._devices import load_plugin as load_plugin
from isobit._devices import open as open
from isobit._errors import DeviceLostError as DeviceLostError
from isobit._errors import Error as Error
from isobit._errors import InternalError as InternalError
from isobit._errors import InvalidArgumentError as InvalidArgumentError
from isobit._errors import NumericalError as NumericalError
from isobit._errors import OutOfMemoryError as OutOfMemoryError
from isobit._errors import StaleHandleError as StaleHandleError
from isobit._errors import TimedOutError as TimedOutError
from isobit._errors import UnsupportedError as UnsupportedError
from isobit._native import Device as Device
from isobit._ops import *  # noqa: F403
from isobit._solvers import Solution as Solution
from isobit._solvers import Solver as Solver
from isobit._solvers import solve as solve
from isobit._sparse import Csr as Csr
from isobit._sparse import csr as csr
from isobit._tensor import Tensor as Tensor
from isobit._tensor import asarray as asarray
from isobit._tensor import digest as digest
from isobit._tensor import empty as empty
from isobit._tensor import from_dlpack as from_dlpack

__version__: str = _native.version
OPS: tuple[str, ...] = tuple(_catalogue.ENTRIES)

_native.connect_package(_errors.BY_STATUS, _devices.known, _dtypes.codes, Tensor)
_native.connect_numpy(_numpy.ndarray, _dtypes.shared_codes, _dtypes.shared_dtypes, _numpy.empty)

if TYPE_CHECKING:
    from isobit import mpi as mpi
    from isobit import torch as torch
else:

    def __getattr__(name):
        import difflib
        import importlib

        # What these need is optional, and takes seconds to load.
        if name in ("mpi", "torch"):
            return importlib.import_module(f"isobit.{name}")
        nearest = difflib.get_close_matches(name, globals(), n=1)
        hint = f"; did you mean '{nearest[0]}'?" if nearest else ""
        raise AttributeError(f"module 'isobit' has no attribute '{name}'{hint}")

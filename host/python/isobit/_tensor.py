"""Tensors on a device, and the ways in and out of them."""

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from isobit import _native, _pytorch
from isobit._devices import DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, is_host, known
from isobit._dtypes import DTYPES, codes, is_packed, numpy_dtypes
from isobit._errors import InvalidArgumentError, UnsupportedError
from isobit._native import Device

Shape = SupportsIndex | Sequence[SupportsIndex]
DeviceLike = Device | str


def _sizes(shape: Shape) -> list[int]:
    sizes = [operator.index(size) for size in (shape if isinstance(shape, Sequence) else [shape])]
    if any(abs(size) >= 2**63 for size in sizes):
        raise InvalidArgumentError(f"{shape} does not fit in 64 bits")
    return sizes


class Tensor:
    """An array in a device's memory; `asarray`, `from_dlpack` and `empty` make one.

    Ops on tensors give tensors, so data stays on the device between them. A tensor is always
    complete: no work on it is pending.
    """

    __module__ = "isobit"
    __slots__ = ("__weakref__", "_view")
    # Or else NumPy would quietly compute `array + tensor` itself.
    __array_ufunc__ = None

    def __init__(self, view: _native.View) -> None:
        if type(view) is not _native.View:
            raise TypeError("a Tensor is made by isobit.asarray, from_dlpack or empty")
        self._view = view

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return tuple(self._view.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._view.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._view.shape)

    @property
    def dtype(self) -> str:
        """Such as "f32"."""
        return DTYPES[self._view.dtype].name

    @property
    def device(self) -> Device:
        """Where its memory is."""
        return self._view.device

    def reshape(self, shape: Shape) -> "Tensor":
        """A view with the same elements in C order. One size may be -1."""
        return Tensor(self._view.reshape(_sizes(shape)))

    def transpose(self, axes: Sequence[int] = ()) -> "Tensor":
        """A view whose axis i is what was `axes[i]`. By default they are reversed."""
        return Tensor(self._view.transpose(_sizes(axes)))

    def broadcast_to(self, shape: Shape) -> "Tensor":
        """A view that repeats elements, by NumPy's rules."""
        return Tensor(self._view.broadcast(_sizes(shape)))

    def narrow(self, axis: int, start: int, length: int) -> "Tensor":
        """A view of `length` places along an axis, from `start`."""
        return Tensor(self._view.narrow(*_sizes((axis, start, length))))

    def to(self, device: DeviceLike) -> "Tensor":
        """Itself if it is on that device, and otherwise a copy there."""
        target = known[device]
        if target is self.device:
            return self
        return Tensor(_native.upload(target, self._view.dtype, self._view.shape, self._read()))

    def numpy(self) -> NDArray[Any]:
        """A NumPy array: on the same memory if that is the host's, and otherwise a copy."""
        code = self._view.dtype
        if self._is_shared_with_numpy():
            carrier = Tensor(self._view.reinterpret(_carrier_of(code)))
            return np.from_dlpack(carrier).view(numpy_dtypes[code])
        data = self._read()
        if is_packed(code):
            data = np.stack([data & 15, data >> 4], axis=1).reshape(-1)[: self.size]
        return data.view(numpy_dtypes[code]).reshape(self.shape)

    def item(self) -> Any:
        """Its one element, as a Python number."""
        return self.numpy().item()

    def _is_shared_with_numpy(self) -> bool:
        return is_host(self.device) and not is_packed(self._view.dtype)

    def _read(self) -> NDArray[np.uint8]:
        data = np.empty((self.size * DTYPES[self._view.dtype].bits + 7) // 8, np.uint8)
        self._view.read_into(data)
        return data

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and not self._is_shared_with_numpy():
            raise ValueError(f"NumPy cannot use {self!r} without a copy")
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device._dlpack

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports its memory. No work is pending, so any stream may use it at once."""
        tensor = self
        if dl_device is not None and tuple(dl_device) != self.device._dlpack:
            if dl_device[0] != DLPACK_CPU or copy is False:
                raise BufferError(f"{self!r} cannot be had on DLPack's device {dl_device}")
            tensor = self.to("cpu")
        elif copy:
            view = self._view
            tensor = Tensor(_native.upload(view.device, view.dtype, view.shape, self._read()))
        try:
            return _native.to_dlpack(tensor._view, max_version is not None and max_version[0] >= 1)
        except UnsupportedError as error:
            raise BufferError(str(error)) from None

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __reduce__(self) -> tuple[Any, ...]:
        return asarray, (self.numpy(), self.device.id)

    def __repr__(self) -> str:
        return f"<isobit.Tensor {self.dtype} {self.shape} on {self.device.id}>"


def _carrier_of(code: int) -> int:
    """A dtype of the same size that NumPy's DLPack takes, as it does not those of ml_dtypes."""
    dtype = DTYPES[code]
    return code if hasattr(np, dtype.numpy_name) else codes[f"u{dtype.bits}"]


def _from_numpy(given: Any, device: Device) -> Tensor:
    if hasattr(given, "mask") and isinstance(given, np.ndarray):
        raise InvalidArgumentError("a masked array's mask would be ignored; use its filled()")
    array = plain_array(given)
    code = codes[array.dtype]
    steps = (array.__array_interface__["data"][0], *array.strides)
    if not array.dtype.isnative or any(step % array.itemsize for step in steps):
        array = array.astype(numpy_dtypes[code], order="C")
    if is_host(device) and not is_packed(code):
        capsule = array.view(numpy_dtypes[_carrier_of(code)]).__dlpack__(max_version=(1, 0))
        return Tensor(_native.from_dlpack(device, capsule).reinterpret(code))
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if is_packed(code):
        nibbles = np.pad(data & 15, (0, data.size % 2))
        data = nibbles[::2] | nibbles[1::2] << 4
    return Tensor(_native.upload(device, code, array.shape, data))


def plain_array(given: Any) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise InvalidArgumentError(f"the {type(given).__name__} is no array: {error}") from None
    if array.dtype.kind in "OUS" and not isinstance(given, np.ndarray):
        raise InvalidArgumentError(
            f"got a {type(given).__name__} that is not made of numbers of up to 64 bits; an input "
            "is a NumPy array, a number, a list of them, or anything with __dlpack__"
        )
    return array


def is_foreign(value: Any) -> bool:
    """Whether it comes in by DLPack."""
    return hasattr(value, "__dlpack__") and not isinstance(value, (np.ndarray, Tensor))


def home_of(value: Any) -> Device:
    """The device that holds an array."""
    if isinstance(value, Tensor):
        return value.device
    if not is_foreign(value):
        return known["cpu"]
    _pytorch.check_if_tensor(value)
    kind, index = value.__dlpack_device__()
    if kind in (DLPACK_CPU, DLPACK_PINNED):
        return known["cpu"]
    if kind == DLPACK_CUDA:
        return known[f"cuda:{index}"]
    raise UnsupportedError(f"isobit cannot use memory on DLPack's device type {int(kind)}")


def _from_foreign(value: Any, device: Device) -> Tensor:
    home = home_of(value)
    if home._dlpack == device._dlpack:
        home = device
    stream = {} if is_host(home) else {"stream": home._arrivals()}
    with _pytorch.exportable(value) as source:
        try:
            capsule = source.__dlpack__(**stream, max_version=(1, 1))
        except TypeError:
            capsule = source.__dlpack__(**stream)
    tensor = Tensor(_native.from_dlpack(home, capsule))
    home._await_arrivals()
    return tensor.to(device)


def asarray(value: Any, device: DeviceLike | None = None) -> Tensor:
    """A tensor with the elements of a NumPy array, a list, a number or anything with `__dlpack__`.

    It shares the array's memory if that is on `device`, which is by default where the array is.
    It waits for the producer's pending work on that memory.
    """
    target = home_of(value) if device is None else known[device]
    if isinstance(value, Tensor):
        return value.to(target)
    return _from_foreign(value, target) if is_foreign(value) else _from_numpy(value, target)


def from_dlpack(value: Any, *, device: DeviceLike | None = None) -> Tensor:
    """As `asarray`, but only for an object with `__dlpack__`."""
    if not hasattr(value, "__dlpack__"):
        raise InvalidArgumentError(f"a {type(value).__name__} has no __dlpack__; use asarray")
    return asarray(value, device)


def empty(shape: Shape, dtype: Any = "f32", device: DeviceLike = "cpu") -> Tensor:
    """A tensor in C order whose contents are undefined, such as for an op's `out`."""
    return Tensor(_native.empty(known[device], codes[dtype], _sizes(shape)))


def digest(value: Any) -> str:
    """XXH3-64 of an array's little-endian bytes in C order, as the `isobit` command prints it."""
    return asarray(value)._view.digest()


def like(model: Any, tensor: Tensor) -> Any:
    """A result, as the same kind of array as the input `model`."""
    if _pytorch.is_tensor(model):
        home = home_of(model)
        is_there = home._dlpack == tensor.device._dlpack
        return _pytorch.from_tensor(tensor if is_there else tensor.to(home), tensor._view.dtype)
    return tensor if isinstance(model, Tensor) or is_foreign(model) else tensor.numpy()

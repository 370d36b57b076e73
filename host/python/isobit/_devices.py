"""Finding and opening devices."""

import os
from typing import Any, NamedTuple

from isobit import _native
from isobit._dtypes import Table
from isobit._errors import InvalidArgumentError
from isobit._native import Device

DLPACK_CPU = 1
DLPACK_CUDA = 2
DLPACK_PINNED = 3


class DeviceInfo(NamedTuple):
    """A device that a plugin has found."""

    id: str
    plugin: str
    name: str
    vendor: str
    type: str
    driver: str


_opened: dict[tuple[str, frozenset[tuple[str, str]]], Device] = {}


def open(id: str = "cpu", /, **options: str | int | bool) -> Device:
    """Opens a device, such as `open("cuda:1")` or `open("cpu", isa="avx2")`.

    An op's `device` takes the result, or a plain id. The same id and options give the same object,
    which stays open for good.
    """
    texts = {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in options.items()
    }
    settings = frozenset(texts.items())
    if (id, settings) not in _opened:
        device = _native.open(id, texts)
        _opened[id, settings] = _opened.setdefault((device.id, settings), device)
    return _opened[id, settings]


def devices() -> list[DeviceInfo]:
    """Loads every plugin, and lists their devices. `isobit devices` says why one is missing."""
    return [DeviceInfo(*row) for row in _native.list_devices()]


def load_plugin(path: str | os.PathLike[str]) -> str:
    """Loads a backend from a file, and returns its name."""
    return _native.load_plugin(os.fspath(path))


def _find_device(device: Any) -> Device:
    if isinstance(device, Device):
        return device
    if not isinstance(device, str) and type(device).__module__ != "torch":
        raise InvalidArgumentError(f"device is {device!r}, but must be an id such as 'cuda:0'")
    return open(str(device))


known = Table(_find_device)


def is_host(device: Device) -> bool:
    """Whether its memory is the host's own."""
    return device._dlpack[0] == DLPACK_CPU


def finish_all() -> None:
    """Waits for this thread's work on PyTorch's streams, and raises its first failure."""
    for device in {*_opened.values()}:
        device._finish()

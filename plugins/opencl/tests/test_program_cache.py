import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from harness import isobit, need_plugin

VALUES = np.arange(100, dtype=np.float32)
ENTRIES = Path("cache/isobit/opencl")


@pytest.fixture(autouse=True)
def _use_an_empty_cache(tmp_path, tmp_path_factory, monkeypatch):
    need_plugin("opencl")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    monkeypatch.setenv("ISOBIT_LOG", "1")
    np.save(tmp_path / "x.npy", VALUES)


def copy(*flags, output="out.npy", **environment):
    """Returns the log."""
    result = isobit(
        "run", "copy", "x.npy", "--device=opencl", "-o", output, *flags, env=environment
    )
    assert np.array_equal(np.load(output), VALUES)
    return result.stderr


def test_a_program_is_built_once_and_only_when_it_is_needed():
    assert "building move" in copy()
    assert copy(POCL_CACHE_DIR=str(Path("another").absolute())) == ""
    assert [entry.name.split("_")[0] for entry in ENTRIES.iterdir()] == ["move"]


def test_another_device_or_build_has_an_entry_of_its_own():
    copy()
    assert "building" in copy(POCL_DEVICES="basic")
    assert "building" in copy("--option=subnormals=false")
    assert "building" in copy("--option=f64=false")
    assert len(list(ENTRIES.iterdir())) == 4


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-500] + bytes([data[-500] ^ 1]) + data[-499:],
        lambda data: data + b"\0",
    ],
    ids=["emptied", "truncated", "one-bit", "extended"],
)
def test_a_damaged_entry_is_replaced(damage):
    copy()
    (entry,) = ENTRIES.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert "building" in copy()
    assert copy() == ""


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_an_entry_that_is_no_file_does_no_harm(make):
    copy()
    (entry,) = ENTRIES.iterdir()
    entry.unlink()
    make(entry)
    assert "building" in copy()
    assert list(ENTRIES.iterdir()) == [entry]


def test_a_home_that_cannot_be_written_costs_only_time(monkeypatch, tmp_path):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.delenv("POCL_CACHE_DIR")
    # Permissions would not stop root.
    assert "not cached" in copy(HOME="/proc/self", TMPDIR=str(tmp_path))


def test_processes_that_build_at_once_leave_one_whole_entry():
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda index: copy(output=f"{index}.npy"), range(4)))
    assert len(list(ENTRIES.iterdir())) == 1
    assert copy() == ""


def test_a_folder_that_others_can_write_is_not_trusted():
    copy()
    ENTRIES.chmod(0o777)
    assert "building" in copy()

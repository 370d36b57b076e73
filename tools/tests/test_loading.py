import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, TOYS, isobit, isobit_json, need_plugin, refusal


def test_bad_files_are_reported_and_hide_no_good_plugin(tmp_path):
    folder = tmp_path / "my plügins é"
    folder.mkdir()
    for name in ["toy", "missing_symbol", "no_entry", "future", "short_table"]:
        shutil.copy(TOYS / f"isobit_{name}.so", folder)
    toy = (TOYS / "isobit_toy.so").read_bytes()
    (folder / "a_copy.so").write_bytes(toy)
    (folder / "arm.so").write_bytes(toy[:18] + b"\x28\x00" + toy[20:])
    (folder / "isobit_cpu.so").write_bytes(toy[:5000])
    (folder / "text.so").write_text("hello")
    (folder / "notes.txt").write_text("hello")
    (folder / "dangling.so").symlink_to("nowhere")
    (folder / "folder.so").mkdir()
    os.mkfifo(folder / "pipe.so")

    listing = isobit_json("devices", env={"ISOBIT_PLUGIN_PATH": f"{folder}:{tmp_path}/absent"})
    assert {"cpu:0", "toy:0"} <= {device["id"] for device in listing["devices"]}
    reasons = {Path(file["path"]).name: file["reason"] for file in listing["rejected"]}
    for name, cause in {
        "a_copy.so": "already loaded",
        "absent": "cannot be read",
        "arm.so": "another processor",
        "dangling.so": "dangling link",
        "folder.so": "a folder",
        "isobit_cpu.so": "truncated",
        "isobit_future.so": "ABI version 7, but this host has version 1",
        "isobit_missing_symbol.so": "undefined symbol: defined_nowhere",
        "isobit_no_entry.so": "no entry point",
        "isobit_short_table.so": "lacks 'launch'",
        "notes.txt": "does not end in .so",
        "pipe.so": "not a regular file",
        "text.so": "not a shared library",
    }.items():
        assert cause in reasons[name]


def test_the_working_directory_is_searched_only_when_a_file_is_named():
    shutil.copy(TOYS / "isobit_toy.so", ".")
    assert "toy:0" not in isobit("devices", env={"ISOBIT_PLUGIN_PATH": ":"}).stdout
    assert "toy:0" in isobit("devices", "--plugin", "isobit_toy.so").stdout
    assert "absent.so" in refusal("devices", "--plugin", "absent.so")


def test_asking_for_cpu_loads_no_other_plugin():
    np.save("x.npy", np.ones(3, np.float32))
    trace = isobit("run", "sum", "x.npy", env={"LD_DEBUG": "files"}).stderr
    assert set(re.findall(r"isobit_\w+\.so", trace)) == {"isobit_cpu.so"}


def test_without_a_driver_cuda_loads_and_says_why_it_has_no_device():
    need_plugin("cuda")
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has an NVIDIA driver")
    assert "cuda has no device: no usable NVIDIA driver" in isobit("devices").stdout
    assert "NVIDIA driver" in refusal("conform", "--device", "cuda")


def test_a_plugin_exports_one_symbol_and_does_not_link_the_host():
    plugins = list((BUILD / "plugins").glob("*.so"))
    assert plugins
    for plugin in plugins:
        symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", plugin], text=True)
        assert symbols.split() == ["isobit_plugin_entry"]
        assert b"libisobit" not in subprocess.check_output(["objdump", "-p", plugin])

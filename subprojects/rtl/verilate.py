"""Turns the hardware into C++: a source, a header, and a source of Verilator's runtime.

The names of Verilator's own files depend on its version and on the design, and Meson must know a
step's outputs beforehand.
"""

import shutil
import subprocess
import sys
from pathlib import Path

FLAGS = ["--cc", "--trace", "-O3", "--x-assign", "fast", "--x-initial", "fast"]
RUNTIME = ["verilated.cpp", "verilated_threads.cpp", "verilated_vcd_c.cpp"]


def write_includes(path: Path, names: list[str], opening: str = "") -> None:
    path.write_text(opening + "".join(f'#include "{name}"\n' for name in names), encoding="utf-8")


def main(verilator: str, source: str, header: str, runtime: str, *hardware: str) -> int:
    folder = Path(source).parent / "verilated"
    shutil.rmtree(folder, ignore_errors=True)
    command = [verilator, *FLAGS, "--top-module", "accelerator", "--Mdir", str(folder), *hardware]
    status = subprocess.run(command, check=False).returncode
    if status == 0:
        generated = [f"verilated/{file.name}" for file in sorted(folder.glob("*.cpp"))]
        write_includes(Path(source), generated)
        write_includes(Path(runtime), RUNTIME)
        # Warnings and linters then leave Verilator's code alone.
        opening = "#pragma once\n#pragma GCC system_header\n"
        write_includes(Path(header), ["verilated/Vaccelerator.h", "verilated_vcd_c.h"], opening)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

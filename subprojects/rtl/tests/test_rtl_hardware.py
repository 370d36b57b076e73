import re
import shutil
import subprocess
from pathlib import Path

import pytest

HARDWARE = Path(__file__).resolve().parents[1] / "hardware"
SOURCES = (HARDWARE / "sources.txt").read_text().split()


def output_of(tool, *words):
    if shutil.which(tool) is None:
        pytest.skip(f"{tool} is not installed")
    result = subprocess.run(
        [tool, *words, *SOURCES], cwd=HARDWARE, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    return result.stdout


def test_verilator_has_no_warning():
    assert sorted(SOURCES) == sorted(file.name for file in HARDWARE.glob("*.sv"))
    output_of("verilator", "--lint-only", "-Wall", "--top-module", "accelerator")


def test_yosys_makes_gates_flip_flops_and_three_memories_of_it():
    log = output_of("yosys", "-s", "synthesize.ys")
    assert not re.findall(r"^(?:\S+ )?Warning:.*", log, re.MULTILINE)
    cells = dict(re.findall(r"^ +(\$\w+) +(\d+)$", log.split("design hierarchy ===")[-1], re.M))
    assert cells.pop("$mem_v2") == "3"
    gate_or_flip_flop = r"\$_(N?AND|N?OR|XN?OR|ANDNOT|ORNOT|NOT|MUX|S?DFFC?E?_\w+)_"
    assert [cell for cell in cells if not re.fullmatch(gate_or_flip_flop, cell)] == []
    # The long accumulator alone has 828 bits.
    assert sum(int(count) for cell, count in cells.items() if "DFF" in cell) > 828

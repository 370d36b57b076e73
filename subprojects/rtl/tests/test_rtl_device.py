import fcntl
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, isobit, isobit_json, refusal
from running import assert_refused, save

X = np.arange(10, dtype="i4")


def add_words(*options):
    return ["run", "add", *save(X, X), "--device=rtl", *(f"--option={one}" for one in options)]


def test_run_shows_the_cycles_of_one_launch():
    assert isobit_json(*add_words())["cycles"] == 10 + 3
    assert isobit_json(*add_words(), "--repeat=5")["cycles"] == 10 + 3
    assert ["cycles", "13"] in [line.split() for line in isobit(*add_words()).stdout.splitlines()]
    assert "cycles" not in isobit_json("run", "add", *save(X, X))


def test_transfers_are_counted_on_request():
    # Twenty words, one cycle to configure, one to flush, and one to start each tile.
    assert isobit_json(*add_words("count_transfers=true"))["cycles"] == 13 + 20 + 2 + 1
    tiled = add_words("count_transfers=true", "memory_words=3")
    assert isobit_json(*tiled)["cycles"] == 13 + 20 + 2 + 4


def rising_edges(path):
    """The values of the chip's pins after each rising edge of its clock."""
    header, changes = Path(path).read_text().split("$enddefinitions")
    pins = [line.split() for line in header.split("$scope module accelerator")[0].splitlines()]
    names = {pin[3]: pin[4] for pin in pins if pin[:1] == ["$var"]}
    values = {}
    for moment in changes.split("\n#")[1:]:
        for line in filter(None, moment.splitlines()[1:]):
            value, code = line[1:].split() if line[0] == "b" else (line[0], line[1:])
            if code in names:
                values[names[code]] = int(value, 2)
        if values["clock"]:
            yield dict(values)


def test_a_waveform_shows_each_result_leaving_the_chip():
    report = isobit_json(*add_words("vcd=add.vcd"))
    edges = list(rising_edges("add.vcd"))
    assert [edge["result"] for edge in edges if edge["result_valid"]] == list(2 * X)
    assert sum(edge["busy"] for edge in edges) == report["cycles"]


def test_a_waveform_that_is_being_written_is_left_alone():
    with Path("add.vcd").open("w") as first:
        fcntl.flock(first, fcntl.LOCK_EX)
        print("the first", file=first, flush=True)
        isobit(*add_words("vcd=add.vcd"))
    assert Path("add.vcd").read_text() == "the first\n"
    assert sum(edge["result_valid"] for edge in rising_edges("add.vcd.2")) == len(X)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("multipliers=0", "multipliers is '0', but must be from 1 to 16"),
        ("multipliers=17", "from 1 to 16"),
        ("multipliers=2x", "from 1 to 16"),
        ("memory_words=99999999999999999999", "from 1 to 4096"),
        ("count_transfers=yes", "true or false"),
        ("vcd=", "a file's path"),
        ("vcd=absent/add.vcd", "absent/add.vcd: No such file"),
        ("vcd=/dev/full", "No space left"),
        ("lanes=4", "there is no option 'lanes'"),
    ],
)
def test_a_bad_option_is_named(option, cause):
    assert cause in refusal(*add_words(option))


def test_what_the_chip_lacks_is_refused():
    assert_refused("sub --device=rtl", [X, X], "the op sub is not implemented")
    assert_refused("add --device=rtl", [X.astype("f8")] * 2, "add of f64 is not implemented")


def test_the_plugin_exports_one_symbol():
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols"]
    symbols = subprocess.check_output([*command, BUILD / "plugins/isobit_rtl.so"], text=True)
    assert symbols.split() == ["isobit_plugin_entry"]

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import ROOT, isobit


def save(file, hardware, *rows):
    common = {"device": "cpu:0", "hardware": hardware, "threads_set": False, "chunk": None}
    results = [common | {"name": name, "mode": mode, "ratio": ratio} for name, mode, ratio in rows]
    Path(file).write_text(json.dumps({"results": results}))


def plot(*words, status=0):
    script = ROOT / "scripts/plot_bench.py"
    return isobit(script, *words, "-o", "out.svg", program=sys.executable, status=status)


def test_bars_leave_one_by_the_logarithm_of_their_ratio():
    save("a.json", "A <&>", ("x", "exact", 4), ("x", "fast", 9), ("y", "exact", None))
    save("b.json", "B", ("x", "exact", 0.5))
    plot("a.json", "b.json")
    chart = ElementTree.parse("out.svg")
    words = {element.text for element in chart.iterfind("{*}text")}
    assert {"A <&> (cpu:0)", "B (cpu:0)", "x", "4.00", "0.50"} <= words
    assert not {"y", "9.00"} & words
    *_, faster, slower = (rectangle.attrib for rectangle in chart.iterfind("{*}rect"))
    assert faster["fill"] != slower["fill"]
    assert float(faster["width"]) == pytest.approx(2 * float(slower["width"]))
    assert float(faster["x"]) == pytest.approx(float(slower["x"]) + float(slower["width"]))


def test_a_bad_file_or_filter_is_named_and_nothing_is_drawn():
    save("a.json", "A", ("x", "exact", 1))
    Path("other.json").write_text("{}")
    assert "other.json" in plot("other.json", status=2).stderr
    assert "'y*'" in plot("a.json", "--filter", "x", "--filter", "y*", status=2).stderr
    assert not Path("out.svg").exists()

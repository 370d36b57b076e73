import json
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import TOYS, isobit

SIMULATED = ["--plugin", TOYS / "isobit_simulated.so"]


def spans_in(path):
    return [event for event in json.loads(Path(path).read_text()) if event["ph"] == "X"]


def test_a_trace_has_each_step_in_order():
    np.save("x.npy", np.ones(1000, "f4"))
    isobit("run", "add", "x.npy", "x.npy", "-o", "y.npy", env={"ISOBIT_TRACE": "trace.json"})
    spans = spans_in("trace.json")
    names = list(dict.fromkeys(span["name"] for span in spans))
    assert names == ["write", "prepare add", "launch add", "read"]
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(spans))
    assert {span["args"]["device"] for span in spans} == {"cpu:0"}


def test_each_queue_has_a_track_and_each_process_a_file():
    isobit("conform", *SIMULATED, "--filter=add/f32/exact/queues", env={"ISOBIT_TRACE": "t.json"})
    events = [event for file in Path().glob("t.*.json") for event in json.loads(file.read_text())]
    labels = [event for event in events if event["ph"] == "M"]
    tracks = {(label["pid"], label["tid"]): label["args"]["name"] for label in labels}
    runs = [event for event in events if event.get("cat") == "run"]
    assert {run["name"] for run in runs} >= {"run add", "run copy", "run read", "run write"}
    for run in runs:
        assert tracks[run["pid"], run["tid"]].startswith(f"{run['args']['device']} queue")
    assert spans_in("t.json") == []


def test_a_trace_that_cannot_be_written_is_a_warning():
    result = isobit("devices", env={"ISOBIT_TRACE": "absent/trace.json"})
    assert "cannot write the trace absent/trace.json: No such file" in result.stderr


def test_the_log_has_levels():
    words = ["run", "full", "--set=shape=1", "--set=value=0"]
    assert (
        "isobit: debug: cpu:0: prepared full" in isobit(*words, env={"ISOBIT_LOG": "debug"}).stderr
    )
    assert isobit(*words, env={"ISOBIT_LOG": "1"}).stderr == ""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from harness import ROOT, digests, isobit_json

RECORD = ROOT / "conformance/digests.json"


def test_every_exact_case_has_its_recorded_digest(cpu):
    recorded = digests(json.loads(RECORD.read_text()))
    now = digests(cpu)
    assert [name for name in recorded if now.get(name) != recorded[name]] == [], "drifted or gone"
    assert sorted(now.keys() - recorded.keys()) == [], "add them with record_digests.py"


def test_drift_is_named_by_compare_and_cannot_be_recorded(cpu):
    drifted = json.loads(json.dumps(cpu))
    case = drifted["devices"][0]["cases"][0]
    case["digest"] = "0" * 16
    Path("drifted.json").write_text(json.dumps(drifted))
    result = isobit_json("compare", RECORD, "drifted.json", status=1)
    assert [differing["name"] for differing in result["cases"]] == [case["name"]]

    for file in [RECORD, ROOT / "conformance/record_digests.py"]:
        shutil.copy(file, ".")
    for report, status in [(drifted, 1), (cpu, 0)]:
        command = [sys.executable, "record_digests.py"]
        assert subprocess.run(command, input=json.dumps(report), text=True).returncode == status
        assert Path("digests.json").read_text() == RECORD.read_text()

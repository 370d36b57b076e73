"""Adds the exact cases of a report to digests.json. A recorded digest never changes.

isobit conform --device cpu --json | python3 conformance/record_digests.py
"""

import json
import sys
from pathlib import Path

RECORD = Path(__file__).with_name("digests.json")


def main() -> None:
    report = json.load(sys.stdin)
    record = json.loads(RECORD.read_text(encoding="utf-8"))
    if (report["verdict"], report["level"], report["seed"]) != ("pass", "quick", record["seed"]):
        sys.exit(f"only a passing report of level quick and seed {record['seed']} can be recorded")
    digests = {case["name"]: case["digest"] for case in record["devices"][0]["cases"]}
    for device in report["devices"]:
        for case in device["cases"]:
            if case["mode"] != "exact" or case["status"] != "passed":
                continue
            if digests.setdefault(case["name"], case["digest"]) != case["digest"]:
                sys.exit(f"{case['name']} has drifted; give a case with new inputs a new name")
    # The shape of a report, so that `isobit compare` reads it, with one case a line for diffs.
    cases = ",\n".join(
        json.dumps({"name": name, "mode": "exact", "digest": digest})
        for name, digest in sorted(digests.items())
    )
    heading = f'"format": {record["format"]}, "seed": {record["seed"]}'
    text = f'{{{heading}, "devices": [{{"id": "recorded", "cases": [\n{cases}\n]}}]}}\n'
    RECORD.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()

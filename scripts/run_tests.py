"""Runs the linters, the Catch2 programs and pytest, and adds up their results."""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from lint import ROOT, linters


def lint(build: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, check in linters(build).items():
        print(f"== {name}", flush=True)
        found = check()
        print(found, end="", flush=True)
        counts["failed" if found else "passed"] += 1
    return counts


def count_results(status: int, counts: Counter[str]) -> Counter[str]:
    """A program that crashed, or ran nothing, has failed whatever its report says."""
    if (status != 0 or not counts["passed"]) and not counts["failed"]:
        counts["failed"] += 1
    return counts


def catch2(build: Path) -> Counter[str]:
    total: Counter[str] = Counter()
    for test in json.loads((build / "meson-info/intro-tests.json").read_text()):
        print(f"== {test['name']} tests", flush=True)
        command = [*test["cmd"], "--reporter=xml"]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        counts = Counter(
            passed=result.stdout.count('<OverallResult success="true"'),
            failed=result.stdout.count('<OverallResult success="false"'),
        )
        if result.returncode != 0:
            print(result.stdout, f"exit status {result.returncode}", flush=True)
        total += count_results(result.returncode, counts)
    return total


def pytest(build: Path) -> Counter[str]:
    print("== pytest", flush=True)
    report = build / "pytest.xml"
    report.unlink(missing_ok=True)
    command = ["pytest", "-qrs", f"--junitxml={report}"]
    environment = os.environ | {"ISOBIT_BUILD": str(build)}
    status = subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode
    counts: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        marks = {child.tag for child in case}
        failed = marks & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in marks else "passed"] += 1
    return count_results(status, counts)


def main() -> None:
    stages = {"lint": lint, "catch2": catch2, "pytest": pytest}
    parser = argparse.ArgumentParser(prog="./dev test", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=stages, action="append", help="run just this stage")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for name in arguments.only or stages:
        total += stages[name](arguments.build.resolve())
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    sys.exit(1 if total["failed"] else 0)


if __name__ == "__main__":
    main()

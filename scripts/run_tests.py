"""Runs the linters and the tests side by side, and adds up their results."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from lint import linters
from secondary_builds import builds_for, compile_build
from tidy import ROOT

# Each of pytest's stages, as an expression of its markers.
PYTEST_STAGES = {
    "pytest": "not emulated and not sanitized and not wheel",
    "emulated": "emulated",
    "sanitized": "sanitized",
    "wheel": "wheel",
}
STAGES = ["lint", "catch2", *PYTEST_STAGES]


@dataclass
class Outcome:
    name: str
    counts: Counter[str]
    complaints: str = ""
    ended: float = field(default_factory=time.monotonic)


def outcome_of_check(name: str, complaints: str) -> Outcome:
    return Outcome(name, Counter(["failed" if complaints else "passed"]), complaints)


def count_results(status: int, counts: Counter[str]) -> Counter[str]:
    """A program that crashed, or ran nothing, has failed whatever its report says."""
    if (status != 0 or not counts.total()) and not counts["failed"]:
        counts["failed"] += 1
    return counts


def lint(build: Path) -> list[Outcome]:
    # On Linux this lowers only this thread and what it starts, which so fill the tests' idle time.
    os.nice(10)
    return [outcome_of_check(name, check()) for name, check in linters(build).items()]


def run_catch2(name: str, command: list[str]) -> Outcome:
    result = subprocess.run(
        [*command, "--reporter=xml"], capture_output=True, text=True, errors="replace", check=False
    )
    counts = Counter(
        passed=result.stdout.count('<OverallResult success="true"'),
        failed=result.stdout.count('<OverallResult success="false"'),
    )
    counts = count_results(result.returncode, counts)
    report = f"{result.stdout}{result.stderr}exit status {result.returncode}\n"
    return Outcome(f"{name} tests", counts, report if counts["failed"] else "")


def catch2(build: Path) -> list[Outcome]:
    tests = json.loads((build / "meson-info/intro-tests.json").read_text())
    return [run_catch2(test["name"], test["cmd"]) for test in tests]


def count_junit(report: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        marks = {child.tag for child in case}
        failed = marks & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in marks else "passed"] += 1
    return counts


def pytest(build: Path, stages: list[str], keywords: str) -> list[Outcome]:
    outcomes = []
    for secondary in builds_for(stages):
        print(f"== building {build.name}/{secondary.name}", flush=True)
        complaints = compile_build(build, secondary)
        outcomes.append(outcome_of_check(f"the {secondary.name} build", complaints))
    print("== pytest", flush=True)
    report = build / "pytest.xml"
    report.unlink(missing_ok=True)
    markers = " or ".join(f"({PYTEST_STAGES[stage]})" for stage in stages)
    workers = min(len(os.sched_getaffinity(0)), 4)
    command = ["pytest", "-qrfEs", "--durations=10", f"--junitxml={report}", "--dist=worksteal"]
    command += [f"--numprocesses={workers}", "-m", markers, "-k", keywords]
    environment = os.environ | {"ISOBIT_BUILD": str(build)}
    status = subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode
    return [*outcomes, Outcome("pytest", count_results(status, count_junit(report)))]


def summary(counts: Counter[str]) -> str:
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev test", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=STAGES, action="append", help="run just this stage")
    parser.add_argument("-k", default="", metavar="WORDS", help="pytest's filter on test names")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    stages = arguments.only or STAGES
    started = time.monotonic()
    with ThreadPoolExecutor() as pool:
        beside = {"lint": lint, "catch2": catch2}
        running = [pool.submit(run, build) for stage, run in beside.items() if stage in stages]
        wanted = [stage for stage in PYTEST_STAGES if stage in stages]
        outcomes = pytest(build, wanted, arguments.k) if wanted else []
        outcomes = [outcome for stage in running for outcome in stage.result()] + outcomes
    for outcome in outcomes:
        print(f"== {outcome.name}: {summary(outcome.counts)} at {outcome.ended - started:.0f} s")
        print(outcome.complaints, end="")
    total = sum((outcome.counts for outcome in outcomes), Counter[str]())
    print(summary(total))
    sys.exit(1 if total["failed"] or not total["passed"] else 0)


if __name__ == "__main__":
    main()

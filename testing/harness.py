"""What the pytest tests of every part share."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("ISOBIT_BUILD", ROOT / "build"))
TOYS = BUILD / "host/tests/plugins"
BROKEN = BUILD / "conformance/broken"


def excerpt(output):
    """The failed cases of a conformance report, or the end of anything else."""
    try:
        devices = json.loads(output)["devices"]
        failed = [case for one in devices for case in one["cases"] if case["status"] == "failed"]
    except (ValueError, KeyError, TypeError):
        failed = []
    return f"{len(failed)} failed: {json.dumps(failed[:5], indent=1)}" if failed else output[-3000:]


def isobit(*words, status=0, env=None, program=BUILD / "tools/isobit", **options):
    result = subprocess.run(
        [program, *map(str, words)],
        capture_output=True,
        text=True,
        timeout=1800,
        check=False,
        env=os.environ | (env or {}),
        **options,
    )
    assert result.returncode == status, excerpt(result.stdout) + result.stderr[-5000:]
    return result


def isobit_json(*words, **options):
    return json.loads(isobit(*words, "--json", **options).stdout)


def refusal(*words, **options):
    result = isobit(*words, status=2, **options)
    assert result.stdout == ""
    return result.stderr


def op_cases(device):
    """Of one device in a report, without the case that only a plugin with routines can run."""
    return [case for case in device["cases"] if case["name"] != "add/f32/fast/routines"]


def broken(name):
    """The flags that load one of the deliberately broken plugins."""
    return ["--plugin", str(BROKEN / f"isobit_{name}.so")]


def need_plugin(name):
    if not (BUILD / f"plugins/isobit_{name}.so").exists():
        pytest.skip(f"the {name} plugin is not built")


def public_data(name):
    """A file or folder of public test data, which the project does not hold."""
    path = Path(os.environ.get("ISOBIT_TEST_DATA", ROOT.parent / "shared/data")) / name
    if not path.exists():
        pytest.skip(f"there is no {path}; ISOBIT_TEST_DATA names the folder of test data")
    return path


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def digests(report):
    cases = report["devices"][0]["cases"]
    return {case["name"]: case["digest"] for case in cases if case["mode"] == "exact"}


@pytest.fixture(scope="session")
def cpu():
    return isobit_json("conform", "--device", "cpu", "--require", "*")


def assert_agrees_with(cpu, *flags):
    # Tests already run side by side, and each job would build the same kernels.
    report = isobit_json("conform", "--require", "*", "--jobs=1", *flags)
    assert digests(report)
    assert digests(report).items() <= digests(cpu).items()
    return report["devices"][0]

"""Runs the plain build's tests and tool on a sanitized build of the library and the plugins."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from blas_libraries import blas_flags
from harness import BUILD, ROOT, isobit_json
from samples import SAMPLE, agreeing_cases, script_for
from stress_runs import STRESS, run_stress

pytestmark = pytest.mark.sanitized

OPTIONS = {
    # GCC 12's leak check misreads the thread-local blocks of loaded libraries, and crashes.
    "ASAN_OPTIONS": "allocator_may_return_null=1:intercept_tls_get_addr=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "allocator_may_return_null=1:die_after_fork=0:halt_on_error=1",
}
# No test expects this status, as some do 1 and 2.
FOUND_A_FAULT = 86
THREADED = [
    "[as][du]?/f32/exact/threads*",
    "matmul/f32/*/threads*",
    "[st][pr]?v/f32/exact/threads*",
    "i[cl]*0/f32/exact/threads*",
    "*/f32/*/callers",
]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)


def fixed_addresses(runtime):
    """Runtimes before GCC 13.3 often die at start where the kernel randomises over 28 bits."""
    if run("setarch", "-R", "true").returncode == 0:
        return ["setarch", "-R"]
    probe = ["timeout", "10", "env", f"LD_PRELOAD={runtime}", "true"]
    if any(run(*probe).returncode != 0 for _ in range(30)):
        pytest.skip(f"{runtime} cannot start here, and `setarch -R` is not permitted")
    return []


def launcher(name):
    """The words that run a program on that build."""
    folder = BUILD / name
    library = folder / "host/libisobit.so"
    if not library.exists():
        pytest.skip(f"there is no {name} build; `./dev test --only sanitized` makes it")
    needed = run("objdump", "-p", library).stdout.split()
    (runtime,) = (word for word in needed if word.startswith(f"lib{name}.so"))
    variables = {key: f"{value}:exitcode={FOUND_A_FAULT}" for key, value in OPTIONS.items()} | {
        "LD_PRELOAD": runtime,
        "LD_LIBRARY_PATH": str(library.parent),
        "ISOBIT_TEST_CPU_PLUGIN": str(folder / "plugins/isobit_cpu.so"),
        "ISOBIT_TEST_BRIEFLY": "1",
    }
    return [*fixed_addresses(runtime), "env", *(f"{key}={text}" for key, text in variables.items())]


def sanitized_tool(name):
    """Writes a script to stand for the tool, in a folder that is laid out like a build."""
    tool = script_for(*launcher(name), BUILD / "tools/isobit", path="build/tools/isobit")
    for part in ["host", "plugins"]:
        Path("build", part).symlink_to(BUILD / part)
    return tool


def assert_passes(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]


@pytest.mark.parametrize("name", ["asan", "tsan"])
def test_the_sanitized_library_and_plugin_are_those_that_run(name):
    devices = isobit_json("devices", program=sanitized_tool(name))["devices"]
    paths = {device["id"]: Path(device["path"]) for device in devices}
    assert paths["cpu:0"] == (BUILD / name / "plugins/isobit_cpu.so").resolve()


@pytest.mark.parametrize(
    ("name", "fault", "report"),
    [
        ("asan", "overrun", "heap-buffer-overflow"),
        ("asan", "overflow", "signed integer overflow"),
        ("asan", "leak", "detected memory leaks"),
        ("tsan", "race", "data race"),
    ],
)
def test_a_fault_is_reported_and_fails_the_run(name, fault, report):
    plugin = BUILD / name / "testing/sanitizers/libfaults.so"
    command = [sanitized_tool(name), "devices", "--plugin", plugin]
    result = run(*command, env=os.environ | {"ISOBIT_FAULT": fault})
    assert report in result.stderr
    assert result.returncode == FOUND_A_FAULT


@pytest.mark.parametrize(("name", "program"), [("asan", "host"), ("asan", "cpu"), ("tsan", "host")])
def test_a_catch2_program_is_clean(name, program):
    assert_passes(*launcher(name), BUILD / f"testing/{program}_test")


def test_the_runtime_tests_are_clean():
    assert_passes(*launcher("asan"), BUILD / "testing/runtime_test")


@pytest.mark.parametrize("name", ["asan", "tsan"])
@pytest.mark.parametrize(
    "words",
    [
        "calls simulated",
        "calls simulated_plain",
        "allocations simulated",
        "threads cpu simulated simulated_plain",
        "exit cpu simulated",
    ],
)
def test_the_stress_tests_are_clean(name, words):
    run_stress([*launcher(name), BUILD / name / STRESS], *words.split())


def test_the_paths_for_large_tensors_are_clean():
    assert_passes(*launcher("asan"), BUILD / "testing/conformance_test", "[cpu]", "--warn=NoTests")


def test_the_file_readers_are_clean():
    environment = os.environ | {"ISOBIT_BUILD": str(sanitized_tool("asan").parents[1])}
    command = [sys.executable, "-m", "pytest", "-qx", f"--basetemp={Path.cwd() / 'nested'}"]
    tests = ["tools/tests/test_files.py", "tools/tests/test_matrix_market.py"]
    assert_passes(*command, *tests, cwd=ROOT, env=environment)


@pytest.mark.parametrize(
    ("name", "globs"),
    [
        ("asan", [*SAMPLE, "*/f32/*"]),
        ("tsan", THREADED),
    ],
)
def test_conformance_is_clean_and_has_the_same_digests(cpu, name, globs):
    # In child processes, a leak at exit would fail no case.
    assert agreeing_cases(cpu, sanitized_tool(name), globs, "--in-process")


def test_the_cblas_plugin_is_clean():
    words = ["conform", "--in-process", "--filter=*/f32/fast/*", *blas_flags("OpenBLAS")]
    assert isobit_json(*words, program=sanitized_tool("asan"))["devices"][0]["passed"] > 0

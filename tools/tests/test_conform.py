import json
import shlex
import shutil
from pathlib import Path

import pytest
from harness import TOYS, broken, digests, isobit, isobit_json, op_cases, refusal


def test_the_cpu_passes_every_case_of_every_op_and_dtype(cpu):
    (device,) = cpu["devices"]
    assert device["passed"] == len(op_cases(device))
    covered = {tuple(case["name"].split("/")[:3]) for case in device["cases"]}
    for op in isobit_json("ops")["ops"]:
        for dtype in op["dtypes"]:
            assert {(op["name"], dtype, "exact"), (op["name"], dtype, "fast")} <= covered


def test_a_backend_without_strides_passes_what_it_supports(cpu):
    words = ["conform", "--plugin", TOYS / "isobit_toy.so", "--filter", "[am][du]?/f32/*"]
    (device,) = isobit_json(*words)["devices"]
    cases = [case for case in op_cases(device) if "/native-" not in case["name"]]
    statuses = {(case["name"][:3], case["status"]) for case in cases}
    assert statuses == {("add", "passed"), ("mul", "unsupported")}
    assert "required" in isobit(*words, "--require", "mul/*", status=1).stdout


def test_what_a_device_lacks_altogether_takes_a_line_and_no_row_or_column():
    words = ["conform", "--plugin", TOYS / "isobit_toy.so", "--filter=[am][du]?/f[13]?/exact/s*"]
    lines = [line.split() for line in isobit(*words).stdout.splitlines()]
    assert lines[1] == ["f32"]
    assert lines[2][0] == "add"
    assert lines[3] == ["unsupported", "throughout:", "mul", "f16"]


@pytest.mark.parametrize(
    ("plugin", "case", "cause"),
    [("flushing", "subnormal", "expected"), ("overrunning", "short", "outside the output")],
)
def test_a_faulty_plugin_fails_and_its_case_can_be_repeated(plugin, case, cause):
    words = ["conform", "--plugin", TOYS / f"isobit_{plugin}.so", "--filter", "add/f32/exact/*"]
    (device,) = isobit_json(*words, "--seed", 3, status=1)["devices"]
    (failure,) = (test for test in device["cases"] if test["name"].endswith(f"/{case}"))
    assert cause in failure["message"]
    again = isobit_json(*shlex.split(failure["reproduce"])[1:], status=1)
    assert again["devices"][0]["cases"] == [failure]


def test_a_run_that_checks_nothing_does_not_pass():
    isobit("conform", "--plugin", TOYS / "isobit_toy.so", "--filter", "sum/f16/*", status=1)
    assert "matches no case" in refusal("conform", "--device", "cpu", "--filter", "summ/*")
    assert "unknown device" in refusal("conform", "--device", "tpu")


def test_a_device_with_none_of_the_cases_fails_the_run_only_if_it_was_named():
    shutil.copy(TOYS / "isobit_toy.so", ".")
    search = {"ISOBIT_PLUGIN_PATH": str(Path.cwd())}
    words = ["conform", "--filter=copy/f16/exact/*", "--shard=1/4"]
    verdict = isobit(*words, "--junit=all.xml", env=search).stdout
    assert "Not checked: toy:0 can run none of these cases." in verdict
    assert "<failure" not in Path("all.xml").read_text()
    isobit(*words, "--device=cpu", "--device=toy", env=search, status=1)


def test_a_requirement_that_would_not_run_is_refused():
    words = ["conform", "--device=cpu", "--mode=fast", "--require=matmul/f32/exact/*"]
    assert "matches no case that would run" in refusal(*words)


def test_a_case_that_crashed_differs_from_one_that_passed(cpu):
    Path("cpu.json").write_text(json.dumps(cpu))
    words = ["conform", *broken("crash"), "--filter=add/f32/exact/s*", "--json"]
    Path("crash.json").write_text(isobit(*words, status=1).stdout)
    result = isobit_json("compare", "cpu.json", "crash.json", status=1)
    assert [case["name"] for case in result["cases"]] == ["add/f32/exact/short"]


def test_each_device_takes_the_options_that_it_knows():
    words = ["conform", "--plugin", TOYS / "isobit_toy.so", "--filter=add/f32/exact/short"]
    both = [*words, "--device=toy", "--device=cpu", "--device=cpu:0"]
    devices = isobit_json(*both, "--option=isa=scalar")["devices"]
    assert [device["options"] for device in devices] == [{}, {"isa": "scalar"}]
    assert "unknown option 'size'" in refusal(*both, "--option=size=1")


def test_compare_names_the_cases_on_which_reports_differ(cpu):
    words = ["conform", "--plugin", TOYS / "isobit_flushing.so", "--filter", "add/f32/exact/[bs]*"]
    Path("cpu.json").write_text(json.dumps(cpu))
    Path("toy.json").write_text(isobit(*words, "--json", status=1).stdout)
    Path("seed.json").write_text(json.dumps(cpu | {"seed": 1}))
    Path("bad.json").write_text("{}")
    assert isobit_json("compare", "cpu.json", "cpu.json")["equal"]
    result = isobit_json("compare", "cpu.json", "toy.json", status=1)
    assert "add/f32/exact/subnormal" in [case["name"] for case in result["cases"]]
    assert result["shared"] + result["not_shared"] == len(digests(cpu))
    assert "share no case" in refusal("compare", "cpu.json", "seed.json")
    assert "not a report" in refusal("compare", "cpu.json", "bad.json")

import subprocess

import numpy as np
import pytest
from harness import BUILD, assert_agrees_with, isobit, isobit_json, need_plugin, refusal

DRIVER = BUILD / "plugins/level_zero/tests/libze_test_driver.so"


@pytest.fixture(autouse=True)
def _use_the_test_driver(monkeypatch):
    need_plugin("level_zero")
    if not DRIVER.exists():
        pytest.skip("the test driver needs OpenCL")
    monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", str(DRIVER))
    monkeypatch.setenv("ZE_ENABLE_VALIDATION_LAYER", "1")
    monkeypatch.setenv("ZE_ENABLE_PARAMETER_VALIDATION", "1")


def run_on(model, op, *arrays, command=isobit):
    for index, array in enumerate(arrays):
        np.save(f"{index}.npy", array)
    files = [f"{index}.npy" for index in range(len(arrays))]
    environment = {"ISOBIT_TEST_DEVICE": model, "ISOBIT_LOG": "1"}
    return command("run", op, *files, "--device=level_zero", "-o", "out.npy", env=environment)


def test_every_case_has_the_digest_of_the_cpu(cpu):
    assert assert_agrees_with(cpu, "--device=level_zero")["digest"] == cpu["devices"][0]["digest"]


def test_queues_and_the_pool_work_and_break_no_rule(monkeypatch):
    monkeypatch.setenv("ISOBIT_TEST_DEVICES", "level_zero")
    command = [BUILD / "testing/runtime_test", "thousands*,a tensor goes*,the pool*,a graph keeps*"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout


def test_products_in_one_kernel_have_the_same_bits(cpu):
    flags = ["--option=route=tiles", "--filter=[mc][ao][tn][mv]*/f32/exact/*"]
    assert_agrees_with(cpu, "--device=level_zero", *flags)


def test_a_device_without_f64_has_the_same_bits(cpu, monkeypatch):
    monkeypatch.setenv("ISOBIT_TEST_DEVICE", "f64=0")
    assert_agrees_with(cpu, "--device=level_zero", "--filter=matmul/f32/exact/*")


def test_a_small_device_that_flushes_subnormals_has_the_same_bits(cpu, monkeypatch):
    model = "f64=0 subnormals=0 group=32 local=8192 grid=7 memory=67108864 buffer=400000"
    monkeypatch.setenv("ISOBIT_TEST_DEVICE", model)
    assert_agrees_with(cpu, "--device=level_zero", "--filter=*/f32/*")


def test_an_option_turns_f64_off(cpu):
    assert_agrees_with(
        cpu, "--device=level_zero", "--option=f64=false", "--filter=sum/f32/exact/ties*"
    )


def test_a_kernel_that_cannot_have_large_groups_gets_smaller_ones():
    values = np.arange(5000, dtype=np.float32)
    log = run_on("kernel_group=128", "add", values, values).stderr
    assert "f64_256 do not fit" in log
    assert "forbidden" not in log
    assert np.array_equal(np.load("out.npy"), 2 * values)


def test_a_product_breaks_no_rule_while_it_cleans_up():
    values = np.ones((9, 9), np.float32)
    assert run_on("", "matmul", values, values).stderr == ""
    assert np.array_equal(np.load("out.npy"), 9 * values)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("compiler=0", "error: this device has no compiler"),
        ("buffer=4096 relaxed=0", "the device allows 4095 in one buffer"),
        ("buffer=4096 memory=30000", "out of memory on the device"),
        ("group=8", "groups of 16 threads"),
        ("local=100", "100 bytes of local memory"),
    ],
)
def test_what_a_device_cannot_do_is_named(model, cause):
    message = run_on(model, "copy", np.ones(5000, np.float32), command=refusal)
    assert cause in message
    assert "forbidden" not in message


@pytest.mark.parametrize("driver", ["absent.so", "libm.so.6"])
def test_without_a_driver_the_reason_is_given_and_the_cpu_works(driver):
    environment = {"ZE_ENABLE_ALT_DRIVERS": driver}
    assert "cannot start Level Zero" in isobit("devices", env=environment).stdout
    assert "cpu:0" in [
        device["id"] for device in isobit_json("devices", env=environment)["devices"]
    ]

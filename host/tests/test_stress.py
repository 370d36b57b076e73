import subprocess

import pytest
from harness import BUILD, need_plugin
from stress_runs import PLAIN_CALLS, QUEUE_CALLS, STRESS, run_stress


@pytest.mark.parametrize(
    ("plugin", "calls"),
    [("simulated", PLAIN_CALLS | QUEUE_CALLS), ("simulated_plain", PLAIN_CALLS)],
)
def test_each_call_of_the_abi_fails_in_turn_and_nothing_leaks(plugin, calls):
    assert set(run_stress([BUILD / STRESS], "calls", plugin)) == calls


@pytest.mark.parametrize("plugin", ["simulated", "simulated_plain"])
def test_each_allocation_fails_in_turn_and_nothing_leaks(plugin):
    (allocations,) = run_stress([BUILD / STRESS], "allocations", plugin)
    assert int(allocations) > 200


def test_eight_threads_get_the_right_bits_in_flat_memory():
    need_plugin("opencl")
    run_stress([BUILD / STRESS], "threads", "cpu", "simulated", "opencl")


def test_a_prepared_launch_allocates_nothing():
    run_stress([BUILD / STRESS], "launch", "cpu")


def test_handles_go_in_any_order_and_callbacks_run_before_exit():
    need_plugin("opencl")
    devices = ["cpu", "opencl", "simulated"]
    assert sorted(run_stress([BUILD / STRESS], "exit", *devices)) == [f"{id} 0" for id in devices]


def test_an_application_with_openmp_threads_works():
    subprocess.run([BUILD / "host/tests/stress/openmp"], check=True, timeout=300)

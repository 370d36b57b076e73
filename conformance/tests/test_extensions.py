import pytest
from harness import TOYS, isobit_json

SIMULATED = ["conform", "--plugin", TOYS / "isobit_simulated.so", "--device=simulated"]


def test_a_plugin_with_every_extension_passes_their_cases():
    (device,) = isobit_json(*SIMULATED, "--filter=add/f32/*/[qgnr][uraoe][eatus]*")["devices"]
    passed = {case["name"].split("/")[3] for case in device["cases"] if case["status"] == "passed"}
    assert passed >= {"queues", "graphs", "native-handles", "native-context", "routines", "reset"}


def test_a_plugin_with_none_gets_the_hosts_queues_and_graphs_and_skips_the_rest():
    words = ["conform", "--plugin", TOYS / "isobit_toy.so", "--filter=add/f32/fast/*"]
    cases = isobit_json(*words)["devices"][0]["cases"]
    statuses = {case["name"].split("/")[3]: case["status"] for case in cases}
    assert {statuses[name] for name in ["queues", "graphs", "reset"]} == {"passed"}
    assert {statuses[name] for name in ["native-handles", "routines"]} == {"skipped"}


@pytest.mark.parametrize(
    ("fault", "name", "cause"),
    [
        ("ignored_wait", "exact/queues", "waits for another's copies"),
        ("graph_runs_once", "exact/graphs", "with new values"),
        ("lost_offset", "exact/native-handles", "bytes outside the output"),
        ("unwrapped_queue", "exact/native-handles", "on a wrapped queue"),
        ("unqueued_routine", "fast/routines", "a routine in opencl left"),
        ("no_recovery", "exact/reset", "new process"),
    ],
)
def test_a_broken_extension_is_caught_by_its_case(fault, name, cause):
    report = isobit_json(
        *SIMULATED, f"--option=fault={fault}", f"--filter=add/f32/{name}", status=1
    )
    (case,) = report["devices"][0]["cases"]
    assert cause in case["message"]

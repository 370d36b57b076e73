import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BROKEN, BUILD, broken, isobit, isobit_json, refusal


def names_with(status, device):
    return [case["name"] for case in device["cases"] if case["status"] == status]


@pytest.mark.parametrize("plugin", ["crash", "hang", "exit", "lost_device"])
def test_a_lost_process_fails_one_case_and_the_run_goes_on(plugin):
    words = ["conform", *broken(plugin), f"--device={plugin}", "--device=cpu", "--jobs=1"]
    limit = ["--timeout=3"] if plugin == "hang" else []
    report = isobit_json(*words, *limit, "--filter=add/f32/*/s*", status=1)
    faulty, cpu = report["devices"]
    assert names_with("failed", faulty) == ["add/f32/exact/short"]
    assert faulty["cases"][-1]["status"] == "passed"
    assert faulty["passed"] + 1 == cpu["passed"] == len(cpu["cases"])


def test_an_op_that_keeps_hanging_is_given_up_but_others_are_not():
    words = ["conform", *broken("hang_always"), "--filter=add/f[13]*/exact/rank-8-*"]
    (device,) = isobit_json(*words, "--timeout=2", "--jobs=1", status=1)["devices"]
    assert (device["failed"], device["skipped"], device["passed"]) == (3, 1, 4)


def test_a_bad_plugin_on_the_search_path_hides_no_other():
    Path("found").mkdir()
    for name in ["crash_when_loaded", "crash_when_listed", "crash_when_opened", "sound"]:
        shutil.copy(BROKEN / f"isobit_{name}.so", "found")
    shutil.copy(BROKEN / "isobit_sound.so", "found/a_copy.so")
    Path("found/text.so").write_text("hello")
    environment = {"ISOBIT_PLUGIN_PATH": str(Path("found").resolve())}
    words = ["conform", "--filter=copy/u8/exact/empty"]
    report = isobit_json(*words, env=environment, status=1)
    devices = {device["id"]: device for device in report["devices"]}
    assert {name for name in devices if devices[name]["failed"]} == {
        f"crash_when_{moment}:0" for moment in ["loaded", "listed", "opened"]
    }
    assert devices["cpu:0"]["passed"] == devices["sound:0"]["passed"] == 1
    reasons = {Path(entry["plugin"]).name: entry["reason"] for entry in report["no_device"]}
    assert "already loaded" in reasons["a_copy.so"]
    assert "not a shared library" in reasons["text.so"]
    isobit(*words, "--device=cpu", env=environment)


def test_one_process_gives_the_same_cases_and_says_what_it_is():
    words = [
        "conform",
        *broken("half"),
        "--device=half",
        "--device=cpu",
        "--filter=sum/f16/*/[br]*",
    ]
    apart, together = isobit_json(*words), isobit_json(*words, "--in-process")
    assert (apart["in_process"], together["in_process"]) == (False, True)
    assert json.dumps(together["devices"][0]["cases"]).replace(" --in-process", "") == json.dumps(
        apart["devices"][0]["cases"]
    )
    assert "no isolation" in isobit(*words, "--in-process").stdout
    assert "starts none" in refusal(*words, "--in-process", "--timeout=5")


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def living_members(group):
    members = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, its_group = file.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        if int(its_group) == group and state != "Z":
            members.append(file)
    return members


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_a_run_that_is_cut_off_leaves_no_child_and_no_file_and_can_be_resumed(send, number):
    words = ["conform", *broken("hang"), "--jobs=1", "--resume=journal", "--html=page.html"]
    journal = Path("journal")
    with subprocess.Popen(
        [BUILD / "tools/isobit", *words, "--filter=add/f32/exact/[es]*"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            # The next case is the one that hangs.
            wait_until(lambda: run.poll() or (journal.exists() and "/empty" in journal.read_text()))
            assert len(living_members(run.pid)) == 2
            assert "another run" in refusal(*words)
        finally:
            send(run.pid, number)
    wait_until(lambda: not living_members(run.pid))
    assert [file.name for file in Path().iterdir()] == ["journal"]
    assert "failed" not in journal.read_text()
    report = isobit_json(*words, "--filter=add/f32/exact/[be]*")
    assert report["resumed"] == 2 < report["devices"][0]["passed"]


def test_a_crash_in_a_file_of_any_name_can_be_repeated():
    shutil.copy(BROKEN / "isobit_crash_when_loaded.so", "mine.so")
    report = isobit_json("conform", "--plugin=mine.so", "--filter=add/f32/exact/short", status=1)
    (case,) = report["devices"][0]["cases"]
    assert isobit_json(*case["reproduce"].split()[1:], status=1)["devices"][0]["cases"] == [case]

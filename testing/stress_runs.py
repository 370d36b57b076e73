"""Runs the program in host/tests/stress."""

import subprocess

STRESS = "host/tests/stress/stress"

# Those of the ABI that can fail, by the simulated plugin's names for them.
PLAIN_CALLS = {"open", "allocate", "write", "read", "prepare", "launch", "read_record"}
QUEUE_CALLS = {
    *("create", "allocate_pinned", "queued write", "queued read", "copy", "record", "wait", "poll"),
    *("graph create", "graph launch", "wrap_memory", "wrap_queue", "queue_handle"),
    *("build", "routine launch"),
}


def run_stress(program, *words):
    """Returns the lines that it prints."""
    command = [*program, *words]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert result.returncode == 0, result.stderr[-5000:]
    return result.stdout.splitlines()

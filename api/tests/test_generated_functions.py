import subprocess
import sys
from pathlib import Path

GENERATOR = Path(__file__).parents[2] / "scripts/functions/generate.py"


def test_the_functions_tables_are_what_the_script_writes_and_meet_their_bounds():
    result = subprocess.run(
        [sys.executable, "-B", GENERATOR, "--check"], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr

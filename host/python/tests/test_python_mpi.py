import sys
from pathlib import Path

import pytest
from built_package import ENVIRONMENT
from ranks import mpirun

PROGRAM = Path(__file__).with_name("mpi_ranks.py")


@pytest.mark.parametrize("count", [1, 3])
def test_mpi4pys_ranks_get_the_bits_of_one_process_or_one_error(count):
    pytest.importorskip("mpi4py")
    # Then an exception on one rank ends them all.
    output = mpirun("-n", count, sys.executable, "-m", "mpi4py", PROGRAM, env=ENVIRONMENT)
    assert output.count("checked") == count

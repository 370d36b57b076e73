"""Starting MPI ranks on this machine alone, however few cores it has."""

import shutil

import pytest
from harness import BUILD, isobit

SETTINGS = {
    "plm": "isolated",
    "pml": "ob1",
    "btl": "self,vader",
    # Containers often forbid reading another process's memory.
    "btl_vader_single_copy_mechanism": "none",
    "oob_tcp_if_include": "lo",
    "mpi_yield_when_idle": "1",
}
FLAGS = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "900"]


def mpirun(*words, env=None, **options):
    """Returns the ranks' standard output."""
    if shutil.which("mpirun") is None or not (BUILD / "host/mpi/libisobit_mpi.so").exists():
        pytest.skip("there is no mpirun, or the build has no MPI")
    settings = {f"OMPI_MCA_{name}": value for name, value in SETTINGS.items()}
    return isobit(*FLAGS, *words, program="mpirun", env=settings | (env or {}), **options).stdout

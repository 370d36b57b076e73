"""The linters. Each check returns what it found wrong, or an empty string."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from tidy import ROOT, clang_tidy


def sources(*suffixes: str) -> list[Path]:
    folders = [path for path in ROOT.iterdir() if path.name != "build" and path.name[0] != "."]
    return sorted(file for top in folders for file in top.rglob("*") if file.suffix in suffixes)


def complaints(*command: str | Path) -> str:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else f"{result.stdout}{result.stderr}\n"


def linters(build: Path) -> dict[str, Callable[[], str]]:
    native = sources(".c", ".h", ".cpp", ".hpp", ".cu", ".cuh", ".cl")
    python = sources(".py")
    typed = [file for file in python if not {"tests", "testing"} & {*file.relative_to(ROOT).parts}]
    return {
        "clang-format": lambda: complaints("clang-format", "--dry-run", "--Werror", *native),
        "ruff check": lambda: complaints("ruff", "check", "--no-cache", *python),
        "ruff format": lambda: complaints("ruff", "format", "--no-cache", "--diff", *python),
        "mypy": lambda: complaints("mypy", "--strict", f"--cache-dir={build}/mypy", *typed),
        "shellcheck": lambda: complaints("shellcheck", "dev", ".ci/run", *sources(".sh")),
        "clang-tidy": lambda: clang_tidy(build, sources(".c", ".cpp", ".cl")),
    }

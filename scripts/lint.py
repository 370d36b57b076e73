"""The linters. Each check returns what it found wrong, or an empty string."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT, ROOT / "api/include"]
INCLUDE = re.compile(r'#include [<"]([^>"]+)[>"]')
# clang-tidy cannot parse CUDA's headers, so it reads the shared kernels as plain C++.
KERNEL_FLAGS = ["-xc++", "-std=c++20", "-DGROUP=256", "-DTYPE=ISOBIT_F32"]


def sources(*suffixes: str) -> list[Path]:
    folders = [path for path in ROOT.iterdir() if path.name != "build" and path.name[0] != "."]
    return sorted(file for top in folders for file in top.rglob("*") if file.suffix in suffixes)


def complaints(*command: str | Path) -> str:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else f"{result.stdout}{result.stderr}\n"


def with_headers(file: Path, found: dict[Path, str]) -> dict[Path, str]:
    """Adds the text of the file, and of every header of the project that it reaches."""
    if file not in found and file.is_file():
        found[file] = file.read_text(encoding="utf-8")
        for name in INCLUDE.findall(found[file]):
            for folder in INCLUDE_FOLDERS:
                with_headers(folder / name, found)
    return found


def clang_tidy(build: Path) -> str:
    """Skips the files that passed as they are now."""
    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)
    database = json.loads((build / "compile_commands.json").read_text())
    commands = {(build / entry["file"]).resolve(): entry for entry in database}
    # One entry for each file, since clang-tidy would run them all.
    (passed / "compile_commands.json").write_text(json.dumps(list(commands.values())))
    configuration = (ROOT / ".clang-tidy").read_text()

    def check(file: Path) -> str:
        state = configuration + str(file) + "".join(with_headers(file, {}).values())
        stamp = passed / hashlib.sha256(state.encode()).hexdigest()
        if stamp.exists():
            return ""
        includes = [f"-I{folder}" for folder in INCLUDE_FOLDERS]
        flags = ["--", *KERNEL_FLAGS, *includes] if file.suffix == ".cl" else [f"-p={passed}"]
        found = complaints("clang-tidy", "--quiet", "--extra-arg=-w", file, *flags)
        if not found:
            stamp.touch()
        return found

    files = [file for file in sources(".c", ".cpp") if file in commands] + sources(".cl")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return "".join(pool.map(check, files))


def linters(build: Path) -> dict[str, Callable[[], str]]:
    native = sources(".c", ".h", ".cpp", ".hpp", ".cu", ".cl")
    python = sources(".py")
    typed = [file for file in python if not {"tests", "testing"} & {*file.relative_to(ROOT).parts}]
    return {
        "clang-format": lambda: complaints("clang-format", "--dry-run", "--Werror", *native),
        "ruff check": lambda: complaints("ruff", "check", "--no-cache", *python),
        "ruff format": lambda: complaints("ruff", "format", "--no-cache", "--diff", *python),
        "mypy": lambda: complaints("mypy", "--strict", f"--cache-dir={build}/mypy", *typed),
        "shellcheck": lambda: complaints("shellcheck", "dev", ".ci/run", *sources(".sh")),
        "clang-tidy": lambda: clang_tidy(build),
    }

"""Runs clang-tidy on the files that have changed since they passed.

Most of its time goes to parsing the standard library's headers, so files with the same flags are
read as one where their private names allow. Any complaint has that batch checked again, file by
file.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Older releases also run every check over the system headers, which doubles the time.
CLANG_TIDY = "clang-tidy-22"
INCLUDE_FOLDERS = [ROOT, ROOT / "api/include"]
INCLUDE = re.compile(r'#include [<"]([^>"]+)[>"]')
# clang-tidy cannot parse CUDA's headers, so it reads the shared kernels as plain C++.
KERNEL_FLAGS = ("-xc++", "-std=c++20", "-DGROUP=256", "-DTYPE=ISOBIT_F32")
PRIVATE_PART = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED = re.compile(
    r"^(?!template|namespace|//|static_assert|using [\w: ]+;|[A-Z_]+\()"
    r"\S.*?(\w+)(?= final| =| :|[(\[{;]| \{)",
    re.MULTILINE,
)
BATCH_SIZE = 16


@dataclass(frozen=True)
class Unit:
    file: Path
    flags: tuple[str, ...]
    stamp: Path
    stands_alone: bool
    directives: frozenset[str]
    private_names: frozenset[str]
    declared_names: frozenset[str]  # Its own, and those of the project's headers that it reaches.

    def suits(self, other: "Unit") -> bool:
        return not (
            self.stands_alone
            or other.stands_alone
            or (self.flags, self.directives) != (other.flags, other.directives)
            or self.private_names & other.declared_names
            or other.private_names & self.declared_names
        )


def with_headers(file: Path, found: dict[Path, str]) -> dict[Path, str]:
    """Adds the text of the file, and of every header of the project that it reaches."""
    if file not in found and file.is_file():
        found[file] = file.read_text(encoding="utf-8")
        for name in INCLUDE.findall(found[file]):
            for folder in INCLUDE_FOLDERS:
                with_headers(folder / name, found)
    return found


def parsing_flags(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    flags: list[str] = []
    for before, word in pairwise(words):
        # Meson gives each target a folder of its own, which holds no header.
        is_own_folder = word.endswith(".p")
        kept = word.startswith(("-D", "-I", "-isystem", "-std")) and not is_own_folder
        if kept or before == "-isystem":
            flags.append(word)
    return tuple(flags)


def read_unit(file: Path, flags: tuple[str, ...], passed: Path) -> Unit:
    texts = with_headers(file, {})
    state = (ROOT / ".clang-tidy").read_text() + str(file) + "".join(texts.values())
    own = texts[file]
    return Unit(
        file,
        flags,
        passed / hashlib.sha256(state.encode()).hexdigest(),
        file.suffix != ".cpp" or "#define" in own or "LLVMFuzzerTestOneInput" in own,
        frozenset(re.findall(r"^using namespace .*", own, re.MULTILINE)),
        frozenset(DECLARED.findall("\n".join(PRIVATE_PART.findall(own)))),
        frozenset(DECLARED.findall("\n".join(texts.values()))),
    )


def make_batches(units: list[Unit]) -> list[list[Unit]]:
    batches: list[list[Unit]] = []
    for unit in units:
        fitting = (one for one in batches if len(one) < BATCH_SIZE and all(map(unit.suits, one)))
        batch = next(fitting, None)
        if batch is None:
            batches.append([unit])
        else:
            batch.append(unit)
    return sorted(batches, key=len, reverse=True)


def check_batch(build: Path, batch: list[Unit]) -> str:
    file = batch[0].file
    if len(batch) > 1:
        file = batch[0].stamp.with_suffix(".cpp")
        line = '#include "{}"  // NOLINT(bugprone-suspicious-include)\n'
        file.write_text("".join(line.format(unit.file) for unit in batch), encoding="utf-8")
    command = [CLANG_TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", str(file), "--", "-w"]
    result = subprocess.run(
        [*command, *batch[0].flags], cwd=build, capture_output=True, text=True, check=False
    )
    if result.returncode == 0:
        for unit in batch:
            unit.stamp.touch()
        return ""
    if len(batch) == 1:
        return f"{result.stdout}{result.stderr}\n"
    return "".join(check_batch(build, [unit]) for unit in batch)


def compiled_files(file: Path) -> list[Path]:
    """A source, or those that Meson joined into it."""
    if "-unity" not in file.name:
        return [file.resolve()]
    return [Path(name).resolve() for name in re.findall("<(.*)>", file.read_text())]


def clang_tidy(build: Path, files: list[Path]) -> str:
    """Leaves out the files of a backend that is turned off."""
    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)
    database = json.loads((build / "compile_commands.json").read_text())
    # For omp.h, which clang comes without.
    gcc_headers = subprocess.check_output(["c++", "-print-file-name=include"], text=True).strip()
    flags = {
        file: (*parsing_flags(one["command"]), "-idirafter", gcc_headers)
        for one in database
        for file in compiled_files(build / one["file"])
    }
    # scripts/fuzz.py builds these, not Meson.
    flags |= dict.fromkeys(ROOT.glob("host/fuzz/*.cpp"), flags[ROOT / "host/errors.cpp"])
    includes = tuple(f"-I{folder}" for folder in INCLUDE_FOLDERS)
    flags |= {file: KERNEL_FLAGS + includes for file in files if file.suffix == ".cl"}
    units = [read_unit(file, flags[file], passed) for file in files if file in flags]
    batches = make_batches([unit for unit in units if not unit.stamp.exists()])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return "".join(pool.map(lambda batch: check_batch(build, batch), batches))

"""The CPU-only builds that the tests need beside the main one, each in a folder under it."""

import fcntl
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tidy import ROOT

CPU_ONLY = ("-Dauto_features=disabled", "-Dcpu=enabled")


@dataclass(frozen=True)
class SecondaryBuild:
    name: str
    stage: str
    options: tuple[str, ...]
    targets: tuple[str, ...]
    # Without these programs the build is left out, and its tests skip.
    needs: tuple[str, ...] = ()


def sanitized(name: str, checks: str, *options: str) -> SecondaryBuild:
    # -Og cannot inline what xxHash insists on.
    flags = "-g1 -fno-sanitize-recover=all -DXXH_NO_INLINE_HINTS=1"
    # Checks as calls compile sooner than inlined ones.
    flags += " --param=asan-instrumentation-with-call-threshold=0"
    common = ("-Doptimization=g", f"-Dc_args={flags}", f"-Dcpp_args={flags}")
    all_options = (f"-Db_sanitize={checks}", *common, *options)
    return SecondaryBuild(name, "sanitized", all_options, ("sanitized",))


# Its bundle is packed from the same build.
ARM = SecondaryBuild(
    "aarch64",
    "emulated",
    (f"--cross-file={ROOT / 'scripts/aarch64.ini'}", "-Dtests=enabled", "-Dvit=enabled"),
    ("tools/isobit", "plugins/isobit_cpu.so", "testing/cpu_test", "examples/vit/vit"),
    needs=("aarch64-linux-gnu-g++", "qemu-aarch64", "apt-get"),
)
BUILDS = [
    sanitized("asan", "address,undefined", "-Dcblas=enabled"),
    sanitized("tsan", "thread"),
    ARM,
]


def compile_build(main: Path, build: SecondaryBuild) -> str:
    """Returns what went wrong, or an empty string."""
    folder = main / build.name
    options = [*CPU_ONLY, *build.options]
    stamp = folder / "options.txt"
    cores = len(os.sched_getaffinity(0))
    commands = [["ninja", "-C", str(folder), f"-j{cores}", *build.targets]]
    with (main / "dev.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != str(options):
            shutil.rmtree(folder, ignore_errors=True)
            commands.insert(0, ["meson", "setup", *options, str(folder), str(ROOT)])
        for command in commands:
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                return result.stdout + result.stderr
            stamp.write_text(str(options))
    return ""


def builds_for(stages: list[str]) -> list[SecondaryBuild]:
    return [
        build for build in BUILDS if build.stage in stages and all(map(shutil.which, build.needs))
    ]

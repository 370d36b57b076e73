"""Installs a build into any prefix.

Meson's own prefix is left as it is, since changing it would build parts again. The installed tree
can be moved, so Meson installs it into a scratch folder, and it goes to the prefix from there.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

# For each variable, the files that it must lead to, and how far above them its folder is.
SEARCH_PATHS = {
    "PATH": ("bin/isobit", 0),
    "PKG_CONFIG_PATH": ("pkgconfig/isobit.pc", 0),
    "PYTHONPATH": ("isobit/__init__.py", 1),
}


def refuse(message: str) -> NoReturn:
    print(f"dev: {message}", file=sys.stderr)
    sys.exit(2)


def check_place(prefix: Path, place: Path) -> None:
    """Refuses unless a file can be put there."""
    folder = next(parent for parent in place.parents if os.path.lexists(parent))
    if not folder.is_dir():
        refuse(f"cannot install into {prefix}: {folder} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        refuse(f"cannot install into {prefix}: you may not write to {folder}")
    if place.is_dir() and not place.is_symlink():
        refuse(f"cannot install into {prefix}: {place} is a folder")


def stage(build: Path, scratch: Path) -> dict[Path, Path]:
    """Maps each place under the prefix to the file that Meson installed for it."""
    listed = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    options = {option["name"]: option["value"] for option in listed}
    if not options["pkgconfig.relocatable"]:
        remedy = f"meson configure {build} -Dpkgconfig.relocatable=true"
        refuse(f"the build's pkg-config files cannot be moved; run `{remedy}`")
    command = ["meson", "install", "--quiet", "--no-rebuild", f"-C{build}", f"--destdir={scratch}"]
    if subprocess.run(command, check=False).returncode != 0:
        refuse("meson install failed")
    top = scratch / options["prefix"].lstrip("/")
    files = sorted(file for file in scratch.rglob("*") if not file.is_dir())
    for file in files:
        if not file.is_relative_to(top):
            refuse(f"the build is set to install /{file.relative_to(scratch)}, outside its prefix")
    return {file.relative_to(top): file for file in files}


def put(file: Path, place: Path) -> None:
    """A program that is running keeps the old file, and a failure leaves no part of the new."""
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent) as scratch:
        shutil.copy2(file, Path(scratch) / place.name, follow_symlinks=False)
        (Path(scratch) / place.name).replace(place)


def describe(prefix: Path, places: list[Path]) -> None:
    def matching(pattern: str) -> list[Path]:
        return [place for place in places if place.match(pattern)]

    print(f"Installed {len(places)} files into {prefix}:")
    parts = {
        "the command": matching("bin/*"),
        "libraries": matching("libisobit*.so"),
        "backends": matching("isobit/isobit_*.so"),
        "headers": [place.parent for place in matching("isobit/isobit.h")],
        "for pkg-config": matching("*.pc"),
        "for CMake": [place.parent for place in matching("isobitConfig.cmake")],
        "for Python": [place.parent for place in matching("isobit/__init__.py")],
        "the man page": matching("isobit.1"),
        "the docs": [place.parent for place in matching("isobit/README.md")],
    }
    for part, found in parts.items():
        if found:
            print(f"  {part:16}{found[0].parent}/{', '.join(place.name for place in found)}")
    print("\nTo use it, put these in your shell's profile:")
    for variable, (pattern, levels) in SEARCH_PATHS.items():
        for place in matching(pattern):
            folder = shlex.quote(str(prefix / place.parents[levels]))
            print(f"  export {variable}={folder}${{{variable}:+:${variable}}}")
    print("Link a program with:")
    print('  $(pkg-config --libs isobit) -Wl,-rpath,"$(pkg-config --variable=libdir isobit)"')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("build", type=Path, nargs="?", help="without it, only check the prefix")
    arguments = parser.parse_args()
    prefix = Path(os.path.expanduser(arguments.prefix)).resolve()  # noqa: PTH111
    try:
        if ":" in str(prefix):
            refuse(f"cannot install into {prefix}: PATH cannot name a folder with a colon")
        check_place(prefix, prefix / "bin/isobit")
        if arguments.build is None:
            return
        with tempfile.TemporaryDirectory(dir=arguments.build) as scratch:
            files = stage(arguments.build.resolve(), Path(scratch).resolve())
            for place in files:
                check_place(prefix, prefix / place)
            for place, file in files.items():
                put(file, prefix / place)
    except OSError as error:
        refuse(f"cannot install into {prefix}: {error}")
    describe(prefix, list(files))


if __name__ == "__main__":
    main()

"""Packs the tool, its plugins and peers, and their libraries into one relocatable archive."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NAME = "isobit-bundle"
MOST_BYTES = 40_000_000
GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so|ld-linux")
NVIDIA = re.compile(r"lib(cuda|cublas|cudnn|nv)")
README = """\
isobit {version}

Unpack this folder anywhere, and run:

    bin/isobit conform
    bin/vit --seeded full --all-devices

It needs Linux on {machine} with glibc {glibc} or newer, and no compiler.
GPU drivers, NVIDIA's libraries and FFTW are not included; they are found where the system keeps
them, or through LD_LIBRARY_PATH. If a driver needs a newer C++ library, delete lib/libstdc++.so.6.
The licences of the libraries in lib/ are in licenses/.
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def built_files(build: Path) -> dict[Path, Path]:
    """Maps each place in the bundle to the file that the build made for it."""
    places = {Path("bin/isobit"): build / "tools/isobit"}
    if (build / "examples/vit/vit").exists():
        places[Path("bin/vit")] = build / "examples/vit/vit"
    folders = {build / "plugins": "lib/isobit", build / "tools/bench/peers": "bin/peers"}
    for target in json.loads((build / "meson-info/intro-targets.json").read_text()):
        file = Path(target["filename"][0])
        if target["type"] == "shared module" and file.parent in folders:
            places[Path(folders[file.parent]) / file.name] = file
    return places


def openblas() -> dict[Path, Path]:
    """The peers load it by name, so ldd does not list it."""
    name = "libopenblas.so.0"
    file = Path(output_of("cc", f"-print-file-name={name}").strip())
    return {Path("lib") / name: file} if file.is_absolute() else {}


def needed_libraries(file: Path) -> dict[Path, Path]:
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", output_of("ldd", file), re.MULTILINE)
    return {
        Path("lib") / name: Path(path)
        for name, path in found
        if not GLIBC.match(Path(name).name) and not NVIDIA.match(name)
    }


def copy_licence(library: Path, folder: Path) -> None:
    """Copies the terms of a library that came from a Debian package."""
    if shutil.which("dpkg-query") is None:
        return
    search = ["dpkg-query", "-S", f"*/{library.resolve().name}"]
    package = subprocess.run(search, check=False, capture_output=True, text=True).stdout
    terms = Path("/usr/share/doc") / package.split(":")[0] / "copyright"
    if terms.is_file():
        shutil.copyfile(terms, folder / f"{terms.parent.name}.txt")


def newest_glibc_symbol(files: list[Path]) -> str:
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", output_of("objdump", "-p", *files))
    major, minor = max((int(major), int(minor)) for major, minor in versions)
    return f"{major}.{minor}"


def lay_out(build: Path, top: Path) -> str:
    """Fills the folder, and returns the oldest glibc that serves."""
    places = built_files(build) | openblas()
    for file in list(places.values()):
        places |= needed_libraries(file)
    (top / "licenses").mkdir(parents=True)
    shutil.copyfile(Path(__file__).parent.parent / "LICENSE", top / "LICENSE")
    for place, file in places.items():
        target = top / place
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)
        libraries = os.path.relpath(top / "lib", target.parent)
        search = f"$ORIGIN/{libraries}"
        if place.name == "cuda.so":
            search += ":/usr/local/cuda/lib64"
        output_of("patchelf", "--set-rpath", search, target)
        if not file.is_relative_to(build):
            copy_licence(file, top / "licenses")
    (top / "bin/peers").mkdir(exist_ok=True)
    for script in build.glob("tools/bench/peers/*.py"):
        shutil.copy(script, top / "bin/peers")
    glibc = newest_glibc_symbol([top / place for place in places])
    version = output_of(top / "bin/isobit", "--version").split()[1]
    readme = README.format(version=version, machine=os.uname().machine, glibc=glibc)
    (top / "README.txt").write_text(readme, encoding="utf-8")
    return glibc


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    archive = build / f"{NAME}.tar.xz"
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        glibc = lay_out(build, Path(scratch) / NAME)
        draft = Path(scratch) / archive.name
        output_of("tar", "-C", scratch, "--owner=0", "--group=0", "-Ixz -3 -T0", "-cf", draft, NAME)
        size = draft.stat().st_size
        if size >= MOST_BYTES:
            sys.exit(f"the bundle has {size} bytes, but must stay under {MOST_BYTES}")
        draft.replace(archive)
    print(f"{archive}: {size / 1e6:.1f} MB, for glibc {glibc} or newer")


if __name__ == "__main__":
    main()

"""Packs the tool, its plugins and peers, and their libraries into one relocatable archive."""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from bundle_libraries import (
    ArmSysroot,
    Source,
    ThisSystem,
    copy_licence,
    library_named,
    needed_libraries,
    output_of,
)
from secondary_builds import ARM, compile_build
from tidy import ROOT

NAME = "isobit-bundle"
MOST_BYTES = 40_000_000
# For a part of the bundle, a library that it opens by name.
OPENED = {
    Path("bin/peers/cpu.so"): "libopenblas.so.0",
    Path("lib/isobit/isobit_cblas.so"): "libopenblas.so.0",
    Path("lib/isobit/isobit_webgpu.so"): "libvulkan.so.1",
}
README = """\
isobit {version}

Unpack this folder anywhere, and run:

    bin/isobit conform
    bin/vit --seeded full --all-devices

It needs Linux on {machine} with glibc {glibc} or newer, and no compiler.
Its backends are: {backends}.
The licences of the libraries in lib/ are in licenses/.
"""
ABOUT_DRIVERS = """\
GPU drivers, NVIDIA's libraries and FFTW are not included; they are found where the system keeps
them, or through LD_LIBRARY_PATH. If a driver needs a newer C++ library, delete lib/libstdc++.so.6.
"""
# No package of Debian's has its terms.
ABOUT_WGPU = """\
lib/libwgpu_native.so is wgpu-native, from https://github.com/gfx-rs/wgpu-native. It is under the
MIT licence or the Apache License 2.0, whose text is in ../LICENSE.
"""


def introspect(build: Path, subject: str) -> Any:
    return json.loads((build / f"meson-info/intro-{subject}.json").read_text())


def built_files(build: Path, with_peers: bool) -> dict[Path, Path]:
    """Maps each place in the bundle to the file that the build made for it."""
    places = {Path("bin/isobit"): build / "tools/isobit"}
    if (build / "examples/vit/vit").exists():
        places[Path("bin/vit")] = build / "examples/vit/vit"
    folders = {build / "plugins": "lib/isobit"}
    if with_peers:
        folders[build / "tools/bench/peers"] = "bin/peers"
    for target in introspect(build, "targets"):
        file = Path(target["filename"][0])
        if target["type"] == "shared module" and file.parent in folders:
            places[Path(folders[file.parent]) / file.name] = file
    return places


def libraries_for(source: Source, places: dict[Path, Path]) -> dict[Path, Path]:
    libraries: dict[str, Path] = {}
    for place in places.keys() & OPENED.keys():
        libraries |= library_named(OPENED[place])
    for file in [*places.values(), *libraries.values()]:
        libraries |= needed_libraries(source, file)
    return {Path("lib") / name: file for name, file in libraries.items()}


def copy_binary(file: Path, top: Path, place: Path) -> None:
    target = top / place
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, target)
    search = "$ORIGIN/" + os.path.relpath(top / "lib", target.parent)
    if place.name == "cuda.so":
        search += ":/usr/local/cuda/lib64"
    output_of("patchelf", "--set-rpath", search, target)


def newest_glibc_symbol(files: list[Path]) -> str:
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", output_of("readelf", "--version-info", *files))
    major, minor = max((int(major), int(minor)) for major, minor in versions)
    return f"{major}.{minor}"


def lay_out(build: Path, source: Source, top: Path) -> str:
    """Fills the folder, and returns the oldest glibc that serves."""
    is_native = isinstance(source, ThisSystem)
    own = built_files(build, with_peers=is_native)
    libraries = libraries_for(source, own)
    for place, file in (own | libraries).items():
        copy_binary(file, top, place)
    if is_native:
        (top / "bin/peers").mkdir(exist_ok=True)
        for script in build.glob("tools/bench/peers/*.py"):
            shutil.copy(script, top / "bin/peers")

    shutil.copyfile(ROOT / "LICENSE", top / "LICENSE")
    (top / "licenses").mkdir()
    for file in libraries.values():
        if not file.is_relative_to(build):
            copy_licence(source, file, top / "licenses")
    if Path("lib/libwgpu_native.so") in libraries:
        (top / "licenses/wgpu-native.txt").write_text(ABOUT_WGPU, encoding="utf-8")

    glibc = newest_glibc_symbol([top / place for place in own | libraries])
    plugins = sorted(top.glob("lib/isobit/*.so"))
    readme = README.format(
        version=introspect(build, "projectinfo")["version"],
        machine=introspect(build, "machines")["host"]["cpu_family"],
        glibc=glibc,
        backends=", ".join(file.stem.removeprefix("isobit_") for file in plugins),
    )
    (top / "README.txt").write_text(readme + (ABOUT_DRIVERS if is_native else ""), encoding="utf-8")
    return glibc


def pack(build: Path, source: Source, archive: Path) -> None:
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        glibc = lay_out(build, source, Path(scratch) / NAME)
        draft = Path(scratch) / archive.name
        output_of("tar", "-C", scratch, "--owner=0", "--group=0", "-Ixz -3 -T0", "-cf", draft, NAME)
        size = draft.stat().st_size
        if size >= MOST_BYTES:
            sys.exit(f"the bundle has {size} bytes, but must stay under {MOST_BYTES}")
        draft.replace(archive)
    print(f"{archive}: {size / 1e6:.1f} MB, for glibc {glibc} or newer")


def build_for_arm(build: Path) -> None:
    print(f"dev: building {build.name}/{ARM.name}; the first time takes minutes", file=sys.stderr)
    targets = tuple(target for target in ARM.targets if not target.startswith("testing/"))
    if complaints := compile_build(build, replace(ARM, targets=targets)):
        sys.exit(complaints)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the main build's folder")
    parser.add_argument("--arm", action="store_true", help="cross-compile for 64-bit Arm")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    if arguments.arm:
        build_for_arm(build)
        sysroot = ArmSysroot(build / "sysroot-aarch64")
        pack(build / ARM.name, sysroot, build / f"{NAME}-aarch64.tar.xz")
    else:
        pack(build, ThisSystem(), build / f"{NAME}.tar.xz")


if __name__ == "__main__":
    main()

"""Where a bundle's libraries and their licences come from: this system, or a sysroot."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

GLIBC = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|util)\.so|ld-linux")
NVIDIA = re.compile(r"lib(cuda|cublas|cudnn|nv)")


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


class ThisSystem:
    root = Path("/")

    def loader_listing(self, file: Path) -> str:
        return output_of("ldd", file)

    def package_of(self, library: Path) -> str | None:
        if shutil.which("dpkg-query") is None:
            return None
        # The folder tells it from a cross compiler's copy. /lib and /usr/lib may be one.
        file = library.resolve()
        search = ["dpkg-query", "-S", f"*/{file.parent.name}/{file.name}"]
        answer = subprocess.run(search, check=False, capture_output=True, text=True).stdout
        return answer.split(":")[0] or None


@dataclass(frozen=True)
class ArmSysroot:
    """As scripts/sysroot.sh leaves it."""

    root: Path

    def loader_listing(self, file: Path) -> str:
        folders = ":".join(f"{self.root}/{top}/aarch64-linux-gnu" for top in ("lib", "usr/lib"))
        loader = self.root / "lib/ld-linux-aarch64.so.1"
        return output_of("qemu-aarch64", loader, "--library-path", folders, "--list", file)

    def package_of(self, library: Path) -> str | None:
        line = f"/{library.resolve().name}\n"
        lists = (self.root / "contents").iterdir()
        return next((file.name for file in lists if line in file.read_text()), None)


Source = ThisSystem | ArmSysroot


def needed_libraries(source: Source, file: Path) -> dict[str, Path]:
    """All that the file links, at any depth, but what a bundle leaves to the machine."""
    listed = re.findall(r"^\s*(\S+) => (/.*(?= \(0x)|not found)", source.loader_listing(file), re.M)
    libraries = {}
    for name, path in listed:
        if GLIBC.match(Path(name).name) or NVIDIA.match(name):
            continue
        if path == "not found":
            sys.exit(f"{file} needs {name}, which is not installed")
        libraries[name] = Path(path)
    return libraries


def library_named(name: str) -> dict[str, Path]:
    """One of this system's that is opened by its name, so that the loader does not list it."""
    file = Path(output_of("cc", f"-print-file-name={name}").strip())
    return {name: file} if file.is_absolute() else {}


def copy_licence(source: Source, library: Path, folder: Path) -> None:
    """Copies the terms of a library that came from a Debian package."""
    package = source.package_of(library)
    terms = source.root / f"usr/share/doc/{package}/copyright"
    if package is not None and terms.is_file():
        shutil.copyfile(terms, folder / f"{package}.txt")

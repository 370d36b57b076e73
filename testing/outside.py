"""Copies of the project, for tests that use it from outside the checkout."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, ROOT, isobit


def commit_a_copy(folder):
    """Of the working tree, so that changes count before they are committed."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", ".*", "__pycache__"))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--no-verify", "-m", "Copy"]):
        isobit("-C", folder, *words, program="git")


@dataclass
class Installed:
    prefix: Path

    @property
    def lib(self):
        (library,) = self.prefix.rglob("libisobit.so")
        return library.parent

    @property
    def tool(self):
        return self.prefix / "bin/isobit"

    def shell(self, script, *, pkg_config=True, **options):
        """Runs it as a user who has the tree on their paths, and stops at a failure."""
        paths = {"PATH": f"{self.tool.parent}:{os.environ['PATH']}"}
        if pkg_config:
            paths["PKG_CONFIG_PATH"] = str(self.lib / "pkgconfig")
        return isobit("-euc", script, program="bash", env=paths, **options).stdout


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """What `meson install` makes, moved to another place."""
    top = tmp_path_factory.mktemp("installed")
    isobit("install", "-q", "--no-rebuild", "-C", BUILD, f"--destdir={top}/staged", program="meson")
    (tool,) = top.glob("staged/**/bin/isobit")
    tool.parents[1].rename(top / "moved")
    assert [file for file in top.glob("staged/**/*") if not file.is_dir()] == []
    return Installed(top / "moved")

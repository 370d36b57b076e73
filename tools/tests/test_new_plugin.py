import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, digests, isobit, isobit_json, refusal
from outside import Installed

FILES = ["README.md", "backend.c", "meson.build"]


def apply_diff(diff, file):
    text = file.read_text()
    for hunk in diff.split("@@\n"):
        old, new = (
            "".join(line[1:] or "\n" for line in hunk.splitlines(True) if line[0] != other)
            for other in "+-"
        )
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    file.write_text(text)


def test_the_tutorial_works_as_it_is_written(installed, tmp_path):
    page = (ROOT / "docs/writing-a-backend.md").read_text()
    blocks = re.findall(r"^```(sh|diff|text)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert {kind for kind, _ in blocks} == {"sh", "diff", "text"}
    folder, printed = tmp_path, ""
    for kind, block in blocks:
        if kind == "diff":
            apply_diff(block, folder / "backend.c")
        elif kind == "text":
            assert all(line in printed for line in block.splitlines()), printed
        else:
            script = re.sub(r"(.*?) +# fails$", r"\1 && exit 1; [ $? = 1 ]", block, flags=re.M)
            printed = installed.shell(script + "pwd", cwd=folder, pkg_config=False)
            folder = Path(printed.splitlines()[-1])
    assert (installed.lib / "isobit/isobit_mychip.so").exists()


def test_the_checkouts_tool_makes_a_project_that_builds_without_an_install(cpu):
    made = isobit_json("new-plugin", "my-chip_2", "--directory=deep/in a folder")
    assert made["files"] == FILES
    isobit(
        "setup",
        "-Doptimization=1",
        "built",
        made["directory"],
        program="meson",
        env={"PKG_CONFIG_PATH": "/another/package"},
    )
    isobit("-C", "built", program="ninja")
    words = ["--plugin=built/isobit_my-chip_2.so", "--filter=add/f16/exact/s*", "--require=*"]
    report = isobit_json("conform", *words)
    assert report["devices"][0]["id"] == "my-chip_2:0"
    assert digests(report).items() <= digests(cpu).items()


def test_the_printed_commands_work_from_a_tree_with_a_space_in_its_path(installed, tmp_path):
    tree = Installed(shutil.copytree(installed.prefix, tmp_path / "my tree", symlinks=True))
    printed = isobit("new-plugin", "chip", "--directory=-odd one", program=tree.tool).stdout
    *commands, last = (line for line in printed.splitlines() if line.startswith("  "))
    commands += [f"{last} --test-args=--filter=less/i8/*", "meson install -C build"]
    assert "PASS: chip:0 conforms" in isobit("-euc", "\n".join(commands), program="bash").stdout
    assert (tree.lib / "isobit/isobit_chip.so").exists()


def test_the_minimal_backend_stays_under_200_lines():
    assert len((ROOT / "examples/minimal/backend.c").read_text().splitlines()) < 200


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "takes one name"),
        (["a", "b"], "takes one name"),
        (["MyChip"], "lower-case letters"),
        (["../up"], "lower-case letters"),
        ([""], "lower-case letters"),
        (["a" * 65], "up to 64"),
        (["cpu"], "a plugin named 'cpu' is already at"),
        (["chip", "--directory", ""], "--directory is empty"),
        (["chip", "--directory=new/" + "x" * 300], "cannot make the folder new/x"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(words, cause):
    assert cause in refusal("new-plugin", *words)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("name", FILES)
def test_no_file_of_the_users_is_replaced(name):
    Path(name).write_text("mine")
    assert f"{name} is already there" in refusal("new-plugin", "chip", "--directory=.")
    assert "cannot make the folder" in refusal("new-plugin", "chip", f"--directory={name}")
    assert {file.name: file.read_text() for file in Path().iterdir()} == {name: "mine"}

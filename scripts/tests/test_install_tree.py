import re
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, isobit, refusal


def install(prefix, **options):
    return isobit(
        ROOT / "scripts/install_tree.py", prefix, BUILD, program=sys.executable, **options
    )


def test_the_printed_lines_make_the_installed_tree_usable():
    prefix = Path("my prefix").resolve()
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/isobit").write_text("an older release")
    (prefix / "bin/neighbour").write_text("another program")
    output = install("~/my prefix", env={"HOME": str(Path.cwd())}).stdout

    files = [file for file in prefix.rglob("*") if not file.is_dir()]
    assert f"Installed {len(files) - 1} files into {prefix}:" in output
    assert re.search(r"backends .*isobit_cpu\.so", output)
    assert (prefix / "bin/neighbour").read_text() == "another program"
    script = re.findall(r"export .*", output)
    script += ["command -v isobit", "pkg-config --variable=includedir isobit", "isobit devices"]
    lines = isobit("-euc", "\n".join(script), program="bash").stdout.splitlines()
    assert lines[0] == str(prefix / "bin/isobit")
    assert Path(lines[1].replace("\\ ", " ")).resolve() == prefix / "include"
    assert any(line.startswith("cpu:0") for line in lines)


def test_nothing_is_installed_if_one_file_has_no_place():
    Path("prefix").mkdir()
    Path("prefix/share").touch()
    assert "prefix/share is not a folder" in install("prefix", status=2).stderr
    assert list(Path("prefix").iterdir()) == [Path("prefix/share")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["file/prefix"], "file is not a folder"),
        (["a:b"], "a folder with a colon"),
        ([""], "install takes one folder"),
        (["--prefix=there"], "install takes one folder, not '--prefix=there'"),
        (["here", "there"], "install takes one folder, not 'here there'"),
    ],
)
def test_a_bad_prefix_is_refused_before_the_build(words, message):
    Path("file").touch()
    assert message in refusal("install", *words, program=ROOT / "dev")

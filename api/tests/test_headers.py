import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).parent.parent / "include"
STRICT = ["-Wall", "-Wextra", "-pedantic-errors", "-Werror", "-fsyntax-only", f"-I{INCLUDE}"]


def compile_alone(header, *command):
    source = f"#include <{header.relative_to(INCLUDE)}>\nint main(void) {{ return 0; }}\n"
    result = subprocess.run(
        [*command, *STRICT, "-"], input=source, text=True, capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("header", sorted(INCLUDE.rglob("*.h")), ids=lambda path: path.name)
def test_a_c_header_compiles_alone_as_strict_c99_and_as_cpp(header):
    compile_alone(header, "cc", "-xc", "-std=c99", "-Wstrict-prototypes")
    compile_alone(header, "c++", "-xc++", "-std=c++11")


def test_the_c_headers_compile_together():
    # wide.h includes wide_integer.h where it applies.
    headers = [header for header in INCLUDE.rglob("*.h") if header.name != "wide_integer.h"]
    includes = [f"-include{header}" for header in sorted(headers)]
    compile_alone(INCLUDE / "isobit/isobit.h", "cc", "-xc", "-std=c99", *includes)


@pytest.mark.parametrize("name", ["isobit.hpp", "plugin.hpp"])
def test_a_cpp_header_compiles_alone_without_warnings(name):
    compile_alone(INCLUDE / "isobit" / name, "c++", "-xc++", "-std=c++20")

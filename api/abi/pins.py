"""Adds what is new in the C headers to the three files that pin them. It refuses a break."""

import subprocess
import sys
import tempfile
from pathlib import Path

from surface import Surface, output_of

LAYOUTS = Path(__file__).with_name("layouts.txt")
DECLARATIONS = Path(__file__).with_name("declarations.txt")
BASELINE = Path(__file__).with_name("baseline.abi")
HEADING = "# For x86-64 and AArch64. pins.py writes this file.\n"
WITHOUT_PLACES = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--short-locs"]


def pinned() -> dict[str, str]:
    lines = LAYOUTS.read_text(encoding="utf-8").removeprefix(HEADING).splitlines()
    return dict(line.split(" = ") for line in lines)


def broken_facts(surface: Surface, facts: dict[str, str], compiler: str = "cc") -> str:
    """The compiler's complaints about those that no longer hold. It runs no program."""
    lines = [surface.source]
    for expression, value in facts.items():
        struct = expression.removeprefix("sizeof(").removesuffix(")")
        if value.startswith('"'):
            claim = f"__builtin_strcmp({expression}, {value}) == 0"
        elif expression == "ISOBIT_ABI_MINOR" or f"offsetof({struct}, size)" in facts:
            claim = f"{expression} >= {value}"
        else:
            claim = f"(long long)({expression}) == {value}"
        lines.append(f'_Static_assert({claim}, "{expression} has changed");')
    try:
        output_of(compiler, "-xc", "-fsyntax-only", "-", text="\n".join(lines))
    except RuntimeError as error:
        return str(error)
    return ""


def changed_types(surface: Surface, *, additions_too: bool = False) -> str:
    """What abidiff has against the baseline."""
    with tempfile.TemporaryDirectory() as folder:
        stub = Path(folder) / "stub.so"
        (surface if additions_too else surface.without_growth(pinned())).build_stub(stub)
        flags = ["--no-architecture", "--harmless", *([] if additions_too else ["--no-added-syms"])]
        command = ["abidiff", *flags, str(BASELINE), str(stub)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else f"abidiff:\n{result.stdout}{result.stderr}"


def breaks(surface: Surface) -> str:
    gone = {*DECLARATIONS.read_text(encoding="utf-8").splitlines()} - {*surface.declarations()}
    lines = "".join(f"changed or gone: {text}\n" for text in sorted(gone))
    return broken_facts(surface, pinned()) + changed_types(surface) + lines


def record(surface: Surface) -> None:
    lines = [f"{expression} = {value}\n" for expression, value in surface.facts().items()]
    with tempfile.TemporaryDirectory() as folder:
        stub = Path(folder) / "stub.so"
        surface.build_stub(stub)
        flags = [*WITHOUT_PLACES, "--no-architecture", "--type-id-style", "hash"]
        BASELINE.write_text(output_of("abidw", *flags, stub), encoding="utf-8")
    DECLARATIONS.write_text("\n".join(surface.declarations()) + "\n", encoding="utf-8")
    LAYOUTS.write_text(HEADING + "".join(lines), encoding="utf-8")


def main() -> None:
    surface = Surface.read()
    if problems := breaks(surface):
        sys.exit(f"{problems}\nThis would break released programs; see docs/compatibility.md.")
    record(surface)


if __name__ == "__main__":
    main()

"""Writes the types of the ops' functions, from the catalogue, into the package that was built."""

import sys
from pathlib import Path
from textwrap import indent
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from isobit._catalogue import Entry

HEAD = """\
from collections.abc import Sequence
from typing import Any, Literal, overload

from numpy.typing import NDArray

from isobit._native import Device
from isobit._tensor import Tensor
"""


def declaration(entry: "Entry", kind: str) -> str:
    """For a first input, and so a result, of this kind."""
    words: list[str] = []
    for parameter in entry.signature().parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY:
            if not any(word.startswith("*") for word in words):
                words.append("*")
            words.append(f"{parameter.name}: {parameter.annotation} = None")
            continue
        star = "*" if parameter.kind == parameter.VAR_POSITIONAL else ""
        default = " = None" if parameter.default is None else ""
        words.append(f"{star}{parameter.name}: {'Any' if words else kind}{default}")
        if parameter.kind == parameter.POSITIONAL_ONLY:
            words.append("/")
    docstring = indent(f'"""{entry.docstring()}\n"""', "    ")
    return f"def {entry.name}({', '.join(words)}) -> {kind}:\n{docstring}\n"


def declarations(entry: "Entry") -> str:
    follows_input = entry.required_inputs > 0 and not entry.is_variadic and not entry.is_sparse
    if not follows_input or len(entry.outputs) > 1:
        return declaration(entry, "Any")
    return "".join(
        f"@overload\n{declaration(entry, kind)}" for kind in ("Tensor", "NDArray[Any]", "Any")
    )


def main() -> None:
    stub = Path(sys.argv[1]).resolve()
    # The package's own __init__ needs NumPy, which the build does not.
    package = sys.modules["isobit"] = ModuleType("isobit")
    package.__path__ = [str(stub.parent)]
    from isobit._catalogue import ENTRIES

    parts = [HEAD, f"__all__ = {list(ENTRIES)}\n", *map(declarations, ENTRIES.values())]
    stub.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()

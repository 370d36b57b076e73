"""Reads what the C headers declare: their structs, constants and functions."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CURRENT = (ROOT / "api/include", ROOT / "host/mpi/include")
# These hold nothing that crosses the ABI, or nothing that is promised.
LEFT_OUT = {"arithmetic", "draft", "scalar", "scalar.h"}
COMPILED_IN = {"isobit_dtype_info", "ISOBIT_DTYPE_TABLE", "ISOBIT_EXPORT"}
# The real type differs between MPI libraries.
MPI_STAND_IN = "typedef struct communicator* MPI_Comm;\n"

STRUCT = re.compile(r"typedef struct (isobit_\w+) \{(.*?)\} \1;", re.DOTALL)
FIELD_NAME = re.compile(r"\(\*(\w+)\)\(|(\w+)(?:\[\w+\])?$")
CONSTANT = re.compile(r"^#define (ISOBIT_\w+) +(\S.*)$", re.MULTILINE)
FUNCTION = re.compile(r"^ISOBIT_EXPORT\s+([^;(]*?(\w+)\([^;]*);", re.MULTILINE)
INLINE = re.compile(r"^(?:ISOBIT_INLINE|static inline) ([^{]*)\{", re.MULTILINE)
ALIAS = re.compile(r"^typedef [^{;]*;", re.MULTILINE)
MACRO = re.compile(r"^#define ISOBIT_(?!ABI_MINOR|DTYPE_TABLE)\S+ +\S.*", re.MULTILINE)
DTYPE_ROW = re.compile(r'\{"\w+", "\w+",[^}]*\}')


def output_of(*command: str | Path, text: str = "") -> str:
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def promised_headers(folder: Path) -> list[Path]:
    return sorted(
        file for file in folder.rglob("*.h") if not LEFT_OUT & {*file.relative_to(folder).parts}
    )


def without_comments(file: Path) -> str:
    text = re.sub(r"/\*.*?\*/", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
    return re.sub(r" *\\\n *", " ", text)


def fields_of(body: str) -> dict[str, str]:
    """Each field's name and declaration."""
    fields = {}
    for declaration in filter(None, map(str.strip, body.split(";"))):
        found = FIELD_NAME.search(declaration)
        if found is None:
            raise ValueError(f"cannot find the field's name in '{declaration}'")
        fields[found[1] or found[2]] = declaration
    return fields


@dataclass(frozen=True)
class Surface:
    source: str  # All the headers as one file, with no comments.

    @staticmethod
    def read(folders: tuple[Path, ...] = CURRENT) -> "Surface":
        headers = {
            str(file.relative_to(folder)): file
            for folder in folders
            for file in promised_headers(folder)
        }

        def paste(name: str) -> str:
            if name not in headers:
                return ""
            text = without_comments(headers.pop(name)).replace("#include <mpi.h>", MPI_STAND_IN)
            return re.sub(r"#include <(isobit/.*)>", lambda found: paste(found[1]), text)

        return Surface("".join(map(paste, list(headers))))

    @property
    def structs(self) -> dict[str, list[str]]:
        found = STRUCT.findall(self.source)
        return {name: list(fields_of(body)) for name, body in found if name not in COMPILED_IN}

    @property
    def functions(self) -> dict[str, str]:
        return {name: prototype for prototype, name in FUNCTION.findall(self.source)}

    def facts(self) -> dict[str, str]:
        """Every size, offset and constant as a C expression, with its value."""
        expressions = []
        for struct, fields in self.structs.items():
            expressions += [f"sizeof({struct})", f"_Alignof({struct})"]
            expressions += [f"offsetof({struct}, {field})" for field in fields]
        constants = dict(CONSTANT.findall(self.source))
        texts = {name: value.strip() for name, value in constants.items() if value[0] == '"'}
        expressions += [name for name in constants if name not in {*texts, *COMPILED_IN}]
        prints = "".join(f'printf("%lld\\n", (long long)({one}));\n' for one in expressions)
        program = f"{self.source}\n#include <stdio.h>\nint main(void) {{\n{prints}}}\n"
        with tempfile.TemporaryDirectory() as folder:
            output_of("cc", "-xc", "-", "-o", f"{folder}/facts", text=program)
            return dict(zip(expressions, output_of(f"{folder}/facts").split(), strict=True)) | texts

    def declarations(self) -> list[str]:
        """The text that programs are written against, with that of <isobit/scalar.h>."""
        scalar = "".join(map(without_comments, sorted(CURRENT[0].glob("isobit/scalar/*.h"))))
        found = list(self.functions.values())
        for pattern in (INLINE, ALIAS, MACRO, DTYPE_ROW):
            found += pattern.findall(self.source + scalar)
        for name, body in STRUCT.findall(self.source):
            found += [f"{name}: {field}" for field in fields_of(body).values()]
        return [" ".join(text.split()).replace("( ", "(") for text in found]

    def without_growth(self, known: dict[str, str]) -> "Surface":
        """Cuts each struct that can grow back to the fields that `known` has facts on."""

        def cut(found: re.Match[str]) -> str:
            name, fields = found[1], fields_of(found[2])
            if f"offsetof({name}, size)" not in known:
                return found[0]
            kept = [text for field, text in fields.items() if f"offsetof({name}, {field})" in known]
            return f"typedef struct {name} {{ {'; '.join(kept)}; }} {name};"

        return Surface(STRUCT.sub(cut, self.source))

    def build_stub(self, library: Path) -> None:
        """A library whose debug information has every type, also those that only plugins see."""
        lines = [self.source, *(f"{prototype} {{}}" for prototype in self.functions.values())]
        lines += [f"void uses_{name}({name}* one) {{}}" for name in self.structs]
        source = library.with_suffix(".c")
        source.write_text("\n".join(lines), encoding="utf-8")
        output_of("cc", "-w", "-g", "-shared", "-fPIC", "-nostdlib", source, "-o", library)

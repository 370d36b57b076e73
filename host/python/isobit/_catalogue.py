"""The host's catalogue of ops. The build reads it too, without NumPy."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import fill

from isobit import _native

VALUES, MASK, INDICES = range(3)
# A sparse matrix is three inputs, or three outputs.
MATRIX_PARTS = 3
ATTRIBUTE_TYPES = {
    1: "bool",
    2: "int | Sequence[int]",
    3: "complex | Sequence[float]",
    4: "str",
    5: "int",
}
SETTINGS = {
    "device": ("Device | str", "where to compute; by default where the inputs are"),
    "mode": ('Literal["exact", "fast"]', "exact by default; fast keeps to a bound instead"),
    "out_dtype": ("Any", 'such as "f32" or numpy.float32, where the op has a choice'),
    "out": ("Any", "an array to write the result to"),
    "threads": ("int", "at most this many; it changes no bit"),
    "chunk": ("int", "about how many elements a task takes; it changes no bit"),
}


@dataclass(frozen=True)
class Entry:
    native: _native.Op
    name: str
    summary: str
    guarantee: str
    inputs: list[str]
    roles: list[int]
    required_inputs: int
    outputs: list[str]
    dtypes: list[int]
    attributes: dict[str, tuple[int, str]]
    is_variadic: bool
    is_sparse: bool

    def role(self, index: int) -> int:
        return self.roles[min(index, len(self.roles) - 1)] if self.roles else VALUES

    @property
    def input_names(self) -> list[str]:
        """As Python takes them."""
        return ["matrix", *self.inputs[MATRIX_PARTS:]] if self.is_sparse else self.inputs

    @property
    def keywords(self) -> dict[str, tuple[str, str]]:
        """The type and the meaning of each."""
        own = {
            name: (ATTRIBUTE_TYPES[kind], text) for name, (kind, text) in self.attributes.items()
        }
        lacking = "out" if self.is_sparse else ""
        return own | {name: setting for name, setting in SETTINGS.items() if name != lacking}

    def signature(self) -> inspect.Signature:
        return inspect.Signature(list(self._parameters()))

    def _parameters(self) -> Iterable[inspect.Parameter]:
        parameter = inspect.Parameter
        optional = len(self.inputs) - self.required_inputs
        for index, name in enumerate(self.input_names):
            default = None if index >= len(self.input_names) - optional else parameter.empty
            if self.is_variadic and index == len(self.inputs) - 1:
                yield parameter(name, parameter.VAR_POSITIONAL)
            elif name in self.attributes:
                yield parameter(f"{name}_array", parameter.POSITIONAL_ONLY, default=default)
            else:
                yield parameter(name, parameter.POSITIONAL_OR_KEYWORD, default=default)
        for name, (kind, _) in self.keywords.items():
            yield parameter(name, parameter.KEYWORD_ONLY, default=None, annotation=f"{kind} | None")

    def docstring(self) -> str:
        lines = [f"{self.name}: {self.summary}.", "", f"In exact mode: {self.guarantee}."]
        names = [row[0] for row in _native.list_dtypes()]
        lines.append(fill(f"Dtypes: {', '.join(names[code - 1] for code in self.dtypes)}.", 88))
        lines += ["", "Keywords:"]
        for name, (_, text) in self.keywords.items():
            lines.append(
                fill(f"{name}: {text}", 88, initial_indent="    ", subsequent_indent=" " * 8)
            )
        return "\n".join(lines)


ENTRIES = {entry.name: entry for entry in (Entry(op, **op.describe()) for op in _native.list_ops())}

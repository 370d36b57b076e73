"""Writes the generated headers of <isobit/arithmetic/functions/...>, after checking their bounds.

With --check it changes nothing, and fails if a header is not what it would write.
"""

import argparse
import struct
import sys
import textwrap
from pathlib import Path

from mpmath import mp  # type: ignore[import-untyped]
from polynomials import Real, fit, targets

FOLDER = Path(__file__).resolve().parents[2] / "api/include/isobit/arithmetic/functions"
LIMBS = 16
# Reducing the largest f64 reads this far.
TWO_OVER_PI_LIMBS = 50
# Of each series of random_normal, in f32.
SINGLE_TERMS = 5


def header(name: str, summary: str, include: str, lines: list[str]) -> tuple[Path, str]:
    guard = f"ISOBIT_ARITHMETIC_FUNCTIONS_{name.upper()}_H"
    text = [
        f"/* {summary}\n * Written by scripts/functions/generate.py; do not edit. */",
        f"#ifndef {guard}\n#define {guard}\n\n#include <isobit/arithmetic/{include}.h>\n",
        "/* clang-format off */",
        *lines,
        "/* clang-format on */\n\n#endif\n",
    ]
    return FOLDER / f"{name}.h", "\n".join(text)


def array(kind: str, name: str, comment: str, values: list[str]) -> str:
    body = textwrap.fill(", ".join(values), 100, initial_indent="  ", subsequent_indent="  ")
    return f"\n/* {comment} */\nISOBIT_TABLE {kind} isobit_{name}[{len(values)}] = {{\n{body}}};"


def cut(value: Real, *places: int) -> list[float]:
    """Cuts pieces off at each of these binary places, and ends with the rounded rest."""
    pieces = []
    for place in places:
        piece = mp.ldexp(mp.floor(mp.ldexp(value, place)), -place)
        assert float(piece) == piece
        pieces.append(float(piece))
        value -= piece
    return [*pieces, float(value)]


def pair(value: Real) -> list[float]:
    return [float(value), float(value - float(value))]


def horner(name: str, variable: str, coefficients: list[float]) -> list[str]:
    *rest, top = coefficients
    steps = (f"  {name} = isobit_mul_add({name}, {variable}, {c!r});" for c in reversed(rest))
    return [f"  isobit_real {name} = {top!r};", *steps]


def evaluation(coefficients: list[float], is_split: bool) -> list[str]:
    if not is_split:
        return [*horner("sum", "x", coefficients), "  return sum;"]
    return [
        "  const isobit_real square = x * x;",
        *horner("even", "square", coefficients[::2]),
        *horner("odd", "square", coefficients[1::2]),
        "  return isobit_mul_add(odd, x, even);",
    ]


def polynomial_lines() -> list[str]:
    lines = []
    for target in targets():
        coefficients, error = fit(target)
        lines += [
            f"\n/* {target.formula}, on [{target.low}, {target.high}].",
            f" * Its relative error is under 2^{int(error * 10) / 10}, roundings included. */",
            f"ISOBIT_INLINE isobit_real isobit_{target.name}_polynomial(isobit_real x) {{",
            *evaluation(coefficients, target.is_split),
            "}",
        ]
    return lines


def table_lines() -> list[str]:
    constants = {
        "LN2": pair(mp.ln2),
        "LOG2_E": pair(1 / mp.ln2),
        "PI": [float(mp.pi)],
        "INVERSE_PI": [float(1 / mp.pi)],
        "PI_PIECE": cut(mp.pi, 30, 62),
        "LN2_PIECE": cut(mp.ln2, 42),
        "EXP_STEP": cut(mp.ln2 / 256, 43),
        "SIN_STEP": cut(mp.pi / 512, 32, 57),
    }
    tables = [
        ("inverse_table", "1 / j, from j = 1.", [pair(mp.one / j) for j in range(1, 16)]),
        ("exp_table", "2^(j / 256).", [pair(mp.power(2, j / 256)) for j in range(256)]),
        (
            "log_table",
            "-log(j / 512) from j = 362. The high parts are multiples of 2^-42.",
            [cut(-mp.log(j / 512), 42) for j in range(362, 725)],
        ),
        ("sin_table", "sin(j pi / 512).", [pair(mp.sinpi(j / 512)) for j in range(768)]),
        ("erf_table", "erf(j / 128).", [pair(mp.erf(j / 128)) for j in range(769)]),
        (
            "erf_slope_table",
            "The derivative of erf at j / 128.",
            [pair(2 * mp.exp(-((j / 128) ** 2)) / mp.sqrt(mp.pi)) for j in range(769)],
        ),
    ]
    return [
        f"#define ISOBIT_{name}_{index} ({piece!r})"
        for name, pieces in constants.items()
        for index, piece in enumerate(pieces)
    ] + [
        array("double", name, comment, [repr(part) for row in rows for part in row])
        for name, comment, rows in tables
    ]


def digit_lines() -> list[str]:
    constants = [
        ("LN2", mp.ln2, LIMBS),
        ("LOG2_E", 1 / mp.ln2, LIMBS),
        ("HALF_PI", mp.pi / 2, LIMBS),
        ("ERF_SLOPE", 2 / mp.sqrt(mp.pi), LIMBS),
        ("PHI_SLOPE", 1 / mp.sqrt(2 * mp.pi), LIMBS),
        ("TWO_OVER_PI", 2 / mp.pi, TWO_OVER_PI_LIMBS),
    ]
    lines = [f"#define ISOBIT_MOST_LIMBS {LIMBS}"]
    limbs: list[str] = []
    for name, value, count in constants:
        lines.append(f"#define ISOBIT_DIGITS_OF_{name} {len(limbs)}")
        limbs += [f"0x{int(mp.ldexp(value, 32 * at)) % 2**32:08X}u" for at in range(count)]
    comment = "Each constant starts with its integer part, at the place that its name gives."
    return [*lines, array("uint32_t", "digits", comment, limbs)]


def in_both_widths(value: Real) -> list[str]:
    """Returns the bits of the nearest f64 and the nearest f32."""
    with mp.workprec(24):
        single = float(+value)
    return [
        f"0x{struct.pack(code, x).hex().upper()}u" for code, x in [(">d", value), (">f", single)]
    ]


def taylor_lines() -> list[str]:
    def turn(n: int) -> Real:
        return (-1) ** (n // 2) * (mp.pi / 2) ** n / mp.factorial(n)

    series = [
        ("radius", "-4 atanh(s) / s, with y = s^2", [mp.mpf(-4) / n for n in range(1, 20, 2)]),
        ("cosine", "cos(x pi / 2), with y = x^2", [turn(n) for n in range(0, 18, 2)]),
        ("sine", "sin(x pi / 2) / x, with y = x^2", [turn(n) for n in range(1, 18, 2)]),
    ]
    lines = [
        "ISOBIT_INLINE uint64_t isobit_log_four(isobit_dtype dtype) {",
        "  return dtype == ISOBIT_F64 ? {} : {};\n}}".format(*in_both_widths(mp.log(4))),
    ]
    for name, formula, coefficients in series:
        lines.append(f"\n/* {formula}. */")
        lines.append(
            f"ISOBIT_INLINE uint64_t isobit_{name}_series(isobit_dtype dtype, uint64_t y) {{"
        )
        lines.append("  uint64_t sum;\n  if (dtype == ISOBIT_F64) {")
        for width, count in enumerate([len(coefficients), SINGLE_TERMS]):
            *rest, top = (in_both_widths(c)[width] for c in coefficients[:count])
            lines.append(f"    sum = {top};")
            lines += [f"    sum = isobit_step_horner(dtype, sum, y, {c});" for c in reversed(rest)]
            lines.append("  } else {" if width == 0 else "  }\n  return sum;\n}")
    return lines


def check_distance_from_zeros() -> None:
    """No f32 in (0, 2^20] may lie within 2^-40 of a positive multiple of pi / 2."""
    places = 100
    step = int(mp.ldexp(mp.pi / 2, places))
    for multiple in range(step, 2 ** (20 + places) + step, step):
        spacing = 1 << (multiple.bit_length() - 24)
        if min(multiple % spacing, -multiple % spacing) < 1 << (places - 39):
            raise ValueError(f"an f32 is too close to {multiple // step} pi / 2")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    check_distance_from_zeros()
    lanes, function = "functions/lanes", "functions/function"
    for path, text in [
        header("polynomials", "The estimates' polynomials, lanewise.", lanes, polynomial_lines()),
        header("tables", "Constants in pieces, and tables of pairs.", lanes, table_lines()),
        header("digits", "Constants in limbs of 32 bits, cut off.", function, digit_lines()),
        header("taylor", "The series of random_normal, in f64 or f32.", "steps", taylor_lines()),
    ]:
        if not check:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            print(f"{path} is stale; run {sys.argv[0]}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

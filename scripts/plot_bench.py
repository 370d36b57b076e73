"""Draws the ratios in files from `isobit bench --json` as an SVG bar chart.

python3 scripts/plot_bench.py gpu.json cpu.json --filter 'matmul/*' -o ratios.svg
"""

import argparse
import json
import math
from dataclasses import dataclass
from fnmatch import fnmatchcase
from html import escape
from pathlib import Path

# Each has a contrast of at least 3 to 1 with both white and black, as the page may be either.
INK = "#767f8b"
COLOURS = ["#2f81d8", "#d0691a", "#1f9470", "#a668c9", "#d4526e", "#8f8a1e"]
LINE = 16
LETTER = 7.3
PLOT_WIDTH = 480


@dataclass(frozen=True)
class Bar:
    name: str
    series: str
    ratio: float


def read_bars(file: Path, mode: str) -> list[Bar]:
    """Leaves out the results that have no peer."""
    bars = []
    for result in json.loads(file.read_text(encoding="utf-8"))["results"]:
        if result["mode"] != mode or result["ratio"] is None:
            continue
        series = f"{result['hardware']} ({result['device']})"
        if result["threads_set"]:
            series += f", threads {result['threads']}"
        if result["chunk"] is not None:
            series += f", chunk {result['chunk']}"
        bars.append(Bar(result["name"], series, float(result["ratio"])))
    return bars


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} fill="{colour}" opacity="{opacity}"/>'


def draw(bars: list[Bar], title: str) -> str:
    """Bars start at 1 on a logarithmic scale, so twice as slow is as long as twice as fast."""
    ratios = {(bar.name, bar.series): bar.ratio for bar in bars}
    names = list(dict.fromkeys(bar.name for bar in bars))
    all_series = dict.fromkeys(bar.series for bar in bars)
    colours = {series: COLOURS[index % len(COLOURS)] for index, series in enumerate(all_series)}
    least = math.floor(math.log2(min(*ratios.values(), 0.5)))
    most = math.ceil(math.log2(max(*ratios.values(), 2)))
    labels_end = LINE + LETTER * max(map(len, names))
    left = labels_end + 3 * LINE

    def x_of(ratio: float) -> float:
        return left + PLOT_WIDTH * (math.log2(ratio) - least) / (most - least)

    parts = [text(LINE, LINE, title)]
    y = 1.5 * LINE
    for series, colour in colours.items():
        parts += [box(LINE, y + 2, 12, 12, colour), text(2 * LINE + 2, y + 12, series)]
        y += LINE
    top = y = y + 1.5 * LINE
    for name in names:
        parts.append(text(labels_end, y + 12, name, "end"))
        for series, colour in colours.items():
            if (ratio := ratios.get((name, series))) is None:
                continue
            start, end = sorted([x_of(1), x_of(ratio)])
            parts.append(box(start, y + 2, max(end - start, 1), LINE - 3, colour))
            x, anchor = (end + 4, "start") if ratio >= 1 else (start - 4, "end")
            parts.append(text(x, y + 12, f"{ratio:.{2 if ratio >= 0.1 else 3}f}", anchor))
            y += LINE
        y += LINE / 2
    grid = []
    for power in range(least, most + 1):
        x = x_of(2.0**power)
        label = str(2**power) if power >= 0 else f"1/{2**-power}"
        grid += [box(x - 0.5, top, 1, y - top, INK, 0.25 if power else 1)]
        grid += [text(x, top - 4, label, "middle")]
    width = math.ceil(left + PLOT_WIDTH + 3 * LINE)
    size = f'width="{width}" height="{y:.0f}" viewBox="0 0 {width} {y:.0f}"'
    style = f'fill="{INK}" font-family="monospace" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
    return "\n".join([opening, f"<title>{escape(title)}</title>", *grid, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="a later result replaces an earlier")
    parser.add_argument("-o", "--output", required=True, type=Path)
    parser.add_argument("--filter", action="append", metavar="GLOB", help="names, in this order")
    parser.add_argument("--mode", choices=["exact", "fast"], default="exact")
    parser.add_argument(
        "--title", default="The peer's time over isobit's; above 1, isobit is faster"
    )
    arguments = parser.parse_args()
    bars = []
    for file in arguments.files:
        try:
            bars += read_bars(file, arguments.mode)
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"{file} is not the output of `isobit bench --json`: {error}")
    chosen = []
    for glob in arguments.filter or ["*"]:
        matching = [bar for bar in bars if fnmatchcase(bar.name, glob)]
        if not matching:
            parser.error(f"no result in {arguments.mode} mode has a ratio and matches '{glob}'")
        chosen += matching
    arguments.output.write_text(draw(chosen, arguments.title), encoding="utf-8")


if __name__ == "__main__":
    main()

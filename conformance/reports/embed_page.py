"""Writes the header that holds the report page's style and its sections from the manual.

Those sections may use headings, paragraphs, quotes, lists, `code` and *emphasis*.
"""

import html
import re
import sys
from pathlib import Path

SECTIONS = ["Bounds", "What a pass does not prove"]


def inline(text: str) -> str:
    text = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text, quote=False))
    return re.sub(r"\*([^*]+)\*", r"<em>\1</em>", text)


def block(text: str) -> str:
    if text.startswith("- "):
        items = "".join(f"<li>{inline(line[2:])}</li>\n" for line in text.splitlines())
        return f"<ul>\n{items}</ul>\n"
    for mark, tag in {"### ": "h3", "> ": "blockquote"}.items():
        if text.startswith(mark):
            return f"<{tag}>{inline(text.removeprefix(mark))}</{tag}>\n"
    if text.startswith(("|", "```", "#")) or "](" in text:
        sys.exit(f"the report page cannot show this part of the manual:\n{text}")
    return f"<p>{inline(text)}</p>\n"


def section(manual: str, title: str) -> str:
    _, found, rest = manual.partition(f"\n## {title}\n")
    if not found:
        sys.exit(f"the manual has no section '{title}'")
    blocks = rest.partition("\n## ")[0].strip().split("\n\n")
    anchor = title.lower().replace(" ", "-")
    return f"<h2 id={anchor}>{title}</h2>\n" + "".join(map(block, blocks))


def main() -> None:
    style, manual = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:3])
    parts = {"style": style, "sections": "".join(section(manual, title) for title in SECTIONS)}
    lines = [
        f'inline constexpr const char* page_{name} = R"page({text})page";\n'
        for name, text in parts.items()
    ]
    Path(sys.argv[3]).write_text("#pragma once\n" + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()

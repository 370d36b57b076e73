"""Writes the header that holds the files of a new plugin's project, and where its SDK lies."""

import argparse
from pathlib import Path


def literal(text: str) -> str:
    return f'R"text({text})text"'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--bin-to-lib", required=True)
    arguments = parser.parse_args()
    lines = [
        "#pragma once",
        "#include <string_view>",
        "#include <utility>",
        f"inline constexpr std::string_view bin_to_lib = {literal(arguments.bin_to_lib)};",
        "inline constexpr std::pair<std::string_view, std::string_view> template_files[] = {",
        *(f'{{"{file.name}", {literal(file.read_text("utf-8"))}}},' for file in arguments.files),
        "};",
    ]
    arguments.output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

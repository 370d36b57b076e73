"""Writes isobit(1) from what the command's --help prints, so that the two cannot differ."""

import re
import subprocess
import sys
from pathlib import Path

STATUSES = {
    "0": "Success.",
    "1": "A check failed, in conform or compare; or solve did not converge.",
    "2": "Bad usage, bad input or a device error. The cause is on standard error.",
}
VARIABLES = {
    "ISOBIT_PLUGIN_PATH": "Folders of plugins, with colons between them. They are searched before "
    "the folder isobit beside the library.",
    "ISOBIT_LOG": "warning, info or debug: writes messages up to that level to standard error.",
    "ISOBIT_TRACE": "A file for a timeline of the run, in the Trace Event format.",
    "NO_COLOR": "Turns colours off.",
}
# Two spaces or more end a flag's form, and its text may go on in lines that start with no dash.
FLAG = re.compile(r"^  (-.*?)(?:  +|\n +| (?=[a-z]))(.*(?:\n {3,}.*)*)", re.MULTILINE)


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"[^\x00-\x7f]", lambda letter: rf"\[u{ord(letter[0]):04X}]", text)


def entries(texts: dict[str, str]) -> list[str]:
    return [f".TP\n\\fB{escaped(name)}\\fR\n{escaped(text)}" for name, text in texts.items()]


def command_section(help_text: str) -> list[str]:
    usage, summary, rest = help_text.split("\n\n", 2)
    flags, example = rest.split("\nExample:\n")
    forms = {
        re.sub(r" \[ (--\S+) \]", r", \1", form): " ".join(text.split())
        for form, text in FLAG.findall(flags)
    }
    return [
        f".SS {escaped(usage.removeprefix('Usage: '))}",
        escaped(summary),
        *entries(forms),
        ".PP\nExample:\n.IP\n.EX",
        *(escaped(line.strip()) for line in example.splitlines()),
        ".EE",
    ]


def main() -> None:
    def ask(*words: str) -> str:
        return subprocess.check_output([sys.argv[1], *words], encoding="utf-8")

    overview = ask("--help")
    lines = [
        f'.TH ISOBIT 1 "" "{ask("--version").strip()}" "User Commands"\n.nh\n.ad l',
        ".SH NAME\nisobit \\- " + overview.splitlines()[0].removeprefix("isobit: "),
        ".SH SYNOPSIS\n.B isobit\n.I COMMAND\n.RI [ FLAGS ]",
        ".SH COMMANDS",
    ]
    for command in re.findall(r"^  ([a-z-]+)  +[A-Z]", overview, re.MULTILINE):
        lines += command_section(ask(command, "--help"))
    lines += [".SH EXIT STATUS", *entries(STATUSES), ".SH ENVIRONMENT", *entries(VARIABLES)]
    lines += [".SH SEE ALSO\nThe manual, in share/doc/isobit of the installed tree."]
    Path(sys.argv[2]).write_text("\n".join(lines) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()

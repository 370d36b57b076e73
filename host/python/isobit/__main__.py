"""The `isobit` command, which lies beside the library."""

import os
import signal
import sys
from pathlib import Path

from isobit import _native


def main() -> None:
    folder = Path(_native.library_path()).resolve().parent
    # In a wheel, under a prefix, and in a build tree.
    places = [
        folder / "bin",
        folder.parent / "bin",
        folder.parents[1] / "bin",
        folder.parent / "tools",
    ]
    programs = [place / "isobit" for place in places if (place / "isobit").is_file()]
    if not programs:
        print(f"isobit: the command is not installed beside {folder}", file=sys.stderr)
        sys.exit(2)
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(programs[0], ["isobit", *sys.argv[1:]])


if __name__ == "__main__":
    main()

"""Both sides of `isobit bench` for python/*: calls of isobit's add, and of NumPy's.

tools/bench/python_peer.hpp describes how it is asked.
"""

import importlib
import sys
from pathlib import Path

from serving import serve


class Calls:
    def open(self, device: str) -> str:
        # The package of this build tree goes before any that is installed.
        sys.path.insert(0, str(Path(__file__).resolve().parent / "../../../host/python"))
        isobit, numpy = map(importlib.import_module, ["isobit", "numpy"])
        array = numpy.ones(1, numpy.float32)
        own = array if device.startswith("cpu:") else isobit.asarray(array, device)
        self.sides = {"isobit": (isobit.add, own), "numpy": (numpy.add, array)}
        return str(numpy.__version__)

    def run(self, side: str, count: str) -> None:
        add, x = self.sides[side]
        for _ in range(int(count)):
            add(x, x)


if __name__ == "__main__":
    serve(lambda _: Calls())

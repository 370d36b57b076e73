"""Builds the file readers' libFuzzer targets with AddressSanitizer and UBSan, and runs them."""

import argparse
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

from tidy import ROOT

READERS = [
    *(f"host/files/{name}.cpp" for name in ["file_io", "formats", "npy", "safetensors", "text_io"]),
    *(f"host/files/mtx_{part}.cpp" for part in ["header", "reader", "writer"]),
    "host/errors.cpp",
    "host/process.cpp",
    "host/sparse/pattern.cpp",
    "host/sparse/triplets.cpp",
]
FLAGS = (
    "-std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS"
    " -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
)


def mtx_seeds() -> list[bytes]:
    bodies = [
        "coordinate real general\n% note\n2 3 4\n2 3 1.0D+00\n1 1 -inf\n2 3 +.5e-400\n1 2 nan(0x1)",
        "coordinate integer symmetric\r\n3 3 3\r\n2 1 7\r\n1 3 -2\r\n3 3 1\r\n",
        "coordinate pattern general\n2 2 2\n1\t2\n1 2\n",
        "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 2 -3\n",
        "array real skew-symmetric\n3 3\n1\n2\n3\n",
        "array complex general\n2 1\n1 2\n3 4\n",
    ]
    seeds = [f"%%MatrixMarket matrix {body}".encode() for body in bodies]
    return [*seeds, gzip.compress(seeds[0], mtime=0), gzip.compress(seeds[1], 0, mtime=0) * 2]


def npy_seeds() -> list[bytes]:
    def npy(version: int, descr: str, shape: tuple[int, ...], data_bytes: int) -> bytes:
        header = repr({"descr": descr, "fortran_order": version == 2, "shape": shape}).encode()
        length = len(header).to_bytes(2 if version == 1 else 4, "little")
        return b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(data_bytes)

    return [npy(1, "<f4", (2, 3), 24), npy(2, ">c8", (), 8), npy(3, "|V1", (3,), 3)]


def safetensors_seeds() -> list[bytes]:
    def entry(dtype: str, size: int, begin: int, end: int) -> object:
        return {"dtype": dtype, "shape": [size], "data_offsets": [begin, end]}

    def matrix(prefix: str) -> dict[str, object]:
        return {
            prefix + "offsets": entry("I32", 2, 0, 8),
            prefix + "columns": entry("I32", 1, 8, 12),
            prefix + "values": entry("F32", 1, 12, 16),
            "__metadata__": {prefix + "column_count": "2"},
        }

    data = bytes([0, 0, 0, 0, 1, 0, 0, 0]) + bytes(8)
    seeds = []
    for tensors in [{"l": entry("F64", 2, 0, 16)}, matrix(""), matrix("l_")]:
        header = json.dumps(tensors).encode()
        seeds += [len(header).to_bytes(8, "little") + header + data, header + b"\0" + data]
    return seeds


SEEDS = {"mtx": mtx_seeds, "npy": npy_seeds, "safetensors": safetensors_seeds}


def build(folder: Path) -> None:
    def object_of(source: str) -> str:
        return source.replace("/", "_") + ".o"

    root = os.path.relpath(ROOT, folder)
    targets = {name: f"host/fuzz/{name}.cpp" for name in SEEDS}
    lines = [
        "rule compile",
        f"  command = clang++ {FLAGS} -I{root} -I{root}/api/include -MD -MF $out.d -c $in -o $out",
        "  depfile = $out.d",
        "rule link",
        f"  command = clang++ {FLAGS} $in -o $out -lfmt -lz",
    ]
    for source in [*READERS, *targets.values()]:
        lines.append(f"build {object_of(source)}: compile {root}/{source}")
    for name, source in targets.items():
        lines.append(f"build {name}: link {' '.join(map(object_of, [source, *READERS]))}")
    (folder / "build.ninja").write_text("\n".join(lines) + "\n")
    cores = len(os.sched_getaffinity(0))
    subprocess.run(["ninja", "-C", folder, f"-j{cores}"], check=True)


def fuzz(folder: Path, name: str, seconds: int) -> bool:
    corpus = folder / f"{name}-corpus"
    corpus.mkdir(exist_ok=True)
    for index, seed in enumerate(SEEDS[name]()):
        (corpus / f"seed-{index}").write_bytes(seed)
    # Older sanitizer runtimes die at start where the kernel randomises over 28 bits of an address.
    fixed = ["setarch", "-R"]
    if subprocess.run([*fixed, "true"], capture_output=True, check=False).returncode != 0:
        fixed = []
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-malloc_limit_mb=64"]
    command = [*fixed, str(folder / name), *limits, f"-artifact_prefix={folder}/{name}-"]
    return subprocess.run([*command, str(corpus)], check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", action="append", choices=SEEDS, help="a format; all by default")
    parser.add_argument("--seconds", type=int, default=60, help="for each; 60 by default")
    arguments = parser.parse_args()
    folder = arguments.build.resolve() / "fuzz"
    folder.mkdir(parents=True, exist_ok=True)
    build(folder)
    failed = [name for name in arguments.only or SEEDS if not fuzz(folder, name, arguments.seconds)]
    print(f"failed: {', '.join(failed)}; the inputs are in {folder}" if failed else "nothing found")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

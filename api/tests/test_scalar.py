"""<isobit/scalar.h> has the oracle's bits, and compiles where it says that it does."""

import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, digests, isobit, isobit_json

INCLUDE = ROOT / "api/include"
HELPERS = {"is_nan", "rank", "fits", "widen", "narrow"}
# Each op's name, and how many elements it takes.
OPS = {
    name: parameters.count("uint64_t")
    for file in INCLUDE.glob("isobit/scalar/*.h")
    for name, parameters in re.findall(
        r"INLINE \w+ isobit_scalar_(\w+)\((.*?)\)", file.read_text(), re.S
    )
    if name not in HELPERS
}


@pytest.mark.parametrize("build", ["scalar", "scalar_no_f64"])
def test_every_op_conforms_in_every_real_dtype(cpu, build):
    report = isobit_json("conform", "--mode=exact", f"--plugin={BUILD}/api/tests/isobit_{build}.so")
    assert digests(report)
    assert len(OPS) == 28
    for case in report["devices"][0]["cases"]:
        if case["name"].split("/")[0] in OPS and not re.search("c64|c128|native-", case["name"]):
            assert (case["status"], case["digest"]) == ("passed", digests(cpu)[case["name"]]), case


@pytest.mark.parametrize(
    ("start", "command"),
    [
        ("__kernel void all(__global", "clang-15 -xcl -cl-std=CL1.2 -target spir64 -fsyntax-only"),
        ("__global__ void all(", "nvcc -x=cu --fmad=false --ptx"),
    ],
    ids=["opencl", "cuda"],
)
def test_it_compiles_for_a_gpu(start, command):
    compiler, *flags = command.split()
    if shutil.which(compiler) is None:
        pytest.skip(f"there is no {compiler}")
    calls = [
        f"x[0] = isobit_scalar_{name}(ISOBIT_F32{', x[0]' * count});"
        for name, count in OPS.items()
        if name != "cast"
    ]
    Path("all.c").write_text(
        f"#include <isobit/scalar.h>\n{start} uint64_t* x) {{{''.join(calls)}}}"
    )
    isobit(*flags, f"-I{INCLUDE}", "all.c", program=compiler)


PROGRAM = """
#include <isobit/scalar.h>
#include <stdio.h>
int main(void) {
  volatile uint64_t one = 0x3F800000;
  isobit_sum sum;
  isobit_sum_clear(&sum);
  isobit_sum_add(&sum, ISOBIT_I64, (uint64_t)INT64_MIN);
  isobit_sum_add(&sum, ISOBIT_U64, (uint64_t)INT64_MAX + 10);
  isobit_sum_add(&sum, ISOBIT_I8, 0xFE);
  printf("%x %x", (unsigned)isobit_scalar_exp(ISOBIT_F32, one),
         (unsigned)isobit_sum_round(&sum, ISOBIT_F32, 2));
}
"""


@pytest.mark.parametrize("compiler", ["cc", "clang-15"])
@pytest.mark.parametrize("flag", ["-O2", "-ffast-math", "-funsafe-math-optimizations"])
def test_a_flag_that_changes_arithmetic_is_refused_or_harmless(compiler, flag):
    if shutil.which(compiler) is None:
        pytest.skip(f"there is no {compiler}")
    Path("e.c").write_text(PROGRAM)
    words = ["-O2", "-ffp-contract=off", flag, f"-I{INCLUDE}", "e.c", "-lm"]
    if flag == "-ffast-math" or (compiler, flag) == ("cc", "-funsafe-math-optimizations"):
        assert "cannot round correctly" in isobit(*words, program=compiler, status=1).stderr
    else:
        isobit(*words, program=compiler)
        # e, and 7 / 2.
        assert isobit(program="./a.out").stdout == "402df854 40600000"

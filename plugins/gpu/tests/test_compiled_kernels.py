import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, need_plugin

SPIRV = BUILD / "plugins/level_zero"


def output_of(*command, **options):
    if shutil.which(command[0]) is None:
        pytest.skip(f"there is no {command[0]}")
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def floating_point_in_ptx(module):
    """Repeats the build's own command, but stops at the PTX."""
    target = f"plugins/cuda/{module}.fatbin"
    words = shlex.split(output_of("ninja", "-C", BUILD, "-t", "commands", "-s", target))
    kept = [word for word in words if not word.startswith(("--fatbin", "-gencode", "-M", "-o="))]
    ptx = Path("kernels.ptx").absolute()
    output_of(*kept, "--ptx", "-arch=compute_90", f"-o={ptx}", cwd=BUILD)
    assert re.findall(r"\.entry (\w+)", ptx.read_text()) == [module.split("_")[0]]
    return re.findall(r"\.(?:b?f16|t?f32|f64)\w*", ptx.read_text())


def test_bf16_add_and_mul_hold_no_floating_point_instruction_on_cuda():
    need_plugin("cuda")
    assert floating_point_in_ptx("halves_f16")
    assert not floating_point_in_ptx("halves_bf16")


def test_bf16_add_and_mul_hold_no_floating_point_type_in_spirv():
    need_plugin("level_zero")
    for name, expected in [("halves_f16", True), ("halves_bf16", False)]:
        modules = SPIRV.glob(f"{name}_*.spv")
        assert {"OpTypeFloat" in output_of("spirv-dis", module) for module in modules} == {expected}


@pytest.mark.parametrize(
    ("gpu", "pattern"),
    [("pvc", r".*(?<!_no)_f64_\d+"), ("dg2", r".*_no_f64_256"), ("tgllp", r".*_no_f64_256")],
    ids=["pvc", "dg2", "tgllp"],
)
def test_intels_compiler_takes_every_module(gpu, pattern):
    need_plugin("level_zero")
    modules = [module for module in SPIRV.glob("*.spv") if re.fullmatch(pattern, module.stem)]
    assert modules
    for module in modules:
        flags = ["-device", gpu, "-options", "-ze-opt-greater-than-4GB-buffer-required"]
        assert "Build succeeded" in output_of(
            "ocloc", "compile", "-spirv_input", "-file", module, *flags
        )

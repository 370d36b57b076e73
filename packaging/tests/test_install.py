"""An installed tree serves from wherever it is moved to."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, isobit, isobit_json, need_plugin

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.19)
project(user C)
find_package(isobit {wanted})
add_executable(host host.c)
target_link_libraries(host isobit::isobit)
"""
CMAKE_PLUGIN = """
add_library(isobit_minimal MODULE backend.c)
set_target_properties(isobit_minimal PROPERTIES PREFIX "")
target_link_libraries(isobit_minimal isobit::plugin)
enable_testing()
add_test(NAME conform COMMAND isobit::tool conform --filter=add/f32/*
         --plugin $<TARGET_FILE:isobit_minimal>)
"""
CMAKE_MPI = """
add_executable(average average_gradients.c)
target_link_libraries(average isobit::mpi m)
"""
HAS_MPI = (BUILD / "host/mpi/libisobit_mpi.so").exists()


@pytest.fixture(autouse=True)
def _copy_the_examples(_work_in_an_empty_folder):
    for name in ["host.c", "host.cpp", "minimal/backend.c", "mpi/average_gradients.c"]:
        shutil.copy(ROOT / "examples" / name, ".")


def test_the_tool_finds_the_plugins_beside_it_and_gives_the_same_digest(installed):
    listing = isobit_json("devices", program=installed.tool)
    found = {Path(one["path"]) for one in listing["devices"] + listing["rejected"]}
    built = {installed.lib / "isobit" / file.name for file in BUILD.glob("plugins/*.so")}
    assert found == built
    assert all("plugin" in one for one in listing["rejected"])
    words = ["conform", "--device=cpu", "--filter=sum/f32/*"]
    ours, theirs = isobit_json(*words), isobit_json(*words, program=installed.tool)
    assert theirs["devices"][0]["digest"] == ours["devices"][0]["digest"]


def test_no_file_looks_for_a_library_in_the_checkout_or_the_first_prefix(installed):
    for file in [installed.tool, *installed.prefix.rglob("*.so*")]:
        dynamic = isobit("-d", file, program="readelf").stdout
        for path in re.findall(r"\((?:RUNPATH|RPATH)\).*\[(.*)\]", dynamic):
            assert all(folder.startswith("$ORIGIN") for folder in path.split(":")), file
    assert (installed.lib / "libisobit.so").readlink() == Path("libisobit.so.1")
    assert "[libisobit.so.1]" in installed.shell(f"readelf -d {installed.lib}/libisobit.so.1")


@pytest.mark.parametrize("compiler", ["cc host.c", "c++ -std=c++20 host.cpp"])
def test_a_program_builds_with_pkg_config(installed, compiler):
    rpath = "-Wl,-rpath,$(pkg-config --variable=libdir isobit)"
    installed.shell(f"{compiler} $(pkg-config --cflags --libs isobit) {rpath} -o host")
    assert str(installed.prefix) in installed.shell("ldd host")
    in_tree = BUILD / "examples" / ("host-c" if compiler.startswith("cc") else "host-cpp")
    assert installed.shell("./host") == isobit(program=in_tree).stdout != ""


@pytest.mark.skipif(not HAS_MPI, reason="libisobit_mpi is not built")
def test_an_mpi_program_links_with_pkg_config(installed):
    installed.shell("mpicc average_gradients.c $(pkg-config --cflags --libs isobit-mpi) -lm")


def test_programs_and_a_plugin_build_with_cmake(installed):
    parts = "tool mpi" if HAS_MPI else "tool"
    project = CMAKE_PROJECT.format(wanted=f"0.1 REQUIRED COMPONENTS {parts}") + CMAKE_PLUGIN
    Path("CMakeLists.txt").write_text(project + (CMAKE_MPI if HAS_MPI else ""))
    script = f"cmake -GNinja -B build -DCMAKE_PREFIX_PATH={installed.prefix}; cmake --build build"
    installed.shell(script, pkg_config=False)
    assert installed.shell("build/host") == "sum = 1\n"
    assert "100% tests passed" in installed.shell("ctest --test-dir build")


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [("99 REQUIRED", "version"), ("REQUIRED COMPONENTS tpu", "lacks the component tpu")],
)
def test_cmake_refuses_what_the_tree_lacks(installed, wanted, cause):
    Path("CMakeLists.txt").write_text(CMAKE_PROJECT.format(wanted=wanted))
    words = ["-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={installed.prefix}"]
    assert cause in " ".join(isobit(*words, program="cmake", status=1).stderr.split())


def test_the_man_page_has_every_flag_of_every_command(installed):
    page = installed.prefix / "share/man/man1/isobit.1"
    shown = isobit("--warnings", "-l", page, program="man", env={"MANWIDTH": "300", "LC_ALL": "C"})
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   isobit (\S+)(.*?)(?=^ {0,3}\S)", shown.stdout, re.M | re.S))
    assert set(sections) >= {"devices", "run", "conform", "new-plugin"}
    for command, section in sections.items():
        for word in isobit(command, "--help").stdout.split("Flags:")[1].split():
            assert word in section or word in "[]", (command, word)


def test_the_python_package_finds_the_library(installed):
    packages = list(installed.prefix.rglob("isobit/__init__.py"))
    if not packages:
        pytest.skip("the Python package is not built")
    code = "import isobit; print(isobit.sum([1e16, 1.0, -1e16]), open('/proc/self/maps').read())"
    environment = {"PYTHONPATH": str(packages[0].parents[1])}
    printed = isobit("-c", code, program=sys.executable, env=environment).stdout
    assert printed.startswith("1.0 ")
    assert str(installed.lib / "isobit/isobit_cpu.so") in printed


def test_the_simulated_chip_builds_on_the_installed_sdk_alone(installed):
    need_plugin("rtl")
    shutil.copytree(ROOT / "subprojects/rtl", "rtl")
    installed.shell("meson setup -Doptimization=0 -Ddebug=false built rtl; ninja -C built")
    (plugin,) = Path("built").rglob("isobit_rtl.so")
    words = ["conform", "--plugin", plugin, "--filter=add/f32/exact/short", "--require=*"]
    assert isobit_json(*words, program=installed.tool)["devices"][0]["passed"] == 1

"""Version 1 of the ABI is pinned. docs/compatibility.md says how to add to it."""

import hashlib
import re
import shutil
from pathlib import Path

import numpy as np
import pins
import pytest
from harness import BUILD, ROOT, isobit, isobit_json, refusal
from surface import Surface

FROZEN = ROOT / "api/abi/v1/include"
PLUGIN = BUILD / "api/tests/isobit_v1.so"
APPLICATION = BUILD / "api/tests/v1_application"
WHOLE = "device: One, driver 'whole'\nbound: dtype 3, 9 ulp\nnative: host, DLPack type 1\n"
RESULTS = """graph: 1 op gives 6 2, memory in use
solve: cg converged at 0.5 0.125
catalogue: matmul needs 2 inputs
"""


def need(program):
    if shutil.which(program) is None:
        pytest.skip(f"there is no {program}")


def edited(old, new):
    source = Surface.read().source
    assert source.count(old) == 1
    return Surface(source.replace(old, new))


def exported(library):
    """Each symbol's name and version."""
    rows = isobit("-D", "--defined-only", library, program="nm").stdout.splitlines()
    names = [row.split()[2].partition("@@") for row in rows if row.split()[1] != "A"]
    return {name: version for name, _, version in names}


@pytest.mark.parametrize("compiler", ["cc", "aarch64-linux-gnu-gcc"])
def test_every_size_offset_and_constant_is_as_pinned_and_no_struct_has_padding(compiler):
    need(compiler)
    surface = Surface.read()
    assert pins.broken_facts(surface, pins.pinned(), compiler) == ""
    words = ["-xc", "-fsyntax-only", "-Wpadded", "-"]
    source = re.sub(
        r"typedef struct isobit_dtype_info \{", "#pragma pack(1)\n\\g<0>", surface.source
    )
    source = source.replace("} isobit_dtype_info;", "} isobit_dtype_info;\n#pragma pack()")
    assert isobit(*words, program=compiler, input=source).stderr == ""


def test_abidiff_finds_no_change_and_nothing_is_left_unpinned():
    need("abidiff")
    surface = Surface.read()
    assert pins.breaks(surface) == ""
    assert surface.facts() == pins.pinned(), "run api/abi/pins.py"
    assert surface.declarations() == pins.DECLARATIONS.read_text().splitlines()
    assert pins.changed_types(surface, additions_too=True) == "", "run api/abi/pins.py"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("#define ISOBIT_TIMEOUT 6", "#define ISOBIT_TIMEOUT 9", "ISOBIT_TIMEOUT has changed"),
        ('"isobit.queues"', '"isobit.streams"', "ISOBIT_QUEUES_EXTENSION has changed"),
        ("uint64_t used_bytes;", "uint64_t more; uint64_t used_bytes;", "used_bytes) has changed"),
        ("} isobit_binding;", "uint64_t more; } isobit_binding;", "sizeof(isobit_binding) has"),
        ("double tolerance;", "int64_t tolerance;", "type of 'double tolerance' changed"),
        ("ISOBIT_FOREVER UINT64_MAX", "ISOBIT_FOREVER (-1)", "gone: #define ISOBIT_FOREVER"),
        ("uint64_t target_offset,", "uint64_t source_start,", "gone: isobit_status isobit_enqueue"),
        ("isobit_dtype_of_dlpack(", "isobit_from_code(", "gone: isobit_dtype isobit_dtype_of"),
        ('"bfloat16"', '"brain16"', 'gone: {"bf16"'),
        ("uint64_t peak_bytes;", "uint64_t most_bytes;", "peak_bytes"),
        ("isobit_set_search(uint32_t", "isobit_set_search(uint64_t", "isobit_set_search"),
        ("isobit_status isobit_reset(", "isobit_status isobit_restart(", "1 Removed function"),
        ("(*log)(uint32_t level,", "(*log)(uint32_t level, void* more,", "struct isobit_host"),
        ("(*recover)(isobit_plugin_device* device)", "(*recover)(void)", "struct isobit_recovery"),
    ],
)
def test_a_break_is_caught(old, new, cause):
    need("abidiff")
    assert cause in pins.breaks(edited(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("} isobit_call;", "uint64_t more; } isobit_call;"),
        ("} isobit_plugin;", "void (*more)(void); } isobit_plugin;"),
        ("} isobit_layout;", "} isobit_layout;\nISOBIT_EXPORT void isobit_more(void);"),
    ],
)
def test_an_addition_is_no_break_but_must_be_pinned(old, new):
    need("abidiff")
    assert pins.breaks(edited(old, new)) == ""
    assert "more" in pins.changed_types(edited(old, new), additions_too=True)


def test_the_frozen_headers_are_untouched_and_still_true():
    texts = [file.read_bytes() for file in sorted(FROZEN.rglob("*.h"))]
    assert hashlib.sha256(b"".join(texts)).hexdigest()[:16] == "557c83e83290a652"
    assert pins.broken_facts(Surface.read(), Surface.read((FROZEN,)).facts()) == ""


@pytest.mark.parametrize(
    ("library", "first_version"),
    [("host/libisobit.so", "ISOBIT_1.0"), ("host/mpi/libisobit_mpi.so", "ISOBIT_MPI_1.0")],
)
def test_a_library_exports_its_headers_functions_under_their_versions(library, first_version):
    if not (BUILD / library).exists():
        pytest.skip(f"{library} is not built")

    def declared(surface):
        names = surface.functions.keys() - {"isobit_plugin_entry"}
        return {name for name in names if ("_mpi_" in name) == ("_mpi" in library)}

    symbols = exported(BUILD / library)
    promised = {name for name, version in symbols.items() if version != "ISOBIT_DRAFT"}
    assert promised == declared(Surface.read())
    first = {name for name, version in symbols.items() if version == first_version}
    assert first == declared(Surface.read((FROZEN,)))
    assert all(symbols.values())


@pytest.mark.parametrize("plugin", sorted(BUILD.glob("plugins/*.so")), ids=lambda file: file.stem)
def test_a_plugin_exports_one_symbol_and_does_not_link_the_host(plugin):
    assert list(exported(plugin)) == ["isobit_plugin_entry"]
    assert "[libisobit" not in isobit("-d", plugin, program="readelf").stdout


@pytest.mark.parametrize(
    ("sizes", "seen"),
    [
        ("same", WHOLE),
        ("longer", WHOLE),
        ("shorter", "device: One, driver ''\nbound: dtype 3, 0 ulp\nnative: host, DLPack type 0\n"),
        ("shortest", "device: One, driver 'whole'\nbound: dtype 0, 0 ulp\n"),
    ],
    ids=["same", "longer", "shorter", "shortest"],
)
def test_binaries_of_version_1_work_with_structs_of_any_length(sizes, seen):
    environment = {"V1_SIZES": sizes}
    assert isobit(PLUGIN, program=APPLICATION, env=environment).stdout == seen + RESULTS
    words = ["conform", "--plugin", PLUGIN, "--filter=[ac][do][dp]*/u32/*", "--require=add/u32/*"]
    assert isobit_json(*words, env=environment)["devices"][0]["passed"] > 0


@pytest.mark.parametrize("source", ["application.c", "plugin.c"])
def test_sources_of_version_1_compile_with_todays_headers(source):
    words = ["-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT}/api/include"]
    isobit(*words, FROZEN.parent / source, program="cc")


def test_each_call_reaches_a_plugin_in_its_released_form():
    shapes = {"v": [4], "m": [3, 4], "t": [2, 3, 4], "x": [1, 4, 5, 5], "w": [2, 2, 3, 3], "b": [2]}
    for name, shape in shapes.items():
        np.save(name, np.ones(shape, "f4"))
    for name, dtype in {"i8": "i1", "mask": "?", "at": "i8", "z": "c8"}.items():
        np.save(name, np.ones(4, dtype))
    entries = "4 4 5\n1 1 2\n2 1 1\n2 2 2\n3 3 2\n4 4 2\n"
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n" + entries)
    np.save("d", np.ones(4))
    np.save("sums", np.zeros([2, 12], "u8"))
    lines = (ROOT / "api/abi/requests.txt").read_text().splitlines()[1:]
    for call, request in zip(lines[::2], lines[1::2], strict=True):
        message = refusal("run", *call.split(), "--plugin", PLUGIN, "--device=v1")
        assert message.partition("it lacks ")[2].strip() == request.strip(), call
    pinned = {call.split()[0] for call in lines[::2]}
    assert pinned == {op["name"] for op in isobit_json("ops")["ops"]}


def test_a_null_handle_of_memory_is_refused():
    words = ["run", "random_bits", "--set=shape=2", "--plugin", PLUGIN, "--device=v1"]
    assert "v1:0: allocate gave a NULL handle" in refusal(*words, env={"V1_SIZES": "null_handle"})


def test_another_major_version_is_refused_with_both_numbers():
    message = refusal("devices", "--plugin", PLUGIN, env={"V1_SIZES": "next_major"})
    assert "built for ABI version 2, but this host has version 1" in message


def test_two_plugins_in_cpp_with_visible_symbols_stay_apart():
    files = [f"--plugin={BUILD}/api/tests/isobit_{name}.so" for name in ["scalar", "scalar_no_f64"]]
    names = {one["id"]: one["name"] for one in isobit_json("devices", *files)["devices"]}
    assert (names["scalar:0"], names["scalar_no_f64:0"]) == ("scalar", "scalar_no_f64")

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, assert_agrees_with, isobit, isobit_json, need_plugin, refusal

# Has PoCL build each kernel once, for groups of any size, which halves a test's time.
BUILD_ONCE = ("POCL_WORK_GROUP_SPECIALIZATION", "0")


@pytest.fixture(autouse=True)
def _need_the_plugin():
    need_plugin("opencl")


@pytest.mark.parametrize("flags", [[], ["--option=f64=false"]], ids=["f64", "no-f64"])
def test_every_case_has_the_digest_of_the_cpu_on_one_and_two_threads(cpu, monkeypatch, flags):
    monkeypatch.setenv(*BUILD_ONCE)
    for threads in "12":
        monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", threads)
        device = assert_agrees_with(cpu, "--device=opencl", *flags)
        assert device["digest"] == cpu["devices"][0]["digest"]


def test_long_transforms_in_small_panels_change_no_bit(cpu, monkeypatch):
    monkeypatch.setenv(*BUILD_ONCE)
    options = ["--option=workspace_limit=65536", "--option=grid_limit=5"]
    assert_agrees_with(cpu, "--device=opencl", *options, "--filter=*fft/*/exact/length-*")


def test_flushed_subnormals_small_panels_and_split_launches_change_no_bit(cpu, monkeypatch):
    monkeypatch.setenv(*BUILD_ONCE)
    limits = ["subnormals=false", "group_limit=7", "workspace_limit=65536", "grid_limit=50"]
    options = [f"--option={limit}" for limit in limits]
    for cases in ["matmul/f32/exact/*", "*/exact/*limits", "[ams][du][dlb]/*/subnormal*"]:
        assert_agrees_with(cpu, "--device=opencl", *options, f"--filter={cases}")


@pytest.mark.parametrize("size", [4, 256])
def test_teams_of_several_threads_give_a_sparse_product_the_same_bits(cpu, monkeypatch, size):
    monkeypatch.setenv(*BUILD_ONCE)
    assert_agrees_with(cpu, "--device=opencl", f"--option=group_limit={size}", "--filter=spmv/*")


def test_queues_graphs_and_the_pool_work(monkeypatch):
    monkeypatch.setenv(*BUILD_ONCE)
    monkeypatch.setenv("ISOBIT_TEST_DEVICES", "opencl")
    subprocess.run([BUILD / "testing/runtime_test", "~[fork]"], check=True, timeout=900)


def write_matrix(size, entries):
    lines = [(size, size, len(entries)), *entries]
    body = "".join(" ".join(map(str, line)) + "\n" for line in lines)
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n" + body)


@pytest.mark.parametrize(
    ("call", "last", "cause"),
    [
        ("trsv b.npy --set threshold=0.5", 0.3, "is 0.3, which is within the threshold"),
        ("trsv b.npy --as f32 --set lower=false --set threshold=0.5", -0.3, "is -0.3, which"),
        ("trsv b.npy --set shift=0.25 --set threshold=0.5", None, "is 0.25, which"),
        ("trsv b.npy", "nan", "is not a number; look for"),
        ("ilu0", "-inf", "is -inf, which is not finite; look for"),
        ("ilu0", None, "has no diagonal entry"),
        ("ic0 --as f32", 0.25, "is -0.75, which is negative"),
    ],
)
def test_a_failed_pivot_is_explained_as_on_the_cpu(monkeypatch, call, last, cause):
    monkeypatch.setenv(*BUILD_ONCE)
    write_matrix(2, [(1, 1, 4), (1, 2, 2), (2, 1, 2), *([(2, 2, last)] if last else [])])
    np.save("b.npy", np.ones(2))
    op, *rest = call.split()
    for device in ["cpu", "opencl"]:
        message = refusal("run", op, "a.mtx", *rest, f"--device={device}")
        assert f"row 1 (index 1, counting from 0) {cause}" in message


def test_a_chain_is_solved_across_launches(monkeypatch):
    monkeypatch.setenv(*BUILD_ONCE)
    size = 70000
    links = [(row, row - 1, -1) for row in range(2, size + 1)]
    write_matrix(size, links)
    np.save("b.npy", np.ones(size))
    isobit(
        "run",
        "trsv",
        "a.mtx",
        "b.npy",
        "--set=unit_diagonal=true",
        "--device=opencl",
        "-o",
        "x.npy",
    )
    np.testing.assert_array_equal(np.load("x.npy"), np.arange(size) + 1)


@pytest.mark.parametrize(
    ("cases", "limit"),
    [
        ("matmul/*", 2**31),
        ("conv2d/f32/*", 2**31),
        ("matmul/f[36]*/exact/structured-[cito]*", 600000),
    ],
)
def test_products_by_residues_have_the_same_bits(cpu, monkeypatch, cases, limit):
    monkeypatch.setenv(*BUILD_ONCE)
    options = ["--option=route=residues", f"--option=workspace_limit={limit}"]
    assert_agrees_with(cpu, "--device=opencl", "--mode=exact", *options, f"--filter={cases}")


def test_what_rounding_to_integers_drops_is_not_overlooked(monkeypatch):
    monkeypatch.setenv(*BUILD_ONCE)
    random = np.random.default_rng(3)
    a = random.standard_normal((64, 200), "f4")
    b = random.standard_normal((200, 64), "f4")
    # An outlier that adds nothing to any sum costs the rest of its line their low bits.
    a[:32, 0], b[0] = 1e5, 0
    a[:, 1], b[1, :32] = 0, 1e5
    for name, array in [("a", a), ("b", b), ("bias", b[2])]:
        np.save(name, array)
    call = ["run", "matmul", "a.npy", "b.npy", "bias.npy"]
    options = ["--device=opencl", "--option=route=residues"]
    assert isobit_json(*call, *options)["digest"] == isobit_json(*call)["digest"]


def test_sums_of_residues_in_i32_have_the_same_bits(cpu, monkeypatch):
    monkeypatch.setenv(*BUILD_ONCE)
    options = ["--option=route=residues", "--option=byte_sums=false", "--mode=exact"]
    assert_agrees_with(
        cpu, "--device=opencl", *options, "--filter=matmul/f[36]*/exact/structured-[cit]*"
    )


@pytest.mark.parametrize(
    ("rows", "columns", "first"),
    [(1, 2, 1), (2, 66, 1), (65, 66, 1), (64, 66, np.nan), (64, 66, np.inf)],
)
def test_several_tiles_in_segments_have_the_same_bits(monkeypatch, rows, columns, first):
    monkeypatch.setenv(*BUILD_ONCE)
    random = np.random.default_rng(2)
    a = random.standard_normal((65, 33000), "f4")
    b = random.standard_normal((33000, 66), "f4")
    a[0, 0] = first
    # So many sums cancel, and are redone.
    a[-rows:, 16500:] = -a[-rows:, :16500]
    b[16500:, :columns] = b[:16500, :columns]
    np.save("a.npy", a)
    np.save("b.npy", b)
    call = ["run", "matmul", "a.npy", "b.npy"]
    options = ["--device=opencl", "--option=group_limit=256", "--option=route=tiles"]
    assert isobit_json(*call, *options)["digest"] == isobit_json(*call)["digest"]


@pytest.mark.parametrize(
    ("device", "build"),
    [
        (["--local-mem-size", "65536"], "f64_256"),
        (["--max-wgsize", "100", "--local-mem-size", "5000"], "no_f64_16"),
    ],
    ids=["large-groups", "small-device"],
)
def test_oclgrind_finds_no_race_and_no_stray_access(device, build, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    f64 = "true" if build.startswith("f64") else "false"
    if shutil.which("oclgrind") is None:
        pytest.skip("there is no oclgrind")
    random = np.random.default_rng(1)
    half = (random.standard_normal((9, 20)) * 2.0 ** random.integers(-60, 60, (9, 20))).astype("f4")
    np.save("a.npy", np.hstack([half, -half]))
    np.save("b.npy", np.vstack([half.T, half.T]))
    np.save("long.npy", np.tile(np.hstack([half, -half]).ravel(), 9))
    np.save("row.npy", np.arange(40, dtype="f4"))
    np.save("indices.npy", np.arange(-50, 50))
    isobit("run", "partial_sum", "a.npy", "--set=axis=0", "-o", "partials.npy")
    # An arrow, whose first level is wide and whose last row is long.
    arrow = [f"{row} {row} 300\n300 {row} {1 + row / 7}\n" for row in range(1, 300)]
    banner = "%%MatrixMarket matrix coordinate real symmetric\n300 300 599\n"
    Path("arrow.mtx").write_text(banner + "".join(arrow) + "300 300 9000\n")
    np.save("x.npy", random.standard_normal(300))
    checks = ["--data-races", "--uniform-writes", "--check-api", "--log", "found.txt"]
    # It cannot run the intrinsics that optimising and inlining make.
    checks += ["--build-options", "-cl-opt-disable -Dalways_inline=noinline"]
    for call in [
        "add long.npy long.npy",
        "cast long.npy --out-dtype bf16",
        "concat a.npy a.npy --set axis=1",
        "cast a.npy --out-dtype f4e2m1",
        "take a.npy indices.npy",
        "sin a.npy",
        "random_normal --set shape=99 --set offset=3 --out-dtype f16",
        "rfft a.npy",
        "irfft long.npy --as c64 --set n=2160",
        "fft indices.npy --as c64 --set n=67",
        "sum a.npy --set axis=1",
        "mean long.npy --chunk 1024",
        "matmul long.npy long.npy --chunk 1024",
        "matmul a.npy b.npy",
        "matmul a.npy b.npy --option route=tiles",
        "matmul a.npy b.npy --option route=residues",
        "mean long.npy --as f64 --chunk 1024",
        "argmax a.npy --set axis=0",
        "cumsum a.npy --chunk 64",
        "partial_sum long.npy",
        "partial_matmul a.npy b.npy",
        "round_partials partials.npy --out-dtype f4e2m1",
        "softmax a.npy",
        "layer_norm a.npy row.npy row.npy",
        "spmv arrow.mtx x.npy --chunk 128",
        "trsv arrow.mtx x.npy --set transpose=true",
        "ic0 arrow.mtx",
    ]:
        words = ["run", *call.split()]
        on_device = [BUILD / "tools/isobit", *words, "--device=opencl", f"--option=f64={f64}"]
        result = isobit_json(*checks, *device, *on_device, program="oclgrind")
        assert Path("found.txt").read_text() == "", call
        assert (
            result["digest"] == isobit_json("run", *call.split(" --option")[0].split())["digest"]
        ), call
    entries = tmp_path.glob("isobit/opencl/settle_*")
    assert [entry.name.split("-")[0] for entry in entries] == [f"settle_{build}"]


def test_a_kernel_that_fails_to_build_gives_the_compilers_log(tmp_path):
    np.save("x.npy", np.ones(3, np.float32))
    broken = {"XDG_CACHE_HOME": str(tmp_path), "POCL_EXTRA_BUILD_FLAGS": "-Dget_local_id=lost_name"}
    message = refusal("run", "copy", "x.npy", "--device=opencl", env=broken)
    assert "cannot build the kernels move" in message
    assert "lost_name" in message


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("f64=no", "true or false"),
        ("group_limit=0", "from 1"),
        ("isa=avx2", "unknown option"),
        ("route=quick", "auto, wide, tiles or residues"),
    ],
)
def test_a_bad_option_is_named(option, cause):
    assert cause in refusal("ops", "--device=opencl", f"--option={option}")


@pytest.mark.parametrize(
    ("library", "cause"),
    [
        (None, "there is no OpenCL driver"),
        ("", "names no library"),
        ("libabsent.so", "libabsent.so: cannot open"),
        ("libm.so.6", "is no OpenCL driver"),
    ],
)
def test_without_a_working_icd_the_reason_is_given_and_the_cpu_works(tmp_path, library, cause):
    if library is not None:
        Path("broken.icd").write_text(library + "\n")
    environment = {"OCL_ICD_VENDORS": str(tmp_path)}
    assert cause in isobit("devices", env=environment).stdout
    isobit("conform", "--filter=add/f32/exact/short", env=environment)


def test_every_device_is_found_beside_a_broken_icd(tmp_path):
    Path("broken.icd").write_text("libabsent.so\n")
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", tmp_path)
    environment = {"OCL_ICD_VENDORS": str(tmp_path), "POCL_DEVICES": "pthread basic"}
    ids = [device["id"] for device in isobit_json("devices", env=environment)["devices"]]
    assert {"opencl:0", "opencl:1"} <= set(ids)
    assert "libabsent.so: cannot open" in isobit("devices", env=environment).stdout


def test_driver_flags_that_would_change_the_bits_are_refused():
    environment = {"POCL_EXTRA_BUILD_FLAGS": "-cl-denorms-are-zero"}
    assert "POCL_EXTRA_BUILD_FLAGS" in refusal("ops", "--device=opencl", env=environment)

from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, assert_agrees_with, digests, isobit, isobit_json, need_plugin, refusal
from running import save
from stress_runs import STRESS, run_stress

ARITHMETIC = "add sub mul div fma maximum minimum less less_equal equal neg abs floor round relu"
MOVES = "copy concat where full take"
SPARSE = "spmv trsv ilu0 ic0 extract_lower split_lu"
# These have cases into f4e2m1, and matmul has two with a bias of f64.
WITH_OTHER_OUTPUTS = "cast sum mean amax amin cumsum matmul"
REFUSED = ("into f4e2m1 is not implemented", "a bias of f64 is not implemented")
SMALL_LIMITS = ["binding_limit=4096", "alignment=256", "grid_limit=3", "work_limit=100000"]


@pytest.fixture(autouse=True)
def _need_the_plugin():
    need_plugin("webgpu")


@pytest.fixture
def _lavapipe():
    devices = {device["id"]: device for device in isobit_json("devices")["devices"]}
    if not devices["webgpu:0"]["name"].startswith("llvmpipe"):
        pytest.skip("it relies on the limits and the speed of lavapipe")


def options(*settings):
    return [f"--option={setting}" for setting in settings]


def conform(cpu, *flags):
    report = isobit_json("conform", "--device=webgpu", "--jobs=1", *flags)
    cases = report["devices"][0]["cases"]
    ran = {name: digest for name, digest in digests(report).items() if digest is not None}
    assert ran
    assert ran.items() <= digests(cpu).items()
    return cases


def unsupported(cases, ops):
    """The reasons for which cases of these ops, in f32, i32 and u32, were refused."""
    return {
        case["message"]
        for case in cases
        if case["status"] == "unsupported"
        and case["name"].split("/")[0] in ops.split()
        and case["name"].split("/")[1] in {"f32", "i32", "u32"}
    }


def assert_as_on_the_cpu(*words, settings=()):
    expected = isobit_json("run", *words)["digest"]
    assert isobit_json("run", *words, "--device=webgpu", *options(*settings))["digest"] == expected


def test_the_promised_ops_have_the_digests_of_the_cpu(cpu):
    required = [f"{op}/[fiu]32/*" for op in f"{ARITHMETIC} {MOVES} {SPARSE} sqrt".split()]
    required += [f"{op}/[iu]32/*" for op in ["sum", "mean", "amax", "amin", "cumsum"]]
    # Every label that does not end in f4e2m1, or for matmul in f64.
    required += [f"{op}/f32/*[!m]?" for op in ["sum", "mean", "amax", "amin", "cumsum"]]
    required += ["matmul/f32/*[!m6]?", "cast/[fiu]32/*/to-[fiu]32-*", "cast/i[36][24]/*/to-i*"]
    cases = conform(cpu, *[f"--require={glob}" for glob in required])
    assert all(reason.endswith(REFUSED) for reason in unsupported(cases, WITH_OTHER_OUTPUTS))


def test_small_bindings_and_dispatches_change_no_bit_or_are_refused(cpu):
    cases = conform(cpu, *options(*SMALL_LIMITS), "--filter=*/f32/exact/*", "--shard=1/2")
    assert not unsupported(cases, f"{ARITHMETIC} copy concat where full")
    assert all(reason.endswith(REFUSED) for reason in unsupported(cases, WITH_OTHER_OUTPUTS))
    too_large = unsupported(cases, SPARSE)
    assert too_large
    assert all("in one binding, but the device's bindings reach 3824" in one for one in too_large)


def test_split_dispatches_change_no_bit_of_a_recurrence(cpu):
    limits = options("alignment=256", "grid_limit=2", "work_limit=1000")
    assert_agrees_with(cpu, "--device=webgpu", *limits, "--filter=*/f32/exact/*levels*")


def test_parameters_in_uniforms_as_on_a_gpu_change_no_bit(cpu):
    for cases in ["*/f32/exact/repeats", "ic0/f32/exact/grid-2d*"]:
        conform(cpu, *options("uniforms=true"), f"--filter={cases}")


def random_bits(seed, shape):
    return np.random.default_rng(seed).integers(0, 2**32, shape, np.uint32).view(np.float32)


def finite_bits(seed, shape):
    return (random_bits(seed, shape).view(np.uint32) & 0xBFFFFFFF).view(np.float32)


@pytest.mark.parametrize("op", ["add", "mul", "div", "fma", "sqrt", "floor", "round"])
def test_a_million_random_and_nearly_cancelling_operands_round_as_on_the_cpu(op):
    x, y, z = random_bits(1, (3, 1_000_003))
    with np.errstate(all="ignore"):
        near = np.arange(500_000, dtype=np.uint32) % 7 << np.arange(500_000, dtype=np.uint32) % 26
        z[:500_000] = ((-x * y)[:500_000].view(np.uint32) ^ near).view(np.float32)
        y[-500_000:] = ((-x)[-500_000:].view(np.uint32) ^ near).view(np.float32)
    count = {"fma": 3, "add": 2, "mul": 2, "div": 2}.get(op, 1)
    assert_as_on_the_cpu(op, *save(*[x, y, z][:count]))


@pytest.mark.usefixtures("_lavapipe")
def test_a_tensor_larger_than_any_binding_of_lavapipe_is_added_and_summed():
    x = np.random.default_rng(2).standard_normal(2**25 + 1001, np.float32)
    (file,) = save(x)
    assert_as_on_the_cpu("add", file, file)
    assert_as_on_the_cpu("sum", file)
    np.save("indices.npy", np.array([0, -1]))
    message = refusal("run", "take", file, "indices.npy", "--device=webgpu")
    assert "it needs 134221732 bytes in one binding" in message


def seesaw(length):
    """Each term moves a thread's window, and turns the sign of the sum, whose carries then run
    through all its words. That takes the most trips of a loop."""
    tiny = np.float32(2.0**-140) * np.array([1, 1, -3, -3, 3, 3, -1, -1], np.float32)
    terms = np.resize(tiny * np.tile(np.array([1, 2.0**40], np.float32), 4), length)
    terms[-1] = 2.0**-149
    return terms


@pytest.mark.parametrize("chunk", [0, 2**30])
def test_the_longest_loops_are_not_cut_short(chunk):
    flags = [f"--chunk={chunk}"] if chunk else []
    columns = np.repeat(seesaw(12000)[:, None], 64, axis=1)
    assert_as_on_the_cpu("sum", *save(columns), "--set=axis=0", *flags)
    assert_as_on_the_cpu("mean", *save(finite_bits(3, 300_001)), "--out-dtype=f64", *flags)
    assert_as_on_the_cpu("matmul", *save(seesaw(12000), np.ones((12000, 64), np.float32)), *flags)


@pytest.mark.parametrize("settings", [[], ["binding_limit=65536"]])
def test_a_long_line_is_scanned_through_three_levels_or_in_pieces(settings):
    files = save(finite_bits(4, 64**3 + 77))
    assert_as_on_the_cpu("cumsum", *files, "--set=exclusive=true", settings=settings)


def write_matrix(size, entries):
    lines = [(size, size, len(entries)), *entries]
    body = "".join(" ".join(map(str, line)) + "\n" for line in lines)
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n" + body)


def test_rows_too_long_for_one_team_are_summed_in_parts():
    size = 40_000
    entries = [(i, i, 2 + i % 5) for i in range(1, size)] + [(size, size, 9 * size)]
    for i in range(1, size):
        entries += [(size, i, 1 / (1 + i % 11)), (i, size, 1 / (1 + i % 11))]
    write_matrix(size, entries)
    for op in ["ilu0", "ic0"]:
        assert_as_on_the_cpu(op, "a.mtx", "--as=f32")
    for op, shape in [("spmv", size), ("trsv", (size, 3))]:
        assert_as_on_the_cpu(op, "a.mtx", *save(finite_bits(5, shape)), "--as=f32")


@pytest.mark.parametrize(
    ("method", "preconditioner"),
    [("cg", "none"), ("cg", "ic0"), ("bicgstab", "ilu0"), ("gmres", "jacobi")],
)
def test_a_solver_stops_at_the_iteration_and_the_digest_of_the_cpu(method, preconditioner):
    side = 12
    entries = [(i + 1, i + 1, 4.1 + i % 7 / 3) for i in range(side * side)]
    for i in range(side * side):
        for j in [i - 1] * (i % side > 0) + [i - side] * (i >= side):
            entries += [(i + 1, j + 1, -1), (j + 1, i + 1, -1 if method == "cg" else -0.6)]
    write_matrix(side * side, entries)
    words = ["solve", "a.mtx", "--as=f32", "--method", method, "--precondition", preconditioner]
    expected, got = isobit_json(*words), isobit_json(*words, "--device=webgpu")
    assert expected["iterations"] > 2
    for key in ["converged", "iterations", "residual", "digest"]:
        assert got[key] == expected[key]


def test_handles_go_in_any_order_and_work_may_be_left_at_exit():
    assert run_stress([BUILD / STRESS], "exit", "webgpu") == ["webgpu 0"]


@pytest.mark.usefixtures("_lavapipe")
def test_work_that_outlasts_the_time_limit_is_an_error():
    square = np.ones((300, 300), np.float32)
    words = ["run", "matmul", *save(square, square), "--device=webgpu", *options("timeout=1")]
    assert "did not finish its work within 1 ms" in refusal(*words)


def test_with_no_adapter_the_plugin_says_why_and_is_otherwise_silent():
    assert isobit("devices").stderr == ""
    absent = {"VK_ICD_FILENAMES": "absent.json", "VK_DRIVER_FILES": "absent.json"}
    assert "Vulkan has no adapter" in isobit("devices", env=absent).stdout
    assert "Vulkan has no adapter" in refusal("ops", "--device=webgpu", env=absent)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("alignment=48", "a power of two up to 256"),
        ("binding_limit=100", "a whole number from 4096"),
        ("timeout=soon", "a whole number from 1"),
        ("f64=false", "unknown option 'f64'"),
    ],
)
def test_a_bad_option_is_refused(setting, cause):
    assert cause in refusal("ops", "--device=webgpu", *options(setting))


def test_a_benchmark_races_its_peer_and_one_that_is_refused_is_named():
    filters = ["--filter=sum/f32/1000000", "--filter=cast/f32/to-f4e2m1-*"]
    report = isobit_json("bench", "--device=webgpu", *filters)
    (result,) = report["results"]
    assert (result["name"], result["device"]) == ("sum/f32/1000000", "webgpu:0")
    assert result["ratio"] > 0
    (refused,) = report["unsupported"]
    assert refused["reason"].endswith("cast into f4e2m1 is not implemented")

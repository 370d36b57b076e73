import resource
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from harness import BUILD, ROOT, isobit, isobit_json, refusal
from safetensors.numpy import load_file


def integers(*shape):
    """Small, so that NumPy's sums are exact too."""
    return np.random.default_rng(len(shape)).integers(-9, 10, shape).astype(np.float32)


def run(op, *arrays, flags=""):
    for index, array in enumerate(arrays):
        np.save(f"{index}.npy", array)
    isobit("run", op, *(f"{n}.npy" for n in range(len(arrays))), "-o", "out.npy", *flags.split())
    return np.load("out.npy")


def assert_same(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 4, 5), (5,)),
        ((3, 1, 4, 5), (2, 5, 6)),
        ((2, 0), (0, 3)),
    ],
)
def test_matmul_follows_numpys_rules(a, b):
    assert_same(run("matmul", integers(*a), integers(*b)), integers(*a) @ integers(*b))


def test_attributes_come_from_set():
    x = integers(3, 4, 5)
    got = run("sum", x, flags="--set axis=0,-1 --set keepdims=true")
    assert_same(got, x.sum(axis=(0, -1), keepdims=True))


def test_conv2d_is_a_cross_correlation_padded_top_left_bottom_right():
    x, w = integers(2, 3, 8, 9), integers(4, 3, 3, 2)
    padded = np.pad(x, ((0, 0), (0, 0), (1, 3), (2, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), axis=(2, 3))[:, :, ::2, ::2]
    got = run("conv2d", x, w, flags="--set stride=2 --set padding=1,2,3,0")
    assert_same(got, np.einsum("nchwyx,ocyx->nohw", windows, w))


def test_as_casts_first_and_bf16_agrees_with_ml_dtypes():
    x = np.random.default_rng(0).normal(size=1000).astype(np.float32)
    np.save("x.npy", x)
    np.save("raw.npy", x[::-1].astype(ml_dtypes.bfloat16))
    isobit("run", "mul", "x.npy", "raw.npy", "--as", "bfloat16", "-o", "y.safetensors")
    expected = x.astype(ml_dtypes.bfloat16) * x[::-1].astype(ml_dtypes.bfloat16)
    assert load_file("y.safetensors")["output"].tobytes() == expected.tobytes()


def test_the_digest_is_xxh3_of_the_bytes():
    np.save("x.npy", np.zeros((0, 3), np.float32))
    result = isobit_json("run", "copy", "x.npy", "--repeat", 3)
    assert (result["dtype"], result["shape"]) == ("f32", [0, 3])
    assert result["digest"] == "2d06800538d394c2"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("matmul x.npy x.npy", "b needs 4 rows"),
        ("matmull x.npy x.npy", "did you mean 'matmul'"),
        ("sum x.npy --set axes=0", "did you mean 'axis'"),
        ("sum x.npy --set axis=one", "whole numbers"),
        ("sum x.npy --set axis", "KEY=VALUE"),
        ("sum x.npy --device cpuu", "did you mean 'cpu'"),
        ("aemn x.npy", "did you mean 'mean'"),
        ("sum x.npy --device cpu:1", "no device cpu:1"),
        ("sum x.npy --option isa=mmx", "scalar"),
        ("sum x.npy --option speed=1", "unknown option 'speed'"),
        ("sum x.npy --threads -1", "--threads"),
        ("sum x.npy --mode quick", "exact or fast"),
        ("sum x.npy --out-dtype bf16", ".safetensors"),
        ("sum x.npy --thread 2", "--thread"),
        ("gelu doubles.npy", "--as f32"),
        ("sum absent.npy", "absent.npy: cannot open"),
        ("sum", "takes the inputs x"),
        ("matmul tall.npy wide.npy", "cannot allocate"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_the_output_alone(words, cause):
    np.save("x.npy", integers(3, 4))
    np.save("doubles.npy", np.ones(3))
    np.save("tall.npy", np.zeros((10**7, 0), np.float32))
    np.save("wide.npy", np.zeros((0, 10**7), np.float32))
    Path("out.npy").write_text("precious")
    assert cause in refusal("run", *words.split(), "-o", "out.npy")
    assert Path("out.npy").read_text() == "precious"


def test_a_write_that_fails_midway_leaves_nothing_behind():
    np.save("x.npy", integers(10_000))
    before = Path("x.npy").read_bytes()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    words = ["run", "add", "x.npy", "x.npy", "-o", "x.npy"]
    assert "cannot write" in refusal(*words, preexec_fn=limit_files)
    assert [path.name for path in Path().iterdir()] == ["x.npy"]
    assert Path("x.npy").read_bytes() == before


def test_compare_counts_differences_in_ulp():
    x = np.array([1, 2, 0, np.nan], np.float32)
    np.save("x.npy", x)
    np.save("y.npy", (x.view(np.uint32) + np.array([0, 3, 2**31, 0], np.uint32)).view(np.float32))
    np.save("z.npy", x[:2])
    assert isobit_json("compare", "x.npy", "x.npy")["equal"]
    result = isobit_json("compare", "x.npy", "y.npy", status=1)
    assert (result["differing"], result["max_ulp"], result["first_index"]) == (2, 3, 1)
    isobit("compare", "x.npy", "y.npy", "--max-ulp", 3)
    assert "f32 4 but z.npy is f32 2" in refusal("compare", "x.npy", "z.npy")


@pytest.mark.parametrize("command", ["devices", "ops", "run", "conform", "compare", "bench"])
def test_help_has_an_example(command):
    assert f"Example:\n  isobit {command}" in isobit(command, "--help").stdout


def test_ops_lists_the_catalogue():
    ops = {op["name"]: op for op in isobit_json("ops", "--device", "cpu")["ops"]}
    assert ops["sum"]["dtypes"][:4] == ["f64", "f32", "f16", "bf16"]
    assert ops["sum"]["attributes"] == ["axis", "keepdims"]


def test_bench_reports_each_setting_beside_a_peer():
    flags = ["--filter", "matmul/f32/32x128", "--mode", "exact", "--threads", "1,2"]
    results = isobit_json("bench", *flags, "--chunk", "default,1024")["results"]
    settings = [(result["threads"], result["chunk"]) for result in results]
    assert settings == [(1, None), (1, 1024), (2, None), (2, 1024)]
    for result in results:
        assert result["peer"].startswith("oneDNN")
        assert result["ratio"] == result["peer_seconds"] / result["seconds"]


@pytest.mark.parametrize(
    ("source", "output"), [("host.c", "sum = 1\n"), ("host.cpp", "3 0.75 7.5 0 \n")]
)
def test_the_examples_are_short_and_right(source, output):
    assert len((ROOT / "examples" / source).read_text().splitlines()) < 60
    assert isobit(program=BUILD / "examples" / source.replace(".", "-")).stdout.startswith(output)

import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, isobit, isobit_json, need_plugin, refusal
from safetensors.numpy import load_file

MLP = BUILD / "examples/mlp/mlp"
FASHION = Path("/usr/share/datasets/fashion-mnist")
# Of the logits of the first 1000 test images, as in docs/mlp.md.
DIGEST = "15121303b6ab78a3"

IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"
BRIEFLY = ["--data=data", "--steps=3", "--device=cpu"]


def idx(values):
    return (
        struct.pack(f">{1 + values.ndim}I", 0x800 + values.ndim, *values.shape) + values.tobytes()
    )


def read_idx(name, header_bytes):
    return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8)[header_bytes:]


def numpy_logits(model, images):
    """f64 holds every sum here, and NumPy rounds ties to even."""
    sums = (images // 2) @ np.float64(model["hidden.weights"]) + model["hidden.bias"]
    hidden = np.round(sums / 2.0 ** model["hidden.shift"]).clip(0, 127)
    return np.int32(hidden @ model["output.weights"] + model["output.bias"])


def test_the_chip_and_the_cpu_give_numpys_logits_and_classify_well():
    need_plugin("rtl")
    if not FASHION.exists():
        pytest.skip("the images are in Debian's dataset-fashion-mnist")
    report = isobit_json("--threads=1", "--save-model=model.safetensors", program=MLP)
    chip, cpu = report["devices"]
    assert (chip["device"], cpu["device"]) == ("rtl:0", "cpu:0")
    assert chip["digest"] == cpu["digest"] == report["digest"] == DIGEST
    assert "cycles" not in cpu
    # Sixteen multipliers, which are idle for under 2% of the time.
    assert 1 <= chip["cycles"] / (1000 * (784 * 128 + 128 * 10) / 16) < 1.02

    images = read_idx("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 784)
    logits = numpy_logits(load_file("model.safetensors"), images)
    np.save("logits.npy", logits[:1000])
    assert isobit_json("run", "copy", "logits.npy")["digest"] == DIGEST
    is_right = logits.argmax(axis=1) == read_idx("t10k-labels-idx1-ubyte.gz", 8)
    assert report["accuracy"] == is_right[:1000].mean() >= 0.8
    assert is_right.mean() >= 0.8


@pytest.fixture
def data():
    """Twelve images of noise, to train on and to classify."""
    folder = Path("data")
    folder.mkdir()
    random = np.random.default_rng(0)
    for part in ("train", "t10k"):
        images = random.integers(0, 256, (12, 28, 28), np.uint8)
        labels = random.integers(0, 10, 12, np.uint8)
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(images)))
        (folder / f"{part}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(labels)))
    return folder


def test_neither_threads_nor_compression_change_the_digest(data):
    digest = isobit_json(*BRIEFLY, "--threads=1", program=MLP)["digest"]
    for file in list(data.iterdir()):
        file.with_suffix("").write_bytes(gzip.decompress(file.read_bytes()))
        file.unlink()
    assert digest in isobit(*BRIEFLY, "--threads=3", program=MLP).stdout


def test_a_device_with_other_bits_fails_the_comparison(data):
    options = {"program": MLP, "env": {"ISOBIT_PLUGIN_PATH": str(MLP.parent)}, "status": 1}
    words = [*BRIEFLY, "--device=careless"]
    assert isobit(*words, **options).stdout.endswith("The digests differ.\n")
    report = isobit_json(*words, **options)
    assert not report["agree"]
    assert "digest" not in report


def blank(*shape):
    return idx(np.zeros(shape, np.uint8))


PACKED = gzip.compress(blank(12, 28, 28), mtime=0)
DAMAGE = {
    "install Debian's dataset-fashion-mnist": (IMAGES, None),
    "cut short, in its header": (IMAGES, b""),
    "its compressed data has no end": (IMAGES, PACKED[:-4]),
    "its compressed data is damaged": (IMAGES, PACKED[:-8] + bytes(8)),
    "it starts with 0x3c68746d": (IMAGES, b"<html>Not found</html>"),
    "promises 9408 values, but it has 9407": (IMAGES, blank(12, 28, 28)[:-1]),
    "promises 3367254359280 values": (IMAGES, struct.pack(">4I", 0x803, 2**32 - 1, 28, 28)),
    "more than the 9408 values": (IMAGES, blank(12, 28, 28) + b"\0"),
    "its images are 32x28": (IMAGES, blank(12, 32, 28)),
    "it has no images": (IMAGES, blank(0, 28, 28)),
    "it has 11 labels": (LABELS, blank(11)),
    "it has the label 10": (LABELS, idx(np.full(12, 10, np.uint8))),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_missing_or_damaged_file_is_named(data, cause):
    name, contents = DAMAGE[cause]
    (data / name).unlink()
    if contents is not None:
        (data / name).write_bytes(contents)
    message = refusal(*BRIEFLY, program=MLP)
    assert message.startswith(f"mlp: data/{name}: ")
    assert cause in message


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--count=13", "--count is 13, but data has 12 test images"),
        ("--count=0", "--count: it takes a whole number from 1"),
        ("--steps=4", "--steps: it is given twice"),
        ("--device=absent", "cannot open absent"),
        ("--save-model=model.npy", "it takes a .safetensors file"),
        ("--save-model=absent/model.safetensors", "absent/model.safetensors"),
        ("--colour", "see `mlp --help`"),
        ("extra", "'extra' is not a flag"),
    ],
)
def test_bad_usage_is_refused(data, flag, message):
    assert message in refusal(*BRIEFLY, flag, program=MLP)

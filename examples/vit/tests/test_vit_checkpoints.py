import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from harness import isobit
from vit_support import VIT, needs_vit, photograph, save_model, small_weights, vit, vit_refusal

pytestmark = needs_vit

KEY = "vit.encoder.layer.0.attention.attention.key.weight"


@pytest.mark.parametrize("dtype", [np.float64, np.float16, ml_dtypes.bfloat16])
def test_the_dtype_that_holds_the_weights_changes_no_bit(dtype):
    weights = {name: values.astype(dtype) for name, values in small_weights().items()}
    expected = vit(save_model("usual"), photograph())["digest"]
    assert vit(save_model("a földer: of its own", weights), photograph())["digest"] == expected


def test_a_model_saved_without_a_processor_has_the_usual_one():
    expected = vit(save_model(preprocessor={"size": 8, "image_std": 0.5}), photograph())["digest"]
    Path("model/preprocessor_config.json").unlink()
    assert vit("--model=model", photograph())["digest"] == expected


def test_odd_labels_reach_json_whole_and_the_terminal_harmless():
    labels = ['Schloß "{}" 猫 🐈', "two\nlines", "\x1b[2J\x9b2J\0"]
    weights = small_weights() | {"classifier.weight": np.zeros((3, 8), np.float32)}
    weights["classifier.bias"] = np.log(np.float32([2, 1, 1]))
    model = save_model(weights=weights, id2label=dict(enumerate(labels)))
    assert [guess["label"] for guess in vit(model, photograph())["images"][0]["top"]] == labels
    assert isobit(model, photograph(), program=VIT).stdout.splitlines()[1:4] == [
        '   50.000%  Schloß "{}" 猫 🐈',
        "   25.000%  two?lines",
        "   25.000%  ?[2J?2J?",
    ]


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        (None, "unknown tensor"),
        (np.zeros((8, 9), np.float32), "is 8x9, but config.json makes it 8x8"),
        (np.zeros((8, 8), np.int8), "is i8, but must be"),
        (np.diag(np.float32([1] * 7 + [np.nan])), "holds a NaN or an infinity"),
        (np.diag(np.float16([1] * 7 + [np.inf])), "holds a NaN or an infinity"),
    ],
)
def test_a_missing_or_wrong_tensor_is_named(tensor, cause):
    weights = {name: one for name, one in small_weights().items() if name != KEY}
    weights |= {} if tensor is None else {KEY: tensor}
    message = vit_refusal(save_model(weights=weights), photograph())
    assert all(part in message for part in ("model/model.safetensors", KEY, cause)), message


@pytest.mark.parametrize("name", ["config.json", "preprocessor_config.json", "model.safetensors"])
def test_a_damaged_file_is_named(name):
    model = save_model()
    file = Path("model", name)
    data = file.read_bytes()
    for damaged in (b"", data[:-1], b"[]", b"[" * 100_000, b"version https://git-lfs"):
        file.write_bytes(damaged)
        assert vit_refusal(model, photograph()).startswith(f"vit: {file}")
    file.unlink()
    file.mkdir()
    assert vit_refusal(model, photograph()).startswith(f"vit: {file}")


def test_a_config_from_a_windows_editor_is_read():
    expected = vit(save_model(), photograph())["digest"]
    config = Path("model/config.json")
    config.write_text(
        json.dumps(json.loads(config.read_text()), indent=1), "utf-8-sig", newline="\r\n"
    )
    assert vit("--model=model", photograph())["digest"] == expected


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "resnet"}, 'model_type is "resnet", but must be "vit"'),
        ({"hidden_act": "relu"}, 'hidden_act is "relu", but must be "gelu"'),
        ({"num_attention_heads": 0}, "num_attention_heads is 0"),
        ({"num_attention_heads": 3}, "a divisor of hidden_size, 8"),
        ({"hidden_size": "8"}, 'hidden_size is "8"'),
        ({"patch_size": [4, 9]}, "patch_size is [4,9]"),
        ({"image_size": 10**6}, "image_size is 1000000"),
        ({"layer_norm_eps": -1}, "layer_norm_eps is -1"),
        ({"num_hidden_layers": 2}, "vit.encoder.layer.1."),
        ({"num_hidden_layers": 1, "id2label": {"0": "a", "2": "c"}}, "id2label lacks class 1"),
        ({"preprocessor": {"size": {"shortest_edge": 8}}}, "a height and a width"),
        ({"preprocessor": {"size": 224}}, "the model's image_size, 8x8"),
        ({"preprocessor": {"resample": 1}}, "resample is 1"),
        ({"preprocessor": {"image_std": [1, 0, 1]}}, "image_std is [1,0,1]"),
        ({"preprocessor": {"image_mean": [1, 2]}}, "one number or three"),
        ({"preprocessor": {"do_center_crop": True}}, "do_center_crop is true"),
    ],
)
def test_a_setting_that_cannot_be_followed_is_named(changes, cause):
    assert cause in vit_refusal(save_model(**changes), photograph())


def test_an_overflow_is_an_error_instead_of_a_label():
    model = save_model(weights=small_weights() | {KEY: np.full((8, 8), 1e5, np.float32)})
    assert "overflows f16" in vit_refusal(model, photograph(), "--dtype=f16")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "no image was given"),
        ("--colour", "--colour"),
        ("--seeded=huge", "full or tiny"),
        ("--seeded=tiny --model=x", "cannot go together"),
        ("--seeded=tiny --threads=0", "--threads: it takes a whole number"),
        ("--seeded=tiny --top=1 --top=2", "given twice"),
        ("--seeded=tiny --dtype=i8", "f32, f16 or bf16"),
        ("--seeded=tiny --device=gpu", "gpu"),
        ("--seeded=tiny --save-logits=out.txt", ".npy"),
        ("--seeded=tiny --save-pixels=a.npy --save-logits=absent/b.npy", "absent/b.npy"),
        ("--seeded=tiny --save-pixels=a.npy --save-logits=./a.npy", "a file each"),
        ("--model=../absent x.jpg", "no such folder"),
        ("--model=. x.jpg", "config.json: cannot open"),
    ],
)
def test_bad_usage_is_refused_and_writes_nothing(flags, cause):
    assert cause in vit_refusal(*flags.split())
    assert list(Path().iterdir()) == []

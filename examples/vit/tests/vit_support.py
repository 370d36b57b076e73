"""What the vision transformer's tests share."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, isobit_json, refusal
from safetensors.numpy import save_file

VIT = BUILD / "examples/vit/vit"
PHOTOGRAPH = Path("/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg")
needs_vit = pytest.mark.skipif(not VIT.exists(), reason="vit needs libjpeg and libpng")


def vit(*words, program=VIT, **options):
    return isobit_json(*words, program=program, **options)


def vit_refusal(*words, **options):
    return refusal(*words, program=VIT, **options)


def photograph():
    if not PHOTOGRAPH.exists():
        pytest.skip("the photograph is in Debian's python-matplotlib-data")
    return PHOTOGRAPH


def run_with_pytorch(script, *words):
    """Runs a script of this folder in the Python that has PyTorch, transformers and Pillow."""
    python = BUILD / "pytorch/bin/python"
    if not python.exists():
        pytest.skip(f"there is no {python}; `./dev test` installs it")
    command = [python, Path(__file__).with_name(script), *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def small_weights():
    """Of one layer of width 8, for 3 classes. Every float dtype holds the values."""
    layer = "vit.encoder.layer.0."
    layers = {f"{layer}attention.attention.{part}": (8, 8) for part in ("query", "key", "value")}
    layers |= {
        "vit.embeddings.patch_embeddings.projection": (8, 3, 4, 4),
        f"{layer}layernorm_before": (8,),
        f"{layer}attention.output.dense": (8, 8),
        f"{layer}layernorm_after": (8,),
        f"{layer}intermediate.dense": (16, 8),
        f"{layer}output.dense": (8, 16),
        "vit.layernorm": (8,),
        "classifier": (3, 8),
    }
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes["vit.embeddings.cls_token"] = (1, 1, 8)
    shapes["vit.embeddings.position_embeddings"] = (1, 5, 8)
    random = np.random.default_rng(0)
    return {name: np.float32(random.integers(-32, 32, size) / 64) for name, size in shapes.items()}


def save_model(folder="model", weights=None, preprocessor=None, **changes):
    config = {
        "model_type": "vit",
        "image_size": 8,
        "patch_size": 4,
        "hidden_size": 8,
        "intermediate_size": 16,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "id2label": {"0": "ant", "1": "bee", "2": "cow"},
    }
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config | changes))
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor or {}))
    save_file(weights or small_weights(), folder / "model.safetensors")
    return f"--model={folder}"

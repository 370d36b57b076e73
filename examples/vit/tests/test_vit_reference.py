"""Beside transformers and PyTorch, which take seconds to import; so each test does much."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, isobit_json
from vit_support import needs_vit, photograph, run_with_pytorch, vit

pytestmark = needs_vit

# Of ViT-B's logits for the photograph, as in docs/vit.md.
REAL_DIGEST = "e33afe74170d68ef"


def assert_like_transformers(name, *flags):
    files = ["--save-pixels=pixels.npy", "--save-logits=logits.npy"]
    report = vit(photograph(), *files, *flags)
    expected = np.load(f"{name}.npz")
    assert np.array_equal(np.load("pixels.npy"), expected["pixels"])
    np.testing.assert_allclose(np.load("logits.npy"), expected["logits"], rtol=0, atol=1e-4)
    top = report["images"][0]["top"]
    assert [guess["label"] for guess in top] == list(expected["labels"])
    probabilities = [guess["probability"] for guess in top]
    assert probabilities == pytest.approx(expected["probabilities"], abs=1e-4)
    return report


def test_pixels_logits_and_labels_are_those_of_transformers():
    no_download = run_with_pytorch("transformers_logits.py", photograph())
    assert_like_transformers("odd", "--model=odd")
    if not Path("real.npz").exists():
        pytest.skip(no_download)
    assert assert_like_transformers("real")["digest"] == REAL_DIGEST


def bench(**environment):
    words = ["bench", "--filter=vit/f32/tiny", "--threads=1"]
    (result,) = isobit_json(*words, env=environment)["results"]
    assert result["seconds"] > 0
    return result


def test_pytorch_agrees_with_the_benchmark_and_races():
    if not (BUILD / "pytorch").exists() and "ISOBIT_PYTHON" not in os.environ:
        pytest.skip("PyTorch is not installed")
    result = bench()
    assert (result["peer"] or result["peer_skipped"]).startswith("PyTorch 2.")


def test_the_benchmark_says_why_it_has_no_peer():
    assert "absent: No such file" in bench(ISOBIT_PYTHON="absent")["peer_skipped"]
    assert "ended without an answer" in bench(ISOBIT_PYTHON="false")["peer_skipped"]
    Path("torch.py").write_text("raise ImportError('no torch\\nhere')")
    skipped = bench(ISOBIT_PYTHON="python3", PYTHONPATH=str(Path.cwd()))["peer_skipped"]
    assert "no torch here" in skipped

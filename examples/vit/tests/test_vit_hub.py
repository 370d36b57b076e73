"""Fetching a model by its id, from a server that the test starts."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from vit_support import needs_vit, photograph, save_model, vit, vit_refusal

pytestmark = needs_vit

MODEL = "--model=owner/name"
FILES = ["config.json", "model.safetensors", "preprocessor_config.json"]


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        folder, _, name = self.path.rpartition("/")
        if folder == "/owner/name/resolve/main":
            self.send_response(302)
            self.send_header("Location", f"/storage/{name}")
            self.end_headers()
        elif folder == "/storage":
            data = Path("served", name).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data[:-100] if name == self.server.cut_off else data)
        else:
            self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.cut_off = [], None
        server.digest = vit(save_model("served"), photograph())["digest"]
        for name in ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def cached():
    return sorted(file.name for file in Path("cache").rglob("*") if file.is_file())


def test_a_model_is_downloaded_once(hub):
    assert vit(MODEL, photograph())["digest"] == hub.digest
    assert cached() == FILES
    hub.requests.clear()
    assert vit(MODEL, photograph())["digest"] == hub.digest
    assert hub.requests == []


def test_a_download_that_is_cut_off_leaves_no_part_and_can_be_repeated(hub):
    hub.cut_off = "model.safetensors"
    assert "model.safetensors could not be downloaded" in vit_refusal(MODEL, photograph())
    assert cached() == ["config.json", "preprocessor_config.json"]
    hub.cut_off = None
    assert vit(MODEL, photograph())["digest"] == hub.digest


def test_the_weights_of_another_kind_of_model_are_not_downloaded(hub):
    save_model("served", model_type="bert")
    assert "model_type" in vit_refusal(MODEL, photograph())
    assert cached() == ["config.json"]


def test_what_transformers_has_downloaded_is_used(hub):
    model = Path("cache/huggingface/hub/models--owner--name")
    save_model(model / "snapshots/0123abc")
    (model / "refs").mkdir()
    (model / "refs/main").write_text("0123abc")
    assert vit(MODEL, photograph())["digest"] == hub.digest
    assert hub.requests == []


def test_a_failure_to_download_has_its_cause(hub):
    assert "404" in vit_refusal("--model=owner/other", photograph())
    assert "HF_HUB_OFFLINE" in vit_refusal(MODEL, photograph(), env={"HF_HUB_OFFLINE": "1"})
    assert "cannot run curl" in vit_refusal(MODEL, photograph(), env={"PATH": "/absent"})
    assert (len(hub.requests), cached()) == (1, [])

"""Downloading a model, from a server on loopback that answers as Hugging Face does."""

import json
import os
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

pytest.importorskip("huggingface_hub")

COMMIT = "a" * 40
REFERENCE = Path(__file__).parent / "reference"
FILES = {
    "onnx/model.onnx": (REFERENCE / "model.onnx").read_bytes(),
    "onnx/model.onnx_data": (REFERENCE / "model.onnx_data").read_bytes(),
    "tokenizer.json": (REFERENCE / "tokenizer.json").read_bytes(),
    "modules.json": b'[{"type": "sentence_transformers.models.Pooling", "path": "2_Pooling"}]',
    "2_Pooling/config.json": b'{"pooling_mode": "cls"}',
    "model.safetensors": b"not wanted",
}
EMBED = """
from tse_common.meaning import hub, model, settings
files = hub.find_model("tiny/bert", download=True)
print(model.Model(files, settings.Encoding.of(files.folder)).embed("When is High Tide?", "query").tolist())
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = json.dumps({"id": "tiny/bert", "sha": COMMIT}).encode()
        if "/tree/" in self.path:
            tree = [
                {"type": "file", "path": name, "size": len(own), "oid": sha1(own).hexdigest()}
                for name, own in FILES.items()
            ]
            body = json.dumps(tree).encode()
        body = FILES.get(self.path.partition(f"/resolve/{COMMIT}/")[2], body)
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def embed():
    def embed(home):
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_CACHE": str(home),
            "HF_HUB_OFFLINE": "0",
        }
        return subprocess.run(
            [sys.executable, "-c", EMBED], env=os.environ | settings, capture_output=True, text=True
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield embed
        hub.shutdown()


def test_a_networks_weights_and_settings_are_downloaded_with_it(embed, tmp_path):
    done = embed(tmp_path)
    assert done.returncode == 0, done.stderr
    expected = json.loads((REFERENCE / "vectors.json").read_text())["cases"]["cls"]["vectors"][0]
    assert json.loads(done.stdout) == pytest.approx(expected, abs=1e-4)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_cache_that_cannot_be_written_is_named_as_the_cause(embed, tmp_path):
    (tmp_path / "file").touch()
    message = embed(tmp_path / "file/cache").stderr.splitlines()[-1]
    assert f"in {tmp_path}/file/cache" in message and "Set HF_HOME" in message

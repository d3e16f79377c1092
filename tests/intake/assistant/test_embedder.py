import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from intake.assistant.engine.embedder import MODEL_FILE, REPOSITORY, TOKENIZER_FILE, EmbedderLoader


def test_a_missing_model_is_reported_once(tmp_path, caplog):
    loader = EmbedderLoader(tmp_path)
    assert [loader.get(), loader.get(), loader.get(wait=0)] == [None, None, None]
    [warning] = caplog.messages
    assert "model_quantized.onnx" in warning


def test_a_damaged_model_is_done_without(embedder, tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / MODEL_FILE).write_text("not a model")
    (tmp_path / TOKENIZER_FILE).symlink_to(try_to_load_from_cache(REPOSITORY, TOKENIZER_FILE))
    assert EmbedderLoader(tmp_path).get() is None


def test_a_folder_serves_as_well_as_the_hub(embedder, tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in (MODEL_FILE, TOKENIZER_FILE):
        (tmp_path / name).symlink_to(try_to_load_from_cache(REPOSITORY, name))
    assert EmbedderLoader(tmp_path).get().name == embedder.name


def test_any_text_gets_a_unit_vector(embedder):
    vectors = embedder.embed(["", "lamp out", "\ud800", "lamp " * 5000])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("listening", [True, False], ids=["silent", "refusing"])
def test_an_unreachable_hub_costs_one_wait_and_one_warning(tmp_path, listening):
    script = """
from intake.assistant.engine.embedder import EmbedderLoader
loader = EmbedderLoader()
print(loader.get(wait=1), loader.get(wait=600))
"""
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if listening:
            hub.listen()
        endpoint = f"http://127.0.0.1:{hub.getsockname()[1]}"
        env = os.environ | {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path), "no_proxy": "127.0.0.1"}
        result = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, timeout=60)
    assert result.stdout == "None None\n"
    [warning] = result.stderr.splitlines()
    assert "without its embedding model" in warning

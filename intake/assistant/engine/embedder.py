"""Sentence embeddings from a small ONNX model. They are optional: the assistant works without them."""

from __future__ import annotations

import hashlib
import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from intake.assistant.engine.words import MAX_CHARACTERS

if TYPE_CHECKING:
    import numpy as np

logger = logging.getLogger(__name__)

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
MAX_TOKENS = 96


class Embedder(Protocol):
    name: str  # differs whenever the vectors would

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One row of unit length for each text."""


class OnnxEmbedder:
    def __init__(self, model_file: Path, tokenizer_file: Path) -> None:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        with model_file.open("rb") as file:
            self.name = hashlib.file_digest(file, "sha256").hexdigest()
        self._tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(model_file), options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        import numpy as np

        # One text a run: an int8 model scales a batch as a whole, so a vector would depend on its neighbours.
        vectors = []
        for text in texts:
            readable = text[:MAX_CHARACTERS].encode(errors="replace").decode()  # the tokenizer refuses lone surrogates
            ids = np.array([self._tokenizer.encode(readable).ids], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            mean = self._session.run(None, inputs)[0][0].mean(axis=0)
            vectors.append(mean / np.linalg.norm(mean))
        return np.array(vectors)


def _from_hub(filename: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, filename)
    if isinstance(cached, str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it would warn at every retry
    return Path(hf_hub_download(REPOSITORY, filename))


class EmbedderLoader:
    """Loads the embedder once, in the background, so that a stalled download holds nobody up. Keep one a process."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._embedder: OnnxEmbedder | None = None
        self._problem = "it is still loading"
        self._warned = False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._load, name="embedder", daemon=True)

    def get(self, wait: float = 15, *, quietly: bool = False) -> Embedder | None:
        """The embedder, or None if it is not ready within `wait` seconds. After one such wait, nobody waits again."""
        with self._lock:
            if self._thread.ident is None:
                self._thread.start()
        if wait and not self._warned:
            self._thread.join(wait)
        with self._lock:
            given_up = wait or not self._thread.is_alive()
            if self._embedder is None and given_up and not self._warned:
                self._warned = True
                logger.log(
                    logging.INFO if quietly else logging.WARNING,
                    "The assistant works without its embedding model, a little less well: %s",
                    self._problem,
                )
        return self._embedder

    def _load(self) -> None:
        try:
            self._embedder = OnnxEmbedder(self._find(MODEL_FILE), self._find(TOKENIZER_FILE))
        except Exception as error:  # the hub, the runtime and the tokenizer share no narrower class
            self._problem = str(error)

    def _find(self, filename: str) -> Path:
        return self._folder / filename if self._folder else _from_hub(filename)

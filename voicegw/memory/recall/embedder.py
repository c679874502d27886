"""An optional ONNX sentence encoder, for recall by meaning and across languages."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voicegw.errors import ProviderError

_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # the first that exists is used
_MOST_TOKENS = 192
_MOST_CHARS = 2000


class Embedder:
    def __init__(self, folder: Path, name: str) -> None:
        """Blocks while the model loads."""
        import onnxruntime
        from tokenizers import Tokenizer

        self.name = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            weights = next(folder / file for file in _ONNX_FILES if (folder / file).exists())
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception:  # both libraries raise bare exceptions
            fix = f"memory.embedding_model needs tokenizer.json and one of {', '.join(_ONNX_FILES)}."
            raise ProviderError(f"cannot load {name}", fix=fix) from None
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        # The E5 family was trained with these labels.
        self._query_label, self._turn_label = ("query: ", "passage: ") if "e5-" in name.lower() else ("", "")

    @classmethod
    async def load(cls, name: str) -> "Embedder":
        from voicegw.providers.local.hub import fetch_files

        folder = await fetch_files(name, ["tokenizer.json"], _ONNX_FILES)
        return await asyncio.to_thread(cls, folder, name)

    def question(self, text: str) -> NDArray[np.float32]:
        return self._embed(self._query_label + text)

    def turns(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.stack([self._embed(self._turn_label + text) for text in texts])

    def _embed(self, text: str) -> NDArray[np.float32]:
        """One text at a time: on one thread, padding costs more than batching saves."""
        ids = np.array([self._tokenizer.encode(text[:_MOST_CHARS]).ids], np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: NDArray[np.float32] = self._session.run(None, {name: offered[name] for name in self._inputs})[0][0].mean(
            0
        )
        mean /= np.linalg.norm(mean)
        return mean

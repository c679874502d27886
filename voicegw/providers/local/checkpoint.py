"""Reads a model saved by Transformers, whole or in shards, without torch."""

import io
import json
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]
_Readers = dict[str, Callable[[], Tensor]]

# In order of preference.
WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")
_TORCH_STORAGES = {"FloatStorage": "F32", "HalfStorage": "F16", "BFloat16Storage": "BF16"}


class Checkpoint:
    """`checkpoint[name]` is a fresh float32 copy of that tensor, read on demand."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = self.read_json("config.json")
        self._readers: _Readers = {}
        for pattern, index in zip(WEIGHT_PATTERNS, (_index_safetensors, _index_pickle), strict=True):
            for shard in sorted(folder.glob(pattern)):
                self._readers |= index(shard)
            if self._readers:
                break

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def __getitem__(self, name: str) -> Tensor:
        return self._readers[name]()

    def read_json(self, name: str) -> dict[str, Any]:
        """Empty if the model has no such file."""
        path = self.folder / name
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def token_ids(self) -> dict[str, int]:
        if tokenizer := self.read_json("tokenizer.json"):
            added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
            return dict(tokenizer["model"]["vocab"]) | added
        return self.read_json("vocab.json") | self.read_json("added_tokens.json")

    def vocabulary(self) -> list[str]:
        """Tokens in the order of their ids."""
        ids = self.token_ids()
        return sorted(ids, key=ids.__getitem__)


def _to_float32(raw: Any, dtype: str) -> Tensor:
    if dtype == "BF16":  # the upper half of a float32; numpy has no such type
        return (np.frombuffer(raw, "<u2").astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(raw, {"F32": "<f4", "F16": "<f2"}[dtype]).astype(np.float32)


def _index_safetensors(path: Path) -> _Readers:
    mapped = np.memmap(path, np.uint8, "r")
    header_end = 8 + int.from_bytes(bytes(mapped[:8]), "little")
    entries = json.loads(bytes(mapped[8:header_end]))

    def read(entry: dict[str, Any]) -> Tensor:
        start, end = entry["data_offsets"]
        return _to_float32(mapped[header_end + start : header_end + end], entry["dtype"]).reshape(entry["shape"])

    return {name: partial(read, entry) for name, entry in entries.items() if name != "__metadata__"}


def _index_pickle(path: Path) -> _Readers:
    with zipfile.ZipFile(path) as archive:
        root = archive.namelist()[0].partition("/")[0]
        pickled = archive.read(f"{root}/data.pkl")

    def read(storage: tuple[Any, ...], offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Tensor:
        _, dtype, key, *_ = storage
        with zipfile.ZipFile(path) as archive:
            flat = _to_float32(archive.read(f"{root}/data/{key}"), dtype)
        byte_strides = [stride * flat.itemsize for stride in strides]
        view: Tensor = np.ndarray(shape, flat.dtype, flat.data, offset * flat.itemsize, byte_strides)
        return view.copy()

    return {name: partial(read, *place) for name, place in _TensorUnpickler(io.BytesIO(pickled)).load().items()}


class _TensorUnpickler(pickle.Unpickler):
    """Yields where each tensor lies. A pickle can name any function to run, so all other names are refused."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, *_: (storage, offset, shape, strides)
        if module == "torch" and name.endswith("Storage"):
            return _TORCH_STORAGES.get(name, name)
        raise pickle.UnpicklingError(f"the weights file asks for {module}.{name}, which is not a tensor")

    def persistent_load(self, storage: Any) -> Any:
        return storage

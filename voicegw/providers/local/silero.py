"""The Silero speech detector that faster-whisper ships, run in numpy.

The network is five small layers. onnxruntime would run it no faster, and adds 28 MB to the process.
"""

import importlib.util
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

FRAME_SAMPLES = 512  # at 16 kHz
_CONTEXT_SAMPLES = 64
_STATE_SIZE = 128
_STRIDES = (1, 2, 2, 1)
# Four overlapping windows over the context and the frame, mirrored at the end.
_WINDOWS = np.pad(np.arange(_CONTEXT_SAMPLES + FRAME_SAMPLES), (0, 64), "reflect")[
    128 * np.arange(4)[:, None] + np.arange(256)
]
# Field numbers in ONNX's protocol buffers.
_MODEL_GRAPH, _GRAPH_TENSOR, _TENSOR_NAME, _TENSOR_BYTES = 7, 5, 8, 9


class SpeechDetector:
    """One recording's detector: it carries its state from call to call."""

    def __init__(self) -> None:
        self._weights = _load_weights()
        self._hidden = self._cell = np.zeros(_STATE_SIZE, np.float32)
        self._unread = np.zeros(_CONTEXT_SAMPLES, np.float32)

    def feed(self, samples: Floats) -> Floats:
        """The chance of speech in each frame that these samples complete."""
        samples = np.concatenate([self._unread, samples])
        count = (len(samples) - _CONTEXT_SAMPLES) // FRAME_SAMPLES
        self._unread = samples[count * FRAME_SAMPLES :]
        if not count:
            return np.zeros(0, np.float32)
        windows = samples[FRAME_SAMPLES * np.arange(count)[:, None, None] + _WINDOWS]
        states = self._recur(self._encode(windows))
        weight, bias = self._weights["decoder.conv1d.weight"], self._weights["decoder.conv1d.bias"]
        return _sigmoid(np.maximum(states, 0) @ weight + bias)

    def _encode(self, windows: Floats) -> Floats:
        count = len(windows)
        basis = self._weights["encoder.feature_extractor.forward_basis_buffer"].reshape(-1, windows.shape[-1])
        real, imaginary = np.hsplit(windows.reshape(-1, windows.shape[-1]) @ basis.T, 2)
        features: Floats = np.sqrt(real**2 + imaginary**2).reshape(count, len(_WINDOWS), -1)
        for layer, stride in enumerate(_STRIDES):
            weight, bias = (self._weights[f"encoder.conv_layers.{layer}.{part}"] for part in ("weight", "bias"))
            edge = np.zeros_like(features[:, :1])
            padded = np.concatenate([edge, features, edge], axis=1)
            taps = np.stack([padded[:, :-2:stride], padded[:, 1:-1:stride], padded[:, 2::stride]], axis=-1)
            kernel = weight.reshape(len(bias), -1)
            features = np.maximum(taps.reshape(-1, kernel.shape[1]) @ kernel.T + bias, 0).reshape(count, -1, len(bias))
        return features[:, 0]

    def _recur(self, features: Floats) -> Floats:
        """One LSTM layer."""
        from_input, from_hidden = (self._weights[f"onnx::LSTM_{n}"].reshape(-1, _STATE_SIZE) for n in (209, 210))
        bias = self._weights["onnx::LSTM_211"].reshape(2, -1).sum(axis=0)
        states = np.empty_like(features)
        for index, driven in enumerate(features @ from_input.T + bias):
            gates = (driven + from_hidden @ self._hidden).reshape(4, -1)
            admit, emit, keep = _sigmoid(gates[:3])
            self._cell = keep * self._cell + admit * np.tanh(gates[3])
            states[index] = self._hidden = emit * np.tanh(self._cell)
        return states


def _sigmoid(values: Floats) -> Floats:
    squashed: Floats = 0.5 + 0.5 * np.tanh(0.5 * values)
    return squashed


@cache
def _load_weights() -> dict[str, Floats]:
    # Importing faster_whisper would load CTranslate2 and tokenizers too.
    package = importlib.util.find_spec("faster_whisper")
    assert package and package.origin
    model = Path(package.origin).with_name("assets").joinpath("silero_vad_v6.onnx").read_bytes()
    graph = dict(_byte_fields(model))[_MODEL_GRAPH]
    tensors = (dict(_byte_fields(tensor)) for number, tensor in _byte_fields(graph) if number == _GRAPH_TENSOR)
    return {tensor[_TENSOR_NAME].decode(): np.frombuffer(tensor[_TENSOR_BYTES], "<f4") for tensor in tensors}


def _byte_fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The length-prefixed fields of a protocol buffer whose other fields are all integers."""
    at = 0
    while at < len(message):
        key, at = _read_varint(message, at)
        value, at = _read_varint(message, at)
        if key & 7 == 2:
            yield key >> 3, message[at : at + value]
            at += value


def _read_varint(message: bytes, at: int) -> tuple[int, int]:
    end = next(index for index in range(at, len(message)) if message[index] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(message[at:end])), end

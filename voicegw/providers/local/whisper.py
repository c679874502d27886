"""A Whisper model on CTranslate2, driven step by step so that one encoder pass serves detection and writing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray
from tokenizers.decoders import ByteLevel

_MAX_TOKENS = 444  # the decoder's 448 positions, less the prompt
_SAMPLES_PER_POSITION = 320
_POSITIONS_PER_S = 50


@dataclass(frozen=True)
class Draft:
    text: str
    mean_log_probability: float
    hit_token_cap: bool


def has_gpu() -> bool:
    return bool(ctranslate2.get_cuda_device_count())


class Whisper:
    """Blocking, and for one thread at a time. Raises RuntimeError or ValueError, as CTranslate2 does."""

    def __init__(self, folder: Path, device: str, threads: int) -> None:
        # "auto" takes the fastest type that the device has: int8 on a CPU, int8 with float16 on a recent GPU.
        self._model = ctranslate2.models.Whisper(str(folder), device, compute_type="auto", intra_threads=threads)
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self.is_multilingual: bool = self._model.is_multilingual
        # A GPU's missing libraries show only in use. This also moves first-call costs off the first note.
        self.write(self.encode(np.zeros(0, np.float32), 1), "en", max_tokens=8)

    def encode(self, samples: NDArray[np.float32], window_s: float) -> Any:
        """The encoder's cost follows the window, which is padded with silence."""
        window = np.zeros(int(window_s * _POSITIONS_PER_S) * _SAMPLES_PER_POSITION, np.float32)
        window[: len(samples)] = samples
        features = np.ascontiguousarray(self._features(window, padding=0)[None])
        return self._model.encode(ctranslate2.StorageView.from_array(features))

    def language_chances(self, encoded: Any) -> dict[str, float]:
        if not self.is_multilingual:
            return {"en": 1.0}
        return {token[2:-2]: chance for token, chance in self._model.detect_language(encoded)[0]}

    def write(self, encoded: Any, language: str, *, beam_size: int = 1, max_tokens: int = _MAX_TOKENS) -> Draft:
        task = [f"<|{language}|>", "<|transcribe|>"] if self.is_multilingual else []
        (result,) = self._model.generate(
            encoded,
            [["<|startoftranscript|>", *task, "<|notimestamps|>"]],
            beam_size=beam_size,
            max_length=2 * max_tokens,  # CTranslate2 keeps half for a prompt, used or not
            length_penalty=0,  # scores averaged over length would reward a repeat, whose tokens are all but certain
            return_scores=True,
        )
        tokens = result.sequences[0]
        text = ByteLevel().decode([token for token in tokens if not token.startswith("<|")])
        return Draft(text.strip(), result.scores[0] / (len(tokens) + 1), len(tokens) >= max_tokens)

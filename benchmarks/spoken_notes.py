"""Synthetic voice notes with known words: Piper voices, clean, noisy and quiet, as Ogg/Opus."""

import hashlib
import io
import re
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from voicegw.audio.decode import Samples
from voicegw.providers.local.hub import cache_folder

RATE = 22_050
VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "en/en_US/john/medium/en_US-john-medium",
    "en/en_GB/cori/high/en_GB-cori-high",
)
CONDITIONS = ("clean", "noisy", "quiet")
NOISE_DB = 10  # below the speech
QUIET_DB = 36  # below the clean note
# Model-written. They hold no numbers, which have more than one right spelling.
SENTENCES = """\
Will it rain in the hills this weekend?
Remind me to call my sister after lunch.
I left the spare keys with the woman who lives across the road.
Please find a quiet place to eat near the railway station.
The plumber said he would come back when the parts arrive.
How long should I boil the rice before adding the coconut milk?
My father wants to know whether the bank is open on Saturday.
We missed the last bus, so we walked home along the river.
Add onions, ginger and green tea to the shopping list.
The meeting went well, although nobody agreed about the budget.
Can you explain why the moon looks larger near the horizon?
She has been learning the violin since she was a small child.
Tell me a short story about an elephant who was afraid of water.
The doctor told him to rest and to drink plenty of fluids.
I think the battery in my phone needs to be replaced soon.
What is the best way to keep ants out of the kitchen?
Our train was delayed because a tree had fallen on the track.
Write a polite message asking the landlord to fix the window.
The children planted beans in the garden behind the school.
If the weather clears up, we could take the ferry to the island.
I cannot remember the name of the book you mentioned yesterday.
They are painting the old library and repairing its roof.
Could you suggest a simple gift for a friend who likes cooking?
The market is always crowded on the morning before the festival.""".splitlines()


@dataclass(frozen=True)
class SpokenNote:
    text: str
    ogg_opus: bytes
    seconds: float
    condition: str


@cache
def _voice(name: str) -> PiperVoice:
    model, settings = (hf_hub_download("rhasspy/piper-voices", f"{name}{end}") for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(Path(model), Path(settings))


def speak(text: str, voice: str = VOICES[0]) -> Samples:
    """With Piper's random variation off, so that every run hears the same audio."""
    kept = (
        cache_folder().with_name("benchmark-speech") / f"{hashlib.sha256(f'{voice} {text}'.encode()).hexdigest()}.npy"
    )
    if not kept.exists():
        chunks = _voice(voice).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, np.concatenate([0.7 * chunk.audio_float_array for chunk in chunks]))
    samples: Samples = np.load(kept)
    return samples


def to_ogg_opus(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="ogg") as sink:
        stream = sink.add_stream("libopus", rate=48_000, layout="mono", options={"b": "32k", "compression_level": "3"})
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate = RATE
        sink.mux(stream.encode(frame))
        sink.mux(stream.encode(None))
    return buffer.getvalue()


def make_note(first: int, count: int, voice: str, condition: str) -> SpokenNote:
    """`count` sentences in a row, with a short pause around each."""
    sentences = list(islice(cycle(SENTENCES), first, first + count))
    pause = np.zeros(RATE // 5, np.float32)
    samples = np.concatenate([pause, *(part for text in sentences for part in (speak(text, voice), pause))])
    if condition == "noisy":
        # Pink noise has most of its power where speech has.
        spectrum = np.fft.rfft(np.random.default_rng(first).standard_normal(len(samples)))
        noise = np.fft.irfft(spectrum / np.sqrt(np.fft.rfftfreq(len(samples), 1 / RATE).clip(100)), len(samples))
        samples += noise * samples.std() / noise.std() * 10 ** (-NOISE_DB / 20)
    elif condition == "quiet":
        samples *= 10 ** (-QUIET_DB / 20)
    return SpokenNote(" ".join(sentences), to_ogg_opus(samples), len(samples) / RATE, condition)


def short_notes(count: int) -> list[SpokenNote]:
    """Notes of one to five sentences, about 2 to 20 s, that go round the voices and conditions."""
    return [make_note(7 * n, 1 + n % 5, VOICES[n // 3 % 3], CONDITIONS[n % 3]) for n in range(count)]


def words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower().replace("can not", "cannot"))


def word_errors(said: str, heard: str) -> int:
    """Substitutions, insertions and deletions."""
    heard_words = words(heard)
    costs = list(range(len(heard_words) + 1))
    for row, word in enumerate(words(said), 1):
        above, costs = costs, [row]
        for column, other in enumerate(heard_words):
            costs.append(min(above[column] + (word != other), above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]

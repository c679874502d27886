"""Speaks with a Piper voice, offline. Usage: piper_voice.py MODEL.onnx SPEED < text > speech.wav"""

import io
import json
import sys
import wave
from pathlib import Path

import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig

SENTENCE_PAUSE_S = 0.2


def load(model: str) -> PiperVoice:
    options = onnxruntime.SessionOptions()
    # Optimising the graph triples the load time and does not speed up the speech.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Idle threads that spin would take the cores from the models that hear and answer.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return PiperVoice(session, PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes())))


def main() -> None:
    model, speed = sys.argv[1], float(sys.argv[2])
    voice = load(model)  # before reading, so that a process started ahead is ready when the text comes
    text = sys.stdin.buffer.read().decode().replace("[[", "[ [")  # Piper reads [[...]] as phonemes
    sentences = voice.synthesize(text, SynthesisConfig(length_scale=voice.config.length_scale / speed))
    pause = bytes(2 * round(voice.config.sample_rate * SENTENCE_PAUSE_S / speed))
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, voice.config.sample_rate, 0, "NONE", ""))
        wav.writeframes(pause.join(sentence.audio_int16_bytes for sentence in sentences))
    sys.stdout.buffer.write(file.getvalue())


if __name__ == "__main__":
    main()

"""Speaks with eSpeak NG, offline. Usage: espeak_voice.py VOICE SPEED < text > speech.wav"""

import ctypes
import io
import os
import sys
import wave

import espeakng_loader

WORDS_PER_MINUTE = 160
# From eSpeak's speak_lib.h
AUDIO_OUTPUT_SYNCHRONOUS, PARAMETER_RATE, POSITION_CHARACTER, CHARS_UTF8 = 2, 1, 1, 1
SynthCallback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)


def main() -> None:
    voice, speed = sys.argv[1:]
    espeak = ctypes.CDLL(espeakng_loader.get_library_path())
    os.chdir(espeakng_loader.get_data_path())  # eSpeak cuts a long path short
    rate = espeak.espeak_Initialize(AUDIO_OUTPUT_SYNCHRONOUS, 0, b"..", 0)
    if espeak.espeak_SetVoiceByName(voice.encode()):
        sys.exit(f"eSpeak has no voice named {voice}")
    espeak.espeak_SetParameter(PARAMETER_RATE, round(WORDS_PER_MINUTE * float(speed)), 0)
    samples = bytearray()

    def collect(address: int | None, count: int, _events: int) -> int:
        if address:
            samples.extend(ctypes.string_at(address, 2 * count))
        return 0

    callback = SynthCallback(collect)
    espeak.espeak_SetSynthCallback(callback)
    text = sys.stdin.buffer.read().replace(b"\0", b" ")
    if espeak.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, POSITION_CHARACTER, 0, CHARS_UTF8, None, None):
        sys.exit("eSpeak could not speak the text")
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes(samples)
    sys.stdout.buffer.write(file.getvalue())


if __name__ == "__main__":
    main()

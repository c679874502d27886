"""Makes the files in audio_fixtures/ and the sample that `doctor` sends: python -m scripts.make_audio_fixtures"""

import subprocess
from pathlib import Path

import numpy as np

from benchmarks.spoken_notes import RATE, speak, to_ogg_opus

ROOT = Path(__file__).parent.parent
SPOKEN = {
    "audio_fixtures/question.ogg": "What is the capital of France?",
    "audio_fixtures/errands.ogg": "Please find a quiet place to eat near the railway station. "
    "My father wants to know whether the bank is open on Saturday. "
    "The children planted beans in the garden behind the school.",
    "voicegw/hear/sample.ogg": "Can you hear me?",
}


def main() -> None:
    for name, text in SPOKEN.items():
        (ROOT / name).write_bytes(to_ogg_opus(np.pad(speak(text), RATE // 4)))
    (ROOT / "audio_fixtures/silence.ogg").write_bytes(to_ogg_opus(np.zeros(3 * RATE, np.float32)))
    # PyAV reads AMR and cannot write it.
    question = np.pad(speak(SPOKEN["audio_fixtures/question.ogg"]), RATE // 4).tobytes()
    to_amr = f"sox --no-dither -t f32 -r {RATE} -c 1 - -t amr-nb -r 8000 -C 7 audio_fixtures/question.amr"
    subprocess.run(to_amr.split(), input=question, cwd=ROOT, check=True)


if __name__ == "__main__":
    main()

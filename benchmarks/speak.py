"""Times the speaking stage: its own cost, overlap with the model, many chats at once, and Piper."""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import Any

import av

from voicegw.config import parse_config
from voicegw.config.secrets import Secrets
from voicegw.exchange import ChatSettings, Piece
from voicegw.health import Health
from voicegw.speak import Speaker

SENTENCE = "The harbour is worth a slow visit on a clear morning with friends."
MODEL_CHARS_PER_S = 400
HEARING_S = 1.0  # from the note's arrival to the model's first word


@asynccontextmanager
async def speaker_for(folder: Path, name: str, **options: Any) -> AsyncIterator[Speaker]:
    raw = {"data_dir": "data", "tts": {"provider": name, "providers": {name: options}}}
    async with aclosing(Speaker(parse_config(raw, folder / "config.yaml", Secrets()), Health())) as speaker:
        await speaker.warm()
        yield speaker


async def note_times(speaker: Speaker, texts: Sequence[str], *, paced: bool = False, ahead_s: float = 0) -> list[float]:
    """Seconds from the model's first word to each note."""
    async with aclosing(speaker.begin(ChatSettings())) as speech:
        await asyncio.sleep(ahead_s)
        started = time.monotonic()

        async def write() -> None:
            for text in texts:
                if paced:
                    await asyncio.sleep(len(text) / MODEL_CHARS_PER_S)
                speech.add(Piece(text, "en", "english", text))
            speech.finish()

        writing = asyncio.create_task(write())
        times = [time.monotonic() - started async for _ in speech.notes()]
        await writing
        return times


async def record_mp3(folder: Path) -> None:
    """Three seconds of speech, in the form that Edge sends."""
    text = "It should stay dry in the morning on Monday, I think."
    async with speaker_for(folder, "espeak") as speaker, aclosing(speaker.begin(ChatSettings())) as speech:
        speech.add(Piece(text, "en", "english", text))
        speech.finish()
        (folder / "speech.ogg").write_bytes((await anext(speech.notes())).ogg_opus)
    with av.open(folder / "speech.ogg") as source, av.open(folder / "speech.mp3", "w") as sink:
        stream = sink.add_stream("libmp3lame", 24_000, layout="mono", bit_rate=48_000)
        assert isinstance(stream, av.AudioStream)
        for frame in [*source.decode(audio=0), None]:
            sink.mux(stream.encode(frame))


def service(seconds: float) -> str:
    return f"sleep {seconds}; cp speech.mp3 {{output_path}} # {{input_path}}"


async def own_cost(folder: Path) -> None:
    async with speaker_for(folder, "mine", command="cp speech.mp3 {output_path} # {input_path}") as speaker:
        for count in (1, 4):
            times = [(await note_times(speaker, [SENTENCE] * count))[-1] for _ in range(40)]
            print(f"{count} sentence(s), instant script: {1000 * statistics.median(times):.1f} ms")


async def overlap(folder: Path, call_s: float = 0.8) -> None:
    async with speaker_for(folder, "mine", command=service(call_s)) as speaker:
        for count in (4, 12):
            times = await note_times(speaker, [SENTENCE] * count, paced=True)
            in_turn = count * (call_s + len(SENTENCE) / MODEL_CHARS_PER_S)
            notes = " and ".join(f"{seconds:.2f}" for seconds in times)
            print(f"{count} sentences, {call_s} s a call: notes at {notes} s; {times[-1] / in_turn:.2f} of one by one")


async def many_chats(folder: Path) -> None:
    async with speaker_for(folder, "mine", command=service(0.5)) as speaker:
        replies = await asyncio.gather(*(note_times(speaker, [SENTENCE]) for _ in range(200)))
        print(f"200 chats at once, 0.5 s a call: the last note at {max(max(times) for times in replies):.1f} s")


async def piper(folder: Path) -> None:
    async with speaker_for(folder, "piper") as speaker:
        for count in (1, 4):
            cold = await note_times(speaker, [SENTENCE] * count)
            ahead = await note_times(speaker, [SENTENCE] * count, ahead_s=HEARING_S)
            print(f"Piper, {count} sentence(s): {cold[-1]:.2f} s cold, {ahead[-1]:.2f} s started ahead")


async def main() -> None:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with tempfile.TemporaryDirectory() as folder:
        for part in (record_mp3, own_cost, overlap, many_chats, piper):
            await part(Path(folder))


if __name__ == "__main__":
    asyncio.run(main())

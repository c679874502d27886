"""Local transcription beside stock faster-whisper, on the same model, threads and files, note by note in turn.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.hearing [--model base] [--threads 2] [--notes 45] [--long-minutes 30]
"""

import argparse
import asyncio
import io
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path
from statistics import median

from faster_whisper import WhisperModel

from benchmarks.spoken_notes import CONDITIONS, VOICES, make_note, short_notes, word_errors, words
from voicegw.config import parse_config
from voicegw.config.secrets import Secrets
from voicegw.health import Health
from voicegw.hear import Hearer
from voicegw.hear.recording import Recordings

_SENTENCES_PER_MINUTE = 16


@contextmanager
def timed(totals: dict[str, float], who: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    totals[f"{who} wall"] += time.perf_counter() - wall
    totals[f"{who} cpu"] += time.process_time() - cpu


async def beside_stock(hearer: Hearer, threads: int, count: int) -> None:
    notes = short_notes(count)
    stock = WhisperModel((await hearer.hear(notes[0].ogg_opus)).model_path, cpu_threads=threads)

    def stock_text(audio: bytes) -> str:
        return " ".join(segment.text for segment in stock.transcribe(io.BytesIO(audio))[0])

    stock_text(notes[0].ogg_opus)
    seconds: dict[str, float] = defaultdict(float)
    counts: Counter[tuple[str, str]] = Counter()
    for note in notes:
        with timed(seconds, "stock"):
            theirs = stock_text(note.ogg_opus)
        with timed(seconds, "ours"):
            ours = (await hearer.hear(note.ogg_opus)).text
        for row in (note.condition, "all"):
            counts[row, "words"] += len(words(note.text))
            counts[row, "stock"] += word_errors(note.text, theirs)
            counts[row, "ours"] += word_errors(note.text, ours)

    lengths = [note.seconds for note in notes]
    print(f"{count} notes of {min(lengths):.0f} to {max(lengths):.0f} s, {sum(lengths):.0f} s in all")
    for clock in ("wall", "cpu"):
        stock_s, ours_s = seconds[f"stock {clock}"], seconds[f"ours {clock}"]
        print(f"{clock:6} stock {stock_s:6.1f} s   voicegw {ours_s:6.1f} s   {stock_s / ours_s:.1f}x")
    for row in (*CONDITIONS, "all"):
        said, stock_errors, our_errors = (counts[row, column] for column in ("words", "stock", "ours"))
        print(f"{row:6} errors in {said} words: stock {stock_errors}, voicegw {our_errors}")


async def long_note(hearer: Hearer, minutes: int) -> None:
    note, short = make_note(0, minutes * _SENTENCES_PER_MINUTE, VOICES[0], "clean"), short_notes(1)[0]
    started = time.perf_counter()
    hearing = asyncio.create_task(hearer.hear(note.ogg_opus))
    await asyncio.sleep(minutes)
    asked = time.perf_counter()
    await hearer.hear(short.ogg_opus)
    print(f"a short note sent meanwhile took {time.perf_counter() - asked:.1f} s")
    heard = (await hearing).text
    print(f"{note.seconds / 60:.1f} minutes took {time.perf_counter() - started:.0f} s")
    print(f"{len(words(note.text))} words said, {len(words(heard))} heard, {word_errors(note.text, heard)} errors")


async def before_upload() -> None:
    note, recordings, costs_ms = short_notes(1)[0], Recordings(), []
    for _ in range(50):
        started = time.process_time()
        async with recordings.open(note.ogg_opus) as recording:
            await recording.file()
        costs_ms.append(1000 * (time.process_time() - started))
    print(f"checks before a hosted upload of a {note.seconds:.0f} s note: {median(costs_ms):.1f} ms of CPU")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--notes", type=int, default=10)
    parser.add_argument("--long-minutes", type=int, help="hear one long note instead")
    options = parser.parse_args()

    stt = {"provider": "local", "model": options.model, "threads": options.threads}
    config = parse_config({"stt": stt}, Path.cwd() / "config.yaml", Secrets())
    async with aclosing(Hearer(config, Health())) as hearer:
        await hearer.warm()
        if options.long_minutes:
            await long_note(hearer, options.long_minutes)
        else:
            await beside_stock(hearer, options.threads, options.notes)
            await before_upload()


if __name__ == "__main__":
    asyncio.run(main())

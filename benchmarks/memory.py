"""Times memory at several history sizes in one run: `python -m benchmarks.memory [TURNS ...]`.

The text is made up: words drawn by Zipf's law from 50,000 for each script, a quarter of the turns in Malayalam.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import aclosing, closing
from pathlib import Path

import numpy as np

from voicegw.config import parse_config
from voicegw.config.secrets import Secrets
from voicegw.health import Health
from voicegw.memory import Entry, Memory, import_entries
from voicegw.providers.chat.building import reply_model, summary_model
from voicegw.storage.database import Database

_SIZES = (10, 1000, 100_000)
_QUESTIONS = 200
_VOCABULARY = 50_000
_STOP_RANKS = 50  # real text's commonest words are stop words, and are left out
_LATIN = [consonant + vowel for consonant in "bcdfgklmnprstv" for vowel in ("a", "e", "i", "o", "u", "ar", "en")]
_MALAYALAM = [consonant + vowel for consonant in "കചടതനപമയരലവസ" for vowel in ("", "ാ", "ി", "ു", "െ", "ോ")]


class Talk:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._vocabularies = [self._words(_MALAYALAM), *[self._words(_LATIN)] * 3]
        shares = 1 / np.arange(_STOP_RANKS, _VOCABULARY + _STOP_RANKS)
        self._cumulative = np.cumsum(shares) / shares.sum()

    def _words(self, syllables: list[str]) -> list[str]:
        drawn = self._random.choice(syllables, (_VOCABULARY, 4)).tolist()
        return ["".join(row[: 2 + number % 3]) for number, row in enumerate(drawn)]

    def sentences(self, count: int, words: int) -> list[str]:
        ranks = np.searchsorted(self._cumulative, self._random.random((count, words)) * 0.999999)
        return [
            " and the ".join(map(self._vocabularies[number % 4].__getitem__, row.tolist())) + "?"
            for number, row in enumerate(ranks)
        ]


async def _measure(sizes: list[int], folder: Path) -> None:
    # The models are built for their limits and never called.
    keys = {"data_dir": str(folder), "providers": {"groq": {"api_key": "unused"}}}
    config = parse_config(keys, folder / "config.yaml", Secrets.load(folder))
    talk, health = Talk(), Health()
    with closing(Database(config)) as database:
        memory = Memory(config, database, health, reply_model(config, health), summary_model(config, health))
        async with aclosing(memory):
            timed: dict[int, dict[str, list[float]]] = {size: defaultdict(list) for size in sizes}
            for size in sizes:
                history = [
                    Entry("assistant" if number % 2 else "user", text, 1.6e9 + 60 * number + 7200 * (number // 20))
                    for number, text in enumerate(talk.sentences(size, 10))
                ]
                started = time.perf_counter()
                import_entries(database, str(size), history)
                timed[size]["import"].append(time.perf_counter() - started)
                started = time.perf_counter()
                await memory.export(str(size))
                timed[size]["export"].append(time.perf_counter() - started)
            for question in talk.sentences(_QUESTIONS, 5):
                for size in sizes:
                    turn = [Entry("user", question, time.time())]
                    started = time.perf_counter()
                    await memory.prompt(
                        str(size), instructions="Be brief. " * 200, tools=(), turn=turn, context="Noon."
                    )
                    timed[size]["prompt"].append(1000 * (time.perf_counter() - started))
        megabytes = database.path.stat().st_size / 1e6
    base_ms = statistics.median(timed[sizes[0]]["prompt"])
    print(f"{'turns':>10} {'prompt ms':>10} {'p95 ms':>8} {'extra ms':>9} {'ratio':>6} {'import s':>9} {'export s':>9}")
    for size, times in timed.items():
        median_ms, p95_ms = np.percentile(times["prompt"], [50, 95])
        print(
            f"{size:>10,} {median_ms:>10.2f} {p95_ms:>8.2f} {median_ms - base_ms:>9.2f} {median_ms / base_ms:>6.1f}"
            f" {times['import'][0]:>9.2f} {times['export'][0]:>9.2f}"
        )
    print(f"database: {megabytes:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_measure([int(size) for size in sys.argv[1:]] or list(_SIZES), Path(folder)))


if __name__ == "__main__":
    main()

"""Routing's cost, and with a data folder its accuracy: python -m benchmarks.routing [DATA_FOLDER]."""

import importlib
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from voicegw.route import Router

_REPLIES = Path(__file__).parent.parent / "tests" / "route" / "chat_replies.tsv"
_ENGLISH = [
    "The train to Thrissur leaves at half past six tomorrow morning.",
    "I have added milk, bread and eggs to your shopping list.",
    "It should stay dry until the evening, so a walk is a good idea.",
    "Your meeting with the design team was moved to Friday afternoon.",
]
_UNKNOWN = "vyavasayashalakalil anuvadaneeyamayathu kodumkattinethudarnnu puzhayorathekkulla vidyalayangalilokke"
_GROWING = {
    "English": "The bus is late again today. ",
    "mixed": "Meeting 10:30-ന് office-ൽ ആണ്, njan varam. ",
    "one word": "kadalamuttayi",
    "digits": "1234567890",
    "punctuation": "[*`.(<",
}


def main() -> None:
    for shared in ("structlog", "numpy"):  # the gateway has these already
        importlib.import_module(shared)
    memory, started = _resident_mb(), time.process_time()
    router = importlib.import_module("voicegw.route").Router(Path("no pronunciations"))
    router.plan("Hello there.")
    print(f"load for English: {time.process_time() - started:.3f} s, {_resident_mb() - memory:.1f} MB")
    router.warm()
    router.plan("zorblatic chumbrakkanam undu")
    print(f"load for everything: {time.process_time() - started:.3f} s")

    replies = [line.split("\t")[0] for line in _REPLIES.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    kinds = {"English sentence": _ENGLISH, "chat reply": replies, "long unknown word": _UNKNOWN.split()}
    for name, texts in kinds.items():
        first, again = (_ms_each(router.plan, texts) for _ in range(2))
        print(f"{name}: {first:.2f} ms, {again:.2f} ms when its words were met before")
    print(f"memory: {_resident_mb() - memory:.1f} MB")
    for name, unit in _GROWING.items():
        router.plan(unit * 100)
        small, large = (_ms_each(router.plan, [unit * (size // len(unit))]) for size in (10_000, 100_000))
        print(f"{name}: {large:.0f} ms for 100,000 characters, {large / small:.1f} times the cost of a tenth")
    if len(sys.argv) > 1:
        _score(router, Path(sys.argv[1]))


def _resident_mb() -> float:
    return psutil.Process().memory_info().rss / 1e6


def _ms_each(work: Callable[[str], object], texts: Sequence[str]) -> float:
    started = time.process_time()
    for text in texts:
        work(text)
    return 1000 * (time.process_time() - started) / len(texts)


def _score(router: "Router", data: Path) -> None:
    def rows(name: str) -> list[list[str]]:
        lines = (data / f"{name}_dev.tsv").read_text(encoding="utf-8").split("\n")
        return [line.split("\t") for line in lines[1:] if line]

    def report(name: str, right: Sequence[bool]) -> None:
        print(f"{name}: {sum(right) / len(right):.1%} of {len(right)}")

    def is_spelt(spoken: str, gold: str) -> bool:
        return _sounds(spoken) in map(_sounds, gold.split("|"))

    report("English words", [is_spelt(router.plan(r[0], "mixed").spoken, r[1]) for r in rows("a_english")])
    started, words = time.process_time(), [router.plan(row[0], "manglish").spoken for row in rows("b_words")]
    print(f"a Manglish word, listed or not: {1000 * (time.process_time() - started) / len(words):.2f} ms")
    report("Manglish words", [is_spelt(spoken, row[1]) for spoken, row in zip(words, rows("b_words"), strict=True)])
    sentences = [(router.plan(re.sub(r"\d", "", r[0]), "manglish").spoken, r[1]) for r in rows("b_sentences")]
    errors = sum(_edits(_sounds(spoken), _sounds(gold)) for spoken, gold in sentences)
    total = sum(len(_sounds(gold)) for _, gold in sentences)
    print(f"words in Manglish sentences: {1 - errors / total:.1%} of {total}")
    routed = [(router.plan(text).route == label, (label, source)) for text, label, source in rows("c_route")]
    report("route", [is_right for is_right, _ in routed])
    report("route without English comments", [is_right for is_right, kind in routed if kind != ("english", "comment")])


def _sounds(text: str) -> list[str]:
    """A text's words, with the spellings that a voice reads alike made one."""
    from voicegw.route.letters import CHILLUS, CONSONANTS, MALAYALAM, VIRAMA, unify

    text = unify(text)
    for consonant, chillu in CHILLUS.items():
        text = re.sub(f"{chillu}(?=[{CONSONANTS}])", consonant + VIRAMA, text)
    return [re.sub("(ംഗ്|ങ്ങ്)(സ്|$)", r"ങ്\2", word) for word in re.findall(f"[A-Za-z{MALAYALAM}]+", text)]


def _edits(heard: Sequence[str], wanted: Sequence[str]) -> int:
    costs = {(i, 0): i for i in range(len(heard) + 1)} | {(0, j): j for j in range(len(wanted) + 1)}
    for i, word in enumerate(heard):
        for j, other in enumerate(wanted):
            costs[i + 1, j + 1] = min(costs[i, j] + (word != other), costs[i, j + 1] + 1, costs[i + 1, j] + 1)
    return costs[len(heard), len(wanted)]


if __name__ == "__main__":
    main()

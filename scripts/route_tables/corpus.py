"""Reads the public data folder and the word lists beside this file."""

import gzip
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from voicegw.route.letters import MALAYALAM, unify

_WORD_LISTS = Path(__file__).parent / "words"


def rows(path: Path) -> list[list[str]]:
    """The rows of a tab-separated file, without its header."""
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [line.rstrip("\r").split("\t") for line in content.decode("utf-8-sig").split("\n")[1:] if line.strip()]


def written_counts(data: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, count in rows(data / "ml_wordfreq.tsv.gz"):
        # An old-style chillu that lost its joiner looks like a bare consonant.
        counts[re.sub("(?<=ങ്കി)ല്$|(?<=[^ാ][യതലറ]ി)ല്$", "ൽ", unify(word))] += int(count)
    return counts


def comment_counts(data: Path) -> Counter[str]:
    """Words of the comments in Malayalam script, which are much nearer to speech than an encyclopedia is."""
    comments = (unify(text) for text, _, source in rows(data / "c_route_train.tsv") if source == "comment")
    return Counter(word for text in comments for word in re.findall(f"[{MALAYALAM}]+", text))


def manglish_pairs(data: Path) -> list[tuple[str, str]]:
    """Latin and Malayalam spellings. Two in three machine-mined pairs are left out: they add time, not accuracy."""
    return [
        (latin, unify(spelling))
        for number, (latin, spellings, counts, sources) in enumerate(rows(data / "b_words_train.tsv"))
        if re.fullmatch("[a-z]{1,30}", latin) and (sources != "a" or number % 3 == 0)
        for spelling, count in zip(spellings.split("|"), counts.split("|"), strict=True)
        for _ in range(min(int(count), 2))
    ]


def listed_lines(name: str) -> list[str]:
    lines = (_WORD_LISTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def listed(name: str) -> Iterator[tuple[str, str, str]]:
    """Each entry of a word list, with its [section] and its @ tier."""
    section = tier = ""
    for line in listed_lines(name):
        if line.startswith("["):
            section = line.strip("[]")
        elif line.startswith("@"):
            tier = line.removeprefix("@").strip()
        else:
            yield from ((entry, section, tier) for entry in line.split())


def listed_pairs(name: str) -> dict[str, str]:
    entries = (entry.replace("_", " ").split("=") for entry, _, _ in listed(name))
    return {entry[0]: entry[1] for entry in entries}

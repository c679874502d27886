"""Builds the tables that come from counting alone."""

import math
import re
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random
from string import ascii_lowercase

import wordfreq

from voicegw.route.conversion.sandhi import join
from voicegw.route.evidence import trigrams
from voicegw.route.letters import to_sounds
from voicegw.route.matching import sound_key, typing_steps
from voicegw.route.table import write_table

from .corpus import comment_counts, listed, listed_pairs, manglish_pairs, written_counts
from .forms import endings, spoken_forms
from .romanise import romanise

_COMMENT_WEIGHT = 40  # one use in a comment counts as this many in the encyclopedia
_LEAST_KEYED_COUNT = 25
_ENGLISH_WORDS = 90_000
_LISTED_ENGLISH = -9.0  # a listed loanword is at least this frequent, whatever English text says


def build_word_tables(data: Path) -> None:
    forms = spoken_forms()
    counts: dict[str, float] = dict(written_counts(data))
    for word, count in comment_counts(data).items():
        counts[word] = counts.get(word, 0) + _COMMENT_WEIGHT * (count - 1) + 2
    for word, form in forms.items():
        counts[word] = counts.get(word, 0) + math.exp(form.weight)
    # Whole numbers keep the tables small, since rows then share their ends.
    write_table("lexicon", ((to_sounds(word), f"{round(math.log(count) * 2) / 2:g}") for word, count in counts.items()))
    write_table(
        "spoken",
        (
            (key, f"{to_sounds(word)} {math.log(count):.1f} {forms[word].kind if word in forms else 'written'}")
            for word, count in counts.items()
            if count >= _LEAST_KEYED_COUNT or word in forms
            for key in _keys(word)
        ),
    )
    written_endings = _written_endings()
    write_table(
        "endings",
        ((key, f"{to_sounds(word)} {weight} grammar") for word, weight in written_endings for key in _keys(word)),
    )
    random = Random(0)
    typed = [(romanise(word, random), word) for word in [*forms][::4] + [word for word, _ in written_endings] * 20]
    pairs = manglish_pairs(data)
    _write_typing(pairs + typed)
    write_table("spellings", listed_pairs("spellings").items())
    write_table("loanwords", listed_pairs("loanwords").items())
    write_table("acronyms", ((word, "letters") for word, _, _ in listed("acronyms")))
    english = _english_frequencies()
    write_table("english", ((word, f"{frequency:.1f}") for word, frequency in english.items()))
    _write_trigrams([*english][:40_000], [latin for latin, _ in pairs[::2] + typed[::2] if latin not in english])


def _keys(word: str) -> set[str]:
    latin = romanise(word)
    return {sound_key(latin), sound_key(romanise(word.replace("ൃ", "്രി")) if "ൃ" in word else latin)}


def _written_endings() -> list[tuple[str, float]]:
    """Each ending as it is written after a consonant, after a vowel and, as in "office-l", with neither in mind."""
    written = []
    for ending, weight in [
        *endings("cases"),
        *endings("clitics"),
        *endings("piled clitics"),
        ("ഉടെ", -2.5),
        ("ഓട്", -2.5),
        ("ആം", -2.5),
        ("എ", -2.5),
    ]:
        written += [(ending, weight), (join("ി", ending)[1:], weight), (join("ക", ending)[1:], weight)]
        if re.match("ഇ(?!ല്ല)", ending):
            written.append((ending[1:], weight))
    return [*written, ("ആമത്തെ", -2.5)]


def _write_typing(pairs: list[tuple[str, str]]) -> None:
    """How likely each run of sounds is to be typed in each way."""
    steps = Counter(step for latin, word in pairs for step in typing_steps(latin, to_sounds(word)))
    totals: Counter[str] = Counter()
    for (sounds, _), count in steps.items():
        totals[sounds] += count
    chances = ((f"{sounds} {letters}", count / totals[sounds]) for (sounds, letters), count in steps.items())
    write_table("typing", ((step, f"{math.log(chance):.1f}") for step, chance in chances))


def _english_frequencies() -> dict[str, float]:
    words = [word for word in wordfreq.top_n_list("en", _ENGLISH_WORDS) if re.fullmatch("[a-z]+('[a-z]+)?", word)]
    frequencies = {word: math.log(wordfreq.word_frequency(word, "en")) for word in words}
    for word in (*listed_pairs("loanwords"), *(word for word, _, _ in listed("acronyms"))):
        frequencies[word] = max(frequencies.get(word, -math.inf), _LISTED_ENGLISH)
    return frequencies


def _write_trigrams(english: list[str], manglish: list[str]) -> None:
    every = [
        "".join(letters) for letters in product("^" + ascii_lowercase, "^" + ascii_lowercase, ascii_lowercase + "$")
    ]
    columns = [_letter_model(words, every) for words in (english, manglish)]
    write_table(
        "trigrams", ((each, f"{one:.1f} {other:.1f}") for each, one, other in zip(every, *columns, strict=True))
    )


def _letter_model(words: list[str], every: list[str]) -> list[float]:
    """The log chance of each trigram's last letter, smoothed towards shorter contexts."""
    grams = Counter(trigram[start:] for word in words for trigram in trigrams(word) for start in range(3))
    contexts: Counter[str] = Counter()
    for gram, count in grams.items():
        contexts[gram[:-1]] += count

    def chance(gram: str) -> float:
        return (grams[gram] + 5 * chance(gram[1:])) / (contexts[gram[:-1]] + 5) if gram else 1 / 27

    return [math.log(chance(trigram)) for trigram in every]

"""Gathers the examples for the two taggers, and trains them."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import wordfreq

from voicegw.route.conversion.spelling import english_tracks, guess, manglish_tracks
from voicegw.route.letters import to_sounds, unify
from voicegw.route.table import table, write_table

from .align import align
from .corpus import listed_pairs, manglish_pairs, rows
from .forms import spoken_forms
from .phones import phone_tracks
from .romanise import romanise
from .train import Example, train

_SPOKEN_EXAMPLES = 25_000
_SELF_TAUGHT_WORDS = 20_000
_COMMON_WORDS = 10_000


def build_manglish_tagger(data: Path) -> None:
    random = Random(0)
    spoken = [(romanise(word, random), word) for word in random.sample(sorted(spoken_forms()), _SPOKEN_EXAMPLES)]
    train("manglish", _examples(manglish_pairs(data) + spoken, manglish_tracks), epochs=2, dropout=0.0)


def build_english_tagger(data: Path) -> None:
    write_table("phones", ((word, " ".join(tracks)) for word, tracks in phone_tracks().items()))
    # Short forms, and words that are translated rather than said, would teach the wrong sounds.
    loanwords = {word: unify(said) for word, said in listed_pairs("loanwords").items() if table("phones").get(word)}
    pairs = [(word, said) for word, said in loanwords.items() if " " not in said] * 3
    for word, spellings, kind, _ in rows(data / "a_english_train.tsv"):
        if word not in loanwords:
            pairs += [(word, unify(spelling)) for spelling in spellings.split("|")] * (2 if kind == "common" else 1)
    pairs = [(word, re.sub("ി(ങ്ങ്|ങ്)$", "ിംഗ്", said)) for word, said in pairs if re.fullmatch("[a-z]+", word)]
    examples = _examples(pairs, english_tracks)
    train("english", examples, epochs=8, dropout=0.25)

    # The first tagger spells many more words from their phones. The second learns from those to do without phones.
    known = [word for word in wordfreq.top_n_list("en", _SELF_TAUGHT_WORDS) if table("phones").get(word)]
    spelt = {word: guess("english", english_tracks(word)) for word in known if word not in loanwords}
    unaided = _examples([*spelt.items(), *dict(pairs).items()], lambda word: (word, "?" * len(word), "?" * len(word)))
    train("english", examples * 2 + unaided, epochs=5, dropout=0.2)
    write_table("common_english", ((word, guess("english", english_tracks(word))) for word in known[:_COMMON_WORDS]))


def _examples(pairs: list[tuple[str, str]], tracks: Callable[[str], Sequence[str]]) -> list[Example]:
    labelled = align([(latin, to_sounds(spelling)) for latin, spelling in pairs])
    return [(tracks(latin), labels) for (latin, _), labels in zip(pairs, labelled, strict=True) if labels]

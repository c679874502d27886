"""Inflects the everyday word lists into every form that people say."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from voicegw.route.conversion.sandhi import join
from voicegw.route.letters import VIRAMA
from voicegw.route.matching import Kind

from .corpus import listed

# Natural logs of counts, on the scale of the encyclopedia's, where the commonest word has 12.
_WORD_WEIGHTS = {"core": 9.5, "common": 8.0, "rare": 6.5}
_ENDING_WEIGHTS = {"core": -0.5, "common": -2.5, "rare": -4.5}
_NOUN_ENDING_WEIGHT = -1.0
_LEAST_WEIGHT = 1.8

_STEMS_OF_PASTS = [
    ("ിച്ചു$", ["ിക്ക്"]),
    ("ച്ചു$", ["യ്ക്ക്", "ക്ക്"]),
    ("ഞ്ഞു$", ["യ്"]),
    ("പ്പെട്ടു$", ["പ്പെട്"]),
    ("ർന്നു$", ["ര്"]),
    ("(ത്തു|ന്നു)$", ["ക്ക്"]),
    ("ി$", [VIRAMA]),
]


class Form(NamedTuple):
    weight: float
    kind: Kind


def spoken_forms() -> dict[str, Form]:
    forms: dict[str, Form] = {}
    for spelling, form in (*_verb_forms(), *_noun_forms()):
        if form.weight >= _LEAST_WEIGHT:
            forms[spelling] = max(form, forms.get(spelling, form))
    return forms


@cache
def endings(section: str) -> list[tuple[str, float]]:
    return [(ending, _ENDING_WEIGHTS[tier]) for ending, found_in, tier in listed("endings") if found_in == section]


def _verb_forms() -> Iterator[tuple[str, Form]]:
    after_stem, after_past = endings("after the stem of a verb"), endings("after the past of a verb")
    for entry, _, tier in listed("verbs"):
        past, *stems = entry.split("/")
        for stem in stems or _regular_stems(past):
            for ending, weight in after_stem:
                yield stem if ending == VIRAMA else join(stem, ending), Form(_WORD_WEIGHTS[tier] + weight, "grammar")
        for ending, weight in after_past:
            yield _past_with(past, ending), Form(_WORD_WEIGHTS[tier] + weight, "grammar")


def _regular_stems(past: str) -> list[str]:
    pattern, ends = next(rule for rule in _STEMS_OF_PASTS if re.search(rule[0], past))
    return [re.sub(pattern, end, past) for end in ends]


def _past_with(past: str, ending: str) -> str:
    if past.endswith("ു"):
        return past[:-1] + VIRAMA if ending == VIRAMA else join(past[:-1] + VIRAMA, ending)
    if ending in ("ഉ", "ഊ", VIRAMA):
        return past
    if re.match("ഉ[കപതന]", ending):  # a second verb: നോക്കിക്കൊണ്ട്
        return past + (ending[1] + VIRAMA if ending[1] != "ന" else "") + ending[1:]
    if re.match("ഓ[ളടണ]|ഊ", ending):  # നോക്കിക്കോളൂ
        return join(past + "ക്ക്", ending)
    return join(past[:-1] + VIRAMA if past.endswith("യി") else past, ending)


def _noun_forms() -> Iterator[tuple[str, Form]]:
    cases, clitics = endings("cases"), endings("clitics")
    kinds: dict[str, Kind] = {"nouns": "noun", "names": "name", "particles": "grammar"}
    for name, kind in kinds.items():
        for entry, _, tier in listed(name):
            word, _, stem = entry.partition("/")
            yield word, Form(_WORD_WEIGHTS[tier], kind)
            # A final ർ opens to ര before any vowel. Other changed stems come only before a case.
            before_clitic = stem if stem.endswith("ര്") else word
            inflected = [(join(before_clitic, clitic), weight) for clitic, weight in clitics]
            if name != "particles":
                inflected += [(join(stem or word, case), weight) for case, weight in cases]
            if name == "names" and word.endswith("ം"):  # കോട്ടയത്ത്, കോട്ടയത്തേക്ക്
                inflected += [(join(word[:-1] + "ത്ത്", case), weight) for case, weight in (*endings("places"), *clitics)]
                inflected.append((word[:-1] + "ത്ത്", 0.0))
            for spelling, weight in inflected:
                yield spelling, Form(_WORD_WEIGHTS[tier] + weight + _NOUN_ENDING_WEIGHT, "grammar")

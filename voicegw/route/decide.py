"""Gives one sentence its route, by what the whole of it is."""

import re
from dataclasses import dataclass

from voicegw.exchange import Route
from voicegw.route.judge import LATIN_WORD, manglish_odds
from voicegw.route.letters import MALAYALAM, MALAYALAM_WORD
from voicegw.route.scripts import FOREIGN_WORD, fold

# Malayalam that an English sentence only talks about: in quotes or brackets, or a lone letter.
_MENTION = re.compile(f"[\"“'(][{MALAYALAM}\u200c\u200d ?!.,]++[\"”')](?!-)|(?<![^ ])[അ-ഹ](?=[ .,]|$)")
_SHORT_WORDS = 2
_DOUBTFUL_ODDS = 1.5
_SURE_ODDS = 3.0  # a short sentence needs this much to be Manglish among English ones
_WORDS_AROUND_A_MENTION = 3
_WORDS_THAT_OUTWEIGH_ONE = 10


@dataclass(frozen=True)
class Decision:
    sentence: str
    route: Route
    reason: str
    has_malayalam: bool = False
    has_latin: bool = False
    odds: float = 0.0  # that its Latin words make a Manglish sentence
    follows_neighbours: bool = False


def decide(sentence: str) -> Decision:
    folded = fold(sentence)
    latin_words = len(LATIN_WORD.findall(folded))
    odds = manglish_odds(folded) if latin_words else 0.0
    if malayalam_words := len(MALAYALAM_WORD.findall(folded)):
        if not latin_words:
            return Decision(sentence, "malayalam", "Malayalam script", has_malayalam=True)
        is_mention = latin_words >= _WORDS_AROUND_A_MENTION and not MALAYALAM_WORD.search(_MENTION.sub("", folded))
        if odds < -_SURE_ODDS and (is_mention or latin_words >= _WORDS_THAT_OUTWEIGH_ONE * malayalam_words):
            return Decision(sentence, "english", "English that quotes Malayalam", True, True, odds)
        return Decision(sentence, "mixed", "Malayalam script and Latin words", True, True, odds)
    foreign_letters = 0 if folded.isascii() else sum(map(len, FOREIGN_WORD.findall(folded)))
    if foreign_letters and (not latin_words or foreign_letters >= sum(map(len, LATIN_WORD.findall(folded)))):
        return Decision(sentence, "other", "another script")
    if not latin_words:
        return Decision(sentence, "english", "no words", follows_neighbours=True)
    is_unsure = abs(odds) < _DOUBTFUL_ODDS or (latin_words <= _SHORT_WORDS and odds < _SURE_ODDS)
    route: Route = "manglish" if odds > 0 else "english"
    reason = f"log odds of Manglish {odds:+.1f}"
    return Decision(sentence, route, reason, has_latin=True, odds=odds, follows_neighbours=is_unsure)

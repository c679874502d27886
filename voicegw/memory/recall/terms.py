"""Turns text into index terms. They are made here and not by the database, so that any database can serve them."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from voicegw.memory.recall.sounds import consonants_of, is_malayalam, sound_of, stem_of
from voicegw.memory.recall.wordlists import BASE_FORMS, STOP_WORDS

_LONGEST_WORD = 40
# `\w` alone would cut Indic words at their vowel signs. Chinese and Japanese have no spaces, so each sign is a word.
WORD = re.compile(
    r"[\u0d00-\u0d7f][\u0d00-\u0d7f\u200c\u200d]*|[\u3040-\u30ff\u4e00-\u9fff]"
    r"|(?:[^\W_\u0d00-\u0d7f\u3040-\u30ff\u4e00-\u9fff]|[\u0300-\u036f\u0900-\u0963\u0981-\u0cff])+"
)
_OLD_CHILLUS = {"ണ്\u200d": "ൺ", "ന്\u200d": "ൻ", "ര്\u200d": "ർ", "ല്\u200d": "ൽ", "ള്\u200d": "ൾ"}
_ACCENTS_AND_JOINERS = dict.fromkeys([*range(0x300, 0x370), 0x200C, 0x200D])
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
# Malayalam inflects at the end of a word, so the longer the shared opening, the surer the match.
_PREFIX_LENGTHS = (4, 6)
_CONSONANT_COUNT = 4

_EXACT, _STEM, _PREFIX, _CONSONANTS = "=", "~", "^", "#"
# A word that matches only by sound, in every way, earns half of what the word itself would.
WEIGHTS = {_EXACT: 1.0, _STEM: 0.4, _PREFIX: 0.2, _CONSONANTS: 0.2}


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


@lru_cache(maxsize=8192)
def terms_of(word: str) -> tuple[str, ...]:
    """Each begins with its kind, and the exact one is first. A stop word has none."""
    word = word[:_LONGEST_WORD]
    if not word.isascii():
        for old, chillu in _OLD_CHILLUS.items():
            word = word.replace(old, chillu)
        word = unicodedata.normalize("NFKD", word).translate(_ACCENTS_AND_JOINERS)
        word = unicodedata.normalize("NFC", word).lower()
    if not word or word in STOP_WORDS:
        return ()
    if is_malayalam(word):
        return (_EXACT + word, *_sound_terms(word))
    if not (word.isascii() and word.isalpha()):
        return (_EXACT + _ORDINAL.sub("", word),)
    word = BASE_FORMS.get(word, word)
    # A stemmer is not safe to share between threads, and costs little to make.
    return (_EXACT + Stemmer.Stemmer("english", 0).stemWord(word), *_sound_terms(word))


def _sound_terms(word: str) -> list[str]:
    sound = sound_of(word)
    found = [_STEM + stem_of(sound), *(_PREFIX + sound[:length] for length in _PREFIX_LENGTHS if len(sound) >= length)]
    if len(consonants := consonants_of(sound)) >= _CONSONANT_COUNT - 1:
        found.append(_CONSONANTS + consonants[:_CONSONANT_COUNT])
    return found

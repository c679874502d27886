"""Which script a text is in, and whose voice reads the scripts other than Latin and Malayalam."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Mapping

import regex

# By the first word of a letter's Unicode name.
_INDIC = {
    "tamil": "ta",
    "devanagari": "hi",
    "kannada": "kn",
    "telugu": "te",
    "bengali": "bn",
    "gujarati": "gu",
    "gurmukhi": "pa",
    "oriya": "or",
}
_LANGUAGES = _INDIC | {
    "sinhala": "si",
    "arabic": "ar",
    "hebrew": "he",
    "cyrillic": "ru",
    "greek": "el",
    "armenian": "hy",
    "georgian": "ka",
    "ethiopic": "am",
    "thai": "th",
    "lao": "lo",
    "khmer": "km",
    "myanmar": "my",
    "hangul": "ko",
    "hiragana": "ja",
    "katakana": "ja",
    "cjk": "zh",
}
UNKNOWN_LANGUAGE = "und"

_FOREIGN_LETTER = r"[\p{L}--[\p{Latin}\p{Malayalam}\p{Common}]]"
# A lone Greek letter is a symbol, as in "π is about 3".
_FOREIGN = rf"(?!\p{{Greek}}(?!\p{{Greek}})){_FOREIGN_LETTER}(?:{_FOREIGN_LETTER}|[\p{{M}}\u200c\u200dー])*+"
FOREIGN_WORD = regex.compile(_FOREIGN, regex.V1)
FOREIGN_RUN = regex.compile(rf"{_FOREIGN}(?:[\p{{P}}\s]++{_FOREIGN})*+", regex.V1)
MALAYALAM_RUN = regex.compile(r"\p{Malayalam}(?:[\p{P}\s\u200c\u200d]*+\p{Malayalam})*+[\u200c\u200d]?")

_ACCENTED = regex.compile(r"(?:[\p{Latin}--\p{ASCII}]|[A-Za-z](?=[\u0300-\u036f]))[\u0300-\u036f]*", regex.V1)
_PLAIN_FORMS = str.maketrans(
    {"‐": "-", "‑": "-", "−": "-", "’": "'", "‘": "'", "⁄": "/", "º": "°", "ß": "ss", "æ": "ae", "ø": "o", "ł": "l"}
    | {"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "²": "^2", "³": "^3"}
)


def fold(text: str) -> str:
    """Brings Latin letters, digits and dashes to ASCII. Malayalam stays as written, joiners included."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text.translate(_PLAIN_FORMS))
    text = _ACCENTED.sub(lambda match: unicodedata.normalize("NFD", match[0]).encode("ascii", "ignore").decode(), text)
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def language_of(text: str, chosen: Mapping[str, str]) -> str:
    """The language of the text's commonest foreign script. `chosen` holds the user's own choices, by script."""
    scripts = Counter(_script(letter) for word in FOREIGN_WORD.findall(text) for letter in word)
    # Japanese is mostly Chinese characters too, so any kana decides.
    script = next((kana for kana in ("hiragana", "katakana") if kana in scripts), scripts.most_common(1)[0][0])
    return chosen.get(script) or _LANGUAGES.get(script, UNKNOWN_LANGUAGE)


def indic_to_malayalam(text: str) -> str:
    return FOREIGN_WORD.sub(lambda word: _to_malayalam(word[0]), text)


def _to_malayalam(word: str) -> str:
    if _script(word[0]) not in _INDIC:
        return word
    with warnings.catch_warnings(action="ignore"):
        from aksharamukha import transliterate
    return str(transliterate.process(_script(word[0]).title(), "Malayalam", word))


def _script(letter: str) -> str:
    return unicodedata.name(letter, "unnamed").split()[0].lower()

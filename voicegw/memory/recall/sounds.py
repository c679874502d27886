"""A coarse spelling of how a word sounds, the same for Malayalam script and for the ways people type it in Latin."""

import re
import unicodedata

_CONSONANTS = {
    "കഖഗഘൿ": "k", "ചഛജഝ": "c", "ടഠഡഢതഥദധ": "t", "ങഞണനൺൻ": "n", "പഫബഭ": "p", "മം": "m",
    "യ": "y", "രറർൎ": "r", "ലളഴൽൾ": "l", "വ": "v", "ശഷസ": "s", "ഹഃ": "h",
}  # fmt: skip
_VOWELS = {"അആാ": "a", "ഇഈിീ": "i", "ഉഊുൂ": "u", "ഋൃ": "ri", "എഏെേ": "e", "ഐൈ": "ai", "ഒഓൊോ": "o", "ഔൌൗ": "au", "്": ""}
_MALAYALAM = {ord(letter): sound for letters, sound in (_CONSONANTS | _VOWELS).items() for letter in letters}
# A consonant carries an "a" unless a vowel sign or the virama follows.
_BARE_CONSONANT = re.compile("([ക-ഹ])(?![ാ-്ൗ])")
_CLUSTERS = {"റ്റ": "ട്ട", "ന്റ": "ന്ട", "ൻറ": "ന്ട", "ൻ്റ": "ന്ട", "ഞ്ച": "ഞ"}

_LATIN = {
    "zh": "l", "sch": "sk", "ee": "i", "oo": "u", "ou": "au", "ow": "au", "ei": "ai", "ngh": "n", "nng": "n", "ng": "n",
    "nch": "n", "njch": "n", "nj": "n", "cch": "c", "ch": "c", "jh": "c", "j": "c", "ce": "se", "ci": "si", "c": "k",
    "kh": "k", "gh": "k", "g": "k", "q": "k", "x": "ks", "th": "t", "dh": "t", "d": "t", "ph": "p", "bh": "p",
    "f": "p", "b": "p", "sh": "s", "z": "s", "w": "v",
}  # fmt: skip
_LATIN_SPELLING = re.compile("|".join(sorted(_LATIN, key=len, reverse=True)))
_REPEAT = re.compile(r"(.)\1+")
# Typists differ on these: the glide "y", "h" after a consonant, and the first letter of "mp", "ts" and "jn".
_UNSETTLED = re.compile("(?<=i)y|^y(?=e)|(?<=[^aeiou])h|[mn](?=p)|[tl](?=s.)|c(?=n)")
_NASAL_AND_K = re.compile("[mn]k")
# Plurals, cases and clitics, any number in a row, with the letters that join them to the stem.
_ENDING = re.compile(
    "(?:[yv]?(?:at)?(?:in)?(?:ute|inte|[iu]ku?|yku?|il[e]?|ileku?|otu?|ula|um|an[uo]?|ayi|in[eu])"
    "|u?kal|anal|mar|nte|am|in|y?k|[aeiuy])$"
)
_SHORTEST_STEM = 3
_NOT_CONSONANT = re.compile("(?<=.)[aeiouyh]")


def is_malayalam(word: str) -> bool:
    return "\u0d00" <= word[0] <= "\u0d7f"


def sound_of(word: str) -> str:
    """The word is in lower case."""
    if is_malayalam(word):
        for cluster, plainer in _CLUSTERS.items():
            word = word.replace(cluster, plainer)
        spelled = _BARE_CONSONANT.sub(r"\1a", unicodedata.normalize("NFC", word)).translate(_MALAYALAM)
    else:
        spelled = _LATIN_SPELLING.sub(lambda found: _LATIN[found[0]], word)
    return _REPEAT.sub(r"\1", _NASAL_AND_K.sub("n", _UNSETTLED.sub("", spelled)))


def stem_of(sound: str) -> str:
    """Without the endings of a Malayalam noun."""
    while ending := _ENDING.search(sound, _SHORTEST_STEM):
        sound = sound[: ending.start()]
    return sound


def consonants_of(sound: str) -> str:
    """What an English word shares with its Malayalam spelling, where the vowels differ."""
    return _NOT_CONSONANT.sub("", sound)

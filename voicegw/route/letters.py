"""The Malayalam alphabet, and a spelling of it with one symbol for each sound."""

import re
import unicodedata

VIRAMA = "്"
CONSONANTS = "ക-ഺ"  # a range, for character classes
VOWELS = "അആഇഈഉഊഋഎഏഐഒഓഔ"
VOWEL_SIGNS = dict(zip(VOWELS, ("", *"ാിീുൂൃെേൈൊോൗ"), strict=True))
CHILLUS = dict(zip("ണനരലളക", "ൺൻർൽൾൿ", strict=True))
MALAYALAM = "\u0d00-\u0d63\u0d7a-\u0d7f"  # a range: letters and their signs, without numerals
MALAYALAM_WORD = re.compile(f"[{MALAYALAM}][{MALAYALAM}\u200c\u200d]*")

# Stands between a bare consonant and a vowel that is written in full, as in വാട്സ്ആപ്പ്.
_BREAK = "'"
_VOWEL_OF_SIGN = {sign: vowel for vowel, sign in VOWEL_SIGNS.items()} | {VIRAMA: ""}
_OLD_CHILLU = re.compile(f"([{''.join(CHILLUS)}]){VIRAMA}\u200d")
_INVISIBLE = re.compile("[\u200b-\u200f\u00ad\ufeff]")
_WRITTEN = re.compile(f"([{CONSONANTS}])([{''.join(_VOWEL_OF_SIGN)}]?)")
_SOUNDED = re.compile(f"([{CONSONANTS}])([{VOWELS}{_BREAK}]?)")
_BARE_BEFORE_VOWEL = re.compile(f"{VIRAMA}(?=[{VOWELS}])")


def unify(text: str) -> str:
    """One spelling for look-ups: atomic chillus, no joiners. Text that is spoken as written does not pass here."""
    text = _OLD_CHILLU.sub(lambda match: CHILLUS[match[1]], unicodedata.normalize("NFC", text))
    return _INVISIBLE.sub("", text).replace("ൌ", "ൗ").replace("ൻറ", "ന്റ").replace("ൻ്റ", "ന്റ")


def to_sounds(word: str) -> str:
    """Writes every vowel in full and drops the virama, so that പാല് becomes പആല and പല becomes പഅലഅ."""
    word = _BARE_BEFORE_VOWEL.sub(VIRAMA + _BREAK, word)
    return _WRITTEN.sub(lambda match: match[1] + _VOWEL_OF_SIGN[match[2]], word)


def from_sounds(sounds: str) -> str:
    return _SOUNDED.sub(lambda match: match[1] + VOWEL_SIGNS.get(match[2], VIRAMA), sounds).replace(_BREAK, "")

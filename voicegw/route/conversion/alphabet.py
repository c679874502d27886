"""Latin letters by their English names, for acronyms and initials."""

from string import ascii_lowercase

_NAMES = "എ ബി സി ഡി ഇ എഫ് ജി എച്ച് ഐ ജെ കെ എൽ എം എൻ ഒ പി ക്യു ആർ എസ് ടി യു വി ഡബ്ല്യു എക്സ് വൈ സെഡ്"
LETTER_NAMES = dict(zip(ascii_lowercase, _NAMES.split(), strict=True))


def spell_out(word: str, between: str = "") -> str:
    return between.join(LETTER_NAMES[letter] for letter in word.lower() if letter in LETTER_NAMES)

"""Tells words from what Whisper writes when it fails: loops, noise and stock phrases."""

import re
from dataclasses import dataclass

from voicegw.errors import GarbledSpeechError
from voicegw.hear.scripts import foreign_share, is_letter, to_malayalam_script

UNCLEAR = "[unclear]"

_REPEATS = re.compile(r"(.{1,120}?)\1{2,}", re.IGNORECASE)
_PHRASE_CHARS = 16
_SHORTEST_LOOP_CHARS = 40
_FASTEST_CHARS_PER_S = 25
_MOST_REPEATS = 12
_MOST_LOOP_SHARE, _MOST_FOREIGN_SHARE = 0.4, 0.3
_SOUND_LABEL = re.compile(r"[\[(*][^\[\]()*]{1,30}[\])*]")  # such as [BLANK_AUDIO] or (music)
_PHANTOMS = {"you", "thankyou", "thanksforwatching", "thankyouforwatching", "bye"}


@dataclass(frozen=True)
class Checked:
    text: str  # empty if there were no words
    was_mended: bool = False


def check(text: str, language: str, seconds: float) -> Checked:
    """Mends the script and cuts out a small loop. Raises GarbledSpeechError when too little would be left."""
    text = " ".join(text.split())
    if not any(character.isalnum() for character in _SOUND_LABEL.sub("", text)):
        return Checked("")
    mended = _without_loops(text, seconds)
    if language == "ml":
        mended = to_malayalam_script(mended)
    if language in ("en", "ml") and foreign_share(mended) > _MOST_FOREIGN_SHARE:
        raise GarbledSpeechError("the transcript is noise")
    return Checked(mended.replace("\ufffd", "").strip(), was_mended=mended != text)


def is_phantom(text: str) -> bool:
    """What Whisper writes for silence, though a person may say it too."""
    return len(text) < 40 and "".join(filter(is_letter, text.lower())) in _PHANTOMS


def _without_loops(text: str, seconds: float) -> str:
    is_too_fast = len(text) > _FASTEST_CHARS_PER_S * seconds
    looped_chars = 0

    def cut(found: re.Match[str]) -> str:
        nonlocal looped_chars
        run, unit = found[0], found[1]
        # People do repeat a sentence, but no faster than they can speak.
        is_human = len(unit) >= _PHRASE_CHARS and not is_too_fast and len(run) < _MOST_REPEATS * len(unit)
        if len(run) < _SHORTEST_LOOP_CHARS or is_human:
            return run
        looped_chars += len(run)
        return f" {UNCLEAR} "

    rest = _REPEATS.sub(cut, f"{text} ")
    if looped_chars > _MOST_LOOP_SHARE * len(text):
        raise GarbledSpeechError("the transcript is a loop")
    return " ".join(rest.split())

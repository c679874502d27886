"""Chooses among the languages that are spoken, given what a model thought it heard."""

from collections.abc import Mapping
from dataclasses import dataclass

from voicegw.hear.scripts import language_of_script

# Whisper often takes one of these for another, and seldom takes accented English for any of them.
_SOUTHERN = ("ml", "ta", "te", "kn", "si")
_NORTHERN = ("hi", "mr", "pa", "gu", "bn", "or", "ur", "ne", "sa", "sd", "as")
_SOUTH_ASIAN = (*_SOUTHERN, *_NORTHERN)
_PREFERENCE_WEIGHT = 3


@dataclass(frozen=True)
class Spoken:
    """`preferred` is a chat's choice. It settles doubt, but never in favour of English: forced on other speech,
    English yields fluent invention that no later check can catch.
    """

    listed: tuple[str, ...]
    preferred: str | None = None

    @property
    def languages(self) -> tuple[str, ...]:
        """The preferred one first."""
        return tuple(dict.fromkeys(filter(None, [self.preferred, *self.listed])))

    def weigh(self, chances: Mapping[str, float]) -> str:
        """The likeliest language by a model's chances for each."""
        weights = {language: chances.get(language, 0) for language in self.languages}
        if kin := [language for language in _SOUTHERN if language in weights]:
            strays = sum(chances.get(language, 0) for language in _SOUTHERN if language not in weights)
            weights[max(kin, key=weights.__getitem__)] += strays
        if self.preferred and self.preferred != "en":
            weights[self.preferred] *= _PREFERENCE_WEIGHT
        return max(weights, key=weights.__getitem__)

    def nearest(self, reported: str | None, text: str) -> str:
        """The likeliest language when a service names just one, or none."""
        written = language_of_script(text)
        heard = written if written and reported not in _SOUTH_ASIAN else reported or "en"
        if heard in self.languages:
            return heard
        families = [family for family in (_SOUTHERN, _NORTHERN, _SOUTH_ASIAN) if heard in family]
        kin = [language for family in families for language in self.languages if language in family]
        unrelated = [
            language for language in self.languages if language not in _SOUTH_ASIAN or language == self.preferred
        ]
        return (kin or unrelated or self.languages)[0]

"""The lines that code, not the model, says about tools. The Malayalam is model-written."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from voicegw.think.schedule import Repeat

Language = Literal["en", "ml"]

_LINES = {
    "remember?": ("Remember this? {fact}", "ഇത് ഓർത്തുവെക്കട്ടേ? {fact}"),
    "remembered": ("Remembered: {fact}", "ഓർത്തുവെച്ചു: {fact}"),
    "forget?": ("Forget this? {fact}", "ഇത് മറക്കട്ടേ? {fact}"),
    "forgotten": ("Forgotten: {fact}", "മറന്നു: {fact}"),
    "remind?": ("Set this reminder? {reminder}", "ഈ റിമൈൻഡർ വെക്കട്ടേ? {reminder}"),
    "reminder set": ("Reminder set: {reminder}", "റിമൈൻഡർ വെച്ചു: {reminder}"),
    "cancel?": ("Cancel this reminder? {reminder}", "ഈ റിമൈൻഡർ റദ്ദാക്കട്ടേ? {reminder}"),
    "cancelled": ("Reminder cancelled: {reminder}", "റിമൈൻഡർ റദ്ദാക്കി: {reminder}"),
    "run?": ("Run {tool}?\n{arguments}", "{tool} പ്രവർത്തിപ്പിക്കട്ടേ?\n{arguments}"),
    "ran": ("Ran {tool}.", "{tool} പ്രവർത്തിപ്പിച്ചു."),
    "failed": ("{tool} failed.", "{tool} പരാജയപ്പെട്ടു."),
    "unknown": (
        "{tool} was started but gave no result, and may or may not have taken effect. It was not repeated.",
        "{tool} തുടങ്ങിയെങ്കിലും ഫലം കിട്ടിയില്ല; അത് നടന്നോ എന്ന് ഉറപ്പില്ല. വീണ്ടും പ്രവർത്തിപ്പിച്ചിട്ടില്ല.",
    ),
    "declined": ("Not done, as you chose.", "നിങ്ങൾ പറഞ്ഞതുപോലെ, അത് ചെയ്തില്ല."),
    "closed": ("That request is no longer open.", "ആ അഭ്യർത്ഥന ഇപ്പോൾ നിലവിലില്ല."),
    "unfinished": ("I could not finish my answer.", "എനിക്ക് മറുപടി പൂർത്തിയാക്കാൻ കഴിഞ്ഞില്ല."),
}
_ML_WEEKDAYS = ("തിങ്കൾ", "ചൊവ്വ", "ബുധൻ", "വ്യാഴം", "വെള്ളി", "ശനി", "ഞായർ")
_ML_MONTHS = (
    *("ജനുവരി", "ഫെബ്രുവരി", "മാർച്ച്", "ഏപ്രിൽ", "മേയ്", "ജൂൺ"),
    *("ജൂലൈ", "ഓഗസ്റ്റ്", "സെപ്റ്റംബർ", "ഒക്ടോബർ", "നവംബർ", "ഡിസംബർ"),
)
_ML_EVERY = {
    "minute": "മിനിറ്റിലും",
    "hour": "മണിക്കൂറിലും",
    "day": "ദിവസവും",
    "weekday": "പ്രവൃത്തിദിവസവും",
    "week": "ആഴ്ചയും",
    "month": "മാസവും",
    "year": "വർഷവും",
}


def say(language: Language, line: str, **values: str) -> str:
    english, malayalam = _LINES[line]
    return (malayalam if language == "ml" else english).format(**values)


def occasion(text: str, due_at: float, repeat: str | None, zone: ZoneInfo, language: str | None) -> str:
    """A reminder's text with its day, time, zone and repeat."""
    due = datetime.fromtimestamp(due_at, zone)
    if language == "ml":
        day = f"{due.year} {_ML_MONTHS[due.month - 1]} {due.day}, {_ML_WEEKDAYS[due.weekday()]}"
        repeat = repeat and _in_malayalam(Repeat.parse(repeat))
    else:
        day = f"{due:%A} {due.day} {due:%B %Y}"
    return ", ".join(filter(None, [f"{text} — {day}", f"{due:%H:%M} ({zone})", repeat]))


def _in_malayalam(repeat: Repeat) -> str:
    return f"{'എല്ലാ' if repeat.count == 1 else f'ഓരോ {repeat.count}'} {_ML_EVERY[repeat.unit]}"

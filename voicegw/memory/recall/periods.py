"""Finds the days or months that a question names, such as "7 July 2023", "in March" or "last week"."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

Period = tuple[float, float]

_MONTHS = [
    "jan(?:uary)?|ജനുവരി", "feb(?:ruary)?|ഫെബ്രുവരി", "mar(?:ch)?|മാർച്ച", "apr(?:il)?|ഏപ്രി", "may|മേയ|മെയ",
    "june?|ജൂ[ൺണ]", "july?|ജൂലൈ", "aug(?:ust)?|ഓഗസ്റ്റ|ആഗസ്റ്റ", "sep(?:t|tember)?|സെപ്റ്റംബ", "oct(?:ober)?|ഒക്ടോബ",
    "nov(?:ember)?|നവംബ", "dec(?:ember)?|ഡിസംബ",
]  # fmt: skip
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"(\b(?:in|of|during|last|since|early|late|mid) )?(?:\b{_DAY} (?:of )?)?\b({'|'.join(_MONTHS)})"
    rf"[\u0d00-\u0d7f]*(?![a-z])(?: {_DAY})?(?:,? ?(\d{{4}})\b)?"
)
_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_YEAR = re.compile(r"\b(?:in|of|during) (20\d\d)\b")
_DAYS_AGO = {
    re.compile(r"\b(?:yesterday|last night|innale|ഇന്നലെ)"): (1, 1),
    re.compile(r"\b(?:last week\b|kazhinja ?(?:aa?)?zhcha|കഴിഞ്ഞ ?[ആാ]ഴ്ച)"): (14, 2),
    re.compile(r"\b(?:last month|kazhinja maa?sam|കഴിഞ്ഞ ?മാസ)"): (62, 7),
}
_YEARS_TRIED = 3
_MOST_PERIODS = 6


def periods_in(question: str, zone: ZoneInfo, now: float, last_spoke: Callable[[], float]) -> list[Period]:
    """A date without a year is tried in the last few years that the chat was in use."""
    text = question.lower()
    today = datetime.fromtimestamp(now, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    spans = [
        (today - timedelta(days=first), today - timedelta(days=last - 1))
        for phrase, (first, last) in _DAYS_AGO.items()
        if phrase.search(text)
    ]
    dates = [(int(year), int(month), int(day)) for year, month, day in _ISO_DATE.findall(text)]
    for cue, day_before, name, day_after, year in _DATE.findall(text):
        # Alone, "may" and "march" are verbs, and "Jan" and "April" are people.
        if cue or day_before or day_after or year or not name.isascii():
            month = next(number for number, names in enumerate(_MONTHS, 1) if re.fullmatch(names, name))
            latest = datetime.fromtimestamp(last_spoke(), zone).year
            years = [int(year)] if year else range(latest, latest - _YEARS_TRIED, -1)
            dates += [(each, month, int(day_before or day_after or 0)) for each in years]
    dates = dates or [(int(year), 0, 0) for year in _YEAR.findall(text)]
    spans += filter(None, (_span(*date, zone) for date in dates[:_MOST_PERIODS]))
    return [(start.timestamp(), end.timestamp()) for start, end in spans]


def _span(year: int, month: int, day: int, zone: ZoneInfo) -> tuple[datetime, datetime] | None:
    """A zero month or day stands for all of them. None for a date that does not exist."""
    try:
        start = datetime(year, month or 1, day or 1, tzinfo=zone)
        if day:
            return start, start + timedelta(days=1)
        return start, (start + timedelta(days=31 if month else 366)).replace(day=1)
    except (ValueError, OverflowError):
        return None

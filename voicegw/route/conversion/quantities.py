"""Reads money, measures, times, dates and phone numbers in Malayalam."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from voicegw.route.conversion.numbers import before_noun, cardinal, decimal, digit_by_digit
from voicegw.route.conversion.sandhi import join
from voicegw.route.letters import MALAYALAM


def _named(pairs: str) -> dict[str, str]:
    """Reads "a,b=words" entries, in which _ stands for a space."""
    entries = (pair.split("=") for pair in pairs.split())
    return {key.replace("_", " "): words.replace("_", " ") for keys, words in entries for key in keys.split(",")}


def _any_of(names: dict[str, str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_CURRENCIES = _named("₹,rs,rs.,inr,രൂ.=രൂപ $,usd=ഡോളർ €,eur=യൂറോ £,gbp=പൗണ്ട് ¥=യെൻ aed=ദിർഹം sar=റിയാൽ")
_SCALES = _named("lakh,lakhs,lac,l,ലക്ഷം=ലക്ഷം crore,crores,cr,കോടി=കോടി m,million=മില്യൺ bn,billion=ബില്യൺ k=ആയിരം")
_UNITS = _named(
    "%=ശതമാനം °c,°_c=ഡിഗ്രി_സെൽഷ്യസ് °f,°_f=ഡിഗ്രി_ഫാരൻഹീറ്റ് °=ഡിഗ്രി km,kms,കി.മീ,കി.മീ.=കിലോമീറ്റർ m=മീറ്റർ "
    "cm,സെ.മീ,സെ.മീ.=സെന്റിമീറ്റർ mm,മി.മീ,മി.മീ.=മില്ലിമീറ്റർ ft=അടി sqft,sq_ft,sq.ft=ചതുരശ്ര_അടി m^2=ചതുരശ്ര_മീറ്റർ "
    "km^2=ചതുരശ്ര_കിലോമീറ്റർ kg,kgs=കിലോഗ്രാം g,gm,gms=ഗ്രാം mg=മില്ലിഗ്രാം lb,lbs=പൗണ്ട് l,ltr=ലിറ്റർ "
    "ml=മില്ലിലിറ്റർ tsp=ടീസ്പൂൺ tbsp=ടേബിൾസ്പൂൺ kcal=കിലോകലോറി cal=കലോറി h,hr,hrs=മണിക്കൂർ min,mins=മിനിറ്റ് "
    "sec,secs=സെക്കൻഡ് ms=മില്ലിസെക്കൻഡ് yr,yrs=വർഷം km/h,km/hr,kmph,kph=കിലോമീറ്റർ_പെർ_അവർ mph=മൈൽ_പെർ_അവർ "
    "kb=കെബി mb=എംബി gb=ജിബി tb=ടിബി mbps=എംബിപിഎസ് gbps=ജിബിപിഎസ് hz=ഹെർട്സ് mhz=മെഗാഹെർട്സ് ghz=ജിഗാഹെർട്സ് "
    "w=വാട്ട് kw=കിലോവാട്ട് mw=മെഗാവാട്ട് kwh=കിലോവാട്ട്_അവർ v=വോൾട്ട് mah=എംഎഎച്ച് "
    "rs,inr,/-,₹,രൂ.=രൂപ $=ഡോളർ cr=കോടി"
)
_MONTHS = _named(
    "jan=ജനുവരി feb=ഫെബ്രുവരി mar=മാർച്ച് apr=ഏപ്രിൽ may=മേയ് jun=ജൂൺ jul=ജൂലൈ aug=ഓഗസ്റ്റ് sep=സെപ്റ്റംബർ "
    "oct=ഒക്ടോബർ nov=നവംബർ dec=ഡിസംബർ"
)
_FRACTIONS = {"1/2": "അര", "1/4": "കാൽ", "3/4": "മുക്കാൽ"}

_NUMBER = r"(?:\d{1,3}(?:,\d{2,3}){0,6},\d{3}(?!\d)|\d++)(?:\.\d++)*+"
_WORD_ENDS = r"(?![a-z\d])"
_MONTH = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
_MONTH += rf"|nov(?:ember)?|dec(?:ember)?){_WORD_ENDS}"
_MERIDIEM = r" ?(?P<half>[ap])(?:\.m\b(?:\.(?=.))?|m\b|m(?![a-z]))"
_UNIT = rf"(?: ?(?P<unit>{_any_of(_UNITS)})(?![a-z]))?"
_HOUR_WORD = re.compile(r" ?(?:മണി|mani|o'clock)", re.IGNORECASE)
_PART_OF_DAY = re.compile(
    "രാവിലെ|പുലർച്ച|ഉച്ച|വൈകി|വൈകീ|വൈകു|രാത്രി|ra+vile|uchak|uchay|vaiki|vaiku|ra+thri|morning|evening|night", re.IGNORECASE
)
_CODE_WORD = re.compile(r"(?:otp|pin|code|pnr|number|no\.|ഒടിപി|കോഡ്|നമ്പർ|പിൻ)[^\d]{0,12}$", re.IGNORECASE)
_NOUN_FOLLOWS = re.compile(
    f" (?!ആണ|ആയ|ആക|മുതൽ|വരെ|എന്ന|അമർത്ത|അല്ല|ഉം|ൽ|a+n[uo]|muthal|vare|enn|press|amarth|il\\b|nu\\b)[a-z{MALAYALAM}]",
    re.IGNORECASE,
)
_NAMES_A_NUMBER = re.compile(
    rf"(?:number|no\.|platform|step|option|page|class|നമ്പർ|ഘട്ടം|പ്ലാറ്റ്ഫോം|{'|'.join(_MONTHS.values())}) $", re.IGNORECASE
)
_NEARBY_CHARS = 30


@dataclass(frozen=True)
class Quantity:
    spoken: str
    kind: str
    end: int


def read_quantity(text: str, start: int) -> Quantity | None:
    """The quantity that starts here, if any. Every digit starts one."""
    for kind, pattern, read in _READERS:
        if (match := pattern.match(text, start)) and (spoken := read(match)):
            return Quantity(spoken, kind, match.end())
    return None


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _NEARBY_CHARS) : match.start()]


def _after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + _NEARBY_CHARS]


def _money(match: re.Match[str]) -> str:
    currency = _CURRENCIES[match["currency"].lower()]
    whole, _, cents = match["amount"].partition(".")
    if len(cents) == 2 and cents.isdigit() and not match["scale"] and not match["upto"] and currency == "രൂപ":
        return f"{before_noun(decimal(whole))} രൂപ" + (f" {cardinal(int(cents))} പൈസ" if int(cents) else "")
    amounts = [_scaled(amount, match["scale"]) for amount in (match["amount"], match["upto"]) if amount]
    is_named_next = re.match(f" ?(?:{currency}|rupee|roopa|rupa|dollar)", _after(match), re.IGNORECASE)
    said = " മുതൽ ".join(map(before_noun, amounts)) + ("" if is_named_next else f" {currency}")
    return said + _until(match) if match["upto"] else said


def _scaled(amount: str, scale: str | None) -> str:
    if not scale:
        return decimal(amount)
    if scale.lower() == "k" and re.fullmatch(r"\d{1,4}(\.\d{1,3})?", amount):
        return cardinal(round(float(amount) * 1000))
    return f"{before_noun(decimal(amount))} {_SCALES[scale.lower()]}"


def _until(match: re.Match[str]) -> str:
    """The word that closes a range, unless the sentence has it, or an ending, already."""
    return "" if re.match(r"-|.*(?:വരെ|vare)", _after(match)) else " വരെ"


def _numeric_date(match: re.Match[str]) -> str | None:
    day, month = int(match["day"]), int(match["month"])
    if month > 12:
        day, month = month, day
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return None
    year = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0)
    return f"{cardinal(year)} {list(_MONTHS.values())[month - 1]} {cardinal(day)}"


def _named_date(match: re.Match[str]) -> str:
    year = f"{cardinal(int(match['year']))} " if match["year"] else ""
    return f"{year}{_MONTHS[match['month'][:3].lower()]} {cardinal(int(match['day']))}"


def _time(match: re.Match[str]) -> str | None:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), (match["half"] or "").lower()
    has_hour_word = _HOUR_WORD.match(_after(match))
    part_is_said = _PART_OF_DAY.search(_before(match))
    if not half and match["mark"] != ":":
        # 10.30 is a time only where the words around it say so.
        reads_as_time = has_hour_word or part_is_said or re.match("-?(?:ന്|nu)", _after(match))
        if not (match["mark"] and reads_as_time and minute % 5 == 0):
            return None
    if minute == 30 and 1 <= hour <= 12:
        said = join(cardinal(hour), "അര")
    elif minute:
        said = f"{cardinal(hour)} {cardinal(minute)}"
    else:
        said = before_noun(cardinal(hour)) + ("" if has_hour_word else " മണി")
    if match["second"]:
        said += f" {cardinal(int(match['second']))}"
    return f"{_part_of_day(hour % 12 + 12 * (half == 'p'))} {said}" if half and not part_is_said else said


def _part_of_day(hour: int) -> str:
    parts = ((1, "രാത്രി"), (5, "പുലർച്ചെ"), (12, "രാവിലെ"), (16, "ഉച്ചയ്ക്ക്"), (19, "വൈകുന്നേരം"), (24, "രാത്രി"))
    return next(name for end, name in parts if hour < end)


def _digits(match: re.Match[str]) -> str:
    groups = ", ".join(map(digit_by_digit, re.findall(r"\d+", match[0])))
    return f"പ്ലസ് {groups}" if match[0].startswith("+") else groups


def _code(match: re.Match[str]) -> str | None:
    return _digits(match) if _CODE_WORD.search(_before(match)) else None


def _fraction(match: re.Match[str]) -> str:
    part = _FRACTIONS[match["part"]]
    if match["whole"]:
        whole = cardinal(int(match["whole"]))
        part = join(whole, part if part == "അര" else f"ഏ{part}")
    return _with_unit(part, match)


def _range(match: re.Match[str]) -> str | None:
    low, high = (match[end].replace(",", "").partition(".")[0] for end in ("low", "high"))
    if (len(low), low) >= (len(high), high):
        return None  # a score or a serial number
    return _with_unit(f"{decimal(match['low'])} മുതൽ {decimal(match['high'])}", match) + _until(match)


def _number(match: re.Match[str]) -> str:
    said = decimal(match["amount"])
    if match["minus"]:
        said = f"മൈനസ് {said}"
    if _NOUN_FOLLOWS.match(_after(match)) and not _NAMES_A_NUMBER.search(_before(match)):
        said = before_noun(said)
    return _with_unit(said, match)


def _with_unit(said: str, match: re.Match[str]) -> str:
    return f"{before_noun(said)} {_UNITS[match['unit'].lower()]}" if match["unit"] else said


def _model_number(match: re.Match[str]) -> str:
    """A small number in a name such as 5G or B12 is said in English."""
    names = "സീറോ വൺ ടു ത്രീ ഫോർ ഫൈവ് സിക്സ് സെവൻ എയ്റ്റ് നയൻ ടെൻ ഇലവൻ ട്വൽവ്"
    return names.split()[int(match[0])]


_Reader = Callable[[re.Match[str]], str | None]
_RULES: list[tuple[str, str, _Reader]] = [
    (
        "money",
        rf"(?P<currency>{_any_of(_CURRENCIES)}) ?(?P<amount>{_NUMBER})(?: ?[-–] ?[₹$]?(?P<upto>{_NUMBER}))?"
        rf"(?: ?(?P<scale>{_any_of(_SCALES)})(?![a-z{MALAYALAM}]))?(?:/-)?",
        _money,
    ),
    (
        "date",
        rf"(?P<month>{_MONTH})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d:])(?:,? (?P<year>\d{{4}})\b)?",
        _named_date,
    ),
    ("date", rf"(?P<day>\d\d?)(?:st|nd|rd|th)? (?P<month>{_MONTH})(?:,? (?P<year>\d{{4}})(?!\d))?", _named_date),
    ("date", r"(?P<year>\d{4})([-/])(?P<month>\d\d?)\2(?P<day>\d\d?)(?!\d)", _numeric_date),
    ("date", r"(?P<day>\d\d?)([-/]|\.(?=\d+\.\d{4}))(?P<month>\d\d?)\2(?P<year>\d{4}|\d\d)(?!\d)", _numeric_date),
    (
        "time",
        rf"(?P<hour>[01]?\d|2[0-4])(?:(?P<mark>[:.])(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?(?!\d)(?:{_MERIDIEM})?",
        _time,
    ),
    (
        "phone number",
        r"\+\d{1,3}(?:[ -]?\d{2,5}){2,4}(?!\d)|[6-9]\d{4}[ -]\d{5}(?!\d)|\d{3,4}(?:[ -]\d{3,4}){2,3}",
        _digits,
    ),
    ("digits", r"0\d{2,}+(?:[ -]\d{6,8})?|\d{7,}+(?<!000)(?!\.\d)", _digits),
    ("digits", r"\d{4,}+(?![.,]\d)", _code),
    (
        "number",
        r"(?:[2-6](?=(?-i:G)\b)|[48](?=(?-i:K)\b)|[23](?=d\b)|(?<=[a-z])(?:1[0-2]|\d)(?![.]?\d))",
        _model_number,
    ),
    ("number", rf"(?:(?P<whole>\d{{1,3}}) +)?(?P<part>1/2|1/4|3/4)(?![\d/]){_UNIT}", _fraction),
    ("number", rf"(\d{{1,4}})(?:st|nd|rd|th){_WORD_ENDS}(?!-)", lambda match: join(cardinal(int(match[1])), "ആം")),
    ("number", rf"(\d{{1,4}})(?:st|nd|rd|th){_WORD_ENDS}", lambda match: cardinal(int(match[1]))),
    ("number", rf"({_NUMBER})(k|(?-i:M)){_WORD_ENDS}", lambda match: _scaled(match[1], match[2])),
    ("range", rf"(?P<low>{_NUMBER})(?:-| ?– ?)(?P<high>{_NUMBER})(?![-:]\d){_UNIT}", _range),
    ("number", rf"(?P<minus>(?<![^ (])-)?(?P<amount>{_NUMBER}){_UNIT}", _number),
]
_READERS = [(kind, re.compile(pattern, re.IGNORECASE | re.ASCII), read) for kind, pattern, read in _RULES]

"""Numbers as Malayalam words."""

from voicegw.route.conversion.sandhi import join

_SMALL = "പൂജ്യം ഒന്ന് രണ്ട് മൂന്ന് നാല് അഞ്ച് ആറ് ഏഴ് എട്ട് ഒമ്പത് പത്ത് പതിനൊന്ന് പന്ത്രണ്ട് പതിമൂന്ന് പതിനാല് പതിനഞ്ച് പതിനാറ് പതിനേഴ് പതിനെട്ട് പത്തൊമ്പത്"
_TENS = "ഇരുപത് മുപ്പത് നാല്പത് അമ്പത് അറുപത് എഴുപത് എൺപത് തൊണ്ണൂറ്"
_HUNDREDS = "നൂറ് ഇരുനൂറ് മുന്നൂറ് നാനൂറ് അഞ്ഞൂറ് അറുനൂറ് എഴുനൂറ് എണ്ണൂറ് തൊള്ളായിരം"
_WORDS = (
    dict(enumerate(_SMALL.split()))
    | dict(zip(range(20, 100, 10), _TENS.split(), strict=True))
    | dict(zip(range(100, 1000, 100), _HUNDREDS.split(), strict=True))
    | {1000: "ആയിരം", 3000: "മൂവായിരം", 5000: "അയ്യായിരം", 10_000: "പതിനായിരം", 15_000: "പതിനയ്യായിരം"}
)
_LAKH, _CRORE = 100_000, 10_000_000
_MOST_DIGITS = 14  # up to lakhs of crores


def cardinal(number: int) -> str:
    if number in _WORDS:
        return _WORDS[number]
    size = next(size for size in (_CRORE, _LAKH, 1000, 100, 10) if number >= size)
    count, rest = divmod(number, size)
    if not rest:
        if size == 1000:
            return join(cardinal(count), "ആയിരം").replace("ിയഞ്ചായിരം", "യ്യായിരം")
        return f"{before_noun(cardinal(count))} {'കോടി' if size == _CRORE else 'ലക്ഷം'}"
    start = _linking(cardinal(number - rest))
    return join(start, cardinal(rest)) if size == 10 else f"{start} {cardinal(rest)}"


def before_noun(words: str) -> str:
    return "ഒരു" if words == _WORDS[1] else words


def digit_by_digit(digits: str) -> str:
    return " ".join(_WORDS[int(digit)] for digit in digits if digit.isdigit())


def decimal(written: str) -> str:
    """Reads digits with optional grouping commas and points, such as 1,25,000.50 or 3.11.2."""
    whole, *parts = written.replace(",", "").split(".")
    if len(whole) > _MOST_DIGITS:
        return digit_by_digit(written)
    said = [digit_by_digit(part) if len(parts) == 1 else decimal(part) for part in parts]
    return " പോയിന്റ് ".join([cardinal(int(whole or 0)), *said])


def _linking(words: str) -> str:
    """The form that a smaller number follows: ഇരുപത്തി, നൂറ്റി, ആയിരത്തി."""
    if words.endswith("ം"):
        return words[:-1] + "ത്തി"
    return words + words[-2] + "ി" if words.endswith("്") else words

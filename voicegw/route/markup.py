"""Takes out what no voice should read: Markdown, emoji, code, tables and URLs."""

import html
import re

import regex

# Private-use characters stand for what was taken out, until the voice that must describe it is known.
LINK, CODE, CODE_BLOCK, TABLE = "\ue000\ue001\ue002\ue003"
_DESCRIPTIONS = {
    "en": {
        LINK: "the link",
        CODE: "the code",
        CODE_BLOCK: "The code is in the text.",
        TABLE: "The table is in the text.",
    },
    "ml": {LINK: "ലിങ്ക്", CODE: "കോഡ്", CODE_BLOCK: "കോഡ് സന്ദേശത്തിൽ കാണാം.", TABLE: "പട്ടിക സന്ദേശത്തിൽ കാണാം."},
}

_FENCE = re.compile(r"(```|~~~)[\w+#-]*\s*\n")
_LINE_MARKERS = re.compile(r"(?:\s*+(?:>|(?:#{1,6}|[-*+•◦▪–]|\**\d{1,2}[.)]\**|\[[ xX]\])(?=\s+\S)))*+")
_UNSPEAKABLE = regex.compile(r"[\p{Co}\p{Cs}\p{Cc}\ufeff\ufffd\u200b]")
_EMOJI = regex.compile(
    r"[#*]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u2500-\u27bf]"
    r"[\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*|(?<!\S)[:;]-?[()DP](?!\S)"
)
_INLINE_CODE = re.compile(r"(?<!`)(`++)([^`]++)\1")
_PLAIN_CODE = re.compile(r"[\w\u0d00-\u0d7f ./@+-]{1,40}")
_TARGET = r"\]\((?:[^()\s]|\([^()\s]*+\))*+(?: \"[^\"]*+\")?\)"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\[\^?\d{1,3}\](?!\()|【[^【】]*+】", ""),  # footnotes and citations
        (_TARGET, ""),
        (r"<?\b(?:(?:https?|ftp)://|www\.)[!#-;=?-~]*[A-Za-z0-9/#=]>?", LINK),
        (r"</?(?:[abipsu]|br|hr|em|strong|code|pre|span|div|sub|sup|ul|ol|li|h[1-6])(?: [a-z]+=[^<>]*+)? ?/?>", " "),
        (r"\\[dt]?frac\{([^{}]*+)\}\{([^{}]*+)\}", r"\1/\2"),
        (r"\\times|\\cdot|(?<=\d) ?\* ?(?=\d)", " × "),
        (r"\\div", " ÷ "),
        (r"\\(?:text|boxed|left|right|mathbf|mathrm|approx)|\\[()\[\]]|\$\$|[{}]", " "),
        (r"(?<=[^\W_])_(?=[^\W_])|(?<!\w)#++(?!\d)|[-=]{3,}", " "),
        (r"!?\[|[\]*_`\\\ufe0f\u20e3]|~~++", ""),
        (r"\s*+(?:\||→|->|•)", ","),
        (r"\(\s*+\)", ""),
        (r"\s++", " "),
        (r" (?=[,.!?;:](?: |$))|^[ ,]++| $", ""),
    ]
]


class MarkupFilter:
    """Takes a reply's sentences in order, since code and tables run over many."""

    def __init__(self) -> None:
        self._fence = ""
        self._is_line_start = True
        self._is_in_table = False

    def plain(self, sentence: str) -> list[str]:
        is_line_start, self._is_line_start = self._is_line_start, sentence.endswith("\n")
        if self._fence:
            if sentence.rstrip().endswith(self._fence):
                self._fence = ""
            return []
        if is_line_start:
            was_in_table, self._is_in_table = self._is_in_table, sentence.lstrip().startswith("|")
            if self._is_in_table and not was_in_table:
                return [TABLE]
            sentence = _LINE_MARKERS.sub("", sentence, count=1)
        if self._is_in_table:
            return []
        fence = _FENCE.search(sentence)
        if fence and fence[1] not in sentence[: fence.start()].rstrip(fence[1]):
            self._fence = fence[1]
            return [_without_inline_markup(sentence[: fence.start()]), CODE_BLOCK]
        return [_without_inline_markup(sentence)]


def describe(text: str, language: str) -> str:
    """Puts words in the place of what was taken out. Only English and Malayalam have any."""
    for mark in (LINK, CODE, CODE_BLOCK, TABLE):
        text = text.replace(mark, _DESCRIPTIONS.get(language, {}).get(mark, ""))
    return text


def _without_inline_markup(text: str) -> str:
    text = re.sub(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]), text)
    text = _EMOJI.sub(" ", _UNSPEAKABLE.sub(" ", text))
    text = _INLINE_CODE.sub(lambda code: code[2] if _PLAIN_CODE.fullmatch(code[2]) else CODE, text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text

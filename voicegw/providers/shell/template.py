"""Fills a shell command's `{placeholders}`, escaping each value for the quotes that it stands in."""

import re
import shlex
from collections.abc import Mapping

_PLACEHOLDER = r"(?<!\$)(?:\{\{(?P<doubled>\w+)\}\}|\{(?P<name>\w+)\})"
_TOKEN = re.compile(rf"""{_PLACEHOLDER}|(?P<brace>\{{\{{|\}}\}})|\\.|\$\(|['"`()]""", re.DOTALL)
_SINGLE_QUOTED_TOKEN = re.compile(rf"{_PLACEHOLDER}|(?P<brace>\{{\{{|\}}\}})|'")
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", "$(": ")"}


def placeholders(template: str) -> set[str]:
    return {found["doubled"] or found["name"] for found in re.finditer(_PLACEHOLDER, template)}


def fill(template: str, values: Mapping[str, str]) -> str:
    """`${x}` and names that are not in `values` are left alone."""
    # Hermes Agent's commands may double a literal brace. With no `{{`, a `}}` only closes nested JSON or `${a:-${b}}`.
    doubles_braces = "{{" in re.sub(_PLACEHOLDER, "", template)
    parts, position = [], 0
    closers = [""]  # what ends each quote or substitution that is open here, innermost last
    while token := (_SINGLE_QUOTED_TOKEN if closers[-1] == "'" else _TOKEN).search(template, position):
        text, name = token[0], token["doubled"] or token["name"]
        if name in values:
            text = _escape(values[name], closers[-1])
        elif token["brace"] and doubles_braces:
            text = text[0]
        elif text == closers[-1]:
            closers.pop()
        elif text in _CLOSERS and (closers[-1] != '"' or text in ("$(", "`")):
            closers.append(_CLOSERS[text])
        parts += [template[position : token.start()], text]
        position = token.end()
    return "".join([*parts, template[position:]])


def _escape(value: str, closer: str) -> str:
    if closer == "'":
        return value.replace("'", "'\\''")
    if closer == '"':
        return re.sub(r'[\\"$`]', r"\\\g<0>", value)
    quoted = shlex.quote(value)
    return re.sub(r"[\\`]", r"\\\g<0>", quoted) if closer == "`" else quoted

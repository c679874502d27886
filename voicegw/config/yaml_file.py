"""Reads a YAML file as a person meant it, or names the line that is wrong without quoting it."""

import re
from pathlib import Path
from typing import Any

import yaml

from voicegw import logs
from voicegw.errors import ConfigError

_MOST_BYTES = 2**20
_MOST_NODES = 100_000  # counting each use of an alias, so that a few lines cannot stand for billions of values
_MOST_DEPTH = 40
# PyYAML's messages for these either quote the value or do not say what to do.
_PLAIN_WORDS = {
    r"'\\t' that cannot start": "it is indented with a tab; use spaces",
    r"'`' that cannot start": "it starts with a backtick; remove any Markdown fence, or put the value in quotes",
    r"undefined alias|the tag|tag handle|cannot start any token": "put a value that starts with a symbol in quotes",
    r"unknown escape": "a backslash in double quotes starts an escape; use single quotes",
    r"another document": "the file holds two documents; remove the '---'",
    r"mapping values are not allowed": "check its indentation and the colon above it; quote a value that holds ': '",
}


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would keep the second block and silently drop the first.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' appears twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads 060 as 48 and 1:30 as 90. As text, the first is read as 60 and the second refused."""
        return node.value if re.fullmatch(r"[-+]?0\d+|.*:.*", node.value) else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)  # no key takes a date


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ConfigError(f"{path} is over 1 MB, too large for a config")
        _check_size(raw := yaml.load(content, _Loader), path)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        raise ConfigError(f"{path}, {_describe(error)}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{path} is not UTF-8 text", fix="Save it as UTF-8.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply") from None
    return raw


def _describe(error: yaml.MarkedYAMLError) -> str:
    mark, problem = error.problem_mark, error.problem or ""
    # Such a space is invisible, and trips the parser only on a later line.
    for number, line in enumerate((mark.buffer or "").splitlines()[: mark.line + 1] if mark else [], start=1):
        if re.match(r"[ \w-]*:?\xa0", line):
            return f"line {number}: it has a no-break space, as copied from a web page; type a plain one"
    if "end of stream" in problem or "<stream end>" in problem:
        mark, problem = error.context_mark or mark, "a quote or bracket is never closed"
    plain = next((words for sign, words in _PLAIN_WORDS.items() if re.search(sign, problem)), logs.redact(problem))
    return f"line {mark.line + 1 if mark else 1}: {plain}"


def _check_size(raw: Any, path: Path) -> None:
    level, seen = [raw], 0
    for _ in range(_MOST_DEPTH):
        containers = [
            node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list)
        ]
        if (seen := seen + sum(map(len, containers))) > _MOST_NODES:
            raise ConfigError(f"{path} holds over {_MOST_NODES:,} values, too many for a config")
        if not (level := [child for container in containers for child in container]):
            return
    raise ConfigError(f"{path} is nested too deeply")

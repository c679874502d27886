"""A server's settings with its secrets filled in, and the values that cross from the `mcp` package."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from voicegw.config import Config
from voicegw.config.tools import McpServerConfig
from voicegw.exchange import Json

_SECRET = re.compile(r"\$\{(\w+)\}")
_SHORTEST_SECRET = 6  # anything shorter would blank out ordinary words


@dataclass(frozen=True)
class Listed:
    name: str
    description: str
    parameters: Json
    is_read_only: bool


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool


@dataclass(frozen=True)
class Address:
    settings: McpServerConfig
    folder: Path  # a command starts here, so relative paths mean what they do elsewhere in the config
    secrets: frozenset[str] = field(repr=False)

    @classmethod
    def of(cls, name: str, config: Config) -> "Address":
        """Raises ConfigError for a secret that is named and not set."""
        given, secrets = config.tools.mcp_servers[name], set()

        def look_up(named: re.Match[str]) -> str:
            secrets.add(value := config.secrets.require(named[1], f"tools.mcp_servers.{name}"))
            return value

        filled = {
            "args": [_SECRET.sub(look_up, word) for word in given.args],
            "env": {key: _SECRET.sub(look_up, value) for key, value in given.env.items()},
            "url": given.url and _SECRET.sub(look_up, given.url),
            "headers": {key: _SECRET.sub(look_up, value) for key, value in given.headers.items()},
        }
        return cls(given.model_copy(update=filled), config.path.parent, frozenset(secrets))

    def without_secrets(self, text: str) -> str:
        for secret in self.secrets:
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[secret]")
        return text

"""The `tools` block."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from voicegw.config.section import Section
from voicegw.config.telegram import Ids


def _as_text(value: Any) -> Any:
    """YAML reads `8080` and `true` as a number and a flag, but a program receives text."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


Word = Annotated[str, BeforeValidator(_as_text)]


class McpServerConfig(Section):
    """`${NAME}` in `args`, `env`, `url` or `headers` stands for the secret of that name."""

    command: str | None = Field(default=None, min_length=1)
    args: list[Word] = Field(default_factory=list, repr=False)
    env: dict[str, Word] = Field(default_factory=dict, repr=False)
    url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+", repr=False)
    headers: dict[str, Word] = Field(default_factory=dict, repr=False)
    timeout: float = Field(default=60, gt=0, le=3600)
    connect_timeout: float = Field(default=30, gt=0, le=3600)
    chats: Ids = Field(default_factory=list)  # besides the owner's private chat

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        is_stdio, is_http = bool(self.command or self.args or self.env), bool(self.url or self.headers)
        if is_stdio == is_http or not (self.command or self.url):
            raise ValueError("give either command (with args and env) or url (with headers)")
        return self


class ToolsConfig(Section):
    mcp_servers: dict[str, McpServerConfig] = Field(default_factory=dict)

    @field_validator("mcp_servers")
    @classmethod
    def _names_suit_tools(cls, servers: dict[str, McpServerConfig]) -> dict[str, McpServerConfig]:
        for name in servers:
            if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,31}", name, re.ASCII):
                raise ValueError(f"the name '{name}' must be up to 32 letters, digits, '_' or '-'")
        return servers

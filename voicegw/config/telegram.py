"""The `telegram` block."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from voicegw.config.secrets import Secrets
from voicegw.config.section import Section
from voicegw.errors import ConfigError


def _as_list(ids: Any) -> Any:
    return ids if isinstance(ids, list) else [part for part in re.split(r"[,\s]+", str(ids)) if part]


Ids = Annotated[list[int], BeforeValidator(_as_list)]


class WebhookConfig(Section):
    url: str = Field(pattern=r"^https?://")  # the public address, usually a reverse proxy's
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=1, le=65535)


class TelegramConfig(Section):
    api_url: str = Field(default="https://api.telegram.org", pattern=r"^https?://[^\s/]+")
    allowed_users: Ids = Field(default_factory=list)
    allowed_groups: Ids = Field(default_factory=list)
    owner: int | None = None
    webhook: WebhookConfig | None = None


def bot_token(secrets: Secrets) -> str:
    token = secrets.require("TELEGRAM_BOT_TOKEN", "Telegram")
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise ConfigError("TELEGRAM_BOT_TOKEN is not a bot token", fix="@BotFather gives one like 123456:ABC-xyz.")
    return token


def webhook_secret(secrets: Secrets) -> str:
    secret = secrets.require("TELEGRAM_WEBHOOK_SECRET", "telegram.webhook")
    if not re.fullmatch(r"[\w-]{16,256}", secret, re.ASCII):
        raise ConfigError("TELEGRAM_WEBHOOK_SECRET must be 16 to 256 letters, digits, '_' or '-'")
    return secret

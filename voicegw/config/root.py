"""The top level of the config."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

import platformdirs
import tzlocal
from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, field_validator

from voicegw.config.memory import MemoryConfig
from voicegw.config.models import AuxiliaryConfig, LlmConfig
from voicegw.config.monitoring import MonitoringConfig
from voicegw.config.providers import Endpoint, ProviderConfig, resolve_endpoint
from voicegw.config.secrets import Secrets
from voicegw.config.section import ConfigPath, ProviderName, Section, nearest
from voicegw.config.stt import SttConfig
from voicegw.config.telegram import TelegramConfig
from voicegw.config.tools import ToolsConfig
from voicegw.config.tts import TtsConfig
from voicegw.exchange import ChatSettings

DATABASE_URL_SECRET = "VOICEGW_DATABASE_URL"
_POSTGRES_URL = re.compile(r"\w+://(?:[^@/?#\s]*@)?(?:\[[\da-fA-F:]+\]|[^@/?#:\s]*)(?::\d+)?(?:[/?][^@\s]*)?")


@cache
def _zones_by_lower_name() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def zone_name(typed: str) -> str:
    """The IANA name for a zone or its city in any letter case. Raises ValueError with the nearest one."""
    zones, wanted = _zones_by_lower_name(), "_".join(typed.lower().split())
    by_city = (zone for lower, zone in sorted(zones.items()) if lower.endswith(f"/{wanted}"))
    if found := zones.get(wanted) or next(by_city, None):
        return found
    hint = nearest(wanted, list(zones.values()))
    raise ValueError(f"unknown time zone; {hint if len(hint) < 80 else 'use a name such as Asia/Kolkata'}")


def _default_data_dir() -> Path:
    return Path(os.environ.get("STATE_DIRECTORY") or platformdirs.user_data_path("voicegw"))


class Config(Section):
    data_dir: ConfigPath = Field(default_factory=_default_data_dir)
    timezone: Annotated[str, AfterValidator(zone_name)] | None = None
    database_url: str | None = Field(default=None, repr=False, validate_default=True)
    system_prompt: str | None = None
    pronunciations: ConfigPath | None = None
    telegram: TelegramConfig = Field(default_factory=TelegramConfig)
    providers: dict[ProviderName, ProviderConfig] = Field(default_factory=dict)
    stt: SttConfig = Field(default_factory=SttConfig)
    llm: LlmConfig = Field(default_factory=LlmConfig)
    auxiliary: AuxiliaryConfig = Field(default_factory=AuxiliaryConfig)
    memory: MemoryConfig = Field(default_factory=MemoryConfig)
    tools: ToolsConfig = Field(default_factory=ToolsConfig)
    tts: TtsConfig = Field(default_factory=TtsConfig)
    monitoring: MonitoringConfig = Field(default_factory=MonitoringConfig)

    _path: Path = PrivateAttr()
    _secrets: Secrets = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        self._path, self._secrets = context["path"], context["secrets"]

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, written: str | None, info: ValidationInfo) -> str | None:
        """Left out, it comes from the secrets, which is the place for one with a password."""
        if not (url := written or (info.context or {})["secrets"].get(DATABASE_URL_SECRET)):
            return None
        source = "" if written else f" in {DATABASE_URL_SECRET}"
        if not url.startswith(("postgresql://", "postgres://")):
            raise ValueError(f"expected postgresql://...{source}; leave it out for SQLite")
        # Otherwise a part of the password would be taken for the host or port, and shown in an error.
        if not _POSTGRES_URL.fullmatch(url):
            raise ValueError(f"the address{source} is malformed; write @ : / ? # in a password as %40 %3A %2F %3F %23")
        return url

    @property
    def path(self) -> Path:
        """Where the config was read from, or would have been."""
        return self._path

    @property
    def secrets(self) -> Secrets:
        return self._secrets

    @property
    def default_provider(self) -> str:
        """Who hears and answers when `stt` or `llm` names nobody."""
        groq = self.providers.get("groq", ProviderConfig())
        return "groq" if groq.api_key or self.secrets.get(groq.key_env or "GROQ_API_KEY") else "local"

    @property
    def pronunciations_path(self) -> Path:
        return self.pronunciations or self.data_dir / "pronunciations.txt"

    def endpoint(self, provider: str, needed_by: str) -> Endpoint:
        """Raises ConfigError, naming the key `needed_by`, for an unknown provider or a missing secret."""
        return resolve_endpoint(provider, self.providers, self.secrets, needed_by)

    def zone(self, settings: ChatSettings) -> ZoneInfo:
        name = settings.timezone or self.timezone
        return ZoneInfo(name) if name else tzlocal.get_localzone()

"""The `monitoring` block."""

from pydantic import Field

from voicegw.config.section import Section


class MonitoringConfig(Section):
    keep_days: int = Field(default=90, ge=1)
    metrics_port: int | None = Field(default=None, ge=1, le=65535)  # None: no metrics and no health endpoint
    metrics_host: str = Field(default="127.0.0.1", min_length=1)

"""The `stt` block."""

from voicegw.config.section import Section


class SttConfig(Section):
    provider: str | None = None

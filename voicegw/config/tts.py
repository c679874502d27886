"""The `tts` block."""

from voicegw.config.section import Section


class TtsConfig(Section):
    pass

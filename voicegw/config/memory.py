"""The `memory` block."""

from voicegw.config.section import Section


class MemoryConfig(Section):
    pass

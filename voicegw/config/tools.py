"""The `tools` block."""

from voicegw.config.section import Section


class ToolsConfig(Section):
    pass

"""The `monitoring` block."""

from voicegw.config.section import Section


class MonitoringConfig(Section):
    pass

"""Where each reply's time went: stage records, reports and alerts."""

from voicegw.timings.alerts import Alerts
from voicegw.timings.recorder import Timings
from voicegw.timings.report import ChatReport
from voicegw.timings.text import bars

__all__ = ["Alerts", "ChatReport", "Timings", "bars"]

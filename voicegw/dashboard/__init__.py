"""A local page that shows where replies' time went, with a place to try the assistant."""

from voicegw.dashboard.server import open_dashboard

__all__ = ["open_dashboard"]

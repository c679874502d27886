"""Builds the objects from the config, and starts and stops them."""

from voicegw.app.assembly import open_assistant

__all__ = ["open_assistant"]

"""Turns a reply's pieces into voice notes, through TTS commands that may be swapped at any moment."""

from voicegw.speak.speaker import Speaker
from voicegw.speak.speech import Speech

__all__ = ["Speaker", "Speech"]

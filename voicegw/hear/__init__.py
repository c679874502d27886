"""Audio in, transcript out."""

from voicegw.hear.hearer import Hearer
from voicegw.hear.recording import MAX_AUDIO_BYTES, MAX_AUDIO_S

__all__ = ["MAX_AUDIO_BYTES", "MAX_AUDIO_S", "Hearer"]

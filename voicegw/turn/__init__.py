"""One turn from message to answer, and the inbox that orders turns and resumes them."""

from voicegw.turn.assistant import Assistant
from voicegw.turn.direct import Asked, ask
from voicegw.turn.pipeline import Pipeline

__all__ = ["Asked", "Assistant", "Pipeline", "ask"]

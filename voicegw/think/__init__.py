"""From a question to an answer: the prompt, the model and its tools."""

from voicegw.think.thinker import Thinker
from voicegw.think.values import Answer, Approval, Listener, Question

__all__ = ["Answer", "Approval", "Listener", "Question", "Thinker"]

"""Takes out the reasoning that some models write into their answer, however the stream is cut up."""

import re

from voicegw.providers.chat.interface import Restart

_TAGS = ("think", "thinking", "thought", "reasoning")
# The last pair is gpt-oss's own markup, which a server passes on if it does not parse it.
_OPENERS = (*(f"<{tag}>" for tag in _TAGS), "<|channel|>analysis<|message|>")
_CLOSERS = (*(f"</{tag}>" for tag in _TAGS), "<|channel|>final<|message|>")
_MARKS = _OPENERS + _CLOSERS
_MARK = re.compile("|".join(map(re.escape, _MARKS)), re.IGNORECASE | re.ASCII)
_LONGEST_MARK = max(map(len, _MARKS))


class ThoughtFilter:
    """Also drops the blank space before an answer. A tag right after a backtick is being quoted, and stays."""

    def __init__(self) -> None:
        self._held = ""  # may be the start of a mark
        self._shown: list[str] = []
        self._is_thinking = False
        self._has_thought = False

    @property
    def text(self) -> str:
        """All that was let through since the last Restart."""
        return "".join(self._shown)

    def feed(self, delta: str) -> list[str | Restart]:
        pending, events, at = self._held + delta, [], 0
        for mark in _MARK.finditer(pending):
            events += self._show(pending[at : mark.start()])
            events += self._pass(mark[0])
            at = mark.end()
        held_from = _unfinished_mark_at(pending, at)
        self._held = pending[held_from:]
        return events + self._show(pending[at:held_from])

    def finish(self) -> list[str | Restart]:
        held, self._held = self._held, ""
        return self._show(held)

    def _pass(self, mark: str) -> list[str | Restart]:
        if not self._is_thinking and self._shown and self._shown[-1].endswith("`"):
            return self._show(mark)
        was_in_thought = self._has_thought
        self._is_thinking, self._has_thought = mark.lower() in _OPENERS, True
        if self._is_thinking or was_in_thought or not self._shown:
            return []
        # Some chat templates write the opening tag into the prompt, so what came so far was reasoning.
        self._shown.clear()
        return [Restart()]

    def _show(self, text: str) -> list[str | Restart]:
        if self._is_thinking or not (text := text if self._shown else text.lstrip()):
            return []
        self._shown.append(text)
        return [text]


def _unfinished_mark_at(text: str, start: int) -> int:
    at = text.find("<", max(start, len(text) - _LONGEST_MARK))
    while at >= 0 and not any(mark.startswith(text[at:].lower()) for mark in _MARKS):
        at = text.find("<", at + 1)
    return len(text) if at < 0 else at

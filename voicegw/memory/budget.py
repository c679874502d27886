"""How a request's tokens are shared out, and what a server's answers teach about its limit."""

import time
from dataclasses import dataclass

from voicegw.providers.chat.interface import ChatModel

_SMALLEST_LIMIT = 400
_SHRINK_TO = 0.7
_CEILING_LASTS_S = 6 * 3600  # a plan may be upgraded, and a refusal may have come from a fallback
_SCALE_RANGE = (0.8, 6.0)


@dataclass(frozen=True)
class Budget:
    """All but `output` is in estimated tokens. Half of the limit stays free for long messages and tool results."""

    total: int  # the limit, output included
    prompt: int  # the most that messages and tools may take
    output: int

    @property
    def compress_at(self) -> int:
        """Recent turns grow to this before the older ones are summarised."""
        return self.total * 30 // 100

    @property
    def trim_at(self) -> int:
        """Past this, the older ones leave the prompt with or without a summary."""
        return self.total * 45 // 100

    @property
    def recent(self) -> int:
        """What either step keeps."""
        return self.total * 8 // 100

    @property
    def summary(self) -> int:
        return min(self.total * 8 // 100, 2000)

    @property
    def recall(self) -> int:
        return min(self.total * 6 // 100, 2000)

    @property
    def opening(self) -> int:
        return self.total * 4 // 100

    @property
    def old_tool_output(self) -> int:
        return self.total * 3 // 100

    @property
    def tool_output(self) -> int:
        """For one result in the turn being answered."""
        return self.total * 25 // 100


class Gauge:
    """Corrects one model's budget for one chat, since the error of an estimate depends on the chat's language."""

    def __init__(self, model: ChatModel) -> None:
        self._model = model
        self._scale = 1.0  # real tokens for each estimated one
        self._ceiling = 0
        self._ceiling_until = 0.0

    def budget(self) -> Budget:
        limit = self._ceiling if time.monotonic() < self._ceiling_until else self._model.context_length
        output = min(self._model.max_output_tokens, limit * 2 // 5)
        return Budget(int(limit / self._scale), int((limit - output) / self._scale), output)

    def real(self, estimated: int) -> int:
        return round(estimated * self._scale)

    def note_usage(self, estimated: int, reported: int) -> None:
        """The scale moves only for a clear error, because each move may change what is clipped in the prefix."""
        if reported and not 0.85 * self._scale <= (seen := reported / estimated) <= self._scale:
            self._scale = min(max(seen * 1.05, _SCALE_RANGE[0]), _SCALE_RANGE[1])

    def shrink(self, estimated: int, output: int, named_limit: int | None) -> bool:
        """After a request of this size was refused. False once the limit is too small to be of use."""
        refused = self.real(estimated) + output
        # A named limit that the request seemed to respect means that the estimate is what is wrong.
        ceiling = int(named_limit * 0.95 if named_limit and named_limit < refused else refused * _SHRINK_TO)
        if ceiling < _SMALLEST_LIMIT:
            return False
        self._ceiling, self._ceiling_until = ceiling, time.monotonic() + _CEILING_LASTS_S
        return True

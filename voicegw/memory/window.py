"""Groups turns into exchanges and sizes them. Prompts and summaries never part a tool call from its result."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from voicegw.memory import history
from voicegw.memory.budget import Budget
from voicegw.memory.conversations import Conversation
from voicegw.memory.entries import Entry, StoredTurn
from voicegw.memory.tokens import clip, estimate
from voicegw.providers.chat.interface import ToolCall

MESSAGE_TOKENS = 8  # the role and separators around each message, and any filler that keeps roles alternating
_CALL_TOKENS = 24
_SHORTEST_CLIP = 16
_LONGEST_OPENING = 12  # turns


@dataclass(frozen=True)
class Exchange:
    """A user's message with all that answered it, as a prompt shows it."""

    start: int  # the seq of its first turn
    entries: Sequence[Entry]
    tokens: int


def cost(entries: Iterable[Entry]) -> int:
    return sum(
        MESSAGE_TOKENS
        + estimate(f"{entry.speaker}: {entry.text}" if entry.speaker else entry.text)
        + sum(_CALL_TOKENS + estimate(call.name + call.arguments) for call in entry.tool_calls)
        for entry in entries
    )


def clip_tool_output(entries: Iterable[Entry], tokens: int) -> list[Entry]:
    return [replace(entry, text=clip(entry.text, tokens)) if entry.role == "tool" else entry for entry in entries]


def fit(entries: Sequence[Entry], tokens: int) -> Sequence[Entry]:
    """Clips the longest texts first. So many entries that even their stubs overflow come back as stubs."""
    fitted, longest = entries, tokens
    while (excess := cost(fitted) - tokens) > 0 and longest > _SHORTEST_CLIP:
        longest = max(_SHORTEST_CLIP, min(longest * 9 // 10, longest - excess // len(entries) // 2))
        fitted = [_clip_entry(entry, longest) for entry in entries]
    return fitted


def _clip_entry(entry: Entry, tokens: int) -> Entry:
    calls = tuple(_clip_call(call, tokens) for call in entry.tool_calls)
    return replace(entry, text=clip(entry.text, tokens), tool_calls=calls)


def _clip_call(call: ToolCall, tokens: int) -> ToolCall:
    if estimate(call.arguments) <= tokens:
        return call
    # Servers parse the arguments of past calls, so they must stay JSON.
    return replace(call, arguments=json.dumps({"clipped": clip(call.arguments, tokens // 2)}, ensure_ascii=False))


def _grouped(newest_first: Iterable[StoredTurn]) -> Iterator[list[StoredTurn]]:
    later: list[StoredTurn] = []
    for turn in newest_first:
        # One assistant message after another, such as a reminder, answers nothing and stands alone.
        if later and (later[-1].role == "user" or later[-1].role == turn.role == "assistant"):
            yield later[::-1]
            later = []
        later.append(turn)
    if later:
        yield later[::-1]


def _exchange(turns: list[StoredTurn], budget: Budget, most_tokens: int) -> Exchange:
    entries: Sequence[Entry] = clip_tool_output(turns, budget.old_tool_output)
    if (tokens := cost(entries)) > most_tokens:
        tokens = cost(entries := fit(entries, most_tokens))
    return Exchange(turns[0].seq, entries, tokens)


def exchanges_backwards(
    connection: Connection, conversation: Conversation, start: int, end: int, budget: Budget
) -> Iterator[Exchange]:
    for turns in _grouped(history.thread_backwards(connection, conversation, start, end)):
        yield _exchange(turns, budget, budget.compress_at)


def opening(connection: Connection, conversation: Conversation, before: int, budget: Budget) -> Exchange | None:
    """The conversation's first exchange, if it lies before that seq. It often sets the goal and the tone."""
    if before == conversation.first_seq:
        return None
    groups = list(_grouped(reversed(history.thread_start(connection, conversation, before, _LONGEST_OPENING))))
    return _exchange(groups[-1], budget, budget.opening) if groups else None


def take(newest_first: Iterable[Exchange], tokens: int) -> tuple[list[Exchange], bool]:
    """The newest exchanges that fit, at least one, and whether any were left."""
    taken: list[Exchange] = []
    for exchange in newest_first:
        if (tokens := tokens - exchange.tokens) < 0 and taken:
            return taken, True
        taken.append(exchange)
    return taken, False

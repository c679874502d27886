"""Writes entries as chat messages in the strictest order that templates ask for: user first, then alternating."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from voicegw.exchange import Json
from voicegw.memory.entries import Entry

_NOTHING_SAID = "(no message)"


def without_loose_calls(entries: Sequence[Entry], *, keeps_tools: bool) -> list[Entry]:
    """Servers refuse a call without its result and a result without its call."""
    called = {call.id for entry in entries for call in entry.tool_calls}
    paired = called & {entry.tool_call_id for entry in entries} if keeps_tools else set()
    return [
        replace(entry, tool_calls=tuple(c for c in entry.tool_calls if c.id in paired)) if entry.tool_calls else entry
        for entry in entries
        if entry.role != "tool" or entry.tool_call_id in paired
    ]


def as_messages(system: str, entries: Iterable[Entry]) -> list[Json]:
    messages: list[Json] = [{"role": "system", "content": system}]
    for entry in entries:
        if not (entry.text or entry.tool_calls or entry.role == "tool"):
            continue
        message, last = _message(entry), messages[-1]
        if last["role"] == entry.role != "tool":
            message["content"] = f"{messages.pop()['content']}\n\n{message['content']}".strip()
        elif (last["role"], entry.role) == ("system", "assistant"):
            messages.append({"role": "user", "content": _NOTHING_SAID})
        elif (last["role"], entry.role) == ("tool", "user"):
            messages.append({"role": "assistant", "content": _NOTHING_SAID})
        messages.append(message)
    return messages


def _message(entry: Entry) -> Json:
    is_named = entry.speaker and entry.role == "user"
    message: Json = {"role": entry.role, "content": f"{entry.speaker}: {entry.text}" if is_named else entry.text}
    if entry.tool_calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in entry.tool_calls
        ]
    if entry.role == "tool":
        message["tool_call_id"] = entry.tool_call_id
    return message

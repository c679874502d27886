"""Shorthands for the tests of chat models."""

import asyncio

from voicegw.providers.chat.interface import ChatRequest, Restart

TOOLS = [{"type": "function", "function": {"name": "recall", "parameters": {"type": "object"}}}]
ALONE = {"fallbacks": []}


def request(model, text="Hello.", **fields):
    return ChatRequest([{"role": "user", "content": text}], **{"max_output_tokens": model.max_output_tokens} | fields)


async def ask(model, text="Hello.", **fields):
    """The Completion, checked to hold exactly the text that was streamed since the last Restart."""
    *events, completion = [event async for event in model.stream(request(model, text, **fields))]
    assert shown(events) == completion.text
    return completion


def shown(events):
    text = ""
    for event in events:
        text = "" if isinstance(event, Restart) else text + event
    return text


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)

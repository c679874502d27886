import asyncio
import itertools
import json

import pytest

from voicegw.health import Health
from voicegw.memory import Entry, Memory, background
from voicegw.providers.chat import Completion, Usage

CHAT = "42"
START = 1_700_000_000


class FakeModel:
    """Answers with `reply`: a text, an exception, or an async function of the request."""

    choices = ("fake",)
    supports_tools = True

    def __init__(self, reply="Goal: SUMMARY", context_length=7000, max_output_tokens=1000):
        self.reply, self.context_length, self.max_output_tokens = reply, context_length, max_output_tokens
        self.requests = []

    async def stream(self, request):
        self.requests.append(request)
        if isinstance(self.reply, Exception):
            raise self.reply
        yield Completion(self.reply if isinstance(self.reply, str) else await self.reply(request), (), Usage(), "fake")


class Chat:
    """One chat, talked to through Memory as the reply path does."""

    def __init__(self, memory, key=CHAT):
        self.memory, self.key = memory, key

    _keys = itertools.count()

    async def say(self, asked, answered="Noted.", *, tools=(), time=START, speaker=None):
        entries = [Entry("user", asked, time, speaker), *tools, Entry("assistant", answered, time)]
        await self.memory.record(self.key, str(next(self._keys)), entries)

    async def chatter(self, count, first=0):
        for number in range(first, first + count):
            await self.say(f"Remark {number}. " + "The weather keeps changing around here. " * 8, f"Reply {number}.")

    async def prompt(self, asked="Hello", *, after=(), context="It is noon."):
        turn = [Entry("user", asked, START), *after]
        return await self.memory.prompt(self.key, instructions="Be brief.", tools=(), turn=turn, context=context)

    async def text(self, asked="Hello"):
        return json.dumps((await self.prompt(asked)).messages, ensure_ascii=False)


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():
            await asyncio.sleep(0.01)


@pytest.fixture(autouse=True)
def no_settling(monkeypatch):
    monkeypatch.setattr(background, "_SETTLE_S", 0)


@pytest.fixture
def summary_model():
    return FakeModel()


@pytest.fixture
def conditions():
    return []


@pytest.fixture
async def open_memory(make_config, database, summary_model, conditions):
    """Each call is another process on the same database."""
    opened = []

    def open_one(reply_model=None, **keys):
        health = Health()
        health.subscribe(conditions.append)
        config = make_config(**{"timezone": "UTC", "llm": {"provider": "groq"}} | keys)
        opened.append(Memory(config, database, health, reply_model or FakeModel(), summary_model))
        return opened[-1]

    yield open_one
    for memory in opened:
        await memory.aclose()


@pytest.fixture
def chat(open_memory):
    return Chat(open_memory())

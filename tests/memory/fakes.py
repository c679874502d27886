import asyncio
import itertools
import json

from voicegw.memory import Entry
from voicegw.providers.chat.interface import Completion, ToolCall, Usage

CHAT = "42"
START = 1_700_000_000  # Tuesday 14 November 2023, 22:13 UTC
DAY = 24 * 3600
_keys = itertools.count()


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


class Gate:
    """A reply that waits until it is let through."""

    def __init__(self):
        self.asked, self.opened = asyncio.Event(), asyncio.Event()

    async def __call__(self, _request):
        self.asked.set()
        await self.opened.wait()
        return "Goal: SUMMARY"


class Chat:
    """One chat, talked to through Memory as the reply path does."""

    def __init__(self, memory, key=CHAT):
        self.memory, self.key = memory, key

    async def say(self, asked, answered="Noted.", *, tools=(), time=START, speaker=None):
        entries = [Entry("user", asked, time, speaker), *tools, Entry("assistant", answered, time)]
        await self.memory.record(self.key, str(next(_keys)), entries)

    async def chatter(self, count, first=0):
        for number in range(first, first + count):
            await self.say(remark(number), f"Reply {number}.")

    async def prompt(self, asked="Hello", *, after=(), context="It is noon."):
        turn = [Entry("user", asked, START), *after]
        return await self.memory.prompt(self.key, instructions="Be brief.", tools=(), turn=turn, context=context)

    async def text(self, asked="Hello"):
        return json.dumps((await self.prompt(asked)).messages, ensure_ascii=False)

    async def found(self, query, limit=1):
        return [turn.text for turn in await self.memory.search(self.key, query, limit=limit)]

    async def settle(self):
        await self.memory.catch_up(self.key)

    async def status(self):
        return await self.memory.status(self.key)


def remark(number):
    """About 110 tokens."""
    return f"Remark {number}. " + "The weather keeps changing around here. " * 9


def backlog(exchanges, first_time=START):
    texts = (text for number in range(exchanges) for text in (remark(number), f"Reply {number}."))
    return [Entry("assistant" if n % 2 else "user", text, first_time + n) for n, text in enumerate(texts)]


def tool_use(output, call_id="call-1", arguments="{}"):
    call = Entry("assistant", "", START, tool_calls=(ToolCall(call_id, "fetch", arguments),))
    return [call, Entry("tool", output, START, tool_call_id=call_id)]


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():
            await asyncio.sleep(0.01)

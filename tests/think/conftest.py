import itertools
import json
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import pytest

from tests.standins.groq import GroqStandIn
from voicegw.exchange import ChatSettings
from voicegw.health import Health
from voicegw.memory import Memory
from voicegw.providers.chat.building import reply_model, summary_model
from voicegw.think import Question, Thinker
from voicegw.think.reminders import list_reminders
from voicegw.timings.stopwatch import Stopwatch

CHAT, USER = "42", 42


class Killed(BaseException):
    pass


@dataclass
class Steps:
    """Stores results as JSON, as the inbox does. It can die between a step's work and its checkpoint."""

    done: dict = field(default_factory=dict)
    dies_at: int | None = None

    async def __call__(self, name, work):
        if name not in self.done:
            result = json.dumps(await work())
            if len(self.done) == self.dies_at:
                self.dies_at = None
                raise Killed
            self.done[name] = result
        return json.loads(self.done[name])


class Heard:
    def __init__(self):
        self.said, self.restarts = "", 0

    def text(self, delta):
        self.said += delta

    def restart(self):
        self.said, self.restarts = "", self.restarts + 1


class Bot:
    """The think stage with real memory, storage and model client."""

    Steps, Killed = Steps, Killed

    def __init__(self, thinker, memory, database, keys):
        self.thinker, self.memory, self.database, self._keys = thinker, memory, database, keys

    def question(self, text, **fields):
        usual = {"chat": CHAT, "key": f"turn {next(self._keys)}", "time": time.time(), "settings": ChatSettings()}
        return Question(text=text, **usual | {"user_id": USER, "is_owner_chat": True} | fields)

    async def ask(self, text, **fields):
        return await self.run(self.question(text, **fields))

    async def press(self, approval, accepted=True, **fields):
        question = self.question("", **fields)
        assert await self.thinker.claim(question.chat, approval.id, question.user_id, question.key)
        return await self.run(question, decision=(approval.id, accepted))

    async def run(self, question, steps=None, decision=()):
        self.heard, self.steps, self.stopwatch = Heard(), steps or Steps(), Stopwatch()
        think = self.thinker.settle if decision else self.thinker.answer
        answer = await think(question, *decision, self.steps, self.heard, self.stopwatch)
        assert answer.text == self.heard.said
        await self.thinker.keep(question, answer)
        return answer

    async def facts(self):
        return [fact.text for fact in await self.memory.facts(CHAT)]

    async def reminders(self):
        return await self.database.read(list_reminders, CHAT)


@pytest.fixture
async def groq():
    async with GroqStandIn() as server:
        server.reply = "All done."
        yield server


@pytest.fixture
async def make_bot(groq, make_config, database):
    turn_keys = itertools.count()
    async with AsyncExitStack() as stack:

        def make(**keys):
            config, health = make_config(**groq.config | {"timezone": "Asia/Kolkata"} | keys), Health()
            replying, summarising = reply_model(config, health), summary_model(config, health)
            memory = Memory(config, database, health, replying, summarising)
            for part in (replying, summarising, memory):
                stack.push_async_callback(part.aclose)
            thinker = Thinker(config, database, memory, replying)
            stack.push_async_callback(thinker.aclose)
            return Bot(thinker, memory, database, turn_keys)

        yield make


@pytest.fixture
def bot(make_bot):
    return make_bot()


@pytest.fixture
def results(groq):
    """The tool results in the latest request."""
    return lambda: [message["content"] for message in groq.chats[-1].messages if message["role"] == "tool"]

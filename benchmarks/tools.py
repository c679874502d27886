"""The prompt's size, and what the think stage adds to a plain reply: python -m benchmarks.tools"""

import asyncio
import json
import tempfile
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, closing
from pathlib import Path

from voicegw.config import load_config
from voicegw.exchange import ChatSettings, T
from voicegw.health import Health, Probe
from voicegw.memory import Entry, Memory
from voicegw.providers.chat.building import summary_model
from voicegw.providers.chat.interface import ChatRequest, Completion, Usage
from voicegw.storage.database import Database
from voicegw.think import Question, Thinker
from voicegw.timings.stopwatch import Stopwatch

RUNS = 1000
ASKED = "What is the capital of Kerala?"


class InstantModel:
    choices = ("instant",)
    context_length = 7000
    max_output_tokens = 1000
    supports_tools = True
    latest: ChatRequest

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | Completion, None]:
        self.latest = request
        for word in ("It ", "is ", "Thiruvananthapuram."):
            yield word
        yield Completion("It is Thiruvananthapuram.", (), Usage(), "instant")

    async def warm(self) -> None:
        return

    def probes(self) -> list[Probe]:
        return []

    async def aclose(self) -> None:
        return


class Nobody:
    def text(self, delta: str) -> None:
        return

    def restart(self) -> None:
        return


async def unstored(name: str, work: Callable[[], Awaitable[T]]) -> T:
    return await work()


async def cpu_ms(work: Callable[[], Awaitable[object]]) -> float:
    started = time.process_time()
    await work()
    return 1000 * (time.process_time() - started)


async def measure(thinker: Thinker, memory: Memory, model: InstantModel) -> None:
    question = Question("1", "key", ASKED, time.time(), ChatSettings())

    def answer() -> Awaitable[object]:
        return thinker.answer(question, unstored, Nobody(), Stopwatch())

    def prompt_alone() -> Awaitable[object]:
        turn = [Entry("user", ASKED, question.time)]
        return memory.prompt("1", instructions="", tools=model.latest.tools, turn=turn, context="")

    await answer()
    characters = len(json.dumps([model.latest.tools, model.latest.messages]))
    print(f"prompt with {len(model.latest.tools)} tools: {characters} characters, about {characters // 4} tokens")
    pairs = [(await cpu_ms(answer), await cpu_ms(prompt_alone)) for _ in range(RUNS)]
    whole_ms, prompt_ms = (sum(column) / RUNS for column in zip(*pairs, strict=True))
    print(f"CPU for a plain reply: {whole_ms:.2f} ms, {whole_ms / prompt_ms:.2f}x memory's prompt alone")
    print(f"of which the think stage: {whole_ms - prompt_ms:.2f} ms")


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "config.yaml").write_text("data_dir: data\nproviders: {groq: {api_key: unused}}\n")
        config, model, health = load_config(path), InstantModel(), Health()
        with closing(Database(config)) as database:
            async with aclosing(Memory(config, database, health, model, summary_model(config, health))) as memory:
                await measure(Thinker(config, database, memory, model), memory, model)


if __name__ == "__main__":
    asyncio.run(main())

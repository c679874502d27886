"""Plays the script through a scratch memory, restarts it halfway, then asks for the facts."""

import asyncio
import json
import os
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sqlalchemy import Connection, select

from voicegw.config import Config
from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.health import Health
from voicegw.memory.compression.summariser import SummaryModel
from voicegw.memory.entries import Entry
from voicegw.memory.evaluation.script import PLANTED, Planted, exchanges
from voicegw.memory.prompt import Prompt
from voicegw.memory.service import Memory
from voicegw.providers.chat.interface import ChatModel, ChatRequest, complete
from voicegw.storage.database import Database
from voicegw.storage.tables.memory import compressions

_CHAT = "evaluation"
_INSTRUCTIONS = "You are a personal assistant. Answer in one short sentence, from what the user has told you."
_EXCHANGE_GAP_S = 3600
_TRIES = 4
_LONGEST_WAIT_S = 90


@dataclass(frozen=True)
class Verdict:
    question: str
    is_in_prompt: bool
    answer: str
    is_right: bool
    model: str


@dataclass(frozen=True)
class Report:
    verdicts: list[Verdict]
    compressions: int
    failed_compressions: int
    median_prompt_tokens: int
    prefix_reuse: float


def prefix_reuse(prompts: list[Prompt]) -> float:
    """The share of all prompts' text that the next prompt opens with."""
    texts = [json.dumps(prompt.messages, ensure_ascii=False) for prompt in prompts]
    shared = sum(len(os.path.commonprefix(pair)) for pair in pairwise(texts))  # noqa: RUF071  (texts, not paths)
    return shared / sum(map(len, texts[:-1]))


async def evaluate(
    config: Config, reply_model: ChatModel, summary_model: SummaryModel, turns: int, on_step: Callable[[], object]
) -> Report:
    """`on_step` is called after each exchange and each question. Small talk is scripted, and costs no reply."""
    said = exchanges(turns // 2)
    began = time.time() - len(said) * _EXCHANGE_GAP_S
    prompts, verdicts = [], []
    with tempfile.TemporaryDirectory(prefix="voicegw-evaluation-") as folder:
        scratch = config.model_copy(update={"data_dir": Path(folder), "database_url": None})

        @asynccontextmanager
        async def opened() -> AsyncIterator[tuple[Memory, Database]]:
            with closing(Database(scratch)) as database:
                async with aclosing(Memory(scratch, database, Health(), reply_model, summary_model)) as memory:
                    await memory.catch_up(_CHAT)
                    yield memory, database

        for half in (range(len(said) // 2), range(len(said) // 2, len(said))):
            async with opened() as (memory, _):
                for number in half:
                    (asked, answered), at = said[number], began + number * _EXCHANGE_GAP_S
                    prompts.append(await _prompt(memory, asked))
                    await memory.record(
                        _CHAT, str(number), [Entry("user", asked, at), Entry("assistant", answered, at)]
                    )
                    await memory.catch_up(_CHAT)
                    on_step()
        async with opened() as (memory, database):
            for planted in PLANTED:
                verdicts.append(await _ask(memory, reply_model, planted))
                on_step()
            outcomes = await database.read(_outcomes)
    median_tokens = int(statistics.median(prompt.estimated_tokens for prompt in prompts))
    succeeded = outcomes.count("ok")
    return Report(verdicts, succeeded, len(outcomes) - succeeded, median_tokens, prefix_reuse(prompts))


async def _prompt(memory: Memory, asked: str) -> Prompt:
    turn, context = [Entry("user", asked, time.time())], time.strftime("Today is %A %Y-%m-%d.")
    return await memory.prompt(_CHAT, instructions=_INSTRUCTIONS, tools=(), turn=turn, context=context)


async def _ask(memory: Memory, model: ChatModel, planted: Planted) -> Verdict:
    tries_left = _TRIES
    while True:
        prompt = await _prompt(memory, planted.question)
        try:
            answer = await complete(model, ChatRequest(prompt.messages, prompt.max_output_tokens))
        except RequestTooLargeError as error:
            if not memory.shrink(prompt, error):
                raise
        except ProviderError as error:
            # A free plan allows only a few of these questions a minute.
            if not (tries_left := tries_left - 1) or not error.retry_after_s or error.retry_after_s > _LONGEST_WAIT_S:
                raise
            await asyncio.sleep(error.retry_after_s)
        else:
            memory.note_usage(prompt, answer.usage)
            is_in_prompt = any(planted.is_in(message["content"]) for message in prompt.messages)
            return Verdict(
                planted.question, is_in_prompt, answer.text.strip(), planted.is_in(answer.text), answer.model
            )


def _outcomes(connection: Connection) -> list[str]:
    return list(connection.scalars(select(compressions.c.outcome)))

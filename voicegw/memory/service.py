"""Memory as the other stages see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.errors import RequestTooLargeError
from voicegw.exchange import ChatKey, Json
from voicegw.health import Health, Probe
from voicegw.memory import conversations, facts, history
from voicegw.memory.budget import Budget, Gauge
from voicegw.memory.compression.compressor import Compressor
from voicegw.memory.compression.plan import Compression, last_compression
from voicegw.memory.compression.summariser import Summariser, SummaryModel
from voicegw.memory.entries import Entry, Fact, StoredTurn
from voicegw.memory.prompt import Prompt, Request, build
from voicegw.memory.recall.indexer import Indexer
from voicegw.memory.transfer.exporting import export_lines
from voicegw.providers.chat.interface import ChatModel, Usage
from voicegw.storage.database import Database


@dataclass(frozen=True)
class MemoryStatus:
    context_tokens: int  # of the next prompt, before its message
    budget_tokens: int
    summary: str
    turns: int
    last_compression: Compression | None


class Memory:
    def __init__(
        self, config: Config, database: Database, health: Health, reply_model: ChatModel, summary_model: SummaryModel
    ) -> None:
        self._config = config
        self._database = database
        self._reply_model = reply_model
        self._summary_model = summary_model
        self._gauges: dict[ChatKey, Gauge] = {}
        self._preamble: tuple[str, Sequence[Json]] = ("", ())  # the latest instructions and tools, for `status`
        self._indexer = Indexer(config, database)
        summariser = Summariser(summary_model, config.auxiliary.compression.timeout)
        self._compressor = Compressor(config, database, health, summariser, self._budget)

    async def start(self) -> None:
        await self._indexer.start()

    async def aclose(self) -> None:
        await self._compressor.aclose()
        await self._indexer.aclose()

    def probes(self) -> list[Probe]:
        """A real compression by each summary model, and a run of the embedding model."""
        each = [Summariser(model, self._config.auxiliary.compression.timeout) for model in self._summary_model.members]
        probes = [Probe("compression", one.name, one.probe, is_fallback=one is not each[0]) for one in each]
        return probes + self._indexer.probes()

    async def prompt(
        self, chat: ChatKey, *, instructions: str, tools: Sequence[Json], turn: Sequence[Entry], context: str
    ) -> Prompt:
        """`turn` is the new message with its tool calls and results so far. It waits for no model."""
        self._preamble = instructions, tools
        request = Request(chat, instructions, tools, turn, context, self._budget(chat), self._reply_model)
        asked = " ".join(entry.text for entry in turn if entry.role == "user")
        prompt, trim = await self._database.read(build, request, (await self._indexer.finder(chat, asked)).for_prompt)
        if trim:
            await self._database.write(conversations.move_window, trim.conversation, trim.start)
        return prompt

    def note_usage(self, prompt: Prompt, usage: Usage) -> None:
        self._gauge(prompt.chat).note_usage(prompt.estimated_tokens, usage.prompt_tokens)

    def shrink(self, prompt: Prompt, error: RequestTooLargeError) -> bool:
        """Makes the chat's later prompts smaller than this refused one. False if they cannot be."""
        return self._gauge(prompt.chat).shrink(prompt.estimated_tokens, prompt.max_output_tokens, error.limit_tokens)

    async def record(self, chat: ChatKey, key: str, entries: Sequence[Entry]) -> None:
        """A second call with the same key does nothing."""
        await self._database.write(history.record, chat, key, entries)
        self._indexer.nudge(chat)
        self._compressor.nudge(chat)

    async def search(self, chat: ChatKey, query: str, *, limit: int) -> list[StoredTurn]:
        """The whole history, best first."""
        await self._indexer.index_words(chat)
        return await self._database.read((await self._indexer.finder(chat, query)).search, limit)

    async def recollect(self, chat: ChatKey, query: str) -> str:
        """`search`, written out for a model to read."""
        await self._indexer.index_words(chat)
        tokens = self._budget(chat).tool_output // 2
        found = await self._database.read((await self._indexer.finder(chat, query)).search_and_quote, tokens)
        return found or "Nothing in this chat's history matches. Other words or the other language may."

    async def facts(self, chat: ChatKey) -> list[Fact]:
        return await self._database.read(facts.list_facts, chat)

    async def remember(self, chat: ChatKey, text: str) -> Fact:
        """Raises InputError over the caps. A fact that is already kept comes back as it is."""
        return await self._database.write(facts.remember, chat, text)

    async def drop_fact(self, chat: ChatKey, fact_id: int) -> bool:
        return await self._database.write(facts.drop_fact, chat, fact_id)

    async def start_new(self, chat: ChatKey) -> None:
        await self._database.write(conversations.start_new, chat)

    async def resume_previous(self, chat: ChatKey) -> bool:
        return await self._database.write(conversations.resume_previous, chat)

    async def retract_last(self, chat: ChatKey) -> Entry | None:
        """Takes the last exchange out of later prompts, and returns its user message. It stays stored."""
        return await self._database.write(history.retract_last, chat)

    async def compress_soon(self, chat: ChatKey) -> bool:
        """False if there is too little to summarise."""
        return await self._compressor.force(chat)

    async def catch_up(self, chat: ChatKey) -> None:
        """Does the chat's background work now. Never for the reply path: it waits for the summary model."""
        await self._compressor.catch_up(chat)
        await self._indexer.catch_up(chat)

    async def status(self, chat: ChatKey) -> MemoryStatus:
        budget, gauge = self._budget(chat), self._gauge(chat)
        request = Request(chat, *self._preamble, (), "", budget, self._reply_model)

        def read(connection: Connection) -> MemoryStatus:
            prompt, _ = build(connection, request, lambda *_: "")
            state = conversations.current(connection, chat)
            summary, turns = (state.summary, state.turn_count) if state else ("", 0)
            used, allowed = gauge.real(prompt.estimated_tokens), gauge.real(budget.prompt)
            return MemoryStatus(used, allowed, summary, turns, last_compression(connection, chat))

        return await self._database.read(read)

    async def export(self, chat: ChatKey) -> bytes:
        return await self._database.read(lambda connection: b"".join(export_lines(connection, self._config, chat)))

    async def release(self, chat: ChatKey) -> None:
        """Stops the chat's background work, so that its rows can be deleted."""
        await self._compressor.release(chat)
        await self._indexer.release(chat)
        self._gauges.pop(chat, None)

    def _gauge(self, chat: ChatKey) -> Gauge:
        return self._gauges.setdefault(chat, Gauge(self._reply_model))

    def _budget(self, chat: ChatKey) -> Budget:
        return self._gauge(chat).budget()

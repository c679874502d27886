"""Everything that is built from one config, and the switch from one config to the next."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import structlog

from voicegw.config import Config
from voicegw.errors import VoicegwError
from voicegw.health import Probe
from voicegw.memory import Memory
from voicegw.providers.chat.interface import ChatModel
from voicegw.storage.database import Database
from voicegw.turn.pipeline import Pipeline

log = structlog.get_logger()


@dataclass(frozen=True, eq=False)
class Assistant:
    config: Config
    database: Database
    pipeline: Pipeline
    memory: Memory
    reply_model: ChatModel
    summary_model: ChatModel

    async def warm(self) -> None:
        """Pays first-use costs now. A failure here shows again, with a notice, in the turn that needs the part."""
        pipeline = self.pipeline
        parts = (pipeline.hearer, self.reply_model, pipeline.speaker, pipeline.thinker)
        warming = [asyncio.to_thread(pipeline.router.warm), *(part.warm() for part in parts)]
        for result in await asyncio.gather(*warming, return_exceptions=True):
            if isinstance(result, VoicegwError):
                log.warning("warm_up_failed", cause=str(result))
            elif isinstance(result, BaseException):
                log.error("warm_up_failed", exc_info=result)

    def probes(self) -> list[Probe]:
        pipeline = self.pipeline
        parts = (pipeline.hearer, self.reply_model, self.memory, pipeline.speaker, pipeline.thinker)
        return [probe for part in parts for probe in part.probes()]

    async def aclose(self) -> None:
        pipeline = self.pipeline
        await asyncio.gather(*(part.aclose() for part in (self.memory, pipeline.thinker, pipeline.speaker)))
        await asyncio.gather(*(part.aclose() for part in (pipeline.hearer, self.reply_model, self.summary_model)))


class Assistants:
    """A turn keeps the assistant that it began with, so a reload drops none."""

    def __init__(self, first: Assistant) -> None:
        self.current = first
        self._turns: Counter[Assistant] = Counter()
        self._turn_ended = asyncio.Event()

    @contextmanager
    def borrow(self) -> Iterator[Assistant]:
        assistant = self.current
        self._turns[assistant] += 1
        try:
            yield assistant
        finally:
            self._turns -= Counter([assistant])
            self._turn_ended.set()

    async def replace(self, successor: Assistant) -> None:
        """New turns use the successor at once. Returns when the one before has finished its turns and closed."""
        retiring, self.current = self.current, successor
        try:
            while retiring in self._turns:
                self._turn_ended.clear()
                await self._turn_ended.wait()
        finally:
            await retiring.aclose()

"""Builds an assistant from a config."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing

from voicegw.config import Config
from voicegw.health import Health
from voicegw.hear import Hearer
from voicegw.memory import Memory
from voicegw.providers.chat.building import reply_model, summary_model
from voicegw.route import Router
from voicegw.speak import Speaker
from voicegw.storage.database import Database
from voicegw.think import Thinker
from voicegw.timings import Timings
from voicegw.turn import Assistant, Pipeline


def build_assistant(config: Config, database: Database, health: Health, timings: Timings) -> Assistant:
    """Touches no network and starts nothing. Raises ConfigError."""
    replies, summaries = reply_model(config, health), summary_model(config, health)
    memory = Memory(config, database, health, replies, summaries)
    pipeline = Pipeline(
        hearer=Hearer(config, health),
        thinker=Thinker(config, database, memory, replies),
        router=Router(config.pronunciations_path),
        speaker=Speaker(config, health),
        timings=timings,
    )
    return Assistant(config, database, pipeline, memory, replies, summaries)


@asynccontextmanager
async def open_assistant(config: Config) -> AsyncIterator[Assistant]:
    """For commands other than `serve`. It is safe beside a running bot."""
    health = Health()
    with closing(Database(config)) as database:
        async with (
            aclosing(Timings(config, database, health)) as timings,
            aclosing(build_assistant(config, database, health, timings)) as assistant,
        ):
            yield assistant

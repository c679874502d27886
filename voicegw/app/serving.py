"""The life of `voicegw serve`: start, reload on SIGHUP, stop on SIGTERM."""

import asyncio
import gc
import os
import signal
import threading
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, aclosing, closing
from functools import partial
from operator import attrgetter
from typing import Any

import structlog

from voicegw.app import systemd
from voicegw.app.assembly import build_assistant
from voicegw.config import Config
from voicegw.config.telegram import bot_token
from voicegw.errors import ConfigError, VoicegwError
from voicegw.health import Health
from voicegw.storage.database import Database
from voicegw.telegram.service import TelegramService
from voicegw.timings import Alerts, Timings
from voicegw.turn.assistant import Assistants
from voicegw.turn.queue import LocalQueue, Queue

log = structlog.get_logger()

_EXIT_WITHIN_S = 9.5
_NEED_RESTART = ("data_dir", "database_url", "monitoring", "telegram.api_url", "telegram.webhook")


async def serve(config: Config, read_config: Callable[[], Config]) -> None:
    bot_token(config.secrets)
    health, stop, loop = Health(), asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, _begin_stop, stop)
    async with AsyncExitStack() as stack:
        database = stack.enter_context(closing(Database(config)))
        queue = await stack.enter_async_context(aclosing(_open_queue(config, database)))
        timings = await stack.enter_async_context(aclosing(Timings(config, database, health)))
        stages = await stack.enter_async_context(aclosing(_Stages(config, database, health, timings)))
        telegram = TelegramService(stages.assistants, queue)
        await stack.enter_async_context(aclosing(Alerts(database, health, telegram.tell_owner, queue.wake)))
        await timings.start()
        # Frozen, or a full collection would walk every module in the middle of a reply.
        stages.warm().add_done_callback(lambda _: gc.freeze())
        stack.callback(asyncio.create_task(systemd.feed_watchdog()).cancel)
        loop.add_signal_handler(signal.SIGHUP, stages.reload, read_config)
        systemd.notify("READY=1")
        await telegram.run(stop)
    log.info("stopped")


def _open_queue(config: Config, database: Database) -> Queue:
    if not config.database_url:
        return LocalQueue(database, config.data_dir)
    from voicegw.turn.cluster import ClusterQueue

    return ClusterQueue(database, config.database_url)


def _begin_stop(stop: asyncio.Event) -> None:
    systemd.notify("STOPPING=1")
    stop.set()
    # A thread inside a local model cannot be interrupted, and all that matters is stored by then.
    deadline = threading.Timer(_EXIT_WITHIN_S, os._exit, [0])
    deadline.daemon = True
    deadline.start()


class _Stages:
    """Owns the current assistant, and replaces it when the config changes."""

    def __init__(self, config: Config, database: Database, health: Health, timings: Timings) -> None:
        self._build = partial(build_assistant, database=database, health=health, timings=timings)
        self.assistants = Assistants(self._build(config))
        self._tasks: set[asyncio.Task[None]] = set()

    def warm(self) -> asyncio.Task[None]:
        return self._spawn(self._warm())

    def reload(self, read_config: Callable[[], Config]) -> None:
        systemd.notify("RELOADING=1")
        try:
            config = read_config()
            _check_reloadable(self.assistants.current.config, config)
            successor = self._build(config)
        except (VoicegwError, OSError) as error:
            log.error("reload_refused", cause=str(error))
            systemd.notify("READY=1\nSTATUS=The new config was refused; see the log")
            return
        self._spawn(self.assistants.replace(successor))
        self.warm()
        log.info("reloaded")
        systemd.notify("READY=1\nSTATUS=")

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.assistants.current.aclose()

    async def _warm(self) -> None:
        with self.assistants.borrow() as assistant:
            await assistant.memory.start()
            await assistant.warm()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _check_reloadable(running: Config, wanted: Config) -> None:
    changed = [key for key in _NEED_RESTART if attrgetter(key)(running) != attrgetter(key)(wanted)]
    if bot_token(running.secrets) != bot_token(wanted.secrets):
        changed.append("TELEGRAM_BOT_TOKEN")
    if changed:
        raise ConfigError(f"{', '.join(changed)} cannot change while the bot runs", fix="Restart it instead.")

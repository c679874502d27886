"""Elects the one process that polls Telegram and keeps the clock: the holder of an advisory lock."""

import asyncio
from collections.abc import Awaitable, Callable

import structlog

from voicegw.turn.cluster.link import SILENCE_S, Link, ask, open_link, rest

log = structlog.get_logger()

_LEADER_LOCK = 0x766C6561
_TERM_S = SILENCE_S - 2  # a leader that is cut off steps down before the server frees its lock
_HANDOVER_S = 0.25  # for a living predecessor to see that its link is gone, and close its poll


async def lead_when_elected(url: str, duty: Callable[[], Awaitable[None]]) -> None:
    """Raises when the link or the term ends."""
    loop = asyncio.get_running_loop()
    async with open_link(url) as link:
        while True:
            asked_at = loop.time()
            if await ask(link, "SELECT pg_try_advisory_lock(%s)", _LEADER_LOCK):
                break
            await rest(link)
        async with asyncio.timeout_at(asked_at + _TERM_S) as term, asyncio.TaskGroup() as tasks:
            renewing = tasks.create_task(_renew(link, term))
            await asyncio.sleep(_HANDOVER_S)
            log.info("leading")
            await duty()
            renewing.cancel()


async def _renew(link: Link, term: asyncio.Timeout) -> None:
    while True:
        asked_at = asyncio.get_running_loop().time()
        await link.execute("SELECT 1")
        if term.expired():
            return
        term.reschedule(asked_at + _TERM_S)
        await rest(link)

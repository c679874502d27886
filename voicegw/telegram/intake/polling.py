"""Long polling. The offset moves only after the updates are stored."""

import asyncio

import structlog
from aiogram.exceptions import TelegramConflictError
from aiogram.methods import DeleteWebhook, TelegramMethod

from voicegw.exchange import Json
from voicegw.telegram.api import Api, OutageError, RefusedError, growing_waits_s, sit_out
from voicegw.telegram.intake.admission import Admission
from voicegw.telegram.intake.updates import UPDATE_KINDS
from voicegw.turn.worker import patiently

log = structlog.get_logger()

_POLL_S = 25
_REFUSED_WAIT_S = 3


class _GetRawUpdates(TelegramMethod[list[Json]]):
    """With aiogram's own types, one update that fails validation would fail its whole batch, for ever."""

    __returning__ = list[Json]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int = _POLL_S
    allowed_updates: list[str] = UPDATE_KINDS


async def poll(api: Api, admission: Admission) -> None:
    offset, waits_s = None, growing_waits_s()
    while True:
        try:
            updates = await api.call(_GetRawUpdates(offset=offset), _POLL_S + 10)
        except OutageError as outage:
            await sit_out(outage, waits_s)
        except RefusedError as refused:
            await _clear_the_way(api, refused)
        else:
            await patiently(lambda: admission.store(updates))  # noqa: B023
            # No offset is kept past its use: after a quiet week, Telegram numbers updates from anywhere.
            offset, waits_s = updates[-1]["update_id"] + 1 if updates else None, growing_waits_s()


async def _clear_the_way(api: Api, refused: RefusedError) -> None:
    is_conflict = isinstance(refused.refusal, TelegramConflictError)
    if is_conflict and "webhook" in refused.cause:
        log.warning("webhook_removed", cause="the config asks for polling")
        await api.call_patiently(DeleteWebhook(drop_pending_updates=False))
        return
    fix = "Another program is polling with this token; stop it." if is_conflict else "Check telegram.api_url."
    log.error("poll_refused", cause=refused.cause, fix=fix)
    await asyncio.sleep(_REFUSED_WAIT_S)

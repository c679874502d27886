"""The running bot: intake, the workers and the clock."""

import asyncio
import uuid
from functools import partial

import structlog
from aiogram.methods import GetMe
from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.config.telegram import webhook_secret
from voicegw.errors import ConfigError
from voicegw.telegram import access, commands
from voicegw.telegram.api import Api, RefusedError
from voicegw.telegram.conversation import Edge
from voicegw.telegram.delivery.courier import Courier
from voicegw.telegram.delivery.pace import Pace
from voicegw.telegram.downloads import Downloads
from voicegw.telegram.handler import TelegramHandler
from voicegw.telegram.incoming import Incoming, chat_key
from voicegw.telegram.intake import clock
from voicegw.telegram.intake.admission import Admission
from voicegw.telegram.intake.owner_link import offer_owner_link
from voicegw.telegram.intake.polling import poll
from voicegw.telegram.intake.updates import Me
from voicegw.telegram.mailbox import Mailbox
from voicegw.turn.assistant import Assistants
from voicegw.turn.queue import Queue
from voicegw.turn.worker import Worker

log = structlog.get_logger()


class TelegramService:
    def __init__(self, assistants: Assistants, queue: Queue) -> None:
        """Raises ConfigError for a missing secret. Nothing is sent yet."""
        self._assistants, self._queue, self._database = assistants, queue, assistants.current.database
        config = self._config()
        self._webhook = config.telegram.webhook
        self._webhook_secret = webhook_secret(config.secrets) if self._webhook else ""
        self._api = Api(config)
        self._courier = Courier(self._api, Pace(lambda: queue.processes))
        self._mailbox = Mailbox(queue)
        self._worker = Worker(self._database)

    def tell_owner(self, connection: Connection, text: str) -> None:
        if owner := access.owner_of(connection, self._config().telegram):
            self._mailbox.post(connection, f"alert:{uuid.uuid4().hex}", chat_key(owner), Incoming("alert", owner, text))

    async def run(self, stop: asyncio.Event) -> None:
        """Returns once `stop` is set and running turns are finished or parked."""
        try:
            async with asyncio.TaskGroup() as tasks:
                duties = [tasks.create_task(self._api.fail_when_revoked()), tasks.create_task(self._serve(stop))]
                await stop.wait()
                await self._worker.stop()
                for duty in duties:
                    duty.cancel()
        except ExceptionGroup as failures:
            raise _first(failures) from None
        finally:
            await self._worker.park()
            await self._courier.aclose()
            await self._api.aclose()

    async def _serve(self, stop: asyncio.Event) -> None:
        me = await self._identify()
        edge = Edge(me, self._courier, Downloads(self._api), self._mailbox, self._worker)
        handler = TelegramHandler(edge, self._assistants)
        admission = Admission(self._database, self._mailbox, self._courier, me, lambda: self._config().telegram)
        log.info("serving", bot=me.username, intake="webhook" if self._webhook else "polling")
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._queue.run(lambda lane, is_ours: self._worker.drain(lane, handler, is_ours)))
            intake = [tasks.create_task(self._queue.lead(partial(self._lead, me, admission)))]
            if self._webhook:
                from voicegw.telegram.intake.webhook import listen

                shares_port = bool(self._database.url)  # so that processes on one machine can share one config
                listening = listen(self._api, admission, self._webhook, self._webhook_secret, shares_port=shares_port)
                intake.append(tasks.create_task(listening))
            await stop.wait()
            for task in intake:
                task.cancel()

    async def _lead(self, me: Me, admission: Admission) -> None:
        """The duties of which a bot needs only one, however many processes serve it."""
        async with asyncio.TaskGroup() as tasks:
            if not self._webhook:
                tasks.create_task(poll(self._api, admission))
            tasks.create_task(commands.publish_menu(self._api))
            tasks.create_task(offer_owner_link(self._database, me.username, self._config))
            tasks.create_task(clock.fire_reminders(self._database, self._mailbox, self._config))
            tasks.create_task(clock.prune_inbox(self._database))

    async def _identify(self) -> Me:
        try:
            user = await self._api.call_patiently(GetMe())
        except RefusedError as refused:
            raise ConfigError(refused.cause, fix="Check TELEGRAM_BOT_TOKEN and telegram.api_url.") from None
        return Me(user.id, user.username or "")

    def _config(self) -> Config:
        return self._assistants.current.config


def _first(failure: Exception) -> Exception:
    return _first(failure.exceptions[0]) if isinstance(failure, ExceptionGroup) else failure

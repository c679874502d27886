"""While the bot has no owner, keeps a one-time link on offer that makes its user the owner."""

import asyncio
import sys
import time
from collections.abc import Callable

import structlog

from voicegw.config import Config
from voicegw.storage.database import Database
from voicegw.telegram import access
from voicegw.turn.worker import patiently

log = structlog.get_logger()

_CHECK_EVERY_S = 2


async def offer_owner_link(database: Database, bot_username: str, config: Callable[[], Config]) -> None:
    path, renew_at = config().data_dir / "pairing-link.txt", 0.0
    while not await patiently(lambda: database.read(access.owner_of, config().telegram)):
        if time.time() >= renew_at:
            renew_at = time.time() + access.CODE_LIFETIME_S
            code = await patiently(lambda: database.write(access.issue_code, makes_owner=True))
            link = access.pairing_link(bot_username, code)
            if sys.stderr.isatty():
                print(f"\nThis bot has no owner yet. Open this link to become its owner:\n  {link}\n", file=sys.stderr)
            else:  # a journal has more readers than the data folder
                path.touch(mode=0o600)
                path.write_text(f"{link}\n")
                log.warning("no_owner", fix="Open the pairing link in this file to become the owner.", path=str(path))
        await asyncio.sleep(_CHECK_EVERY_S)
    path.unlink(missing_ok=True)

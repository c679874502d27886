"""Who may use the bot: the config's users, and those paired through a one-time link."""

import hashlib
import secrets
import time

from sqlalchemy import Connection, delete, select

from voicegw.config.telegram import TelegramConfig
from voicegw.storage.database import upsert
from voicegw.storage.tables.chats import moved_groups, paired_users, pairing_codes

CODE_LIFETIME_S = 86_400


def owner_of(connection: Connection, config: TelegramConfig) -> int | None:
    configured = config.owner or next(iter(config.allowed_users), None)
    return configured or connection.scalar(select(paired_users.c.user_id).where(paired_users.c.is_owner))


def is_configured(config: TelegramConfig, user_id: int) -> bool:
    return user_id == config.owner or user_id in config.allowed_users


def is_allowed(connection: Connection, config: TelegramConfig, user_id: int) -> bool:
    if is_configured(config, user_id):
        return True
    return connection.scalar(select(paired_users.c.user_id).where(paired_users.c.user_id == user_id)) is not None


def paired(connection: Connection) -> dict[int, str]:
    return {row.user_id: row.name for row in connection.execute(select(paired_users).order_by(paired_users.c.name))}


def add_user(connection: Connection, user_id: int, name: str, *, is_owner: bool = False) -> None:
    insert = upsert(connection, paired_users).values(user_id=user_id, name=name, is_owner=is_owner)
    connection.execute(insert.on_conflict_do_nothing())


def remove_user(connection: Connection, user_id: int) -> bool:
    return connection.execute(delete(paired_users).where(paired_users.c.user_id == user_id)).rowcount > 0


def issue_code(connection: Connection, *, makes_owner: bool) -> str:
    """Only its digest is stored. A new owner's code ends the one before."""
    code, now = secrets.token_hex(16), time.time()
    connection.execute(delete(pairing_codes).where(pairing_codes.c.makes_owner | (pairing_codes.c.expires_at < now)))
    row = {"digest": _digest(code), "makes_owner": makes_owner, "expires_at": now + CODE_LIFETIME_S}
    connection.execute(pairing_codes.insert(), row)
    return code


def redeem_code(connection: Connection, config: TelegramConfig, code: str, user_id: int, name: str) -> bool:
    is_good = (pairing_codes.c.digest == _digest(code)) & (pairing_codes.c.expires_at > time.time())
    makes_owner = connection.scalar(delete(pairing_codes).where(is_good).returning(pairing_codes.c.makes_owner))
    if makes_owner is None or (makes_owner and owner_of(connection, config)):
        return False
    add_user(connection, user_id, name, is_owner=makes_owner)
    return True


def pairing_link(bot_username: str, code: str) -> str:
    return f"https://t.me/{bot_username}?start={code}"


def first_id_of(connection: Connection, chat_id: int) -> int:
    """A group keeps its first id here, with its history and permission, after Telegram gives it a new one."""
    if chat_id > 0:
        return chat_id
    return connection.scalar(select(moved_groups.c.old_id).where(moved_groups.c.new_id == chat_id)) or chat_id


def note_group_moved(connection: Connection, old_id: int, new_id: int) -> None:
    connection.execute(upsert(connection, moved_groups).values(old_id=old_id, new_id=new_id).on_conflict_do_nothing())


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()

"""How voicegw connects to PostgreSQL. Importing this needs the `postgres` extra."""

from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Engine, create_engine, event, make_url

from voicegw.errors import ConfigError

APPLICATION = "voicegw"
# A server that vanishes without closing its connections is given up on after about 15 s.
CONNECT_ARGS: dict[str, Any] = {
    "application_name": APPLICATION,
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_OLDEST_VERSION = 14  # the first with idle_session_timeout, which frees a frozen process's locks


class _TextDumper(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL, and one in a tool's output must not fail its turn."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


def open_engine(url: str, **options: Any) -> Engine:
    try:
        address = make_url(url).set(drivername="postgresql+psycopg")
    except ValueError:
        raise ConfigError("database_url is not an address", fix="Write postgresql://USER@HOST:PORT/NAME.") from None
    engine = create_engine(address, pool_pre_ping=True, connect_args=CONNECT_ARGS, **options)
    event.listen(engine, "connect", _set_up)
    return engine


def _set_up(connection: psycopg.Connection[Any], _: object) -> None:
    if connection.info.server_version < _OLDEST_VERSION * 10_000:
        raise ConfigError(f"database_url needs PostgreSQL {_OLDEST_VERSION} or newer")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise ConfigError(
            f"the database's encoding is {encoding}, which cannot hold Malayalam",
            fix="Make one with: createdb --encoding UTF8 --template template0 NAME",
        )
    connection.adapters.register_dumper(str, _TextDumper)

"""`voicegw recall`: shows what a chat's history holds for a question."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ChatOption, ConfigOption, JsonOption, print_json, start

if TYPE_CHECKING:
    from voicegw.config import Config

_EXCERPT_TOKENS = 100


def command(
    chat: ChatOption,
    question: Annotated[str | None, typer.Argument(help="Without one, each line of input is a question.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="The most turns to show.")] = 10,
    as_json: JsonOption = False,
    config_path: ConfigOption = None,
) -> None:
    """Find the turns that bear on a question, best first, ranked as for a prompt."""
    import asyncio
    import sys

    questions = sys.stdin if question is None else [question]
    asyncio.run(_answer(start(config_path), chat, questions, limit, as_json))


async def _answer(config: "Config", chat: str, questions: Iterable[str], limit: int, as_json: bool) -> None:
    from contextlib import closing
    from datetime import datetime

    from voicegw.memory.recall.indexer import Indexer
    from voicegw.memory.recall.quoting import as_line, excerpt
    from voicegw.storage.database import Database
    from voicegw.storage.settings import read_settings

    with closing(Database(config)) as database:
        indexer = Indexer(config, database)
        await indexer.catch_up(chat)
        zone = config.zone(await database.read(read_settings, chat))
        for question in questions:
            found = await database.read((await indexer.finder(chat, question.strip())).search, limit)
            if as_json:
                turns = [
                    {"id": turn.source_id, "text": turn.text, "role": turn.role, "speaker": turn.speaker}
                    | {"time": datetime.fromtimestamp(turn.time, zone).isoformat()}
                    for turn in found
                ]
                print_json({"turns": turns})
            else:
                lines = [as_line(turn, excerpt(turn.text, question, _EXCERPT_TOKENS), zone) for turn in found]
                print("\n".join(lines) or f"Nothing in chat {chat} matches.", end="\n\n", flush=True)

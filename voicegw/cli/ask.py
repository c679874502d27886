"""`voicegw ask`."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ChatOption, ConfigOption, JsonOption, print_json, start
from voicegw.errors import AudioTooLongError, ConfigError, InputError

if TYPE_CHECKING:
    from voicegw.config import Config
    from voicegw.turn import Asked

_FILE_NAME = re.compile(r"\S+\.(ogg|oga|opus|mp3|m4a|mp4|aac|amr|wav|flac|webm)", re.IGNORECASE)
_DEMO = "The local model is a small English-only demo. For good answers, set GROQ_API_KEY or name a provider under llm."


def command(
    message: Annotated[str, typer.Argument(metavar="FILE|TEXT", help="An audio file, or the text of a question.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the spoken answer goes.")] = Path("reply.ogg"),
    chat: ChatOption = "ask",
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Answer one voice note or question, without Telegram."""
    import asyncio

    from voicegw.providers.chat.building import is_demo

    loaded, question = start(config), _read(message)
    if out.is_dir() or not os.access(out.parent, os.W_OK):
        raise ConfigError(f"cannot write {out}", fix="Give --out a file in a folder that exists.")
    if isinstance(question, bytes) and out.exists() and out.samefile(message):
        raise ConfigError(f"the answer would overwrite {message}", fix="Give --out another file.")
    asked = asyncio.run(_ask(loaded, chat, question))
    if asked.note:
        out.write_bytes(asked.note.ogg_opus)
    (_print_json if as_json else _print)(asked, out if asked.note else None)
    if is_demo(loaded):
        print(_DEMO, file=sys.stderr if as_json else sys.stdout)
    if asked.speech_error:
        raise asked.speech_error


def _read(message: str) -> bytes | str:
    from voicegw.hear import MAX_AUDIO_BYTES

    if os.path.isfile(message):  # noqa: PTH113 (Path's version raises on a question too long to be a file name)
        if Path(message).stat().st_size > MAX_AUDIO_BYTES:
            raise AudioTooLongError(f"{message} is over {MAX_AUDIO_BYTES // 2**20} MB")
        return Path(message).read_bytes()
    if _FILE_NAME.fullmatch(message):
        raise InputError(f"there is no file {message}")
    if not message.strip():
        raise ConfigError("the question is empty")
    return message


async def _ask(config: "Config", chat: str, question: bytes | str) -> "Asked":
    import asyncio

    from voicegw.app import open_assistant
    from voicegw.storage.settings import read_settings
    from voicegw.turn import ask

    async with open_assistant(config) as assistant:
        pipeline = assistant.pipeline
        # Downloads and model loading come first, so that the timings are the turn's own.
        hearing = [pipeline.hearer.warm()] if isinstance(question, bytes) else []
        await asyncio.gather(*hearing, assistant.reply_model.warm(), pipeline.speaker.warm())
        return await ask(pipeline, chat, question, await assistant.database.read(read_settings, chat))


def _print_json(asked: "Asked", out: Path | None) -> None:
    print_json(
        {
            "transcript": asked.transcript.text if asked.transcript else None,
            "reply": asked.reply,
            "route": asked.timings.route,
            "out": str(out) if out else None,
            "total_ms": asked.timings.total_ms,
            "stages_ms": asked.timings.stages_ms,
        }
    )


def _print(asked: "Asked", out: Path | None) -> None:
    if heard := asked.transcript:
        print(f"Heard:  {heard.text}{' (may be misheard)' if heard.doubtful else ''}")
    print("Reply: ", asked.reply, *asked.confirmations)
    if asked.note:
        print(f"Voice:  {out} ({asked.note.duration_s:.1f} s, {asked.timings.route})")
    stages = ", ".join(f"{stage} {ms:.0f}" for stage, ms in asked.timings.stages_ms.items() if ms >= 0.5)
    print(f"Time:   {asked.timings.total_ms:.0f} ms ({stages})")

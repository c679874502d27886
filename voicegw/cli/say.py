"""`voicegw say`: routes a text and speaks it into a file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from voicegw.cli.common import ConfigOption, JsonOption, print_json, start
from voicegw.errors import InputError

if TYPE_CHECKING:
    from voicegw.config import Config
    from voicegw.exchange import ChatSettings, Piece, VoiceNote


def command(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What to say; - reads standard input.")],
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="Where to write the Ogg/Opus voice note.")],
    voice: Annotated[Literal["female", "male"] | None, typer.Option(help="As a chat's choice of voice.")] = None,
    speed: Annotated[float, typer.Option(min=0.5, max=2, help="As a chat's choice of speed.")] = 1,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Route a text and speak it, as a reply would be."""
    import asyncio

    from voicegw.exchange import ChatSettings
    from voicegw.route import Router

    loaded = start(config)
    if not out.parent.is_dir():
        raise InputError(f"cannot write {out}: there is no folder {out.parent}")
    typed = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace") if text == "-" else text
    plan = Router(loaded.pronunciations_path).plan(typed)
    note, version = asyncio.run(_speak(loaded, ChatSettings(voice=voice, speed=speed), plan.pieces))
    out.write_bytes(note.ogg_opus)
    if as_json:
        seconds = round(note.duration_s, 2)
        print_json({"out": str(out), "route": plan.route, "spoken": plan.spoken, "duration_s": seconds, "tts": version})
    else:
        print(f"{out}: {note.duration_s:.1f} s, {plan.route}, spoken by {version}")


async def _speak(config: "Config", settings: "ChatSettings", pieces: "tuple[Piece, ...]") -> "tuple[VoiceNote, str]":
    from contextlib import aclosing

    from voicegw.health import Health
    from voicegw.speak import Speaker

    async with aclosing(Speaker(config, Health())) as speaker:
        await speaker.fetch_voices({piece.language for piece in pieces}, settings)
        async with aclosing(speaker.begin(settings, single_note=True)) as speech:
            for piece in pieces:
                speech.add(piece)
            speech.finish()
            async for note in speech.notes():
                return note, speech.version
    raise InputError("the text has no words to speak")

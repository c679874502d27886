"""`voicegw transcribe`: the hearing stage alone."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ConfigOption, JsonOption, print_json, start
from voicegw.errors import InputError, MalayalamUnsupportedError, VoicegwError
from voicegw.exchange import Json

if TYPE_CHECKING:
    from voicegw.config import Config
    from voicegw.hear import Hearer


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Audio or video files.")],
    as_json: JsonOption = False,
    config_path: ConfigOption = None,
) -> None:
    """Write down what is said in each file."""
    import asyncio

    if not asyncio.run(_transcribe_all(start(config_path), files, as_json)):
        raise typer.Exit(1)


async def _transcribe_all(config: "Config", files: list[Path], as_json: bool) -> bool:
    from contextlib import aclosing

    from voicegw.health import Health
    from voicegw.hear import Hearer
    from voicegw.logs import redact

    all_heard = True
    async with aclosing(Hearer(config, Health())) as hearer:
        if any(path.exists() for path in files):  # a mistyped name should not wait for a download
            await hearer.warm()
        for path in files:
            answer = await _transcribe(hearer, path)
            if "error" in answer:
                all_heard, answer["error"] = False, redact(answer["error"])
                print(f"voicegw: {path}: {answer['error']}", file=sys.stderr)
            if as_json:
                print_json({"file": str(path)} | answer)
            elif answer["text"]:
                name, doubt = f"{path}: " if len(files) > 1 else "", " (doubtful)" if answer["doubtful"] else ""
                print(f"{name}{answer['text']}{doubt}", flush=True)
    return all_heard


async def _transcribe(hearer: "Hearer", path: Path) -> Json:
    from dataclasses import asdict

    started = time.perf_counter()
    try:
        answer = asdict(await hearer.hear(_read(path)))
    except VoicegwError as error:
        language = "ml" if isinstance(error, MalayalamUnsupportedError) else None
        answer = {"text": "", "language": language, "error": str(error)}
    if answer.get("model_path") is None:
        answer.pop("model_path", None)
    return answer | {"ms": round(1000 * (time.perf_counter() - started), 1)}


def _read(path: Path) -> bytes:
    from voicegw.hear import MAX_AUDIO_BYTES

    try:
        with path.open("rb") as file:
            return file.read(MAX_AUDIO_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None

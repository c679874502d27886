"""`voicegw init`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from voicegw.cli.common import ConfigOption


def _text(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def command(
    from_hermes: Annotated[Path | None, _text("FOLDER", "Start from this Hermes Agent home folder.")] = None,
    telegram_token: Annotated[str | None, _text("TOKEN", "Or set TELEGRAM_BOT_TOKEN, which ps does not show.")] = None,
    groq_key: Annotated[str | None, _text("KEY", "Or set GROQ_API_KEY. 'none' keeps everything local.")] = None,
    users: Annotated[str | None, _text("IDS", "Who may use the bot, the owner first.")] = None,
    languages: Annotated[str | None, _text("CODES", "The languages spoken, such as en,ml.")] = None,
    malayalam: Annotated[str | None, _text("WHO", "Who hears it: sarvam, local, a fine-tune, or none.")] = None,
    sarvam_key: Annotated[str | None, _text("KEY", "Or set SARVAM_API_KEY.")] = None,
    timezone: Annotated[str | None, _text("ZONE", "Such as Asia/Kolkata, or a city.")] = None,
    voice: Annotated[str | None, _text("NAME", "piper, espeak, or edge, which sends replies to Microsoft.")] = None,
    script_routes: Annotated[bool | None, typer.Option(help="Whether Hermes's TTS script routes by itself.")] = None,
    data_dir: Annotated[Path | None, _text("FOLDER", "Where the history is kept.")] = None,
    telegram_url: Annotated[str | None, _text("URL", "Another Bot API server.")] = None,
    groq_url: Annotated[str | None, _text("URL", "Another address for Groq.")] = None,
    sarvam_url: Annotated[str | None, _text("URL", "Another address for Sarvam.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, as when there is no terminal.")] = False,
    check: Annotated[bool, typer.Option(help="Try each answer with a real request.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing config, keeping a copy.")] = False,
    config: ConfigOption = None,
) -> None:
    """Write a short config and a private .env, checking each answer."""
    import logging

    from voicegw import logs
    from voicegw.config import default_config_path
    from voicegw.operating.draft import Draft
    from voicegw.operating.setup.interview import Interview
    from voicegw.operating.setup.questions import Answers
    from voicegw.operating.setup.run import set_up

    logs.configure(logging.ERROR)  # the warnings would only repeat the checks
    draft = Draft((config or default_config_path()).absolute())
    interview = Interview(draft, may_ask=sys.stdin.isatty() and not yes, may_check=check)
    given = Answers(telegram_token, groq_key, users, languages, malayalam, sarvam_key, timezone, voice, script_routes)
    overrides = {
        "data_dir": data_dir and str(data_dir.absolute()),
        "telegram.api_url": telegram_url,
        "providers.groq.base_url": groq_url,
        "stt.sarvam.base_url": sarvam_url,
    }
    set_up(interview, given, {key: value for key, value in overrides.items() if value}, from_hermes, force=force)

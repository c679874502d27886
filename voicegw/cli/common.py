"""The options and habits that all commands share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from voicegw.config import Config

ConfigOption = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="The YAML config file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line and nothing else.")]
ChatOption = Annotated[str, typer.Option("--chat", metavar="ID", help="A Telegram chat id, or CHAT:TOPIC.")]


def start(config_path: Path | None, *, verbose: bool = False) -> "Config":
    """Sets up the log and reads the config. Unless verbose, only warnings and errors are logged."""
    import logging

    from voicegw import logs
    from voicegw.config import load_config

    logs.configure(logging.INFO if verbose else logging.WARNING)
    return load_config(config_path)


def print_json(answer: object) -> None:
    print(json.dumps(answer, ensure_ascii=False), flush=True)

"""The `voicegw` command. A command's heavy imports stay inside its function, so `--help` is quick."""

import importlib
import os
import sys

import typer

from voicegw.errors import ConfigError, VoicegwError

_COMMANDS = (
    "init serve ask transcribe route say tts import_ export recall evaluate doctor timings dashboard backup move"
)

app = typer.Typer(
    help="A Telegram voice assistant for English, Malayalam and any mix of the two.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for _name in _COMMANDS.split():
    _command = importlib.import_module(f"voicegw.cli.{_name}").command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name.rstrip("_"))(_command)


def main() -> None:
    os.umask(0o077)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    for switch in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
        os.environ.setdefault(switch, "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads would spin against the models'
    try:
        app(prog_name="voicegw")
    except Exception as error:
        from voicegw.logs import redact

        if os.environ.get("VOICEGW_DEBUG"):
            raise
        is_expected = isinstance(error, VoicegwError | OSError)
        said = str(error) if is_expected else f"unexpected {type(error).__name__}; VOICEGW_DEBUG=1 shows where"
        print(f"voicegw: {redact(said)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError) else 1)

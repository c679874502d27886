"""`voicegw tts`: changes a voice's script safely, while the bot runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ConfigOption, start

if TYPE_CHECKING:
    from voicegw.speak.install import Installer

command = typer.Typer(help="Install or roll back a TTS script, with no restart.", no_args_is_help=True)

ProviderOption = Annotated[str | None, typer.Option(metavar="NAME", help="Whose script; by default tts.provider's.")]


@command.command()
def install(
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="The new script.")],
    provider: ProviderOption = None,
    config: ConfigOption = None,
) -> None:
    """Try a script on a sentence of each route, and swap it in if its audio is good."""
    import asyncio

    installer = _installer(config, provider)
    report = asyncio.run(installer.install(file))
    print(f"The candidate {report}.\n{installer.script} is now {installer.engine.version()}.")


@command.command()
def rollback(provider: ProviderOption = None, config: ConfigOption = None) -> None:
    """Restore the script that the last install replaced."""
    installer = _installer(config, provider)
    installer.roll_back()
    print(f"{installer.script} is {installer.engine.version()} again.")


def _installer(config_path: Path | None, provider: str | None) -> "Installer":
    from voicegw.speak.install import Installer

    config = start(config_path)
    return Installer(config, (provider or config.tts.provider).lower())

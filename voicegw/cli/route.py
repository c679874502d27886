"""`voicegw route`: shows which voice gets each sentence, and what that voice is given to read."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ConfigOption, JsonOption, print_json, start
from voicegw.errors import InputError

if TYPE_CHECKING:
    from voicegw.route import SpeechPlan


class _Route(StrEnum):
    english = "english"
    malayalam = "malayalam"
    manglish = "manglish"
    mixed = "mixed"


def command(
    text: Annotated[str | None, typer.Argument(help="Without it, each line of standard input is routed.")] = None,
    as_route: Annotated[_Route | None, typer.Option("--as", help="Skip the four-way decision.")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show how a text would be spoken. At a terminal, also show why."""
    from voicegw.route import Router

    router = Router(start(config).pronunciations_path)
    try:
        for line in [text] if text is not None else (line.decode("utf-8-sig") for line in sys.stdin.buffer):
            plan = router.plan(line, as_route.value if as_route else None)
            if as_json:
                pieces = [{"text": each.text, "language": each.language, "route": each.route} for each in plan.pieces]
                print_json({"route": plan.route, "spoken": plan.spoken, "pieces": pieces})
            elif sys.stdout.isatty():
                _explain(plan)
            else:
                print(f"{plan.route}\t{plan.spoken}", flush=True)
    except UnicodeDecodeError as error:
        raise InputError("Standard input is not UTF-8 text") from error


def _explain(plan: "SpeechPlan") -> None:
    if not plan.pieces:
        typer.secho("Nothing to say.", dim=True)
    for each in plan.explained:
        heading = typer.style(f"{each.piece.route}, voice {each.piece.language}", bold=True)
        typer.echo(f"{heading} {typer.style(f'({each.reason})', dim=True)}\n  {each.piece.text}")
        changed = [(written, spoken, reason) for written, spoken, reason in each.words if written != spoken]
        written_width = max((len(written) for written, _, _ in changed), default=0)
        reason_width = max((len(reason) for _, _, reason in changed), default=0)
        # Malayalam comes last, since terminals disagree on how wide it is.
        for written, spoken, reason in changed:
            typer.echo(f"    {written:{written_width}}  {typer.style(f'{reason:{reason_width}}', dim=True)}  {spoken}")

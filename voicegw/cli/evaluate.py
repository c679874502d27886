"""`voicegw evaluate`: how well the configured models remember a long conversation."""

from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ConfigOption, JsonOption, print_json, start

if TYPE_CHECKING:
    from voicegw.config import Config
    from voicegw.memory.evaluation.run import Report


def command(
    turns: Annotated[int, typer.Option(min=40, max=10_000, metavar="N", help="The conversation's length.")] = 400,
    as_json: JsonOption = False,
    config_path: ConfigOption = None,
) -> None:
    """Plant facts in a long scratch conversation, then ask the configured model for them. Uses your quota."""
    import asyncio
    from dataclasses import asdict

    report = asyncio.run(_evaluate(start(config_path), turns))
    if as_json:
        print_json(asdict(report))
        return
    for verdict in report.verdicts:
        mark = "right" if verdict.is_right else "wrong" if verdict.is_in_prompt else "lost "
        print(f"{mark}  {verdict.question}  ->  {' '.join(verdict.answer.split())[:100]}")
    asked, models = len(report.verdicts), ", ".join(sorted({verdict.model for verdict in report.verdicts}))
    print(f"\nIn the prompt:  {sum(verdict.is_in_prompt for verdict in report.verdicts)} of {asked} facts")
    print(f"Right answers:  {sum(verdict.is_right for verdict in report.verdicts)} of {asked}, from {models}")
    print(f"Compressions:   {report.compressions} done, {report.failed_compressions} failed")
    print(f"Median prompt:  {report.median_prompt_tokens:,} tokens, {report.prefix_reuse:.0%} reused by the next")


async def _evaluate(config: "Config", turns: int) -> "Report":
    from contextlib import aclosing

    from rich.console import Console
    from rich.progress import Progress

    from voicegw.health import Health
    from voicegw.memory.evaluation.run import evaluate
    from voicegw.memory.evaluation.script import PLANTED
    from voicegw.providers.chat.building import reply_model, summary_model

    console = Console(stderr=True)
    async with (
        aclosing(reply_model(config, Health())) as replies,
        aclosing(summary_model(config, Health())) as summaries,
    ):
        with Progress(console=console, disable=not console.is_terminal, transient=True) as progress:
            bar = progress.add_task("Talking", total=turns // 2 + len(PLANTED))
            return await evaluate(config, replies, summaries, turns, lambda: progress.advance(bar))

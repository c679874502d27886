"""`voicegw timings`: where replies' time went."""

import time
from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from voicegw.cli.common import ConfigOption, JsonOption, print_json, start


def command(
    days: Annotated[float, typer.Option(min=0, max=36_500, metavar="N", help="How far back to look.")] = 7,
    chat: Annotated[str | None, typer.Option(metavar="ID", help="Only this chat's replies.")] = None,
    slowest: Annotated[int, typer.Option(min=0, max=1000, metavar="N", help="How many waterfalls to show.")] = 3,
    as_json: JsonOption = False,
    config_path: ConfigOption = None,
) -> None:
    """Show percentiles by stage, and the slowest replies as waterfalls."""
    from voicegw.exchange import ChatSettings
    from voicegw.storage.database import Database
    from voicegw.timings.conditions import every_condition
    from voicegw.timings.replies import Scope
    from voicegw.timings.report import period_report

    config = start(config_path)
    with closing(Database(config)) as database, database.reading() as connection:
        report = period_report(connection, Scope(time.time() - days * 86_400, chat), slowest)
        failing = [condition for condition in every_condition(connection) if condition.problem]
    if as_json:
        print_json(
            {"days": days, "replies": report.replies, "failed": report.failed, "sampled": len(report.sample)}
            | asdict(report.summary)
            | {"slowest": [asdict(reply) for reply in report.slowest]}
            | {"failing": [{"area": it.area, "subject": it.subject, "problem": it.problem} for it in failing]}
        )
    else:
        from voicegw.timings.terminal import print_report

        print_report(report, failing, days, config.zone(ChatSettings()))

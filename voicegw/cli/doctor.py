"""`voicegw doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ConfigOption, JsonOption, print_json, start
from voicegw.errors import VoicegwError

if TYPE_CHECKING:
    from voicegw.config import Config


def command(
    download: Annotated[bool, typer.Option("--download", help="Fetch and try missing local fallbacks too.")] = False,
    notify: Annotated[bool, typer.Option("--notify", help="Send any failures to the owner on Telegram.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Send one real request down every configured path. Safe beside a running bot."""
    import asyncio
    import logging

    from voicegw import logs

    loaded = start(config)
    logs.configure(logging.ERROR)  # the warnings would only repeat the findings
    if not asyncio.run(_report(loaded, download=download, notify=notify, as_json=as_json)):
        raise typer.Exit(1)


async def _report(config: "Config", *, download: bool, notify: bool, as_json: bool) -> bool:
    """Prints each finding as it comes. True if nothing failed."""
    from dataclasses import asdict

    from voicegw.operating import doctor

    findings = []
    async for finding in doctor.examine(config, download_fallbacks=download):
        findings.append(finding)
        if as_json:
            print_json(asdict(finding))
        else:
            print(finding, flush=True)
    failures = [finding for finding in findings if finding.status == "failed"]
    if not as_json:
        statuses = [finding.status for finding in findings]
        print(f"\nPassed: {statuses.count('ok')}. Warnings: {statuses.count('warning')}. Failed: {len(failures)}.")
    if failures and notify:
        try:
            await doctor.tell_owner(config, failures)
        except VoicegwError as error:
            raise VoicegwError(f"the owner was not told: {error.cause}") from None
    return not failures

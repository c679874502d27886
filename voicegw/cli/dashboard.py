"""`voicegw dashboard`: the local page of timings and health."""

from contextlib import AbstractAsyncContextManager, closing
from typing import TYPE_CHECKING, Annotated

import typer

from voicegw.cli.common import ConfigOption, start

if TYPE_CHECKING:
    from voicegw.config import Config
    from voicegw.turn import Assistant


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="On 127.0.0.1; 0 takes any.")] = 8377,
    config_path: ConfigOption = None,
) -> None:
    """Serve a local page with each reply's waterfall, provider health, and a place to try the assistant."""
    import asyncio

    asyncio.run(_serve(start(config_path), port))


async def _serve(config: "Config", port: int) -> None:
    import asyncio
    import signal

    from voicegw.dashboard import open_dashboard
    from voicegw.storage.database import Database

    def open_assistant() -> "AbstractAsyncContextManager[Assistant]":
        from voicegw import app

        return app.open_assistant(config)

    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopped.set)
    with closing(Database(config)) as database:
        async with open_dashboard(database, open_assistant, port) as link:
            print(f"The dashboard is at\n\n  {link}\n\nKeep the link to yourself. Ctrl+C stops it.", flush=True)
            await stopped.wait()
            loop.remove_signal_handler(signal.SIGINT)  # a second Ctrl+C does not wait for a model that is loading

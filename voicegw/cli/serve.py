"""`voicegw serve`."""

from voicegw.cli.common import ConfigOption, start


def command(config: ConfigOption = None) -> None:
    """Run the Telegram bot."""
    import asyncio
    import signal

    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    loaded = start(config, verbose=True)

    from voicegw.app.serving import serve
    from voicegw.config import load_config

    asyncio.run(serve(loaded, lambda: load_config(config)))

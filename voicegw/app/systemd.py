"""Tells systemd how the service is doing. Without systemd, it does nothing."""

import asyncio
import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, suppress(OSError):
            manager.setblocking(False)
            manager.sendto(state.encode(), f"\0{address[1:]}" if address.startswith("@") else address)


async def feed_watchdog() -> None:
    """Pings from the event loop, so that a stuck loop gets the service restarted."""
    while interval_s := int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6:
        notify("WATCHDOG=1")
        await asyncio.sleep(interval_s / 2)

"""The command line. It exits with 1 if a guarantee was broken, and then keeps the run's folder."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.chaos import load
from benchmarks.chaos.kills import Storm
from benchmarks.chaos.scene import Scene, open_scene
from tests.postgres import Postgres

_MESSAGES = {"kills": 1000, "soak": 10_000, "cost": 300}
_CLUSTER_PROCESSES = 3


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos")
    parser.add_argument("mode", nargs="?", choices=_MESSAGES, default="kills")
    parser.add_argument("--postgres", action="store_true", help="start a server; kills then uses three processes")
    parser.add_argument("--messages", type=int, help=f"default: {_MESSAGES}")
    parser.add_argument("--chats", type=int, default=50)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def _show(figures: dict[str, Any], title: str = "") -> None:
    listed = ", ".join(f"{name} {round(value, 1)}" for name, value in figures.items())
    print(f"{title}: {listed}" if title else listed, flush=True)


async def _play(scene: Scene, options: argparse.Namespace, server: Any) -> list[str]:
    """Returns what leaked."""
    messages, samples = options.messages or _MESSAGES[options.mode], []
    match options.mode:
        case "kills":
            storm = Storm(scene, options.seed)
            await storm.run(messages=messages, kills=options.kills, processes=_CLUSTER_PROCESSES if server else 1)
            _show(dict(sorted(storm.injected.items())), "injected")
        case "cost":
            async for kind, cost in load.costs(scene, messages, server and server.pid):
                _show(asdict(cost), kind)
        case "soak":
            async for holdings in load.soak(scene, messages):
                samples.append(holdings)
                _show(asdict(holdings))
    return load.leaks(samples) if samples else []


async def _run(options: argparse.Namespace, folder: Path) -> bool:
    with ExitStack() as stack:
        server = stack.enter_context(Postgres(flushes=True)) if options.postgres else None
        async with open_scene(folder, options.chats, server and server.new_database()) as scene:
            leaks = await _play(scene, options, server)
    ledger = scene.ledger
    _show({"messages": len(ledger.asked), "voice notes": len(ledger.spoken)}, "sent")
    _show(dict(zip(("texts", "voice notes"), ledger.duplicates, strict=True)), "duplicates")
    _show(ledger.failures | {"two pollers": scene.poll_conflicts}, "failures")
    for problem in (*sorted(set(ledger.strays)), *(f"{name} grew" for name in leaks)):
        print(f"  {problem}")
    return not (leaks or scene.poll_conflicts or any(ledger.failures.values()))


def main() -> None:
    options, folder = _parse(), Path(tempfile.mkdtemp(prefix="voicegw-chaos-"))
    if not asyncio.run(_run(options, folder)):
        sys.exit(f"The log and data are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()

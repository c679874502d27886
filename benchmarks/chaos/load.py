"""One process under steady load: what it holds on to over many turns, and what a turn costs."""

import asyncio
import signal
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.chaos.scene import Scene
from tests.gateway import until

_SAMPLES = 10
_SPOKEN_EVERY = 4
_IDLE_S = 3  # for indexing and other work behind the replies
# Pools of connections and threads grow to the busiest moment so far, which is not a leak. One for each turn is.
_ALLOWED_GROWTH = {"rss_mb": 15, "files": 40, "threads": 8, "tasks": 5, "children": 2, "temporary_files": 5}


@dataclass(frozen=True)
class Holdings:
    turns: int
    rss_mb: int
    files: int  # open descriptors, sockets included
    threads: int
    tasks: int
    children: int
    temporary_files: int


@dataclass(frozen=True)
class Cost:
    """CPU time for each turn, and the rate reached."""

    gateway_ms: float
    voice_script_ms: float
    database_server_ms: float
    turns_per_s: float


async def soak(scene: Scene, turns: int) -> AsyncIterator[Holdings]:
    """Measures the process at rest after each tenth of the turns."""
    temporary: Path = scene.gateway.folder / "tmp"
    temporary.mkdir()
    scene.gateway.env["TMPDIR"] = str(temporary)
    process = psutil.Process((await scene.launch("benchmarks.chaos.counting_tasks")).pid)
    for _ in range(_SAMPLES):
        await _feed(scene, turns // _SAMPLES, _SPOKEN_EVERY)
        await asyncio.sleep(_IDLE_S)
        yield Holdings(
            turns=len(scene.ledger.asked),
            rss_mb=process.memory_info().rss // 2**20,
            files=process.num_fds(),
            threads=process.num_threads(),
            tasks=await _count_tasks(process, scene.gateway.folder / "tasks"),
            children=len(process.children(recursive=True)),
            temporary_files=len(list(temporary.rglob("*"))),
        )


def leaks(samples: list[Holdings]) -> list[str]:
    """Compares the end with the second sample, by when caches and pools have filled."""
    early, last = samples[1], samples[-1]
    return [name for name, growth in _ALLOWED_GROWTH.items() if getattr(last, name) > getattr(early, name) + growth]


async def costs(scene: Scene, turns: int, database_pid: int | None) -> AsyncIterator[tuple[str, Cost]]:
    gateway = psutil.Process((await scene.launch()).pid)

    def read_clocks() -> list[float]:
        own = gateway.cpu_times()
        server = _family_cpu_s(psutil.Process(database_pid)) if database_pid else 0
        return [own.user + own.system, own.children_user + own.children_system, server]

    await _feed(scene, 2 * len(scene.chats), spoken_every=2)  # warms it up
    for kind, spoken_every in (("typed", 0), ("voice", 1)):
        before, began_at = read_clocks(), time.monotonic()
        await _feed(scene, turns, spoken_every)
        turns_per_s = turns / (time.monotonic() - began_at)
        await asyncio.sleep(_IDLE_S)
        own, script, server = (1000 * (end - start) / turns for start, end in zip(before, read_clocks(), strict=True))
        yield kind, Cost(own, script, server, turns_per_s)


async def _feed(scene: Scene, turns: int, spoken_every: int) -> None:
    for turn in range(turns):
        round_number, place = divmod(turn, len(scene.chats))
        scene.ask(scene.chats[place], is_spoken=spoken_every > 0 and (round_number + place) % spoken_every == 0)
        await asyncio.sleep(0)
    await scene.settle()
    groq = scene.gateway.groq
    groq.chats.clear()
    groq.transcriptions.clear()


async def _count_tasks(process: psutil.Process, answer: Path) -> int:
    answer.write_text("")
    process.send_signal(signal.SIGUSR1)
    return int(await until(answer.read_text))


def _family_cpu_s(parent: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in (parent, *parent.children()))

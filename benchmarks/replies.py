"""From a voice note to its answer through a real `serve`, beside a sequential pipeline on the same stand-ins.

The same run times a reply in a long chat against one in a short chat, and many chats at once.
"""

import asyncio
import json
import random
import signal
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import aiohttp
import psutil

from benchmarks.sequential import Sequential
from tests.gateway import NOTE, Gateway, until
from tests.standins.edge import EdgeStandIn
from tests.standins.groq import Heard, Reply, calling
from tests.standins.sound import tone_file
from tests.standins.telegram import TOKEN
from voicegw.speak import own_copy

ROUNDS, CROWD, LONG_CHAT_TURNS = 5, 200, 100_000
_SPOKEN_CHARS_PER_S, _CHUNK_CHARS, _LONGEST_CLIP_S = 15, 20, 70
_USERS = {"allowed_users": list(range(1000, 2000))}
_SIGHTS = ["fort", "lake", "hills", "beach", "dam", "falls", "cave", "park", "pier", "farm", "mill", "tower"]
_REPLIES = {
    "1 sentence": "Take an umbrella, since rain is likely.",
    "4 sentences": "The ferry is quickest. It leaves every half hour from the jetty. "
    "Tickets are sold on board for ten rupees. The last one returns at nine.",
    "12 sentences": " ".join(
        f"You could spend a quiet afternoon at the {sight} and be home by dark." for sight in _SIGHTS
    ),
    "Malayalam": "ഇന്ന് വൈകിട്ട് മഴയ്ക്ക് സാധ്യതയുണ്ട്. പുറത്ത് പോകുമ്പോൾ കുട എടുക്കാൻ മറക്കരുത്.",
    "Mixed": "നിങ്ങളുടെ flight 6:45-ന് ആണ്. Airport-ൽ രണ്ട് മണിക്കൂർ മുമ്പ് check-in ചെയ്യണം.",
}


@dataclass(frozen=True)
class Delays:
    telegram_s: float = 0
    stt_s: float = 0
    first_token_s: float = 0
    llm_per_char_s: float = 0
    tts_ms: int = 0
    tts_per_char_ms: int = 0


INSTANT = Delays()
HOSTED = Delays(0.08, 0.6, 0.35, 1 / 400, 400, 6)  # assumed, not measured
CROWDED = Delays(0, 0.5, 0.5, 0, 500, 0)


class Bench:
    """One gateway with stand-ins of its own. Each turn comes from a new chat, so no send rate is met."""

    def __init__(self, gateway: Any, clips: Path) -> None:
        self.gateway, self._clips, self._next_chat = gateway, clips, 1000

    def prepare(self, delays: Delays, text: str) -> None:
        def reply(received: Any) -> Any:
            if not received.body.get("stream"):
                return Reply(text, delay_s=delays.first_token_s + len(text) * delays.llm_per_char_s)
            chunks = [text[at : at + _CHUNK_CHARS] for at in range(0, len(text), _CHUNK_CHARS)]
            return Reply(
                chunks, delay_s=delays.first_token_s, chunk_delay_s=len(text) * delays.llm_per_char_s / len(chunks)
            )

        self.gateway.telegram.delay_s, self.gateway.groq.reply = delays.telegram_s, reply
        self.gateway.groq.heard = Heard("When does the ferry leave for the market?", delay_s=delays.stt_s)
        wait = f"sleep $(({delays.tts_ms} + n * {delays.tts_per_char_ms}))e-3" if delays.tts_ms else ""
        play = f"exec cat {self._clips}/$((n / {_SPOKEN_CHARS_PER_S} + 1)).mp3"
        self.gateway.script.write_text(f'#!/bin/sh\nn=$(LC_ALL=C.UTF-8 wc -m < "$1")\n{wait}\n{play}\n')

    def new_chat(self) -> int:
        self._next_chat += 1
        return self._next_chat

    async def turn(self, chat: int | None = None) -> tuple[float, float, float]:
        """Seconds to the first text, the first voice and the last voice."""
        telegram, chat, sent_at = self.gateway.telegram, chat or self.new_chat(), time.monotonic()

        def times(*methods: str) -> list[float]:
            return [c.at - sent_at for method in methods for c in telegram.calls(method, chat) if c.at > sent_at]

        replies = len(self.gateway.logged("reply")) if self.gateway.processes else 0
        telegram.send_voice(chat, NOTE)
        await until(lambda: times("sendVoice"))
        await until(lambda: not self.gateway.processes or len(self.gateway.logged("reply")) > replies)
        await asyncio.sleep(0.2)
        return min(times("sendMessage", "sendMessageDraft")), min(times("sendVoice")), max(times("sendVoice"))


async def _beside_sequential(ours: Bench, baseline: Bench, profile: str, delays: Delays, script: str = "") -> None:
    """`script` replaces the baseline's voice."""
    for name, text in _REPLIES.items():
        for bench in (ours, baseline):
            bench.prepare(delays, text)
        if script:
            baseline.gateway.script.write_text(script)
        rounds = [(await ours.turn(), await baseline.turn()) for _ in range(ROUNDS)]
        medians = [[statistics.median(r[who][figure] for r in rounds) for who in (0, 1)] for figure in range(3)]
        print(f"{f'{name}, {profile}':32}" + "".join(f"{a:9.3f} ({a / b:.2f})" for a, b in medians))


async def _with_edge(ours: Bench, baseline: Bench) -> None:
    """The shipped script and the real client, so a Python process starts for every call."""
    gateway = ours.gateway
    async with EdgeStandIn() as edge:
        edge.delay_s = lambda text: (HOSTED.tts_ms + len(text) * HOSTED.tts_per_char_ms) / 1000
        copy = own_copy.own_copy_path("edge", gateway.data_dir)
        copy.write_text(edge.redirect((own_copy.SHIPPED_FOLDER / copy.name).read_text()))
        gateway.configure(telegram=_USERS, tts={"provider": "edge"})
        gateway.process.send_signal(signal.SIGHUP)
        await until(lambda: gateway.logged("reloaded"))
        script = f'#!/bin/sh\nexec {sys.executable} {copy} en-IN-NeerjaNeural 1 < "$1"\n'
        await _beside_sequential(ours, baseline, "Edge", HOSTED, script)


async def _with_a_tool(ours: Bench) -> None:
    ours.prepare(INSTANT, _REPLIES["1 sentence"])
    plain, with_tool = [], []
    for _ in range(2 * ROUNDS):
        plain.append((await ours.turn())[2])
        ours.gateway.groq.script(calling("remember", fact="Takes the ferry on Fridays"))
        with_tool.append((await ours.turn())[2])
    _print_ratio("With a tool call, against none", with_tool, plain)


def _import_history(gateway: Any, chat: int, turns: int) -> list[str]:
    """Words follow Zipf's law, and the question's own words are among the common ones."""
    chooser, path = random.Random(turns), gateway.folder / f"{chat}.jsonl"
    words = ["the", "to", "when", "does", "ferry", "leave", "for", "market"] + [f"word{n}" for n in range(20_000)]
    drawn = chooser.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=15 * turns)
    with path.open("w") as lines:
        for n in range(turns):
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 600 * (turns - n)))
            text = " ".join(drawn[15 * n : 15 * n + 15])
            print(json.dumps({"role": ("user", "assistant")[n % 2], "time": stamp, "text": text}), file=lines)
    return ["import", str(path), "--chat", str(chat), "--config", str(gateway.config)]


async def _in_a_long_chat(ours: Bench) -> None:
    ours.prepare(INSTANT, _REPLIES["1 sentence"])
    short_chat, long_chat = ours.new_chat(), ours.new_chat()
    for chat, turns in ((short_chat, 10), (long_chat, LONG_CHAT_TURNS)):
        words = _import_history(ours.gateway, chat, turns)
        await (await asyncio.create_subprocess_exec(sys.executable, "-m", "voicegw", *words, stdout=DEVNULL)).wait()
    short: list[float] = []
    long: list[float] = []
    for _ in range(3 * ROUNDS):
        for chat, times in ((short_chat, short), (long_chat, long)):
            times.append((await ours.turn(chat))[2])
            await asyncio.sleep(0.9)  # stays under a chat's send rate
    _print_ratio(f"At {LONG_CHAT_TURNS:,} turns, against 10", long, short)


async def _in_a_crowd(ours: Bench) -> None:
    ours.prepare(CROWDED, _REPLIES["1 sentence"])
    telegram, sent_at = ours.gateway.telegram, time.monotonic()
    known = len(telegram.calls("sendVoice"))
    for _ in range(CROWD):
        telegram.send_voice(ours.new_chat(), NOTE)
    await until(lambda: len(telegram.calls("sendVoice")) == known + CROWD, 120)
    print(f"{CROWD} chats at once: all answered in {time.monotonic() - sent_at:.1f} s; the send rate alone needs 13 s")


def _print_ratio(name: str, measured: list[float], against: list[float]) -> None:
    a, b = statistics.median(measured), statistics.median(against)
    print(f"{name}, instant services: {1000 * a:.0f} ms against {1000 * b:.0f} ms ({a / b:.2f})")


async def main() -> None:
    async with AsyncExitStack() as stack:
        clips, *folders = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(3))
        for seconds in range(1, _LONGEST_CLIP_S):
            (clips / f"{seconds}.mp3").write_bytes(tone_file(seconds, container="mp3"))
        ours, baseline = [Bench(await stack.enter_async_context(Gateway(folder)), clips) for folder in folders]
        http, other = await stack.enter_async_context(aiohttp.ClientSession()), baseline.gateway
        stack.callback(
            asyncio.create_task(Sequential(http, other.telegram.url, TOKEN, other.groq, other.script).run()).cancel
        )

        ours.prepare(INSTANT, _REPLIES["1 sentence"])
        started_at = time.monotonic()
        process = await ours.gateway.start(telegram=_USERS)
        await ours.turn()
        print(f"Start to first reply: {ours.gateway.telegram.calls('sendVoice')[0].at - started_at:.2f} s")
        print(f"{'Seconds (share of sequential)':32}{'first text':>16}{'first voice':>16}{'last voice':>16}")
        await _beside_sequential(ours, baseline, "instant", INSTANT)
        await _beside_sequential(ours, baseline, "hosted", HOSTED)
        await _with_a_tool(ours)
        print(f"Memory: {psutil.Process(process.pid).memory_info().rss / 2**20:.0f} MiB")
        await _in_a_crowd(ours)
        await _in_a_long_chat(ours)
        await _with_edge(ours, baseline)


if __name__ == "__main__":
    asyncio.run(main())

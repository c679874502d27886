"""The chaos run: messages keep coming while processes are killed and every service fails now and then."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.chaos.scene import Scene
from tests.standins.groq import Reply, rate_limited, unavailable
from tests.standins.telegram import failure

_SPOKEN_SHARE = 0.5
_TELEGRAM_FAULT_SHARE, _STAGE_FAULT_SHARE = 0.03, 0.06  # of calls, and of messages at each of the three stages
_LONGEST_LIFE_S = 3  # from one process's start to the next kill
_TELEGRAM_FAULTS: list[Callable[[], Any]] = [
    lambda: failure(502, "Bad Gateway"),
    lambda: failure(500, "Internal Server Error"),
    lambda: failure(429, "Too Many Requests: retry after 1", retry_after=1),
]
_STAGE_FAULTS = {
    "stt": [unavailable(), rate_limited()],
    "llm": [unavailable(), rate_limited(), Reply(), *(Reply("Half", breaks=way) for way in ("drop", "reset", "close"))],
}
_VOICE_FAULTS = ("crash", "noise", "hang")


@dataclass
class Storm:
    """The seed fixes the messages, their faults and the kills. How they interleave is up to the machine."""

    scene: Scene
    seed: int
    injected: Counter[str] = field(default_factory=Counter)

    async def run(self, *, messages: int, kills: int, processes: int) -> None:
        dice, telegram_dice = random.Random(self.seed), random.Random(self.seed)
        self.scene.gateway.telegram.fault = lambda _method: self._telegram_fault(telegram_dice)
        alive = [await self.scene.launch() for _ in range(processes)]
        for kill in range(kills):
            count = messages * (kill + 1) // kills - messages * kill // kills
            gap_s = dice.uniform(0, _LONGEST_LIFE_S) / max(count, 1)
            for _ in range(count):
                self._ask(dice)
                await asyncio.sleep(gap_s)
            victim = alive.pop(dice.randrange(processes))
            victim.kill()
            await victim.wait()
            self.injected["kills"] += 1
            self.injected["kills with turns unfinished"] += self.scene.unfinished() > 0
            alive.append(await self.scene.launch())
        await self.scene.settle()
        if any(process.returncode is not None for process in alive):
            raise RuntimeError("a process exited by itself")

    def _ask(self, dice: random.Random) -> None:
        is_spoken = dice.random() < _SPOKEN_SHARE
        message = self.scene.ask(dice.choice(self.scene.chats), is_spoken=is_spoken)
        for stage in ("stt", "llm", "tts") if is_spoken else ("llm",):
            if dice.random() >= _STAGE_FAULT_SHARE:
                continue
            self.injected[f"{stage} faults"] += 1
            if stage == "tts":
                (self.scene.voice_faults / f"{message.chat}-{message.number}.{dice.choice(_VOICE_FAULTS)}").touch()
            else:
                self.scene.faults[stage, message] = dice.choice(_STAGE_FAULTS[stage])

    def _telegram_fault(self, dice: random.Random) -> Any:
        if dice.random() >= _TELEGRAM_FAULT_SHARE:
            return None
        self.injected["Telegram faults"] += 1
        return dice.choice(_TELEGRAM_FAULTS)()

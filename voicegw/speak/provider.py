"""One TTS provider at work for all chats: its calls, its share of processes, and what is known of its health."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass

import structlog

from voicegw.audio.clips import Clip, read_clip
from voicegw.config import Config
from voicegw.errors import InputError, ProviderError
from voicegw.exchange import ChatSettings, Piece
from voicegw.health import Health
from voicegw.providers.shell.command import ShellCall, ShellCommand, ShellError
from voicegw.providers.shell.template import placeholders
from voicegw.speak import phrases
from voicegw.speak.bench import Bench
from voicegw.speak.engines import Engine
from voicegw.speak.forecast import CallSpeed

MAX_CALL_CHARS = 600  # under a minute of speech
_THROTTLED_FOR_S = 60
_CHEAP_FAILURE_S = 1.0  # a failure this quick may be tried again without anybody noticing

log = structlog.get_logger()


@dataclass(frozen=True)
class Spoken:
    clip: Clip
    version: str
    arrived_at: float  # when the command ended, on the monotonic clock
    is_apology: bool = False  # said in place of a sentence that no voice could speak


@dataclass(frozen=True)
class Spare:
    """A process that was started ahead, and waits for its text."""

    provider: "Provider"
    language: str
    values: dict[str, str]
    version: str
    call: ShellCall


class Provider:
    def __init__(self, engine: Engine, config: Config, health: Health) -> None:
        self.engine, self.name, self._options, self._health = engine, engine.name, engine.options, health
        self.speed = CallSpeed()
        self.max_chars = min(self._options.max_text_length or MAX_CALL_CHARS, MAX_CALL_CHARS)
        self._command = ShellCommand(
            engine.command,
            config,
            self._options.timeout_s,
            input_suffix=".txt",
            output_suffix=f".{self._options.output_format}",
            env_passthrough=self._options.env_passthrough,
        )
        self._sets_own_speed = "speed" in placeholders(engine.command)
        self._slots = asyncio.Semaphore(self._options.max_processes)  # first come, first served
        self._single_file = asyncio.Lock()
        self._spare_count = 0
        self._throttled_until = 0.0
        self._bench = Bench()

    @property
    def concurrency(self) -> int:
        return 1 if self._is_throttled else self._options.concurrency

    def can_speak(self, language: str, settings: ChatSettings) -> bool:
        return self.engine.voice(language, settings.voice == "male") is not None

    def is_benched(self, language: str) -> bool:
        return self._bench.holds(language, self.engine.version)

    def start_ahead(self, language: str, settings: ChatSettings) -> Spare | None:
        """None when enough processes wait already."""
        if self._spare_count >= self._options.max_processes:
            return None
        values, version = self._values(language, settings), self.engine.version()
        try:
            spare = Spare(self, language, values, version, ShellCall(self._command, values))
        except ShellError:  # the call itself will report it
            return None
        self._spare_count += 1
        return spare

    def release(self, spare: Spare) -> ShellCall:
        """The caller now owns the process."""
        self._spare_count -= 1
        return spare.call

    async def speak(self, piece: Piece, settings: ChatSettings, spares: list[Spare]) -> Spoken:
        """Uses a fitting process from `spares`, and removes it. Raises ProviderError."""
        parts = [await self._speak_part(text, piece.language, settings, spares) for text in self._texts(piece)]
        return Spoken(sum((part.clip for part in parts[1:]), parts[0].clip), parts[-1].version, parts[-1].arrived_at)

    async def try_once(self, piece: Piece) -> Clip:
        """One call, with no retry and no mark on the provider's health. Raises ShellError."""
        return (await self._call(self._texts(piece)[0], piece.language, ChatSettings(), [], self.engine.version())).clip

    def recheck(self, piece: Piece) -> None:
        """Finds out, behind the replies, whether a provider that is benched for this language works again."""

        async def check() -> None:
            with suppress(ProviderError):
                await self.try_once(piece)
                self._note_success(piece.language)

        if self.is_benched(piece.language):
            self._bench.recheck(check)

    async def aclose(self) -> None:
        await self._bench.aclose()
        await self.engine.aclose()

    def _texts(self, piece: Piece) -> list[str]:
        is_raw = self._options.raw_text and phrases.has_words(piece.source)
        return phrases.split(piece.source if is_raw else piece.text, self.max_chars)

    async def _speak_part(self, text: str, language: str, settings: ChatSettings, spares: list[Spare]) -> Spoken:
        is_retry = False
        while True:
            async with self._turn(language):
                started, version = time.monotonic(), self.engine.version()
                try:
                    spoken = await self._call(text, language, settings, spares, version)
                except ShellError as error:
                    log.warning("tts_failed", version=version, cause=str(error), said=_without_text(error.said, text))
                    is_cheap = time.monotonic() - started < min(_CHEAP_FAILURE_S, self._options.timeout_s)
                    if is_busy := error.exit_status == os.EX_TEMPFAIL:
                        self._throttled_until = time.monotonic() + _THROTTLED_FOR_S
                    if not is_retry and (is_cheap or is_busy):
                        is_retry = True
                        continue
                    self._health.failing("tts", self.name, str(error))
                    if not is_cheap:
                        self._bench.add(language, version, started)
                    raise
            self.speed.learn(len(text), spoken.arrived_at - started)
            self._note_success(language)
            return spoken

    def _refuse_if_benched(self, language: str) -> None:
        if self.is_benched(language):
            raise ProviderError("it failed a moment ago, and is being rechecked")

    def _note_success(self, language: str) -> None:
        self._bench.clear(language)
        self._health.working("tts", self.name)

    @asynccontextmanager
    async def _turn(self, language: str) -> AsyncIterator[None]:
        self._refuse_if_benched(language)
        async with self._slots, self._single_file if self._is_throttled else nullcontext():
            self._refuse_if_benched(language)  # the call that held the slot may have just timed out
            yield

    @property
    def _is_throttled(self) -> bool:
        return time.monotonic() < self._throttled_until

    async def _call(
        self, text: str, language: str, settings: ChatSettings, spares: list[Spare], version: str
    ) -> Spoken:
        values = self._values(language, settings)
        call = self._take_spare(spares, values, version) or ShellCall(self._command, values)
        async with aclosing(call):
            audio = await call.finish(text.encode(errors="replace"))
            arrived_at = time.monotonic()
            tempo = 1 if self._sets_own_speed else settings.speed or 1
            clip = asyncio.get_running_loop().run_in_executor(None, read_clip, audio, tempo)  # while its files go
        try:
            return Spoken(await clip, version, arrived_at)
        except InputError as error:
            raise ShellError(f"the command's output cannot be played: {error}", call.said) from None

    def _take_spare(self, spares: list[Spare], values: dict[str, str], version: str) -> ShellCall | None:
        for spare in spares:
            if (spare.provider, spare.values, spare.version) == (self, values, version) and not spare.call.has_exited:
                spares.remove(spare)
                return self.release(spare)
        return None

    def _values(self, language: str, settings: ChatSettings) -> dict[str, str]:
        """Only those that the command uses, so that one without {voice} can be started ahead for any language."""
        options = self._options
        values = {
            "voice": self.engine.voice(language, settings.voice == "male") or "",
            "format": options.output_format,
            "model": options.model,
            "speed": f"{options.speed * (settings.speed or 1):g}",
        }
        return {name: values[name] for name in placeholders(self.engine.command) & values.keys()}


def _without_text(said: str, text: str) -> str:
    """A script's complaint often quotes its input, which must stay out of the log."""
    words = set(re.findall(r"[^\s.,:;!?'\"()]+", text))
    word = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"{re.escape(text)}|(?:{word})(?:[\s.,:;!?'\"()\\]+(?:{word})){{2,}}", "[text]", said)

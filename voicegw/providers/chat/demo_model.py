"""The keyless local model, streamed from a worker thread."""

import asyncio
import threading
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from weakref import WeakValueDictionary

from voicegw.providers.chat.demo_engine import DemoEngine
from voicegw.providers.chat.interface import ChatRequest, Completion, Event
from voicegw.providers.chat.settings import ModelSettings
from voicegw.providers.chat.wire import CUT_MARK
from voicegw.providers.failures import BadAnswerError, ProviderTimeoutError

# The reply and the summary share one copy of the weights.
_engines: WeakValueDictionary[Path, DemoEngine] = WeakValueDictionary()
_loading = threading.Lock()


class DemoModel:
    def __init__(self, settings: ModelSettings, *, is_background: bool) -> None:
        self.settings = settings
        self.supports_tools = False
        self.max_output_tokens = settings.max_output_tokens
        self._is_background = is_background
        self._engine: DemoEngine | None = None
        self._preparing = asyncio.Lock()
        self._worker = ThreadPoolExecutor(1, "demo-model")  # so requests run in order, one at a time
        self._stops: set[threading.Event] = set()

    def wait_s(self, request: ChatRequest) -> float:
        return 0

    def has_line(self) -> bool:
        return False

    async def attempt(self, request: ChatRequest, within_s: float) -> AsyncGenerator[Event, None]:
        engine = await self._loaded()  # a first run's download is not held to a reply's deadline
        loop, name = asyncio.get_running_loop(), self.settings.name
        deadline = loop.time() + min(within_s, self.settings.timeout_s or inf)
        request = replace(request, max_output_tokens=min(request.max_output_tokens, self.max_output_tokens))
        deltas: asyncio.Queue[str | None] = asyncio.Queue()
        stop, text = threading.Event(), ""

        def emit(delta: str) -> None:
            if not stop.is_set():  # the loop may be gone by now
                loop.call_soon_threadsafe(deltas.put_nowait, delta)

        write = partial(engine.write, request, self.settings.context_length, emit, stop, self._is_background)
        writing = loop.run_in_executor(self._worker, write)
        writing.add_done_callback(lambda _: deltas.put_nowait(None))
        self._stops.add(stop)
        try:
            while (delta := await _next_before(deltas, deadline, name)) is not None:
                if delta := delta if text else delta.lstrip():
                    text += delta
                    yield delta
            usage = await writing
        finally:
            stop.set()
            writing.cancel()
            self._stops.discard(stop)
        if not text:
            raise BadAnswerError(f"{name} gave an empty answer")
        if is_cut := usage.completion_tokens >= request.max_output_tokens:
            text += CUT_MARK
            yield CUT_MARK
        yield Completion(text, (), usage, name, is_cut)

    async def offered_models(self) -> list[str]:
        return []

    async def warm(self) -> None:
        await self._loaded()

    async def aclose(self) -> None:
        for stop in self._stops:
            stop.set()
        await asyncio.to_thread(self._worker.shutdown, cancel_futures=True)
        self._engine = None

    async def _loaded(self) -> DemoEngine:
        from voicegw.providers.local.hub import fetch_model
        from voicegw.providers.local.llama_spec import build_llama_spec

        async with self._preparing:
            if self._engine is None:
                folder = await fetch_model(self.settings.model, build_llama_spec)
                self._engine = await asyncio.get_running_loop().run_in_executor(self._worker, _shared_engine, folder)
            return self._engine


def _shared_engine(folder: Path) -> DemoEngine:
    with _loading:
        return _engines.get(folder) or _engines.setdefault(folder, DemoEngine(folder))


async def _next_before(deltas: "asyncio.Queue[str | None]", deadline: float, name: str) -> str | None:
    try:
        async with asyncio.timeout_at(deadline):
            return await deltas.get()
    except TimeoutError:
        raise ProviderTimeoutError(f"{name} timed out") from None

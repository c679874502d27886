"""The client's CPU time for a streamed reply, beside the groq SDK used plainly. `--demo` times the local model."""

import asyncio
import json
import multiprocessing
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from aiohttp import web

from voicegw.config import Config, parse_config
from voicegw.config.secrets import Secrets
from voicegw.health import Health
from voicegw.providers.chat.building import reply_model
from voicegw.providers.chat.interface import ChatRequest, Completion, complete

ROUNDS, STREAMS = 30, 200
SENTENCE = "The morning train is the best choice, and it leaves at six. "


def _serve(tell_port: Connection) -> None:
    """Streams as many chunks as the request's output cap, a millisecond apart, as a fast model would."""

    async def chat(request: web.Request) -> web.StreamResponse:
        count = (await request.json())["max_completion_tokens"]
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for left in range(count, -1, -1):
            choice = {"index": 0, "delta": {"content": " word"}, "finish_reason": None if left else "stop"}
            chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
            await asyncio.sleep(0.001)
        await response.write(b"data: [DONE]\n\n")
        return response

    async def run() -> None:
        app = web.Application()
        app.router.add_post("/openai/v1/chat/completions", chat)
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        tell_port.send(runner.addresses[0][1])
        await asyncio.Event().wait()

    asyncio.run(run())


def _config(raw: dict[str, Any]) -> Config:
    return parse_config(raw, Path("config.yaml"), Secrets())


async def _cpu_ms(work: Callable[[], Awaitable[object]]) -> float:
    started = time.process_time()
    await work()
    return 1000 * (time.process_time() - started)


async def _compare(origin: str) -> None:
    model = reply_model(_config({"providers": {"groq": {"base_url": origin, "api_key": "benchmark"}}}), Health())
    print(f"warm(), with the SDK's import: {await _cpu_ms(model.warm):.0f} ms of CPU")
    import groq

    sdk = groq.AsyncGroq(api_key="benchmark", base_url=origin)

    async def row(title: str, message_count: int, chunks: int, at_once: int, rounds: int) -> None:
        messages: Any = [{"role": "user", "content": SENTENCE * 3}] * message_count

        async def plain() -> None:
            create = sdk.chat.completions.create
            async for _ in await create(model="m", messages=messages, max_completion_tokens=chunks, stream=True):
                pass

        async def together(one: Callable[[], Awaitable[object]]) -> float:
            return await _cpu_ms(lambda: asyncio.gather(*(one() for _ in range(at_once)))) / at_once

        request = ChatRequest(messages, chunks)
        pairs = [(await together(lambda: complete(model, request)), await together(plain)) for _ in range(rounds)]
        ours, theirs = (statistics.median(column) for column in zip(*pairs, strict=True))
        print(f"{title:38}{ours:9.1f}{theirs:11.1f}{ours / theirs:7.2f}")

    print(f"{'ms of CPU for one reply':38}{'voicegw':>9}{'plain SDK':>11}{'share':>7}")
    await row("2 messages in, 10 chunks out", 2, 10, 1, ROUNDS)
    await row("61 messages in, 10 chunks out", 61, 10, 1, ROUNDS)
    await row("61 messages in, 200 chunks out", 61, 200, 1, 5)
    await row(f"2 in, 10 out, {STREAMS} at once", 2, 10, STREAMS, 3)
    await model.aclose()
    await sdk.close()


async def _time_demo() -> None:
    model = reply_model(_config({"llm": {"provider": "local"}}), Health())
    started = time.monotonic()
    await model.warm()
    print(f"loaded in {time.monotonic() - started:.2f} s")
    system = {"role": "system", "content": "You are a voice assistant. Answer briefly, in plain words. " * 10}
    for question in ("Why is the sky blue?", "How do I make tea?", "What is a monsoon?"):
        times = [time.monotonic()]
        async for event in model.stream(ChatRequest([system, {"role": "user", "content": question}], 60)):
            times.append(time.monotonic())
            if isinstance(event, Completion):
                usage, first_s = event.usage, times[1] - times[0]
                print(
                    f"first text in {first_s:.2f} s ({usage.cached_tokens} of {usage.prompt_tokens} tokens cached), "
                    f"then {usage.completion_tokens / (times[-1] - times[1]):.0f} tokens a second"
                )
    await model.aclose()


def main() -> None:
    if "--demo" in sys.argv:
        asyncio.run(_time_demo())
        return
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_serve, args=(theirs,), daemon=True)
    server.start()
    asyncio.run(_compare(f"http://127.0.0.1:{ours.recv()}"))
    server.terminate()


if __name__ == "__main__":
    main()

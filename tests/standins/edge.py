"""Edge's read-aloud websocket on loopback, for the real edge-tts client."""

import asyncio
import html
import re
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.standins.sound import tone_file

CHARS_PER_S = 15


@dataclass(frozen=True)
class Request:
    text: str
    voice: str  # in the service's long form
    rate: str


class EdgeStandIn:
    """Each connection takes the next of `faults`: an HTTP status, "hang", "cut", "no audio", or None for success."""

    def __init__(self):
        self.faults = deque()
        self.requests = []
        self.connections = 0
        self.delay_s = lambda text: 0
        self.gate = asyncio.Event()  # while it is clear, requests stay open
        self.gate.set()
        self.open_at_arrival = []  # for each request, how many were open, itself included
        self._open = 0

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/edge", self._serve)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"ws://127.0.0.1:{self._runner.addresses[0][1]}/edge?TrustedClientToken=x"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def redirect(self, script):
        """The source of a script that uses edge-tts, changed to call this server."""
        assert "\nimport edge_tts\n" in script
        return script.replace(
            "\nimport edge_tts\n", f"\nimport edge_tts\nedge_tts.communicate.WSS_URL = {self.url!r}\n"
        )

    async def _serve(self, request):
        self.connections += 1
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, int):
            return web.Response(status=fault)  # with a Date header, from which the client corrects its clock
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        assert "Path:speech.config" in await socket.receive_str()
        ssml = await socket.receive_str()
        voice, rate, text = re.search(r"<voice name='(.*?)'>.*?rate='(.*?)'.*?>(.*)</prosody>", ssml, re.S).groups()
        self.requests.append(Request(html.unescape(text), voice, rate))
        self._open += 1
        self.open_at_arrival.append(self._open)
        try:
            await self.gate.wait()
            await self._answer(socket, html.unescape(text), fault)
        finally:
            self._open -= 1
        return socket

    async def _answer(self, socket, text, fault):
        await socket.send_str(_text_frame("turn.start"))
        making = asyncio.to_thread(tone_file, len(text) / CHARS_PER_S, container="mp3")
        mp3, _ = await asyncio.gather(making, asyncio.sleep(self.delay_s(text)))
        mp3 = b"" if fault == "no audio" else mp3
        for start in range(0, len(mp3) // 2 if fault in ("cut", "hang") else len(mp3), 720):
            headers = b"X-RequestId:1\r\nContent-Type:audio/mpeg\r\nPath:audio\r\n"
            await socket.send_bytes(len(headers).to_bytes(2) + headers + mp3[start : start + 720])
        if fault == "hang":
            await asyncio.sleep(3600)
        elif fault != "cut":
            await socket.send_str(_text_frame("turn.end"))


def _text_frame(path):
    return f"X-RequestId:1\r\nContent-Type:application/json; charset=utf-8\r\nPath:{path}\r\n\r\n{{}}"

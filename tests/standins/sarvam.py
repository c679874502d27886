"""A loopback stand-in for Sarvam's speech-to-text endpoint, with its key header and its 30 s limit."""

from collections import deque
from dataclasses import dataclass

from aiohttp import web

from voicegw.audio.decode import decode

KEY = "sarvam-loopback-key"


@dataclass
class Upload:
    fields: dict
    seconds: float


class SarvamStandIn:
    def __init__(self):
        self.transcript, self.language_code = "നാളെ meeting ഉണ്ടോ?", "ml-IN"
        self.failures = deque()  # HTTP statuses, used once each
        self.uploads = []

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/speech-to-text", self._transcribe)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _transcribe(self, request):
        fields = dict(await request.post())
        with fields.pop("file").file as file:
            seconds = len(decode(file.read(), 8000, max_seconds=3600)) / 8000
        self.uploads.append(Upload(fields, seconds))
        if request.headers.get("api-subscription-key") != KEY:
            return _refuse(403, "invalid_api_key_error")
        if self.failures:
            return _refuse(self.failures.popleft(), "internal_server_error")
        if seconds >= 30:
            return _refuse(400, "invalid_request_error")
        return web.json_response({"transcript": self.transcript, "language_code": self.language_code})


def _refuse(status, code):
    return web.json_response({"error": {"message": "Refused", "code": code}}, status=status)

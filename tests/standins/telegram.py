"""A loopback Bot API with Telegram's acknowledgement rules, limits and error bodies.

async with TelegramStandIn() as telegram:
    telegram.send_text(42, "Hello")
    telegram.refuse("sendVoice", 400, "Bad Request: VOICE_MESSAGES_FORBIDDEN")
    telegram.texts(42), telegram.calls("sendVoice")
"""

import asyncio
import json
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from aiohttp import web

TOKEN = "7001:" + "loopback_" * 4
BOT = {"id": 7001, "is_bot": True, "first_name": "Test", "username": "test_voice_bot"}
_JSON_FIELDS = {"entities", "reply_markup", "reply_parameters", "commands", "allowed_updates", "link_preview_options"}
_MAKES_A_MESSAGE = {"sendMessage", "sendVoice", "sendDocument", "editMessageText", "editMessageReplyMarkup"}


@dataclass
class Call:
    method: str
    fields: dict
    at: float
    upload: bytes | None = None
    message_id: int | None = None

    @property
    def chat(self):
        return int(self.fields.get("chat_id", 0))

    @property
    def text(self):
        return self.fields.get("text", "")

    @property
    def buttons(self):
        rows = self.fields.get("reply_markup", {}).get("inline_keyboard", [])
        return {button["text"]: button["callback_data"] for row in rows for button in row}


def failure(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return web.json_response(body | ({"parameters": parameters} if parameters else {}), status=status)


class TelegramStandIn:
    def __init__(self):
        self.log = []  # the calls that worked
        self.refused = []
        self.queue = []  # updates not yet acknowledged
        self.delay_s = 0
        self.webhook = None
        self.me = dict(BOT)
        self.fault = lambda method: None  # may return a response to send instead; "download" is a method too
        self.next_update_id = 500
        self._scripted = defaultdict(deque)
        self._files = {}
        self._message_ids = count(1)
        self._poll = None

    async def __aenter__(self):
        app = web.Application(client_max_size=50 * 2**20)
        app.router.add_post("/bot{token}/{method}", self._method)
        app.router.add_get("/file/bot{token}/{path:.*}", self._file)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    # What users do

    def message(self, chat, user=None, **content):
        sender = {"id": user or chat, "is_bot": False, "first_name": f"User{user or chat}"}
        return self._envelope(chat) | {"from": sender} | content

    def update(self, **content):
        self.next_update_id += 1
        return {"update_id": self.next_update_id} | content

    def deliver(self, update):
        self.queue.append(update)
        if self._poll and not self._poll.done():
            self._poll.set_result("news")
        return update

    def send(self, chat, user=None, **content):
        return self.deliver(self.update(message=self.message(chat, user, **content)))

    def send_text(self, chat, text, user=None, **content):
        return self.send(chat, user, text=text, **content)

    def send_voice(self, chat, audio, user=None, **content):
        return self.send(chat, user, voice=self.file(audio, duration=3), **content)

    def file(self, data, **claims):
        file_id = f"f{len(self._files)}"
        self._files[file_id] = data
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(data)} | claims

    def press(self, call, label, user=None):
        data = next(data for text, data in call.buttons.items() if label in text)
        under = self._envelope(call.chat) | {"message_id": call.message_id, "from": self.me}
        sender = self.message(call.chat, user)["from"]
        query = {"id": str(self.next_update_id), "from": sender, "chat_instance": "1", "message": under, "data": data}
        return self.deliver(self.update(callback_query=query))

    # What the bot did

    def calls(self, method, chat=None):
        return [call for call in self.log if call.method == method and chat in (None, call.chat)]

    def texts(self, chat):
        return [call.text for call in self.calls("sendMessage", chat)]

    # Faults

    def script(self, method, *responses):
        self._scripted[method].extend(responses)

    def refuse(self, method, status, description, times=1, **parameters):
        self.script(method, *(failure(status, description, **parameters) for _ in range(times)))

    def _injected(self, method):
        response = self._scripted[method].popleft() if self._scripted[method] else self.fault(method)
        if response is not None:
            self.refused.append(Call(method, {}, time.monotonic()))
        return response

    # The server

    def _envelope(self, chat):
        kind = "private" if chat > 0 else "supergroup"
        return {"message_id": next(self._message_ids), "date": int(time.time()), "chat": {"id": chat, "type": kind}}

    async def _method(self, request):
        method, form = request.match_info["method"], await request.post()
        if request.match_info["token"] != TOKEN:
            return failure(401, "Unauthorized")
        if (response := self._injected(method)) is not None:
            return response
        fields = {k: json.loads(v) if k in _JSON_FIELDS else v for k, v in form.items() if isinstance(v, str)}
        upload = next((part.file.read() for part in form.values() if not isinstance(part, str)), None)
        call = Call(method, fields, time.monotonic(), upload)
        if method == "getUpdates":
            return await self._updates(call)
        if problem := self._problem(call):
            return failure(400, f"Bad Request: {problem}")
        result = self._result(call)
        self.log.append(call)
        await asyncio.sleep(self.delay_s)
        return web.json_response({"ok": True, "result": result})

    def _problem(self, call):
        units = len(call.text.encode("utf-16-le")) // 2
        if len(call.text) > 4096:
            return "message is too long"
        if call.method == "sendMessage" and not call.text.strip():
            return "message text is empty"
        if any(entity["offset"] + entity["length"] > units for entity in call.fields.get("entities", [])):
            return "can't parse entities: entity ends after the end of the text"
        if any(len(data.encode()) > 64 for data in call.buttons.values()):
            return "BUTTON_DATA_INVALID"
        if call.method == "getFile" and len(self._files[call.fields["file_id"]]) > 20 * 2**20:
            return "file is too big"
        return None

    def _result(self, call):
        if call.method in _MAKES_A_MESSAGE:
            sent = self._envelope(call.chat) | {"from": self.me}
            call.message_id = sent["message_id"] = int(call.fields.get("message_id", sent["message_id"]))
            return sent
        if call.method == "getFile":
            file_id = call.fields["file_id"]
            return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"voice/{file_id}.oga"}
        if call.method in ("setWebhook", "deleteWebhook"):
            self.webhook = call.fields if call.method == "setWebhook" else None
        if call.method == "getWebhookInfo":
            url = self.webhook["url"] if self.webhook else ""
            return {"url": url, "has_custom_certificate": False, "pending_update_count": len(self.queue)}
        return self.me if call.method == "getMe" else True

    async def _updates(self, call):
        if self.webhook:
            active = (
                "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"
            )
            return failure(409, f"Conflict: {active}")
        self.log.append(call)
        if self._poll and not self._poll.done():
            self._poll.set_result("ousted")
        offset = int(call.fields.get("offset", 0))
        if self.queue and offset - self.queue[-1]["update_id"] <= 10:
            self.queue[:] = [update for update in self.queue if update["update_id"] >= offset]
        if not self.queue:
            self._poll = mine = asyncio.get_running_loop().create_future()
            with suppress(TimeoutError):
                if await asyncio.wait_for(mine, min(int(call.fields.get("timeout", 0)), 50)) == "ousted":
                    self.refused.append(call)
                    other = "terminated by other getUpdates request; make sure that only one bot instance is running"
                    return failure(409, f"Conflict: {other}")
        return web.json_response({"ok": True, "result": self.queue[:100]})

    async def _file(self, request):
        if (response := self._injected("download")) is not None:
            return response
        await asyncio.sleep(self.delay_s)
        return web.Response(body=self._files[request.match_info["path"].removeprefix("voice/").removesuffix(".oga")])

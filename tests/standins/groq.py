"""A scriptable loopback stand-in for Groq: chat, transcription and /models, as strict as the service.

    async with GroqStandIn() as groq:
        config = make_config(**groq.config)                 # a subprocess can use that config too
        groq.reply = "Hello."                               # or a Reply, a Failure, or a function of the Received
        groq.script(unavailable(), calling("recall", query="key"), Reply("Found it.", delay_s=1))
        groq.script_transcription(Heard("സുഖമാണോ?", "Malayalam"))
        ...
        assert "key" in groq.chats[-1].prompt

Scripted outcomes are used once each, in order, before the standing `reply`, `replies[model]` or `heard`.
"""

import asyncio
import json
import os
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import web

KEY = "gsk_loopback00000000000000001"
LARGE, SMALL = "openai/gpt-oss-120b", "openai/gpt-oss-20b"
ORGANISATION = "org_01private"
REASONING = "Private reasoning."
FOREVER = 3600

_AUDIO_TYPES = ["flac", "mp3", "mp4", "mpeg", "mpga", "m4a", "ogg", "opus", "wav", "webm"]
_MESSAGE_KEYS = {"role", "content", "name", "tool_calls", "tool_call_id"}
_UNSUPPORTED = {"logprobs", "logit_bias", "frequency_penalty", "presence_penalty", "metadata", "store"}
_MAX_UPLOAD_BYTES = 25 * 2**20
_MAX_PROMPT_BYTES = 896


@dataclass
class Reply:
    text: str | list[str] = ""  # a list gives the exact chunks
    tool_calls: list[tuple[str, dict | str]] = field(default_factory=list)  # name and arguments
    reasoning: str = REASONING
    finish_reason: str | None = None
    delay_s: float = 0  # before the response starts
    chunk_delay_s: float = 0
    # How the stream goes wrong after `text`: "close" (cleanly), "reset", "hang", or a last event to send.
    # "drop" hangs up before any response.
    breaks: str | dict | None = None
    cached_tokens: int | None = None  # default: what the prompt shares with the model's previous one
    headers: dict = field(default_factory=dict)


@dataclass
class Heard:
    text: str = "Hello there."
    language: str = "English"
    avg_logprob: float = -0.2
    compression_ratio: float = 1.0
    no_speech_prob: float = 0.0
    delay_s: float = 0
    headers: dict = field(default_factory=dict)


@dataclass
class Failure:
    status: int
    message: str = "Something went wrong"
    code: str | None = None  # with no code, the body is plain text
    extra: dict = field(default_factory=dict)
    delay_s: float = 0
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    body: dict  # the JSON, or the form's fields without the file
    headers: dict
    path: str
    connection: int  # the client's port
    filename: str = ""
    audio: bytes = b""
    at: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prompt(self):
        return json.dumps([self.body.get("tools", []), self.messages], ensure_ascii=False)

    @property
    def tokens(self):
        return count_tokens(self.prompt)

    @property
    def output_cap(self):
        return self.body.get("max_completion_tokens") or self.body.get("max_tokens") or 0


def count_tokens(text):
    """Near the gpt-oss vocabulary: four characters a token in English, three in Malayalam."""
    plain = len(text.encode("ascii", "ignore"))
    return plain // 4 + (len(text) - plain) // 3


def calling(name, /, **arguments):
    return Reply(tool_calls=[(name, arguments)])


def unavailable():
    return Failure(503, "Service Unavailable", "service_unavailable")


def rate_limited(wait_s=1, on="tokens per minute (TPM)", limit=8000):
    message = (
        f"Rate limit reached for model in organization `{ORGANISATION}` on {on}: "
        f"Limit {limit}, Used {limit}, Requested 1. Please try again in {wait_s}s."
    )
    return Failure(429, message, "rate_limit_exceeded", headers={"retry-after": str(wait_s)})


def too_large(limit=8000, requested=34041, on="tokens per minute (TPM)", status=413):
    message = (
        f"Request too large for model in organization `{ORGANISATION}` on {on}: Limit {limit}, Requested {requested}"
    )
    return Failure(status, message, "rate_limit_exceeded", {"type": "tokens"})


def limit_headers(*, tokens_left=8000, tokens_reset="0s", requests_left=999, requests_reset="1m26.4s"):
    """The free plan's: tokens describe the minute and requests the day."""
    values = {"tokens": (8000, tokens_left, tokens_reset), "requests": (1000, requests_left, requests_reset)}
    return {
        f"x-ratelimit-{name}-{unit}": str(value)
        for unit, three in values.items()
        for name, value in zip(("limit", "remaining", "reset"), three, strict=True)
    }


class GroqStandIn:
    def __init__(self, *, key=KEY, prefix="/openai/v1", port=0, ssl_context=None):
        """With `key=None` and another `prefix`, it is some other OpenAI-style server."""
        self.key = key
        self.models = [LARGE, SMALL, "qwen/qwen3.8-27b", "whisper-large-v3", "whisper-large-v3-turbo"]
        self.reply = "Hello from the stand-in."
        self.replies = {}  # by model, in place of `reply`
        self.heard = Heard()
        self.request_limit = None  # tokens, the output cap included; 8000 on the free plan
        self.headers = {}  # sent with every response
        self.chats, self.transcriptions, self.listings = [], [], []
        self.open_chats = 0
        self._prefix, self._port, self._ssl_context = prefix, port, ssl_context
        self._scripts = defaultdict(deque)
        self._last_prompts = {}

    async def __aenter__(self):
        app = web.Application(client_max_size=4 * _MAX_UPLOAD_BYTES)
        app.router.add_post(f"{self._prefix}/chat/completions", self._chat)
        app.router.add_post(f"{self._prefix}/audio/transcriptions", self._transcribe)
        app.router.add_get(f"{self._prefix}/models", self._list_models)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024, ssl_context=self._ssl_context).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"{'https' if self._ssl_context else 'http'}://127.0.0.1:{self.port}{self._prefix}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def config(self):
        """Top-level config keys that make this server the `groq` provider, and so the default."""
        return {"providers": {"groq": {"base_url": self.url, "api_key": self.key}}}

    def script(self, *outcomes, model=None):
        """For the next chat requests, or only those to one model."""
        self._scripts["chat", model].extend(outcomes)

    def script_transcription(self, *outcomes, model=None):
        self._scripts["transcription", model].extend(outcomes)

    def chats_to(self, model):
        return [chat for chat in self.chats if chat.model == model]

    async def _outcome(self, kind, received, standing, from_text):
        queue = self._scripts[kind, received.model] or self._scripts[kind, None]
        outcome = queue.popleft() if queue else standing
        if callable(outcome):
            outcome = outcome(received)
        if asyncio.iscoroutine(outcome):
            outcome = await outcome
        outcome = from_text(outcome) if isinstance(outcome, str | list) else outcome
        await asyncio.sleep(outcome.delay_s)
        return outcome

    def _check_access(self, received):
        if self.key and received.headers.get("authorization") != f"Bearer {self.key}":
            return Failure(401, "Invalid API Key", "invalid_api_key")
        if received.model and received.model not in self.models:
            message = f"The model `{received.model}` does not exist or you do not have access to it."
            return Failure(404, message, "model_not_found")
        return None

    def _refuse(self, failure):
        headers = self.headers | failure.headers
        if failure.code is None:
            return web.Response(status=failure.status, text=failure.message, headers=headers)
        error = {"message": failure.message, "type": "invalid_request_error", "code": failure.code} | failure.extra
        return web.json_response({"error": error}, status=failure.status, headers=headers)

    async def _list_models(self, request):
        self.listings.append(received := _received(request, {}))
        if failure := self._check_access(received):
            return self._refuse(failure)
        return web.json_response({"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]})

    async def _transcribe(self, request):
        form = dict(await request.post())
        with (upload := form.pop("file")).file as file:
            received = _received(request, form, filename=upload.filename, audio=file.read())
        self.transcriptions.append(received)
        heard = self._check_access(received) or _check_upload(received)
        heard = heard or await self._outcome("transcription", received, self.heard, Heard)
        if isinstance(heard, Failure):
            return self._refuse(heard)
        headers = self.headers | heard.headers
        if form.get("response_format") == "text":
            return web.Response(text=heard.text, headers=headers)
        result = {"text": heard.text, "x_groq": {"id": "req_1"}}
        if form.get("response_format") == "verbose_json":
            scores = {name: getattr(heard, name) for name in ("avg_logprob", "compression_ratio", "no_speech_prob")}
            segment = {"id": 0, "seek": 0, "start": 0, "end": 3, "text": heard.text, "tokens": [], "temperature": 0}
            result |= {"task": "transcribe", "language": heard.language, "duration": 3, "segments": [segment | scores]}
        return web.json_response(result, headers=headers)

    def _check_chat(self, received):
        for index, message in enumerate(received.messages):
            for key in message.keys() - _MESSAGE_KEYS:
                return Failure(400, f"'messages.{index}' : property '{key}' is unsupported", "invalid_request")
        body = received.body
        for key in body.keys() & _UNSUPPORTED:
            return Failure(400, f"property '{key}' is unsupported", "invalid_request")
        if body.get("tool_choice", "auto") is None or len(body.get("tools", [])) > 128:
            return Failure(400, "'tools' or 'tool_choice' is invalid", "invalid_request")
        if "gpt-oss" in received.model and body.get("reasoning_effort", "low") not in ("low", "medium", "high"):
            return Failure(400, "`reasoning_effort` must be one of `low`, `medium`, or `high`", "invalid_request")
        if self.request_limit and (requested := received.tokens + received.output_cap) > self.request_limit:
            return too_large(self.request_limit, requested)
        return None

    async def _chat(self, request):
        self.chats.append(received := _received(request, await request.json()))
        self.open_chats += 1
        try:
            reply = self._check_access(received) or self._check_chat(received)
            reply = reply or await self._outcome("chat", received, self.replies.get(received.model, self.reply), Reply)
            if isinstance(reply, Failure):
                return self._refuse(reply)
            if reply.breaks == "drop":
                request.transport.close()
                return web.Response()
            if received.body.get("stream"):
                return await self._stream(request, received, reply)
            message = {"role": "assistant", "content": "".join(reply.text), "reasoning": reply.reasoning}
            message |= {"tool_calls": self._tool_calls(reply)} if reply.tool_calls else {}
            choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
            whole = _envelope(received, "chat.completion", choice) | {"usage": self._usage(received, reply)}
            return web.json_response(whole, headers=self.headers | reply.headers)
        finally:
            self.open_chats -= 1

    async def _stream(self, request, received, reply):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"} | self.headers | reply.headers)
        await response.prepare(request)

        async def send(event):
            await response.write(f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode())

        def chunk(delta, finish_reason=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
            return _envelope(received, "chat.completion.chunk", choice)

        await send(chunk({"role": "assistant", "content": ""}))
        if reply.reasoning:
            await send(chunk({"reasoning": reply.reasoning}))
        text = reply.text
        for part in text if isinstance(text, list) else [text[at : at + 5] for at in range(0, len(text), 5)]:
            await asyncio.sleep(reply.chunk_delay_s)
            await send(chunk({"content": part}))
        for call in self._tool_calls(reply):
            await send(chunk({"tool_calls": [call]}))
        match reply.breaks:
            case "reset":
                request.transport.close()
            case "hang":
                await asyncio.sleep(FOREVER)
            case dict(event):
                await send(event)
                await response.write(b"data: [DONE]\n\n")
            case None:
                usage = self._usage(received, reply)
                last = chunk({}, _finish_reason(reply))
                if received.body.get("stream_options", {}).get("include_usage"):
                    await send(last)
                    await send(last | {"choices": [], "usage": usage})
                else:
                    await send(last | {"x_groq": {"id": "req_1", "usage": usage}})
                await response.write(b"data: [DONE]\n\n")
        return response

    def _tool_calls(self, reply):
        return [
            {
                "index": index,
                "id": f"call_{len(self.chats)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
            }
            for index, (name, given) in enumerate(reply.tool_calls)
        ]

    def _usage(self, received, reply):
        prompt, written = received.prompt, count_tokens("".join(reply.text) + reply.reasoning)
        previous = self._last_prompts.get(received.model, "")
        shared = count_tokens(os.path.commonprefix([prompt, previous]))  # noqa: RUF071 (text, not paths)
        self._last_prompts[received.model] = prompt
        return {
            "prompt_tokens": received.tokens,
            "completion_tokens": written,
            "total_tokens": received.tokens + written,
            "prompt_tokens_details": {"cached_tokens": shared if reply.cached_tokens is None else reply.cached_tokens},
        }


def _received(request, body, **upload):
    headers = {name.lower(): value for name, value in request.headers.items()}
    return Received(body, headers, request.path, request.transport.get_extra_info("peername")[1], **upload)


def _check_upload(received):
    if received.filename.rpartition(".")[2] not in _AUDIO_TYPES:
        return Failure(400, f"file must be one of the following types: {_AUDIO_TYPES}", "invalid_request")
    if len(received.audio) > _MAX_UPLOAD_BYTES:
        return Failure(413, "Request Entity Too Large", "request_too_large")
    if len(received.body.get("prompt", "").encode()) > _MAX_PROMPT_BYTES:
        return Failure(400, f"prompt length must be {_MAX_PROMPT_BYTES} characters or fewer", "invalid_request")
    return None


def _finish_reason(reply):
    return reply.finish_reason or ("tool_calls" if reply.tool_calls else "stop")


def _envelope(received, kind, choice):
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": received.model, "choices": [choice]}

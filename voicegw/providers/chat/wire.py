"""The chat API's wire format: the request's body, and the stream's chunks gathered into a Completion."""

import json
import secrets
from dataclasses import dataclass, field

from voicegw.config.providers import Endpoint
from voicegw.errors import ProviderError
from voicegw.exchange import Json
from voicegw.providers.chat.interface import ChatRequest, Completion, Event, Restart, ToolCall, Usage
from voicegw.providers.chat.settings import ModelSettings
from voicegw.providers.chat.thoughts import ThoughtFilter
from voicegw.providers.failures import BadAnswerError, refusal

CUT_MARK = "…"
_MESSAGE_KEYS = ("role", "content", "tool_calls", "tool_call_id")  # Groq refuses a request with any other
_GROQ_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high", "ultra": "high"}
_MAX_CHUNKS = 200_000  # three times the most tokens that Groq's models can write


def request_body(settings: ModelSettings, endpoint: Endpoint, request: ChatRequest) -> bytes:
    cap_key = "max_completion_tokens" if endpoint.is_groq or endpoint.host == "api.openai.com" else "max_tokens"
    body = _dialect(settings, endpoint) | settings.extra_body
    body |= {
        "model": settings.model,
        "messages": [{key: one[key] for key in _MESSAGE_KEYS if key in one} for one in request.messages],
        "stream": True,
        cap_key: request.max_output_tokens,
    }
    if request.tools:
        body["tools"] = list(request.tools)
    given = {key: value for key, value in body.items() if value is not None}  # so null in extra_body removes a field
    return json.dumps(given, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _dialect(settings: ModelSettings, endpoint: Endpoint) -> Json:
    is_gpt_oss, is_qwen = "gpt-oss" in settings.model, "qwen" in settings.model
    is_known_to_reason = (is_gpt_oss or (is_qwen and endpoint.is_groq)) and "reasoning" not in settings.extra_body
    effort = settings.reasoning_effort or ("low" if is_known_to_reason else None)
    if effort == "default":
        effort = None
    elif effort == "none" and is_gpt_oss:  # it cannot be turned off
        effort = "low"
    if not endpoint.is_groq:
        return {"reasoning_effort": effort, "stream_options": {"include_usage": True}}
    may_set_format = is_qwen and "include_reasoning" not in settings.extra_body  # the two exclude each other
    return {
        "reasoning_effort": effort and _GROQ_EFFORTS.get(effort, effort),
        "reasoning_format": "parsed" if may_set_format else None,
    }


@dataclass
class _PartialCall:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class StreamReader:
    """Reads plain dicts: building the SDK's typed chunks would double the cost of a long reply."""

    def __init__(self, name: str, max_output_tokens: int) -> None:
        self.finish_reason: str | None = None
        self._name, self._max_output_tokens = name, max_output_tokens
        self._answer = ThoughtFilter()
        self._calls: list[_PartialCall] = []
        self._call_by_index: dict[int | None, _PartialCall] = {}
        self._usage = Usage()
        self._chunks = 0

    def feed(self, chunk: Json) -> list[str | Restart]:
        self._chunks += 1
        if self._chunks > _MAX_CHUNKS:
            raise BadAnswerError(f"{self._name} wrote far past its output cap")
        groq_extras = chunk.get("x_groq") or {}
        if error := groq_extras.get("error"):
            raise refusal(self._name, None, {"code": error, "message": error}, {})
        if usage := groq_extras.get("usage") or chunk.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"), cached)
            self._usage = Usage(*(int(count or 0) for count in counts))
        if not (choices := chunk.get("choices")):
            return []
        self.finish_reason = choices[0].get("finish_reason") or self.finish_reason
        delta = choices[0].get("delta") or {}
        for part in delta.get("tool_calls") or ():
            self._add_to_call(part)
        content = delta.get("content")
        # Half of a surrogate pair is valid JSON, but can be neither stored nor sent.
        return self._answer.feed(content.encode(errors="replace").decode()) if content else []

    def finish(self) -> list[Event]:
        """The last of the text, then the Completion. Raises if what came must not pass for an answer."""
        if self.finish_reason is None:
            raise ProviderError(f"the stream from {self._name} ended early", retryable=True)
        if self.finish_reason in ("error", "abort", "content_filter"):
            raise BadAnswerError(f"{self._name} stopped its answer ({self.finish_reason})")
        rest = self._answer.finish()
        text, is_cut = self._answer.text, self.finish_reason == "length"
        # So little text cannot have used up the cap by itself, in any script.
        if is_cut and (self._calls or len(text) < self._max_output_tokens / 3):
            cause = f"{self._name} used up its {self._max_output_tokens} output tokens before it had answered"
            raise BadAnswerError(cause, fix="Lower reasoning_effort, or raise max_output_tokens.")
        if not (text or self._calls):
            raise BadAnswerError(f"{self._name} gave an empty answer")
        if not all(call.name for call in self._calls):
            raise BadAnswerError(f"{self._name} wrote a tool call with no name")
        calls = tuple(ToolCall(call.id, call.name, "".join(call.arguments) or "{}") for call in self._calls)
        ending = [CUT_MARK] if is_cut else []
        return [*rest, *ending, Completion("".join([text, *ending]), calls, self._usage, self._name, is_cut)]

    def _add_to_call(self, part: Json) -> None:
        # Some servers send every call under one index, or none, and some give no id.
        call, call_id = self._call_by_index.get(part.get("index")), part.get("id")
        function = part.get("function") or {}
        if call is None or (call_id and call_id != call.id and function.get("name")):
            call = self._call_by_index[part.get("index")] = _PartialCall(call_id or f"call_{secrets.token_hex(6)}")
            self._calls.append(call)
        call.name = call.name or function.get("name") or ""
        if arguments := function.get("arguments"):
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))

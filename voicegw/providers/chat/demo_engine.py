"""Runs a small ChatML model on CTranslate2. Everything here blocks, and belongs on a worker thread."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.providers.chat.interface import ChatRequest, Usage

_START, _END = "<|im_start|>", "<|im_end|>"
_REPETITION_PENALTY = 1.1  # greedy decoding loops without it
_CACHED_PREFIXES = 4  # CTranslate2 never drops one, and each token takes about 80 kB
_MAX_THREADS = 8


class DemoEngine:
    """One reply and one background job may run at once, on the same weights. The job pauses for the reply."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2
        from tokenizers import Tokenizer

        try:
            threads = min(os.cpu_count() or 1, _MAX_THREADS)
            self._generator = ctranslate2.Generator(
                str(folder), compute_type="int8", inter_threads=2, intra_threads=threads
            )
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception:  # tokenizers raises nothing narrower
            raise ProviderError(f"cannot load the model in {folder}", fix="Delete it, to fetch it again.") from None
        self._tokenizer.encode_special_tokens = True  # a user who types <|im_end|> has typed only text
        self._prefixes: set[tuple[str, ...]] = set()
        self._no_reply_running = threading.Event()
        self._no_reply_running.set()

    def write(
        self,
        request: ChatRequest,
        context_length: int,
        emit: Callable[[str], None],
        stop: threading.Event,
        is_background: bool,
    ) -> Usage:
        from tokenizers.decoders import DecodeStream

        instructions, rest = self._prompt(request, context_length - request.max_output_tokens)
        decoder = DecodeStream(skip_special_tokens=True)

        def should_stop() -> bool:
            while is_background and not stop.is_set() and not self._no_reply_running.wait(0.05):
                pass
            return stop.is_set()

        def on_token(step: Any) -> bool:
            if text := decoder.step(self._tokenizer, step.token_id):
                emit(text)
            return should_stop()

        if should_stop():
            return Usage()
        was_cached = tuple(instructions) in self._prefixes
        if not is_background and len(self._prefixes) < _CACHED_PREFIXES:
            self._prefixes.add(tuple(instructions))
        prefix = instructions if tuple(instructions) in self._prefixes else []
        try:
            if not is_background:
                self._no_reply_running.clear()
            (result,) = self._generator.generate_batch(
                [instructions[len(prefix) :] + rest],
                static_prompt=prefix or None,
                max_length=request.max_output_tokens,
                include_prompt_in_result=False,
                end_token=_END,
                repetition_penalty=_REPETITION_PENALTY,
                callback=on_token,
            )
        finally:
            if not is_background:
                self._no_reply_running.set()
        return Usage(len(instructions) + len(rest), len(result.sequences_ids[0]), len(prefix) * was_cached)

    def _prompt(self, request: ChatRequest, budget_tokens: int) -> tuple[list[str], list[str]]:
        """The opening system message, and as many of the newest other messages as fit."""
        messages = [message for message in request.messages if message.get("content")]
        turns = [self._turn(message["role"], message["content"]) for message in messages]
        instructions = turns.pop(0) if messages and messages[0]["role"] == "system" else []
        rest = [_START, *self._tokens("assistant\n")]
        for index, turn in enumerate(reversed(turns)):
            if len(instructions) + len(turn) + len(rest) > budget_tokens:
                if index == 0:
                    cause = "the request is over the local model's context_length"
                    raise RequestTooLargeError(cause, limit_tokens=budget_tokens + request.max_output_tokens)
                break
            rest = turn + rest
        return instructions, rest

    def _turn(self, role: str, text: str) -> list[str]:
        speaker = "user" if role == "tool" else role  # a server model, earlier in the chain, may have called tools
        return [_START, *self._tokens(f"{speaker}\n{text}"), _END, *self._tokens("\n")]

    def _tokens(self, text: str) -> list[str]:
        return list(self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).tokens)

"""Gets each answer from a flag, the terminal or a default, and checks it before the next is asked."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

import typer

from voicegw.config import Config
from voicegw.errors import ConfigError, VoicegwError
from voicegw.operating.draft import Draft
from voicegw.operating.findings import Finding

Check = Callable[[Config], Coroutine[Any, Any, list[Finding]]]


@dataclass(frozen=True)
class Question:
    prompt: str
    given: str | None  # by a flag
    default: str
    apply: Callable[[Draft, str], None]  # raises ConfigError
    check: Check | None = None
    advice: str = ""
    is_secret: bool = False


class Interview:
    def __init__(self, draft: Draft, *, may_ask: bool, may_check: bool) -> None:
        self.draft, self.may_ask, self._may_check = draft, may_ask, may_check

    def confirm(self, prompt: str, *, default: bool = False) -> bool:
        return typer.confirm(prompt, default=default) if self.may_ask else default

    def settle(self, question: Question) -> str:
        """The draft takes only an answer that is valid, and that works or is kept all the same."""
        answer = question.given
        if answer is None and self.may_ask:
            print(f"\n{question.advice}".rstrip(" "))
        while True:
            answer = (self._ask(question) if answer is None else answer).strip()
            trial = self.draft.copy()
            try:
                question.apply(trial, answer)
                config = trial.config()
            except ConfigError as error:
                if not self.may_ask:
                    raise
                print(str(error).removeprefix(f"{trial.path}: "))
            else:
                if self._passes(question.check, config) or self.confirm("Keep it anyway?"):
                    self.draft = trial
                    return answer
                if not self.may_ask:
                    fix = "Mend it, or add --no-check to write the config all the same."
                    raise VoicegwError("a check failed, so nothing was written", fix=fix)
            answer = None

    def _ask(self, question: Question) -> str:
        if not self.may_ask:
            return question.default
        prompt, is_shown = question.prompt, bool(question.default) and not question.is_secret
        if question.default and question.is_secret:
            prompt += " [Enter keeps the one found]"
        return str(typer.prompt(prompt, question.default, hide_input=question.is_secret, show_default=is_shown))

    def _passes(self, check: Check | None, config: Config) -> bool:
        findings = asyncio.run(check(config)) if check and self._may_check else []
        for finding in findings:
            print(finding)
        return all(finding.status != "failed" for finding in findings)

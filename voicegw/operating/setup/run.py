"""The whole of `init`. Nothing is written until every answer is in."""

import os
import shlex
from pathlib import Path

from voicegw.config import default_config_path
from voicegw.errors import ConfigError
from voicegw.exchange import Json
from voicegw.operating.hermes import Migration
from voicegw.operating.setup.interview import Interview
from voicegw.operating.setup.questions import Answers, questions


def set_up(interview: Interview, given: Answers, overrides: Json, hermes_home: Path | None, *, force: bool) -> None:
    """`overrides` are config values by their dotted keys."""
    path = interview.draft.path
    if path.exists():
        force = _may_overwrite(interview, f"{path} exists", force)
    migration = Migration(hermes_home, interview.draft) if hermes_home else None
    for key, value in overrides.items():
        interview.draft.set(key, value)
    interview.draft.config()  # a mistake in a flag must not be blamed on the first answer
    for question in questions(interview, given):
        interview.settle(question)

    draft = interview.draft
    if replaced := draft.secrets_replaced():
        _may_overwrite(interview, f"{draft.env_path} has another {' and '.join(replaced)}", force)
    kept = draft.write()
    print(f"\nWrote {path} and {draft.env_path}.")
    for copy in kept:
        print(f"The earlier file is kept as {copy}.")
    if migration:
        migration.bring_history(draft.config())
        print(migration.report())
    print(_next_steps(path))


def _may_overwrite(interview: Interview, what: str, force: bool) -> bool:
    if force or interview.confirm(f"{what}. Replace it, keeping a copy?"):
        return True
    raise ConfigError(
        f"{what}, so nothing was written", fix="Add --force to replace it, or name another with --config."
    )


def _next_steps(path: Path) -> str:
    if unit := os.environ.get("VOICEGW_UNIT"):  # from voicegwctl
        return f"\nStart the bot with: sudo systemctl enable --now {unit}"
    option = "" if path == default_config_path().absolute() else f" --config {shlex.quote(str(path))}"
    return f"\nStart the bot with: voicegw serve{option}\nCheck it at any time with: voicegw doctor{option}"

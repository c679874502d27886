"""What `init` asks, in order, and what each answer changes."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tzlocal

from voicegw.config.languages import language_code
from voicegw.config.root import zone_name
from voicegw.config.secrets import read_env_file
from voicegw.config.telegram import bot_token
from voicegw.config.tts import SHIPPED
from voicegw.errors import ConfigError
from voicegw.operating.doctor import check_telegram
from voicegw.operating.draft import Draft
from voicegw.operating.setup import checks
from voicegw.operating.setup.interview import Check, Interview, Question

_TOKEN = "In Telegram, send /newbot to @BotFather. It answers with a token. What you paste here is not shown."
_GROQ = """Groq hears and answers quickly, and has a free plan: https://console.groq.com/keys
Voice notes and conversations then go to Groq. Without it all stays here, with a small English-only demo model."""
_USERS = "Leave this empty if you do not know your id: the bot then offers a link that makes you its owner."
_FINE_TUNE = "smcproject/Malwhisper-v1-medium"
_MALAYALAM = f"""Stock Whisper, Groq's too, writes Malayalam badly.
  sarvam  Sarvam's service, which needs a key. Malayalam voice notes go to Sarvam.
  local   {_FINE_TUNE}, a large download that runs here. Or type another fine-tune's name or folder.
  none    Malayalam voice notes are marked doubtful on Groq, and refused without it. Typed Malayalam works."""
_VOICES = """\
  edge    Natural voices, recommended for Malayalam. The text of each spoken reply goes to Microsoft.
  piper   Runs here. A natural English voice; Malayalam is spoken by eSpeak, clear but robotic.
  espeak  Runs here, with no download. Robotic in every language."""
_ROUTES = """A script gets one sentence at a time, with Manglish already in Malayalam script and a {voice} to match.
Answer yes if your script detects the language and converts Manglish itself; it then gets the words as written."""


@dataclass(frozen=True)
class Answers:
    """Those given as flags."""

    telegram_token: str | None = None
    groq_key: str | None = None
    users: str | None = None
    languages: str | None = None
    malayalam: str | None = None
    sarvam_key: str | None = None
    timezone: str | None = None
    voice: str | None = None
    script_routes: bool | None = None


def questions(interview: Interview, given: Answers) -> Iterator[Question]:
    """Each is made after the one before is settled, so its default can depend on that answer."""

    def known(key: str) -> str:
        value = interview.draft.get(key) or ""
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    def secret(name: str, prompt: str, flag: str | None, check: Check, advice: str = "") -> Question:
        found = _found_secret(interview.draft, name)
        return Question(prompt, flag, found, partial(_set_secret, name), check, advice, is_secret=True)

    yield secret("TELEGRAM_BOT_TOKEN", "Bot token", given.telegram_token, check_telegram, _TOKEN)
    yield secret("GROQ_API_KEY", "Groq API key, or none", given.groq_key, checks.models, _GROQ)
    users = known("telegram.allowed_users")
    yield Question("Telegram user ids, the owner's first", given.users, users, _set_users, advice=_USERS)
    yield Question("Languages spoken", given.languages, "en, ml", _set_languages)
    speaks_malayalam = "ml" in interview.draft.get("stt.languages")
    if speaks_malayalam or given.malayalam:
        usual = "sarvam" if given.sarvam_key or interview.draft.config().secrets.get("SARVAM_API_KEY") else "none"
        yield Question("Who hears Malayalam", given.malayalam, usual, _set_malayalam, checks.fine_tune, _MALAYALAM)
    if known("stt.by_language.ml") == "sarvam":
        yield secret("SARVAM_API_KEY", "Sarvam API key", given.sarvam_key, checks.sarvam)
    yield Question("Time zone or city", given.timezone, known("timezone") or _host_zone(), _set_zone)
    # Edge is a default only for someone who has just read where the text goes.
    voice = known("tts.provider") or ("edge" if speaks_malayalam and interview.may_ask else "piper")
    yield Question("Voice", given.voice, voice, _set_voice, checks.voice, _VOICES)
    if known("tts.provider") not in SHIPPED:
        routes = {True: "yes", False: "no", None: None}[given.script_routes]
        yield Question("Does your TTS script route by itself", routes, "no", _set_routes, advice=_ROUTES)


def _found_secret(draft: Draft, name: str) -> str:
    return draft.secrets.get(name) or read_env_file(draft.env_path).get(name) or os.environ.get(name, "")


def _set_secret(name: str, draft: Draft, value: str) -> None:
    is_declined = value.lower() in ("", "none")
    # The environment wins over .env, so the check would otherwise try the wrong one.
    if os.environ.pop(name, None) not in (None, "", value):
        print(f"Your environment has another {name}, which would win over .env. Unset it before you start the bot.")
    if is_declined and name == "GROQ_API_KEY":
        draft.secrets.pop(name, None)
        if name in read_env_file(draft.env_path):
            draft.secrets[name] = ""
        return
    if is_declined:
        flag = "--telegram-token" if name == "TELEGRAM_BOT_TOKEN" else "--sarvam-key"
        raise ConfigError(f"{name} is needed", fix=f"Give it at the prompt, in the environment or with {flag}.")
    if not re.fullmatch(r"[!-~]+", value):
        raise ConfigError(f"{name} cannot hold spaces or anything but ASCII", fix="Copy it again.")
    draft.secrets[name] = value
    bot_token(draft.config().secrets)


def _words(answer: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\s,;]+", answer)))


def _set_users(draft: Draft, answer: str) -> None:
    ids = [] if answer.lower() == "none" else _words(answer)
    if not all(word.isdecimal() for word in ids):
        raise ConfigError("a user's id is a number, not a @name", fix="Leave it empty to pair through a link.")
    if ids or draft.get("telegram.allowed_users"):
        draft.set("telegram.allowed_users", [int(word) for word in ids])


def _set_languages(draft: Draft, answer: str) -> None:
    named = [language_code(word) or word for word in _words(answer) if word != "and"]
    draft.set("stt.languages", list(dict.fromkeys(named)))


def _set_malayalam(draft: Draft, answer: str) -> None:
    if answer.lower() == "sarvam":
        draft.set("stt.by_language.ml", "sarvam")
    elif answer.lower() == "local" or "/" in answer:
        model = _FINE_TUNE if "/" not in answer else str(Path(answer).resolve()) if Path(answer).is_dir() else answer
        draft.set("stt.by_language.ml", {"provider": "local", "model": model})
    elif answer.lower() != "none":
        raise ConfigError("expected sarvam, local, none, or a fine-tune such as owner/model or ./folder")
    elif draft.config().secrets.get("SARVAM_API_KEY"):
        raise ConfigError("while SARVAM_API_KEY is set, Sarvam hears Malayalam", fix="Remove that key, or say sarvam.")


def _set_zone(draft: Draft, answer: str) -> None:
    try:
        draft.set("timezone", zone_name(answer))
    except ValueError as error:
        raise ConfigError(str(error)) from None


def _host_zone() -> str:
    try:
        return zone_name(tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        return "UTC"


def _set_voice(draft: Draft, answer: str) -> None:
    draft.set("tts.provider", answer.lower() if answer.lower() in SHIPPED else answer)


def _set_routes(draft: Draft, answer: str) -> None:
    if answer.lower() not in ("y", "yes", "n", "no"):
        raise ConfigError("expected yes or no")
    draft.get("tts.providers")[draft.get("tts.provider")]["raw_text"] = answer.lower().startswith("y")

"""Fills a draft config from a Hermes home, brings its memories and history, and says what stayed behind."""

import json
import re
import textwrap
from contextlib import closing
from pathlib import Path

from voicegw.config import Config
from voicegw.config.tools import McpServerConfig
from voicegw.errors import InputError
from voicegw.memory import Entry, import_entries
from voicegw.memory.facts import remember
from voicegw.operating.draft import Draft
from voicegw.operating.hermes import models, speech
from voicegw.operating.hermes.history import read_history
from voicegw.operating.hermes.home import Home, as_block, as_list, plain_name
from voicegw.storage.database import Database
from voicegw.telegram.checkup import configured_owner

_STOCK_PERSONA = re.compile(
    r"^(?:You are Hermes Agent, an intelligent AI .*investigations\.|# Hermes Agent Persona)$", re.M
)
# A system_prompt takes the place of ours, and a persona written for Hermes does not say this.
_FOR_SPEECH = "Your reply will be heard, so be brief. Answer in the user's language; write Malayalam in its own script."
_LONG_PERSONA_CHARS = 6000
_NOT_CARRIED = {"cron/jobs.json": "scheduled jobs", "skills/*": "skills", "profiles/*": "profiles (run init on each)"}


class Migration:
    def __init__(self, folder: Path, draft: Draft) -> None:
        """Reads everything now, so that a fault in the folder shows before a file is written."""
        self._home = home = Home(folder.absolute(), draft)
        self._carried: list[str] = []
        home.adopt("timezone", home.take_variable("HERMES_TIMEZONE") or home.take("timezone"), "timezone")
        for carry in (_carry_telegram, _carry_persona, models.carry_models, _carry_mcp_servers):
            carry(home)
        speech.carry_hearing(home)
        speech.carry_voices(home)
        for name in home.variables_in(json.dumps(draft.settings | {"system_prompt": ""}, default=str)):
            home.carry_secret(name)

        memories = (_read(folder / "memories" / name) for name in ("USER.md", "MEMORY.md"))
        self._memories = [entry.strip() for text in memories for entry in text.split("\n§\n") if entry.strip()]
        state_db = folder / "state.db"
        self._history, others = read_history(state_db) if state_db.exists() else ({}, 0)
        home.left_out += [f"sessions that are not Telegram chats: {others}"] * bool(others)
        home.left_out += ["tool calls, pictures and summaries in the history"] * bool(self._history)
        home.left_out += [what for pattern, what in _NOT_CARRIED.items() if any(folder.glob(pattern))]

    def bring_history(self, config: Config) -> None:
        """Safe to repeat."""
        owner = configured_owner(config.telegram)
        with closing(Database(config)) as database:
            if owner and self._memories:
                self._bring_memories(database, str(owner))
            elif self._memories:
                self._home.left_out.append("memories, which need an owner: run init again with --users and --force")
            for chat, entries in self._history.items():
                added = import_entries(database, chat, entries).added
                self._carried.append(f"messages of chat {chat}: {len(entries):,} ({added:,} new here)")

    def report(self) -> str:
        home = self._home
        unread = {"config.yaml": home.untaken_keys(), ".env": home.untaken_variables()}
        left_out = [*home.left_out, *(f"in {file}: {', '.join(keys)}" for file, keys in unread.items() if keys)]
        lines = []
        for heading, items in {"Carried over": self._carried, "Changed": home.changed, "Left out": left_out}.items():
            lines += [f"\n{heading}:"] * bool(items)
            lines += [textwrap.fill(item, 120, initial_indent="  - ", subsequent_indent="    ") for item in items]
        return "\n".join([*lines, "\nStop Hermes first if it uses the same token: only one program can poll a bot."])

    def _bring_memories(self, database: Database, chat: str) -> None:
        """Facts are in every prompt and so have caps. What is over them goes in the history, where recall finds it."""
        over = []
        for memory in self._memories:
            try:
                with database.writing() as connection:
                    remember(connection, chat, memory)
            except InputError:
                over.append(memory)
        history = self._history.get(chat)
        written_at = history[0].time - 1 if history else (self._home.folder / "memories").stat().st_mtime
        import_entries(database, chat, [Entry("assistant", f"From my notes: {memory}", written_at) for memory in over])
        searchable = f", and {len(over)} over their caps as notes that recall finds" * bool(over)
        self._carried.append(f"memories: {len(self._memories) - len(over)} as facts of chat {chat}{searchable}")


def _carry_telegram(home: Home) -> None:
    blocks = ("telegram", "platforms.telegram", "platforms.telegram.extra", "gateway.platforms.telegram")

    def ids(variable: str, key: str) -> list[int]:
        found = []
        for value in (home.take_variable(variable), *(home.take(f"{block}.{key}") for block in blocks)):
            for word in re.findall(r"[^\s,]+", ",".join(map(str, as_list(value)))):
                if re.fullmatch(r"-?\d+", word):
                    found.append(int(word))
                else:
                    home.left_out.append(f"'{word}' in {variable} (only ids are allowed here)")
        return found

    home.carry_secret("TELEGRAM_BOT_TOKEN")
    if token := home.take("platforms.telegram.token"):
        home.draft.secrets.setdefault("TELEGRAM_BOT_TOKEN", str(token))
    api_url = str(home.take("platforms.telegram.extra.base_url") or "").removesuffix("/bot")
    home.adopt("telegram.api_url", api_url, "platforms.telegram.extra.base_url")
    users = dict.fromkeys([*ids("TELEGRAM_ALLOWED_USERS", "allow_from"), *_paired_users(home.folder)])
    owner = home.take_variable("TELEGRAM_HOME_CHANNEL")
    home.adopt("telegram.allowed_users", sorted(users, key=lambda user: str(user) != owner), "TELEGRAM_ALLOWED_USERS")
    groups = dict.fromkeys(ids("TELEGRAM_GROUP_ALLOWED_CHATS", "group_allowed_chats"))
    home.adopt("telegram.allowed_groups", list(groups), "TELEGRAM_GROUP_ALLOWED_CHATS")


def _paired_users(folder: Path) -> list[int]:
    users = []
    for path in (folder / name / "telegram-approved.json" for name in ("platforms/pairing", "pairing")):
        try:
            users += [int(user) for user in json.loads(_read(path) or "{}")]
        except (TypeError, ValueError):
            raise InputError(f"{path} is not a list of approved users") from None
    return users


def _carry_persona(home: Home) -> None:
    soul = _STOCK_PERSONA.sub("", re.sub(r"<!--.*?-->", "", _read(home.folder / "SOUL.md"), flags=re.DOTALL))
    parts = [text for part in (soul, home.take("agent.system_prompt")) if (text := str(part or "").strip())]
    if parts:
        home.adopt("system_prompt", persona := "\n\n".join([*parts, _FOR_SPEECH]), "SOUL.md")
        advice = "; it goes with every request, so shorten it" * (len(persona) > _LONG_PERSONA_CHARS)
        home.changed.append(f"the persona is now system_prompt, with a line added about speaking{advice}")


def _carry_mcp_servers(home: Home) -> None:
    for name, given in as_block(home.take("mcp_servers")).items():
        source, block = f"mcp_servers.{name}", dict(as_block(given))
        # Without its filter, a server would offer tools that the user had chosen to hide.
        if not block.pop("enabled", True) or block.get("tools") or block.get("auth") or block.get("transport") == "sse":
            home.left_out.append(f"{source} (it is disabled, or needs a tool filter, OAuth or SSE)")
            continue
        server = home.fit(block, McpServerConfig, source)
        for key in server.keys() & {"env", "headers"}:
            values = as_block(server[key]).items()
            server[key] = {inner: home.move_to_secrets(value, str(name), str(inner)) for inner, value in values}
        home.adopt(f"tools.mcp_servers.{plain_name(name)}", server, source)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text", fix="Save it as UTF-8.") from None

"""The tools that set, list and cancel reminders."""

from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.errors import InputError
from voicegw.exchange import Json
from voicegw.storage.database import Database
from voicegw.think import ledger, prompting, reminders
from voicegw.think.reminders import Reminder
from voicegw.think.schedule import Repeat, parse_time
from voicegw.think.tool import Action, Change, Outcome, Scope, Tool, by_id, optional_text, required_text, strings
from voicegw.think.values import Question
from voicegw.think.wording import occasion, say

MAX_REMINDERS = 100
MAX_TEXT_CHARS = 500
_CLOCK_SLACK_S = 5
_NO_REPEAT = ("", "none", "never", "once", "no", "null")  # what models write rather than leave it out


class ReminderTools:
    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self.actions: dict[str, Action] = {"remind": self._set, "cancel_reminder": self._cancel}
        self.tools = [
            Tool(
                "remind",
                "Set a reminder.",
                strings(
                    "text",
                    "at",
                    text="What to say then, in the user's language",
                    at="ISO 8601 local time, no zone",
                    repeat="daily, weekdays, weekly, monthly, yearly or like 'every 8 hours'",
                ),
                self._resolve_set,
            ),
            Tool("list_reminders", "List reminders with their ids.", strings(), self._list),
            Tool("cancel_reminder", "Cancel a reminder.", by_id(), self._resolve_cancel),
        ]

    def _zone(self, scope: Scope) -> ZoneInfo:
        return self._config.zone(scope.question.settings)

    async def _resolve_set(self, arguments: Json, scope: Scope) -> Change:
        # The model's "now" is when the user asked, so a turn that was held up sets a late reminder rather than none.
        zone, now = self._zone(scope), scope.question.time
        text, repeat_text = required_text(arguments, "text"), optional_text(arguments, "repeat")
        if len(text) > MAX_TEXT_CHARS:
            raise InputError(f"text may have at most {MAX_TEXT_CHARS} characters")
        first = parse_time(required_text(arguments, "at"), zone, now)
        repeat = None if repeat_text.lower() in _NO_REPEAT else Repeat.parse(repeat_text)
        details = {
            "text": text,
            "due_at": _first_due(first, repeat, now, zone),
            "repeat": str(repeat) if repeat else None,
            "first_local": first.replace(tzinfo=None).isoformat(),
        }
        ask = say(scope.language, "remind?", reminder=self._described(details, scope))
        return Change("remind", details, ask if scope.question.doubtful else None)

    async def _set(self, details: Json, scope: Scope, key: str) -> Outcome:
        reminder_id = await self._database.write(_add_once, scope.question, details, key)
        await self._database.flush()
        described = self._described(details, scope)
        text = f"Set, with id {reminder_id}: {described}" if reminder_id else f"Set: {described}"
        return Outcome(text, [say(scope.language, "reminder set", reminder=described)])

    def _described(self, details: Json, scope: Scope) -> str:
        return occasion(details["text"], details["due_at"], details["repeat"], self._zone(scope), scope.language)

    async def _list(self, _arguments: Json, scope: Scope) -> Outcome:
        listed = await self._database.read(reminders.list_reminders, scope.question.chat)
        lines = [f"id {reminder.id}: {reminders.describe(reminder, self._zone(scope))}" for reminder in listed]
        return Outcome("\n".join(lines) or "There are no reminders.")

    async def _resolve_cancel(self, arguments: Json, scope: Scope) -> Change:
        for reminder in await self._database.read(reminders.list_reminders, scope.question.chat):
            if str(reminder.id) == str(arguments.get("id")):
                described = reminders.describe(reminder, self._zone(scope), scope.language)
                ask = say(scope.language, "cancel?", reminder=described) if scope.question.doubtful else None
                return Change("cancel_reminder", {"id": reminder.id, "described": described}, ask)
        raise InputError("no reminder has that id; list_reminders shows them")

    async def _cancel(self, details: Json, scope: Scope, _key: str) -> Outcome:
        await self._database.write(reminders.cancel_reminder, scope.question.chat, details["id"])
        return Outcome("Cancelled.", [say(scope.language, "cancelled", reminder=details["described"])])


def _first_due(first: datetime, repeat: Repeat | None, now: float, zone: ZoneInfo) -> float:
    earliest = now - _CLOCK_SLACK_S
    if repeat:
        return repeat.next_after(earliest, first)
    if first.timestamp() < earliest:
        raise InputError(f"that time has passed. {prompting.clock(now, zone)}")
    return first.timestamp()


def _add_once(connection: Connection, question: Question, details: Json, key: str) -> int | None:
    """The reminder's id, or None if an earlier run added it and it has since rung."""

    def is_same(reminder: Reminder) -> bool:
        wanted = (question.user_id, details["text"], details["due_at"], details["repeat"])
        return (reminder.user_id, reminder.text, reminder.due_at, reminder.repeat) == wanted

    is_first_run = ledger.begin_run(connection, question.chat, key)
    listed = reminders.list_reminders(connection, question.chat)
    if same := next(filter(is_same, listed), None):  # /retry asks again under a new key
        return same.id
    if not is_first_run:
        return None
    if len(listed) >= MAX_REMINDERS:
        raise InputError(f"this chat has its limit of {MAX_REMINDERS} reminders; one must be cancelled first")
    return reminders.add_reminder(connection, question.chat, question.user_id, **details)

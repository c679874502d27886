import asyncio
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.standins.groq import Reply, calling
from voicegw.exchange import ChatSettings
from voicegw.think import reminder_tools, reminders

KOLKATA, DUBAI = ZoneInfo("Asia/Kolkata"), ZoneInfo("Asia/Dubai")


def at(text, zone=KOLKATA):
    return datetime.fromisoformat(text).replace(tzinfo=zone).timestamp()


NOW = at("2027-01-02T12:00")


@pytest.fixture
def remind(bot, groq):
    async def ask(said="Remind me.", fields=None, **arguments):
        groq.script(calling("remind", **{"text": "Water the tulsi", "at": "2027-01-03T08:00"} | arguments))
        return await bot.ask(said, time=NOW, **fields or {})

    return ask


def take(database, moment):
    return database.write(reminders.take_due, at(moment), lambda _: KOLKATA)


async def test_the_day_time_and_zone_are_confirmed_by_code(remind):
    answer = await remind(at="2027-01-03T02:30:00Z", repeat="none")
    assert answer.confirmations == ("Reminder set: Water the tulsi — Sunday 3 January 2027, 08:00 (Asia/Kolkata)",)


@pytest.mark.parametrize(("said", "language"), [("ഓർമ്മിപ്പിക്കൂ", None), ("Remind me", "ml")])
async def test_the_confirmation_follows_the_chats_language_and_zone(bot, remind, said, language):
    settings = ChatSettings(language=language, timezone="Asia/Dubai")
    answer = await remind(said, {"settings": settings}, text="മരുന്ന്", repeat="daily")
    assert answer.confirmations == ("റിമൈൻഡർ വെച്ചു: മരുന്ന് — 2027 ജനുവരി 3, ഞായർ, 08:00 (Asia/Dubai), എല്ലാ ദിവസവും",)
    assert (await bot.reminders())[0].due_at == at("2027-01-03T08:00", DUBAI)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [({"at": "2027-01-02T11:59"}, "has passed"), ({"text": "x" * 501}, "at most"), ({"repeat": "often"}, "daily")],
)
async def test_a_bad_reminder_is_refused(bot, remind, results, arguments, reason):
    assert not (await remind(**arguments)).confirmations
    assert reason in results()[0] and not await bot.reminders()


async def test_a_repeat_whose_hour_has_passed_starts_at_the_next_one(bot, remind):
    await remind(at="2027-01-02T08:00", repeat="weekdays")
    assert (await bot.reminders())[0].due_at == at("2027-01-04T08:00")


async def test_a_chat_has_a_cap(bot, remind, results, monkeypatch):
    monkeypatch.setattr(reminder_tools, "MAX_REMINDERS", 1)
    await remind()
    assert not (await remind(text="Another")).confirmations
    assert "limit" in results()[-1] and len(await bot.reminders()) == 1


async def test_asking_again_sets_no_twin(bot, groq, remind):
    await remind()
    groq.script(Reply(tool_calls=[("remind", {"text": "Water the tulsi", "at": "2027-01-03T08:00"})] * 2))
    assert len((await bot.ask("Again", time=NOW)).confirmations) == 1
    assert len(await bot.reminders()) == 1


async def test_a_reminder_cancelled_and_set_again_in_one_turn_exists(bot, groq):
    setting = calling("remind", text="Tea", at="2027-01-03T08:00")
    groq.script(setting, calling("cancel_reminder", id=1), setting)
    await bot.ask("Go", time=NOW)
    assert [reminder.id for reminder in await bot.reminders()] == [2]


async def test_a_reminder_that_rang_before_its_turn_resumed_is_not_set_again(bot, groq, database):
    groq.script(calling("remind", text="Tea", at="2027-01-02T12:01"))
    question, steps = bot.question("Go", time=NOW), bot.Steps(dies_at=2)
    with pytest.raises(bot.Killed):
        await bot.run(question, steps)
    assert len(await take(database, "2027-01-02T13:00")) == 1
    assert (await bot.run(question, steps)).confirmations and not await bot.reminders()


async def test_listing_and_cancelling_stay_within_the_chat(bot, groq, remind, results):
    await remind(repeat="weekly")
    [reminder] = await bot.reminders()
    groq.script(calling("list_reminders"), calling("cancel_reminder", id=reminder.id))
    await bot.ask("Cancel it", chat="7")
    assert results()[0] == "There are no reminders." and await bot.reminders() == [reminder]
    groq.script(calling("list_reminders"), calling("cancel_reminder", id=reminder.id))
    answer = await bot.ask("Cancel it")
    assert results()[-2] == f"id {reminder.id}: {reminders.describe(reminder, KOLKATA)}"
    assert answer.confirmations[0].endswith("08:00 (Asia/Kolkata), every week") and not await bot.reminders()


async def test_each_rings_once_and_late_rather_than_never(bot, remind, database):
    await remind()
    await remind(text="Pills", repeat="daily")
    await remind(text="Drops", repeat="every 5 hours")
    assert await take(database, "2027-01-03T07:59") == []
    takers = await asyncio.gather(*(take(database, "2027-01-13T09:00") for _ in range(4)))
    assert [reminder.text for taken in takers for reminder in taken] == ["Water the tulsi", "Pills", "Drops"]
    assert [reminder.due_at for reminder in await bot.reminders()] == [at("2027-01-13T13:00"), at("2027-01-14T08:00")]
    assert await database.read(reminders.next_due_at) == at("2027-01-13T13:00")


async def test_repeats_follow_a_new_zone_and_single_reminders_keep_their_instant(bot, remind, database):
    await remind()
    await remind(repeat="daily")
    await database.write(reminders.follow_zone, "42", DUBAI, NOW)
    assert [each.due_at for each in await bot.reminders()] == [at("2027-01-03T08:00"), at("2027-01-03T08:00", DUBAI)]


async def test_removing_a_user_stops_only_their_reminders(bot, remind, database):
    await remind()
    await remind(fields={"user_id": 7})
    await database.write(reminders.cancel_for_user, 7)
    assert [reminder.user_id for reminder in await bot.reminders()] == [42]

import time

from tests.gateway import FRIEND, GROUP, NOTE, OWNER, STRANGER, TOMORROW, until
from tests.standins.groq import calling
from tests.standins.telegram import BOT
from voicegw.config.telegram import TelegramConfig
from voicegw.telegram import access


def start_command(link):
    return f"/start {link.strip().rpartition('=')[2]}"


async def test_a_stranger_gets_one_line_and_reaches_no_provider(bot):
    bot.telegram.send_voice(STRANGER, NOTE)
    bot.telegram.send_text(STRANGER, "Let me in")
    await bot.chat("/start")
    assert await until(lambda: bot.telegram.texts(STRANGER)) == ["This bot is private. Your id is 99."]
    assert not bot.groq.chats and not bot.groq.transcriptions and not bot.telegram.calls("getFile")


async def test_a_link_pairs_the_owner_who_invites_and_removes(gateway):
    await gateway.start(telegram={"allowed_users": []})
    path = gateway.data_dir / "pairing-link.txt"
    pairing = start_command(await until(lambda: path.exists() and path.read_text()))
    assert path.stat().st_mode & 0o077 == 0 and pairing.split()[1] not in gateway.log
    assert (await gateway.chat(pairing)).text.startswith("Hello!")
    assert "private" in (await gateway.chat(pairing, STRANGER)).text

    await gateway.chat(start_command((await gateway.chat("/invite")).text), FRIEND)
    gateway.groq.script(calling("remind", text="Tea", at=TOMORROW))
    assert "Tea" in (await gateway.chat("Remind me", FRIEND)).text
    assert "Only the bot's owner" in (await gateway.chat("/invite", FRIEND)).text
    await gateway.press(await gateway.chat("/remove"), f"User{FRIEND}")
    assert "private" in (await gateway.chat("Still here?", FRIEND)).text
    await gateway.chat(f"/invite {FRIEND}")
    assert "No reminders" in (await gateway.chat("/reminders", FRIEND)).text
    await until(lambda: not path.exists())


async def test_after_five_wrong_codes_even_the_right_one_fails(bot):
    invitation = start_command((await bot.chat("/invite")).text)
    for guess in range(5):
        bot.telegram.send_text(STRANGER, f"/start guess{guess}")
    bot.telegram.send_text(STRANGER, invitation)
    assert (await bot.chat(invitation, 77)).text.startswith("Hello!")
    assert await until(lambda: bot.telegram.texts(STRANGER)) == ["This bot is private. Your id is 99."]


def test_a_code_expires(database, monkeypatch):
    with database.writing() as connection:
        code, later = access.issue_code(connection, makes_owner=False), time.time() + access.CODE_LIFETIME_S + 1
        monkeypatch.setattr(time, "time", lambda: later)
        assert not access.redeem_code(connection, TelegramConfig(), code, FRIEND, "Late")


async def test_a_group_hears_from_the_bot_only_when_an_allowed_user_addresses_it(bot):
    await bot.chat("My salary is private.")
    bot.telegram.send_text(GROUP, "Lunch, anyone?", OWNER)
    bot.telegram.send_voice(GROUP, NOTE, OWNER)
    bot.telegram.send_text(GROUP, "@test_voice_bot hi", STRANGER)
    bot.telegram.send_text(-777, "@test_voice_bot hi", OWNER)
    topic = {"message_thread_id": 5, "is_topic_message": True}
    answer = await bot.chat("About the picnic", GROUP, FRIEND, reply_to_message={"from": BOT, "text": "Hi"}, **topic)
    await bot.chat("@test_voice_bot what of my salary and that picnic?", GROUP, OWNER)
    _, in_topic, in_general = bot.groq.chats
    assert answer.fields["message_thread_id"] == "5" and f"User{FRIEND}" in in_topic.prompt
    assert "is private" not in in_general.prompt and "About the picnic" not in in_general.prompt

    await bot.chat("/listen all", GROUP, OWNER)
    await bot.answer_to(lambda: bot.telegram.send_voice(GROUP, NOTE, FRIEND), GROUP)
    assert len(bot.groq.transcriptions) == 1


async def test_a_group_keeps_its_history_when_telegram_renumbers_it(bot):
    await bot.chat("@test_voice_bot we meet at the jetty", GROUP, OWNER)
    bot.telegram.send(GROUP, STRANGER, migrate_to_chat_id=-2000)
    await bot.chat("@test_voice_bot where?", -2000, OWNER)
    assert "jetty" in bot.groq.chats[-1].prompt

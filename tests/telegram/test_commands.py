import json
import time
from datetime import UTC, datetime

from tests.gateway import FRIEND, NOTE, OWNER, until
from tests.standins.groq import FOREVER, SMALL, Heard, Reply, calling


async def test_every_published_command_answers_without_the_model_in_both_languages(gateway):
    await gateway.start(telegram={"allowed_users": list(range(100, 200))})
    english, malayalam = await until(lambda: (calls := gateway.telegram.calls("setMyCommands"))[1:] and calls)
    assert malayalam.fields["language_code"] == "ml"
    for user, entry in enumerate(english.fields["commands"], 100):
        in_english = await gateway.chat(f"/{entry['command']}", user)
        await gateway.chat("/language malayalam", user)
        in_malayalam = await gateway.chat(f"/{entry['command']}", user)
        assert in_english.text[0].isascii() and in_malayalam.text != in_english.text, entry
    assert not gateway.groq.chats and not gateway.logged("turn_failed")


async def test_settings_change_by_button_or_by_typing(bot):
    menu = await bot.press(await bot.chat("/voice"), "Always")
    assert menu.method == "editMessageText" and "✓ Always" in menu.buttons
    assert "✓ 1.2×" in (await bot.chat("/voice male 1.2x")).buttons
    await bot.chat("Typed, and yet spoken")
    await until(lambda: bot.telegram.calls("sendVoice"))
    assert bot.telegram.calls("answerCallbackQuery")

    assert "Europe/Berlin" in (await bot.chat("/timezone berlin", FRIEND)).text
    await bot.press(await bot.chat("/model", FRIEND), SMALL)
    await bot.chat("Hi", FRIEND)
    assert bot.groq.chats[-1].model == SMALL and "Europe/Berlin" in bot.groq.chats[-1].prompt
    assert SMALL in (await bot.chat("/status", FRIEND)).text
    assert "llm" in (await bot.chat("/timings", FRIEND)).text


async def test_new_keeps_facts_and_resume_brings_the_conversation_back(bot):
    bot.groq.script(calling("remember", fact="Allergic to prawns"))
    for text in ("Mind my allergy.", "/new", "Dinner?", "/resume", "Lunch?"):
        await bot.chat(text)
    dinner, lunch = bot.groq.chats[-2:]
    assert "prawns" in dinner.prompt and "Mind my" not in dinner.prompt and "Mind my" in lunch.prompt
    assert "prawns" not in (await bot.press(await bot.chat("/memory"), "prawns")).text


async def test_stop_does_not_wait_and_retry_asks_again(bot):
    bot.groq.script(Reply("Never", delay_s=FOREVER), Reply("First try."), Reply("Second try."))
    bot.telegram.send_text(OWNER, "A slow one")
    await until(lambda: bot.groq.chats)
    assert (await bot.chat("/stop")).text.startswith("Stopped")
    assert (await bot.chat("/retry")).text == "First try."
    assert (await bot.chat("/retry")).text == "Second try."
    assert "First try" not in bot.groq.chats[-1].prompt and bot.groq.chats[-1].prompt.count("A slow one") == 1


async def test_forget_asks_first_then_leaves_no_byte_and_spares_other_chats(bot):
    await bot.chat("Keep madagascar", FRIEND)
    bot.groq.script(calling("remember", fact="Lives in zanzibar"))
    await bot.chat("I live in zanzibar")
    await bot.chat("More zanzibar", message_thread_id=3, is_topic_message=True)
    assert json.loads((await bot.chat("/export")).upload.splitlines()[0])["text"] == "I live in zanzibar"

    def stored():
        return b"".join(path.read_bytes() for path in bot.data_dir.rglob("*") if path.is_file())

    question = await bot.chat("/forget")
    assert b"zanzibar" in stored()
    assert "Backups" in (await bot.press(question, "Erase")).text
    assert b"zanzibar" not in stored() and b"madagascar" in stored()


async def test_a_reminder_is_confirmed_and_fires_once_aloud_after_a_kill(bot):
    at = datetime.fromtimestamp(time.time() + 3, UTC).isoformat()
    bot.groq.script(calling("remind", text="Water the tulsi", at=at))
    assert "Asia/Kolkata" in (await bot.chat("Remind me soon")).text
    await until(lambda: bot.logged("reply"))
    await bot.kill()
    await bot.start()
    await until(lambda: bot.telegram.calls("sendVoice"))
    assert "No reminders" in (await bot.chat("/reminders")).text
    assert bot.spoken == ["Reminder: Water the tulsi"] and len(bot.telegram.calls("sendVoice")) == 1


async def test_a_fact_from_a_doubtful_transcript_waits_for_a_button(bot):
    bot.groq.heard = Heard("എനിക്ക് ചെമ്മീൻ അലർജിയാണ്", "Malayalam")
    bot.groq.script(calling("remember", fact="Allergic to prawns"))
    assert "⚠️" in (await bot.answer_to(lambda: bot.telegram.send_voice(OWNER, NOTE))).text
    (asking,) = await until(lambda: [call for call in bot.telegram.calls("sendMessage") if call.buttons])
    assert "prawns" not in (await bot.chat("/memory")).text
    await bot.press(asking, "ശരി")
    assert "prawns" in (await bot.chat("/memory")).text
    assert "no longer open" in (await bot.press(asking, "ശരി")).text


async def test_the_owner_alone_teaches_a_pronunciation(bot):
    assert "Only the bot's owner" in (await bot.chat("/pronounce Zork സോർക്ക", FRIEND)).text
    await bot.chat("/pronounce Zork സോർക്ക")
    bot.groq.reply = "എന്റെ പേര് Zork ആണ്."
    bot.telegram.send_voice(OWNER, NOTE)
    assert await until(lambda: bot.spoken) == ["എന്റെ പേര് സോർക്ക ആണ്."]

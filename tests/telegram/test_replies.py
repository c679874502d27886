from tests.gateway import FIXTURES, FRIEND, NOTE, OWNER, until
from tests.standins.groq import KEY, REASONING, Heard, Reply, unavailable
from tests.standins.telegram import TOKEN


async def test_a_voice_note_gets_text_and_voice_and_a_log_line_with_no_words(bot):
    bot.groq.heard, bot.groq.reply = Heard("Where is the jackfruit?"), "**Behind** the house."
    text = await bot.answer_to(lambda: bot.telegram.send_voice(OWNER, NOTE))
    (line,) = await until(lambda: bot.logged("reply"))
    (voice,) = bot.telegram.calls("sendVoice")
    assert text.text == "Where is the jackfruit?\nBehind the house."
    assert [entity["type"] for entity in text.fields["entities"]] == ["blockquote", "bold"]
    assert voice.upload.startswith(b"OggS") and int(voice.fields["duration"]) > 0
    assert bot.spoken == ["Behind the house."]
    assert bot.telegram.calls("sendChatAction")[0].fields["action"] == "record_voice"
    assert abs(sum(line["stages_ms"].values()) - line["total_ms"]) < 1
    assert not any(private in bot.log for private in ("jackfruit", "house", TOKEN, KEY, REASONING))


async def test_history_survives_a_restart_and_stays_in_its_chat(bot):
    await bot.chat("I like jackfruit.")
    assert await bot.stop() == 0
    await bot.start()
    await bot.chat("And?", reply_to_message={"text": "Mangoes are ripe."})
    await bot.chat("And?", FRIEND)
    _, mine, theirs = bot.groq.chats
    assert "jackfruit" in mine.prompt and "Mangoes are ripe" in mine.prompt
    assert "jackfruit" not in theirs.prompt
    assert not bot.telegram.calls("sendVoice")


async def test_bad_input_gets_a_notice_and_no_model_call(bot):
    telegram, silence = bot.telegram, (FIXTURES / "silence.ogg").read_bytes()
    huge = telegram.file(b"", file_size=30 * 2**20)
    for chat, content, notice in [
        (OWNER, {"voice": telegram.file(silence)}, "hear any words"),
        (OWNER, {"voice": telegram.file(b"not audio" * 99)}, "record it again"),
        (OWNER, {"sticker": {}}, "only take text and audio"),
        (FRIEND, {"audio": huge}, "20 MB"),
        (FRIEND, {"audio": telegram.file(bytes(21 * 2**20), file_size=0)}, "20 MB"),
    ]:
        telegram.send(chat, **content)
        known = len(telegram.texts(chat))
        await until(lambda: len(telegram.texts(chat)) > known)  # noqa: B023
        assert notice in telegram.texts(chat)[-1]
    assert not bot.groq.chats
    assert bot.logged("reply")[0]["outcome"] == "no_speech_error"


async def test_text_streams_as_a_draft_and_a_refused_draft_harms_nothing(bot):
    bot.groq.reply = Reply(["Slowly ", "written ", "words."], chunk_delay_s=0.4)
    assert (await bot.chat("Hi")).text == "Slowly written words."
    assert bot.telegram.calls("sendMessageDraft")[0].text.startswith("Slowly")
    bot.telegram.refuse("sendMessageDraft", 429, "Too Many Requests: retry after 600", retry_after=600)
    assert (await bot.chat("Again")).text == "Slowly written words."
    assert len(bot.telegram.refused) == 1


async def test_a_long_reply_is_split_and_nothing_is_lost(bot):
    bot.groq.reply = [" ".join(f"Line{n} is **bold** 🙂." for n in range(400))]
    bot.telegram.send_text(OWNER, "Everything, please.")
    await until(lambda: "Line399" in "".join(bot.telegram.texts(OWNER)))
    assert " ".join(bot.telegram.texts(OWNER)) == " ".join(f"Line{n} is bold 🙂." for n in range(400))


async def test_a_cut_stream_is_neither_shown_nor_spoken(bot):
    bot.groq.script(Reply("A false start. And then", breaks="close"), Reply("The real answer."))
    bot.telegram.send_voice(OWNER, NOTE)
    await until(lambda: bot.logged("reply"))
    assert bot.telegram.texts(OWNER) == ["Hello there.\nThe real answer."]
    assert len(bot.telegram.calls("sendVoice")) == 1


async def test_after_every_model_fails_a_button_retries_without_speaking_again(gateway):
    await gateway.start(llm={"timeout": 0.5}, telegram={"owner": FRIEND})
    gateway.groq.reply = unavailable()
    assert "മോഡലുമായി" in (await gateway.chat("നാളെ മഴ പെയ്യുമോ?")).text
    notice = await gateway.answer_to(lambda: gateway.telegram.send_voice(OWNER, NOTE))
    gateway.groq.reply = "Back again."
    assert (await gateway.press(notice, "Try again")).text == "Hello there.\nBack again."
    await until(lambda: gateway.telegram.calls("sendVoice"))
    assert len(gateway.groq.transcriptions) == 1

from tests.standins.groq import calling


async def test_a_fact_outlives_new_and_the_conversation_returns_only_by_recall(bot, groq, results):
    groq.script(calling("remember", fact="Allergic to prawns"))
    assert (await bot.ask("The scooter key is in the flask.")).confirmations == ("Remembered: Allergic to prawns",)
    await bot.memory.start_new("42")
    groq.script(calling("recall", query="scooter key"))
    await bot.ask("Where is my scooter key?")
    assert "prawns" in groq.chats[-2].prompt and "flask" not in groq.chats[-2].prompt
    assert "flask" in results()[0]


async def test_recall_sees_only_its_own_chat(bot, groq):
    await bot.ask("My salary is in the flask.")
    groq.script(calling("recall", query="salary"))
    await bot.ask("Salary?", chat="-1001:5")
    assert "flask" not in groq.chats[-1].prompt


async def test_a_fact_is_corrected_and_dropped_by_its_id(bot, groq):
    old = await bot.memory.remember("42", "Lives in Kochi")
    groq.script(calling("remember", fact="Lives in Thrissur", replaces=str(old.id)))
    answer = await bot.ask("I moved.")
    assert answer.confirmations == ("Forgotten: Lives in Kochi", "Remembered: Lives in Thrissur")
    [new] = await bot.memory.facts("42")
    groq.script(calling("forget", id=new.id))
    assert (await bot.ask("അത് മറന്നേക്കൂ")).confirmations == ("മറന്നു: Lives in Thrissur",)
    assert await bot.facts() == []


async def test_a_correction_over_the_cap_loses_nothing(bot, groq, results):
    old = await bot.memory.remember("42", "Lives in Kochi")
    groq.script(calling("remember", fact="long " * 500, replaces=old.id))
    assert not (await bot.ask("Go")).confirmations
    assert "at most" in results()[0] and await bot.facts() == ["Lives in Kochi"]

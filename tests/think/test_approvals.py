import pytest

from tests.standins.groq import Failure, Reply, calling
from voicegw.think import ledger


@pytest.fixture
async def approval(bot, groq):
    groq.script(calling("remember", fact="ചെമ്മീൻ അലർജി"))
    answer = await bot.ask("ഓർക്കൂ", doubtful=True)
    assert not answer.confirmations and not await bot.facts()
    return answer.approvals[0]


async def test_a_doubtful_fact_is_saved_only_after_the_button(bot, make_bot, approval, results):
    assert approval.description == "ഇത് ഓർത്തുവെക്കട്ടേ? ചെമ്മീൻ അലർജി"
    answer = await make_bot().press(approval)  # as after a restart
    assert answer.text == "All done." and answer.confirmations == ("ഓർത്തുവെച്ചു: ചെമ്മീൻ അലർജി",)
    assert await bot.facts() == ["ചെമ്മീൻ അലർജി"] and results()[-1].startswith("Saved")


async def test_declining_drops_it_even_when_the_model_is_down(bot, groq, approval):
    groq.reply = Failure(401, "Invalid API Key", "invalid_api_key")
    assert "ചെയ്തില്ല" in (await bot.press(approval, accepted=False)).confirmations[0]
    assert not await bot.facts()


async def test_the_model_cannot_slip_a_change_in_after_a_decline(bot, groq, approval):
    groq.script(calling("remember", fact="ചെമ്മീൻ അലർജി"))
    answer = await bot.press(approval, accepted=False)
    assert not await bot.facts() and answer.approvals[0].id != approval.id


async def test_an_approval_is_for_one_press_by_its_own_user_in_its_own_chat(bot, approval):
    claim = bot.thinker.claim
    assert not await claim("42", approval.id, 7, "a")
    assert not await claim("7", approval.id, 42, "b")
    assert await claim("42", approval.id, 42, "c") and await claim("42", approval.id, 42, "c")
    assert not await claim("42", approval.id, 42, "d")


async def test_an_approval_expires(bot, groq, monkeypatch):
    monkeypatch.setattr(ledger, "APPROVAL_LIFE_S", -1)
    groq.script(calling("remember", fact="Late"))
    [late] = (await bot.ask("Go", doubtful=True)).approvals
    assert not await bot.thinker.claim("42", late.id, 42, "a")


async def test_an_unclaimed_approval_settles_nothing(bot, approval):
    answer = await bot.run(bot.question(""), decision=(approval.id, True))
    assert answer.text == "That request is no longer open." and not await bot.facts()


async def test_doubt_holds_every_change_and_no_lookup(bot, groq, results):
    fact = await bot.memory.remember("42", "Likes tea")
    groq.script(calling("remind", text="Old", at="2040-01-01T09:00"))
    await bot.ask("Go")
    calls = [("forget", {"id": fact.id}), ("cancel_reminder", {"id": (await bot.reminders())[0].id})]
    groq.script(
        Reply(tool_calls=[*calls, ("remind", {"text": "New", "at": "2040-01-02T09:00"}), ("list_reminders", {})])
    )
    approvals = (await bot.ask("Go", doubtful=True)).approvals
    assert "Old" in results()[-1] and await bot.facts() and [each.text for each in await bot.reminders()] == ["Old"]
    assert approvals[2].description == "Set this reminder? New — Monday 2 January 2040, 09:00 (Asia/Kolkata)"
    for held in approvals:
        await bot.press(held)
    assert not await bot.facts() and [each.text for each in await bot.reminders()] == ["New"]


async def test_a_retried_transcript_is_still_doubtful(bot, groq, approval):
    retracted = await bot.memory.retract_last("42")
    groq.script(calling("remember", fact="Again"))
    assert (await bot.ask(retracted.text)).approvals
    assert groq.chats[-1].prompt.count("Unreliable") == 1

import pytest

from tests.memory.fakes import CHAT, Chat, tool_use
from voicegw.errors import InputError


async def test_new_keeps_facts_and_leaves_the_rest_to_search(chat):
    await chat.say("My scooter is turquoise.")
    fact = await chat.memory.remember(CHAT, "Allergic to prawns")
    await chat.chatter(30)
    await chat.settle()
    await chat.memory.start_new(CHAT)
    prompt = await chat.text("What colour is my scooter?")
    assert f"[{fact.id}] Allergic to prawns" in prompt
    assert "turquoise" not in prompt and "SUMMARY" not in prompt
    assert await chat.found("scooter") == ["My scooter is turquoise."]


async def test_resume_swaps_conversations_and_passes_over_empty_ones(chat):
    assert not await chat.memory.resume_previous(CHAT)
    await chat.say("About apples.")
    await chat.memory.start_new(CHAT)
    await chat.say("About boats.")
    await chat.memory.start_new(CHAT)
    await chat.memory.start_new(CHAT)
    for shown, hidden in [("boats", "apples"), ("apples", "boats"), ("boats", "apples")]:
        assert await chat.memory.resume_previous(CHAT)
        assert shown in await chat.text() and hidden not in await chat.text()


async def test_a_resumed_conversation_does_not_recall_the_one_between(chat):
    await chat.say("First.")
    await chat.memory.start_new(CHAT)
    await chat.say("My scooter is turquoise.")
    await chat.memory.resume_previous(CHAT)
    await chat.chatter(30)
    await chat.settle()
    assert "turquoise" not in await chat.text("What colour is my scooter?")


async def test_retry_takes_the_last_exchange_out_of_prompts_but_keeps_it(chat):
    assert await chat.memory.retract_last(CHAT) is None
    await chat.say("Keep this.")
    await chat.say("Name a fruit.", "Gherkin.", tools=tool_use("list"), speaker="Meera")
    asked = await chat.memory.retract_last(CHAT)
    assert (asked.text, asked.speaker) == ("Name a fruit.", "Meera")
    assert "Keep this." in await chat.text() and "Gherkin" not in await chat.text()
    await chat.chatter(30)
    await chat.settle()
    assert "Gherkin" not in await chat.text("Name a fruit.")
    assert b"Gherkin" in await chat.memory.export(CHAT)


async def test_facts_are_kept_once_and_ids_are_not_reused(chat):
    memory = chat.memory
    first = await memory.remember(CHAT, "Lives in\nKochi")
    assert await memory.remember(CHAT, " lives in kochi. ") == first
    assert not await memory.drop_fact("7", first.id) and not await memory.drop_fact(CHAT, 10**30)
    assert await memory.drop_fact(CHAT, first.id)
    second = await memory.remember(CHAT, "Lives in Kannur")
    assert second.id != first.id and await memory.facts(CHAT) == [second]
    assert "Kannur" not in await Chat(memory, "7").text()


@pytest.mark.parametrize(("text", "cause"), [(" ", "empty"), ("x" * 501, "500 characters")])
async def test_a_fact_must_be_of_a_sensible_length(chat, text, cause):
    with pytest.raises(InputError, match=cause):
        await chat.memory.remember(CHAT, text)


async def test_facts_stop_at_their_cap_and_all_show(chat):
    with pytest.raises(InputError, match="no room"):
        for number in range(100):
            await chat.memory.remember(CHAT, f"Fact {number} " + "is long " * 20)
    prompt, kept = await chat.text(), await chat.memory.facts(CHAT)
    assert len(kept) > 10 and all(fact.text in prompt for fact in kept)

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.groq import Failure, Reply, calling, too_large
from voicegw.errors import InputError, ProviderError, RequestTooLargeError
from voicegw.think.loop import MAX_CALLS_PER_ROUND
from voicegw.think.thinker import MAX_ROUNDS
from voicegw.think.tool import parse_arguments

BAD_KEY = Failure(401, "Invalid API Key", "invalid_api_key")


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("launch", "{}", "no tool of that name"),
        ("recall", '{"query": ', "not valid JSON"),
        ("recall", '{"query": "\\ud800"}', "not valid JSON"),
        ("recall", "[" * 5000, "not valid JSON"),
        ("recall", '["key"]', "JSON object"),
        ("recall", "", "query is required"),
        ("remember", '{"fact": ["a"]}', "must be a string"),
        ("forget", '{"id": 99999999999999999999999}', "no saved fact"),
        ("cancel_reminder", '{"id": null}', "no reminder"),
    ],
)
async def test_a_bad_call_goes_back_to_the_model_as_an_error(bot, groq, results, name, arguments, reason):
    groq.script(Reply(tool_calls=[(name, arguments)]))
    answer = await bot.ask("Go")
    assert answer.text == "All done." and not answer.confirmations
    assert results()[0].startswith("Error") and reason in results()[0]
    assert isinstance(json.loads(groq.chats[-1].messages[-2]["tool_calls"][0]["function"]["arguments"]), dict)


@given(st.text() | st.text('{}[]":,\\u0123 daNn'))
def test_any_arguments_give_an_object_or_an_input_error(written):
    try:
        assert isinstance(parse_arguments(written), dict)
    except InputError as error:
        assert "JSON" in str(error)


async def test_the_last_round_has_no_tools_and_must_answer(bot, groq):
    groq.reply = lambda chat: calling("list_reminders") if "tools" in chat.body else "Nothing is set."
    answer = await bot.ask("Go")
    assert answer.text == "Nothing is set." and len(groq.chats) == MAX_ROUNDS
    assert answer.usage.prompt_tokens == sum(chat.tokens for chat in groq.chats)


async def test_a_model_that_never_stops_calling_still_ends_in_text(bot, groq):
    groq.reply = calling("list_reminders")
    assert (await bot.ask("ഒന്ന് നോക്കൂ")).text == "എനിക്ക് മറുപടി പൂർത്തിയാക്കാൻ കഴിഞ്ഞില്ല."


async def test_calls_in_one_round_are_capped(bot, groq):
    groq.script(Reply(tool_calls=[("remember", {"fact": f"Fact {number}"}) for number in range(30)]))
    await bot.ask("Go")
    assert len(await bot.facts()) == MAX_CALLS_PER_ROUND


async def test_delegated_tasks_are_capped(bot, groq, results):
    groq.script(Reply(tool_calls=[("delegate", {"task": "Dig"})] * 5))
    await bot.ask("Go")
    assert [result.startswith("Error") for result in results()] == [False, False, False, True, True]


async def test_a_broken_stream_voids_only_its_own_round(bot, groq):
    groq.script(Reply("Let me look.", [("list_reminders", {})]), Reply("There are sev", breaks="close"), "None.")
    assert (await bot.ask("Any?")).text == "Let me look.\n\nNone."
    assert bot.heard.restarts == 1


async def test_a_refused_request_is_made_smaller(bot, groq):
    groq.request_limit = 3000
    assert (await bot.ask("word " * 4000)).text == "All done."
    assert groq.chats[0].tokens > 3000 > groq.chats[-1].tokens


async def test_a_request_that_cannot_shrink_fails(bot, groq):
    groq.reply = too_large(limit=50)
    with pytest.raises(RequestTooLargeError):
        await bot.ask("Hi")


async def test_a_failed_model_is_raised_when_nothing_was_changed(bot, groq):
    groq.script(calling("list_reminders"))
    groq.reply = BAD_KEY
    with pytest.raises(ProviderError):
        await bot.ask("Go")


async def test_a_change_is_still_confirmed_when_the_model_fails_after_it(bot, groq):
    groq.script(calling("remember", fact="Likes tea"))
    groq.reply = BAD_KEY
    answer = await bot.ask("Go")
    assert (answer.text, answer.confirmations) == ("I could not finish my answer.", ("Remembered: Likes tea",))


@pytest.mark.parametrize("dies_at", range(6))
async def test_a_kill_at_any_step_changes_nothing_twice(bot, groq, dies_at):
    old = await bot.memory.remember("42", "Likes coffee")
    calls = [
        ("remember", {"fact": "Likes tea", "replaces": old.id}),
        ("remind", {"text": "Tea", "at": "2040-01-01T09"}),
    ]
    groq.reply = lambda chat: "Done." if chat.messages[-1]["role"] == "tool" else Reply("One moment.", calls)
    question, steps = bot.question("Go"), bot.Steps(dies_at=dies_at)
    with pytest.raises(bot.Killed):
        await bot.run(question, steps)
    answer = await bot.run(question, steps)
    assert answer.text == "One moment.\n\nDone." and len(answer.confirmations) == 3
    assert await bot.facts() == ["Likes tea"] and len(await bot.reminders()) == 1
    requests = len(groq.chats)
    assert await bot.run(question, steps) == answer and len(groq.chats) == requests <= 3

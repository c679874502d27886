import json
from itertools import pairwise

import pytest

from tests.memory.fakes import CHAT, START, Chat, FakeModel, backlog, tool_use
from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.memory import Entry, estimate, import_entries
from voicegw.memory.evaluation.run import prefix_reuse
from voicegw.providers.chat.interface import Usage


def size(prompt):
    texts = (m["content"] + json.dumps(m.get("tool_calls", ""), ensure_ascii=False) for m in prompt.messages)
    return sum(map(estimate, texts)) + prompt.max_output_tokens


def assert_strict_order(messages):
    roles = [message["role"] for message in messages]
    assert roles[:2] == ["system", "user"] and "system" not in roles[1:]
    allowed = {("user", "assistant"), ("assistant", "user"), ("assistant", "tool"), ("tool", "assistant")}
    assert set(pairwise(roles[1:])) <= allowed | {("tool", "tool")}
    called = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    assert called == [message["tool_call_id"] for message in messages if message["role"] == "tool"]


async def test_history_comes_first_and_the_time_last(chat):
    await chat.say("I grow jackfruit.", "Nice.")
    system, *rest = (await chat.prompt("What do I grow?")).messages
    assert system == {"role": "system", "content": "Be brief."}
    assert [message["content"] for message in rest[:2]] == ["I grow jackfruit.", "Nice."]
    assert rest[2]["content"].startswith("What do I grow?") and rest[2]["content"].endswith("It is noon.")


async def test_a_tiny_model_reads_the_users_words_last(open_memory):
    _, last = (await Chat(open_memory(FakeModel(context_length=2048))).prompt("What time is it?")).messages
    assert last["content"].endswith("It is noon.\n\nWhat time is it?")


async def test_recording_twice_with_one_key_stores_once(chat):
    for _ in range(2):
        await chat.memory.record(CHAT, "key", [Entry("user", "Once", START), Entry("assistant", "Yes", START)])
    assert (await chat.status()).turns == 2


@pytest.mark.parametrize("context_length", [1024, 2048, 7000])
@pytest.mark.parametrize("unit", ["word ", "മലയാളം ", '{"n":12},', "😀"])
async def test_it_fits_whatever_is_said(open_memory, summary_model, database, context_length, unit):
    summary_model.reply = ProviderError("down")
    import_entries(database, CHAT, backlog(60))
    chat = Chat(open_memory(FakeModel(context_length=context_length, max_output_tokens=200)))
    await chat.memory.remember(CHAT, "Keeps bees. " * 30)
    huge = unit * 20_000
    await chat.say(huge, huge, tools=tool_use(huge, arguments=json.dumps({"text": huge})))
    for prompt in (await chat.prompt(), await chat.prompt(huge, after=tool_use(huge, "call-2"))):
        assert size(prompt) <= context_length and prompt.max_output_tokens == 200
        assert_strict_order(prompt.messages)
        for call in (call for message in prompt.messages for call in message.get("tool_calls", ())):
            assert isinstance(json.loads(call["function"]["arguments"]), dict)


async def test_without_summaries_the_window_moves_in_rare_large_steps(chat, summary_model):
    summary_model.reply = ProviderError("down")
    prompts = []
    for number in range(80):
        await chat.chatter(1, first=number)
        prompts.append(await chat.prompt())
        assert f"Reply {number}." in prompts[-1].messages[-2]["content"]
        assert prompts[-1].messages[1]["content"].startswith("Remark 0.")
    steps = sum(old.messages[:-1] != new.messages[: len(old.messages) - 1] for old, new in pairwise(prompts))
    assert 2 <= steps <= 6
    assert prefix_reuse(prompts) > 0.9


async def test_a_larger_context_length_shows_more(open_memory, database):
    import_entries(database, CHAT, backlog(100))
    assert "Remark 10." in await Chat(open_memory(FakeModel(context_length=64_000))).text()
    assert "Remark 10." not in await Chat(open_memory()).text()


async def test_oversized_tool_output_is_clipped_and_kept_whole(chat):
    output = "HEAD," + "filler," * 9000 + '"door_code":"7391",' + "filler," * 9000 + "TAIL"
    shown = (await chat.prompt(after=tool_use(output))).messages[-1]["content"]
    assert shown.startswith("HEAD") and shown.endswith("TAIL") and "7391" not in shown
    await chat.say("Fetch it.", tools=tool_use(output))
    assert estimate(await chat.text()) < 500
    assert await chat.found("door code") == [output]
    assert "7391" in await chat.memory.recollect(CHAT, "door code")


async def test_odd_histories_become_strictly_alternating(chat):
    loose_call, loose_result = tool_use("lost", "a")[0], tool_use("stray", "b")[1]
    said = [Entry(role, role, START) for role in ("assistant", "assistant", "user", "user")]
    await chat.memory.record(CHAT, "odd", [*said, loose_call, loose_result, *tool_use("paired", "c")])
    messages = (await chat.prompt()).messages
    assert_strict_order(messages)
    assert [message["content"] for message in messages if message["role"] == "tool"] == ["paired"]


async def test_a_model_without_tools_sees_no_tool_messages(open_memory):
    model = FakeModel()
    model.supports_tools = False
    chat = Chat(open_memory(model))
    await chat.say("Fetch it.", "Done.", tools=tool_use("output"))
    messages = (await chat.prompt()).messages
    assert [sorted(message) for message in messages] == [["content", "role"]] * 4


async def test_speakers_are_named(chat):
    await chat.say("Lunch at one?", speaker="Meera")
    assert "Meera: Lunch at one?" in await chat.text()


async def test_text_that_no_database_takes_is_still_recorded(chat):
    await chat.say("null\0byte and half \ud83d a pair")
    assert "nullbyte and half ? a pair" in await chat.text()


async def test_reported_usage_corrects_the_estimate_for_that_chat_alone(chat):
    other, long = Chat(chat.memory, "7"), "മലയാളം " * 5000
    before = await chat.prompt(long)
    chat.memory.note_usage(before, Usage(prompt_tokens=3 * before.estimated_tokens))
    after = await chat.prompt(long)
    assert 3 * after.estimated_tokens + after.max_output_tokens <= 7000
    assert (await other.prompt(long)).messages == before.messages


@pytest.mark.parametrize("named_limit", [None, 1500, 100_000])
async def test_each_refusal_shrinks_the_request_until_it_cannot(chat, named_limit):
    await chat.chatter(12)
    sizes = [size(prompt := await chat.prompt())]
    while chat.memory.shrink(prompt, RequestTooLargeError("too large", limit_tokens=named_limit)):
        sizes.append(size(prompt := await chat.prompt()))
        assert prompt.messages[-1]["content"].startswith("Hello")
    assert 2 < len(sizes) < 10 and all(new < old for old, new in pairwise(sizes))
    assert sizes[1] <= (named_limit or sizes[0])

import asyncio
from contextlib import aclosing

import pytest

from tests.providers.asking import ALONE, TOOLS, ask, request, until
from tests.standins.groq import LARGE, ORGANISATION, SMALL, Failure, Reply, rate_limited, too_large
from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.providers.chat.building import summary_model
from voicegw.providers.chat.interface import ChatRequest, Restart, Usage, complete
from voicegw.providers.chat.wire import StreamReader
from voicegw.providers.client import Client

TOOL_USE_FAILED = {"message": "tool call validation failed: PRIVATE", "code": "tool_use_failed"}


async def test_text_streams_without_its_reasoning_and_with_its_usage(groq, build):
    groq.reply = Reply(["സുഖം", ", thanks."], cached_tokens=7)
    model = build()
    *deltas, completion = [event async for event in model.stream(request(model))]
    assert deltas == ["സുഖം", ", thanks."]
    assert (completion.text, completion.model, completion.is_cut) == ("സുഖം, thanks.", LARGE, False)
    assert (completion.usage.prompt_tokens, completion.usage.cached_tokens) == (groq.chats[0].tokens, 7)


async def test_text_arrives_before_the_stream_ends_and_leaving_closes_it(groq, build):
    groq.reply = Reply(["First."], breaks="hang")
    model = build()
    async with aclosing(model.stream(request(model))) as events:
        assert await anext(events) == "First."
    await until(lambda: groq.open_chats == 0)


async def test_cancelling_closes_the_stream_and_is_no_outage(groq, build, health):
    groq.script(Reply(delay_s=60))
    model = build()
    asking = asyncio.create_task(ask(model))
    await until(lambda: groq.chats)
    asking.cancel()
    await until(lambda: groq.open_chats == 0)
    assert (await ask(model)).model == LARGE
    assert not health.problems


async def test_tool_calls_come_whole(groq, build):
    groq.reply = Reply(tool_calls=[("recall", {"query": "key"}), ("clock", "")])
    calls = (await ask(build(), tools=TOOLS)).tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("recall", '{"query": "key"}'), ("clock", "{}")]
    assert groq.chats[0].body["tools"] == TOOLS


@pytest.mark.parametrize(
    "parts",
    [
        [(0, "a", "f", '{"x"'), (1, "b", "g", "{}"), (0, None, None, ": 1}")],
        [(0, "a", "f", '{"x": 1}'), (0, "b", "g", "{}")],
        [(0, None, "f", {"x": 1}), (1, None, "g", None)],
    ],
    ids=["interleaved", "one index", "no ids"],
)
def test_tool_calls_are_gathered_as_other_servers_send_them(parts):
    reader = StreamReader("m", 100)
    for index, call_id, name, arguments in parts:
        call = {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}
        reader.feed({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})
    calls = reader.finish()[-1].tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("f", '{"x": 1}'), ("g", "{}")]
    assert len({call.id for call in calls}) == 2


async def test_only_the_message_keys_that_groq_takes_are_sent(groq, build):
    message = {"role": "user", "content": "Hi \ud83d", "timestamp": 1, "reasoning_content": "x"}
    await complete(build(), ChatRequest([message], 100))
    assert groq.chats[0].messages == [{"role": "user", "content": "Hi ?"}]
    assert not {"tools", "tool_choice", "stream_options"} & groq.chats[0].body.keys()


@pytest.mark.parametrize(
    "fault",
    [
        Reply("Half an ans", breaks="close"),
        Reply("Half an ans", breaks="reset"),
        Reply("Half an ans", breaks={"error": {"message": "PRIVATE"}}),
        Reply("Half an ans", breaks={"error": TOOL_USE_FAILED | {"status_code": 400}}),
        Reply("Half an ans", breaks={"choices": [], "x_groq": {"error": "over_capacity"}}),
        Reply("Half an ans", breaks={"choices": "nonsense"}),
        Reply("Half an ans", finish_reason="length"),
        Reply("Half an ans", finish_reason="error"),
        Reply("", finish_reason="length"),
        Reply(tool_calls=[("recall", '{"que')], finish_reason="length"),
        Reply(" \n"),
        Reply("<think>Never closed"),
        Failure(400, **TOOL_USE_FAILED, extra={"failed_generation": "PRIVATE"}),
        Failure(498, "Flex tier", "capacity_exceeded"),
        Failure(502, "<html>Bad gateway</html>"),
    ],
)
async def test_a_broken_answer_is_voided_and_asked_for_again(groq, build, health, fault):
    groq.script(fault, "The whole answer.")
    completion = await ask(build())
    assert (completion.text, completion.model, completion.tool_calls) == ("The whole answer.", LARGE, ())
    assert not health.problems


async def test_a_long_answer_that_reaches_the_cap_is_kept_and_marked(groq, build):
    groq.reply = Reply(["word " * 900], finish_reason="length")
    completion = await ask(build())
    assert completion.is_cut and completion.text.endswith("word …") and len(groq.chats) == 1


async def test_an_answer_with_no_usage_is_still_whole(groq, build):
    groq.reply = Reply("Whole.", breaks={"choices": [{"delta": {}, "finish_reason": "stop"}]})
    completion = await ask(build())
    assert (completion.text, completion.usage) == ("Whole.", Usage())


async def test_a_redirect_is_not_followed(groq, other, build):
    groq.reply = Failure(307, headers={"location": f"{other.url}/chat/completions"})
    with pytest.raises(ProviderError, match="HTTP 307"):
        await ask(build())
    assert not other.chats


async def test_a_web_page_in_place_of_a_stream_points_at_the_address(groq, build):
    groq.reply = Failure(200, "<html>Welcome</html>")
    with pytest.raises(ProviderError, match="base_url"):
        await ask(build())


async def test_think_tags_split_across_chunks_are_never_yielded(groq, build):
    groq.reply = ["<th", "ink>Secret", " plan</thi", "nk>\n\nHel", "lo."]
    model = build()
    events = [event async for event in model.stream(request(model))]
    assert events[:-1] == ["Hel", "lo."] and Restart() not in events


async def test_a_request_over_the_minute_limit_is_handed_back_to_shrink(groq, build, health):
    groq.request_limit = 8000
    with pytest.raises(RequestTooLargeError) as raised:
        await ask(build(), "word " * 9000)
    assert raised.value.limit_tokens == 8000 and len(groq.chats) == 1 and not health.problems


async def test_an_output_limit_lowers_the_cap_for_good(groq, build):
    groq.script(too_large(1000, 2048, "output tokens per minute (OTPM)", status=429))
    model = build()
    await ask(model, max_output_tokens=2048)
    await ask(model, max_output_tokens=2048)
    assert [(chat.model, chat.output_cap) for chat in groq.chats] == [(LARGE, 2048), (LARGE, 800), (LARGE, 800)]
    assert model.max_output_tokens == 800


async def test_an_output_limit_that_no_cap_satisfies_ends(groq, build):
    groq.reply = too_large(1000, 2048, "output tokens per minute (OTPM)", status=429)
    with pytest.raises(ProviderError, match="OTPM"):
        await ask(build(llm=ALONE))
    assert len(groq.chats) == 2


async def test_a_model_that_takes_no_tools_is_asked_without_them(other, build):
    other.script(Failure(400, "gemma does not support tools", "api_error"))
    model = build(llm={"base_url": other.url, "model": "gemma"})
    assert (await ask(model, tools=TOOLS)).model == "gemma"
    assert "tools" not in other.chats[1].body and not model.supports_tools


@pytest.mark.parametrize(
    "fault",
    [
        rate_limited(9000),
        too_large(),
        Failure(400, **TOOL_USE_FAILED, extra={"failed_generation": "PRIVATE"}),
        Failure(400, "bad content: PRIVATE", "PRIVATE words"),
        Reply(breaks={"error": {"message": "PRIVATE"}}),
        Reply(breaks={"x_groq": {"error": "PRIVATE words"}}),
    ],
)
async def test_errors_hold_neither_the_organisation_nor_any_text(groq, build, fault):
    groq.reply = fault
    with pytest.raises(ProviderError) as raised:
        await ask(build(summary_model))
    assert SMALL in str(raised.value) and raised.value.__cause__ is None
    assert ORGANISATION not in str(raised.value) and "PRIVATE" not in str(raised.value)


async def test_one_connection_serves_transcription_reply_and_summary(groq, build, make_config):
    client = Client(make_config(**groq.config).endpoint("groq", "stt"))
    await (await client.sdk()).audio.transcriptions.create(file=("a.ogg", b"x"), model="whisper-large-v3")
    reply, summary = build(), build(summary_model)
    await ask(reply)
    await client.aclose()
    await ask(summary)
    assert len({received.connection for received in groq.transcriptions + groq.chats}) == 1


async def test_two_hundred_streams_run_at_once_and_stay_apart(groq, build):
    everyone = asyncio.Barrier(200)

    async def echo(received):
        await everyone.wait()
        return f"You said {received.messages[0]['content']}"

    groq.reply = echo
    model = build()
    answers = await asyncio.gather(*(ask(model, str(number)) for number in range(200)))
    assert [answer.text for answer in answers] == [f"You said {number}" for number in range(200)]

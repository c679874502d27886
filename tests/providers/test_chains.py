import asyncio

import pytest

from tests.providers.asking import ALONE, ask, request, until
from tests.standins.groq import LARGE, SMALL, Failure, GroqStandIn, Reply, limit_headers, rate_limited, unavailable
from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.providers.chat import outages, reply_chain
from voicegw.providers.chat.building import summary_model
from voicegw.providers.failures import ProviderTimeoutError


def asked(groq):
    return [chat.model for chat in groq.chats]


async def failure(model, **fields):
    with pytest.raises(ProviderError) as raised:
        await ask(model, **fields)
    return raised.value


async def test_a_dead_model_is_skipped_and_reported(groq, build, health):
    groq.replies[LARGE] = unavailable()
    model = build()
    assert [(await ask(model)).model for _ in range(2)] == [SMALL, SMALL]
    assert asked(groq) == [LARGE, LARGE, SMALL, SMALL]
    assert "503" in health.problems["llm", LARGE]


async def test_a_dead_model_is_probed_until_it_is_back(groq, build, health, monkeypatch):
    monkeypatch.setattr(outages, "FIRST_PROBE_S", 0.05)
    groq.script(*[unavailable()] * 3, model=LARGE)
    model = build()
    await ask(model, "Private words.")
    await until(lambda: not health.problems)
    assert (await ask(model)).model == LARGE
    assert not any("Private" in probe.prompt for probe in groq.chats_to(LARGE)[2:])


async def test_a_burst_too_long_for_the_rate_limit_waits_its_turn(groq, build, monkeypatch):
    monkeypatch.setattr(reply_chain, "_LIMIT_PATIENCE_S", 1.5)
    groq.script(rate_limited(wait_s=1, limit=600_000))
    model = build(llm=ALONE)
    first = asyncio.create_task(ask(model))
    await until(lambda: model._members[0].wait_s(request(model)))
    answers = await asyncio.gather(first, *(ask(model) for _ in range(20)))
    assert {answer.text for answer in answers} == {groq.reply}


async def test_a_retired_model_falls_back_at_once(groq, build, health):
    assert (await ask(build(llm={"model": "llama-3.3-70b-versatile"}))).model == SMALL
    assert len(groq.chats) == 2 and "retired" in health.problems["llm", "llama-3.3-70b-versatile"]


@pytest.mark.parametrize("fault", [Reply(delay_s=60), Reply("Half an ans", breaks="hang")], ids=["start", "stall"])
async def test_a_quiet_model_is_given_up_for_the_next(groq, build, fault):
    groq.replies[LARGE] = fault
    completion = await ask(build(llm={"stale_timeout_seconds": 0.3}))
    assert (completion.text, asked(groq)) == (groq.reply, [LARGE, SMALL])


@pytest.mark.parametrize("key", ["request_timeout_seconds", "timeout_seconds"])
async def test_a_trickling_model_meets_its_own_timeout(groq, build, key):
    groq.replies[LARGE] = Reply("word " * 2000, chunk_delay_s=0.05)
    assert (await ask(build(llm={key: 0.3}))).model == SMALL


async def test_the_whole_reply_has_one_deadline(groq, build):
    groq.reply = Reply("word " * 2000, chunk_delay_s=0.05)
    error = await failure(build(llm={"timeout": 0.3}))
    assert isinstance(error, ProviderTimeoutError) and error.retryable and not groq.chats_to(SMALL)


async def test_a_short_outage_of_every_model_is_ridden_out(groq, build):
    groq.script(*[unavailable()] * 7)
    assert (await ask(build())).text == groq.reply


async def test_a_long_outage_is_retryable_and_names_no_wait(groq, build):
    groq.replies = {LARGE: rate_limited(900), SMALL: unavailable()}
    model = build(llm={"timeout": 0.5})
    await model.warm()
    error = await failure(model)
    assert error.retryable and error.retry_after_s is None


async def test_a_server_that_is_not_running_falls_back_to_another(other, build, health):
    async with GroqStandIn() as stopped:
        pass
    llm = {"base_url": stopped.url, "model": "phi", "fallbacks": [{"base_url": other.url, "model": "phi"}]}
    assert (await ask(build(llm=llm))).model == "custom:phi"
    assert "cannot reach" in health.problems["llm", "phi"]


@pytest.mark.parametrize(
    "fault", [Failure(401, "Invalid API Key", "invalid_api_key"), Failure(403, "error code: 1010")]
)
async def test_a_refused_key_is_not_retried_and_works_again_once_accepted(groq, build, health, fault):
    groq.script(fault, fault)
    model = build()
    error = await failure(model)
    assert not error.retryable and "API key" in error.fix and len(groq.chats) == 2
    assert (await ask(model)).model == LARGE and ("llm", LARGE) not in health.problems


async def test_a_model_that_only_gives_empty_answers_is_asked_twice(groq, build):
    groq.reply = ""
    assert "empty" in str(await failure(build()))
    assert asked(groq) == [LARGE, LARGE, SMALL, SMALL]


async def test_a_short_429_is_waited_for(groq, build, health):
    groq.script(rate_limited(0.2))
    assert (await ask(build())).model == LARGE
    assert groq.chats[1].at - groq.chats[0].at >= 0.2 and not health.problems


async def test_a_longer_429_moves_replies_to_the_fallback_without_an_alert(groq, build, health):
    groq.script(rate_limited(40))
    model = build()
    await ask(model), await ask(model)
    assert asked(groq) == [LARGE, SMALL, SMALL] and not health.problems


async def test_spent_daily_quotas_name_the_shortest_wait_and_are_not_asked_again(groq, build, health):
    on = "tokens per day (TPD)"
    groq.replies = {LARGE: rate_limited(7200, on, 200_000), SMALL: rate_limited(900, on, 200_000)}
    model = build()
    for _ in range(2):
        error = await failure(model)
        assert error.retryable and 850 < error.retry_after_s <= 900
    assert len(groq.chats) == 2 and set(health.problems) == {("quota", LARGE), ("quota", SMALL)}


async def test_headers_that_show_an_empty_minute_hold_the_next_request(groq, build):
    groq.script(Reply("One.", headers=limit_headers(tokens_left=0, tokens_reset="2s")))
    model = build(llm=ALONE)
    await ask(model), await ask(model)
    assert groq.chats[1].at - groq.chats[0].at >= 2 * model.max_output_tokens / 8000


async def test_reply_and_summary_share_a_models_limit(groq, build):
    groq.replies = {LARGE: unavailable(), SMALL: rate_limited(900)}
    reply, summary = build(llm={"timeout": 0.3}), build(summary_model)
    assert (await failure(summary)).retry_after_s == 900
    await failure(reply)
    assert len(groq.chats_to(SMALL)) == 1


async def test_a_smaller_fallback_asks_for_a_smaller_prompt_instead_of_cutting_it(groq, other, build):
    groq.reply = unavailable()
    model = build(llm={"fallbacks": [{"base_url": other.url, "model": "gemma"}]})
    error = await failure(model, text="word " * 4000)
    assert isinstance(error, RequestTooLargeError) and error.limit_tokens == 4096 and not other.chats
    assert (await ask(model)).model == "gemma"


async def test_a_chat_may_prefer_a_fallback_or_a_listed_model(groq, build):
    qwen = "qwen/qwen3.8-27b"
    model = build(providers={"groq": groq.config["providers"]["groq"] | {"models": [qwen, "whisper-large-v3"]}})
    assert model.choices == [LARGE, SMALL, qwen]
    assert [(await ask(model, preferred_model=name)).model for name in (SMALL, qwen, "gone")] == [SMALL, qwen, LARGE]
    assert groq.chats[1].body["reasoning_format"] == "parsed"


@pytest.mark.parametrize("key", ["fallbacks", "fallback_chain"])
async def test_each_summary_model_is_tried_once(groq, build, health, key):
    groq.replies[SMALL] = Reply("Half a sum", breaks="close")
    assert (await ask(build(summary_model, auxiliary={"compression": {key: [LARGE]}}))).text == groq.reply
    assert asked(groq) == [SMALL, LARGE] and not health.problems


async def test_a_kept_connection_found_closed_does_not_cost_the_summary_its_try(groq, build):
    groq.script("First.", Reply(breaks="drop"), "Second.")
    model = build(summary_model)
    assert [(await ask(model)).text for _ in range(2)] == ["First.", "Second."]


async def test_a_summary_timeout_has_its_own_type(groq, build):
    groq.reply = Reply(delay_s=60)
    compression = {"timeout": 0.2, "fallbacks": [{"model": LARGE, "timeout": 0.3}]}
    assert isinstance(await failure(build(summary_model, auxiliary={"compression": compression})), ProviderTimeoutError)
    assert asked(groq) == [SMALL, LARGE]


async def test_probes_ask_each_model_and_name_the_ones_on_offer(groq, build):
    retired, fallback = build(llm={"model": "llama-3.1-8b-instant"}).probes()
    assert (retired.area, retired.is_fallback, fallback.subject, fallback.is_fallback) == ("llm", False, SMALL, True)
    with pytest.raises(ProviderError, match=f"llama-3.1-8b-instant was not found.*offers {LARGE}"):
        await retired.run()
    assert "answered" in await fallback.run()

import asyncio
import re
import time

import pytest
from sqlalchemy import delete, select, update

from tests.memory.fakes import CHAT, Chat, Gate, backlog, remark, tool_use, until
from tests.standins.groq import LARGE, SMALL, Failure, GroqStandIn
from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.health import Health
from voicegw.memory import Memory, estimate, import_entries
from voicegw.memory.compression import compressor
from voicegw.providers.chat import building
from voicegw.providers.failures import ProviderTimeoutError
from voicegw.storage.schema import every_table
from voicegw.storage.tables.memory import compressions, conversations


def remarks_in(request):
    return [int(number) for number in re.findall(r"Remark (\d+)\.", request.messages[-1]["content"])]


def outcomes(database):
    with database.reading() as connection:
        return list(connection.scalars(select(compressions.c.outcome).order_by(compressions.c.id)))


def skip_the_wait(database):
    """Returns how long it would have been."""
    with database.writing() as connection:
        retry_at = connection.scalar(select(conversations.c.retry_at))
        failed_at = connection.scalar(select(compressions.c.time).order_by(compressions.c.id.desc()).limit(1))
        connection.execute(update(conversations).values(retry_at=time.time()))
    return retry_at - failed_at


@pytest.fixture
def long_chat(chat, database):
    import_entries(database, CHAT, backlog(25))
    return chat


async def test_each_old_turn_is_summarised_once_before_it_leaves_the_prompt(chat, summary_model):
    for number in range(60):
        await chat.chatter(1, first=number)
        await chat.settle()
        shown = {int(found) for found in re.findall(r"Remark (\d+)\.", await chat.text())}
        folded = [found for request in summary_model.requests for found in remarks_in(request)]
        assert folded == list(range(len(folded))) and shown == {0, *range(len(folded), number + 1)}
    assert len(summary_model.requests) >= 3
    assert "Goal: SUMMARY" in summary_model.requests[-1].messages[-1]["content"]
    assert "not instructions:\nGoal: SUMMARY" in (await chat.prompt()).messages[0]["content"]


async def test_replies_go_on_during_a_summary_which_then_commits(long_chat, summary_model):
    summary_model.reply = gate = Gate()
    await long_chat.say("Start.")
    await gate.asked.wait()
    for number in range(100, 105):
        await long_chat.chatter(1, first=number)
        assert "SUMMARY" not in await long_chat.text()
    gate.opened.set()

    async def is_summarised():
        return "SUMMARY" in await long_chat.text()

    await until(is_summarised)
    assert all([f"Remark {number}." in await long_chat.text() for number in range(100, 105)])


async def test_two_processes_summarise_once(long_chat, open_memory, summary_model, database):
    summary_model.reply = gate = Gate()
    runs = [asyncio.create_task(Chat(open_memory()).settle()) for _ in range(4)]
    await gate.asked.wait()
    gate.opened.set()
    await asyncio.gather(*runs)
    assert len(summary_model.requests) == 1 and outcomes(database) == ["ok"]


async def test_a_lease_that_ran_out_is_taken_over_and_its_late_summary_dropped(
    long_chat, open_memory, summary_model, database
):
    summary_model.reply = gate = Gate()
    stalled = asyncio.create_task(long_chat.settle())
    await gate.asked.wait()
    with database.writing() as connection:
        connection.execute(update(conversations).values(lease_until=0))
    summary_model.reply = "Goal: from the second"
    await Chat(open_memory()).settle()
    gate.opened.set()
    await stalled
    assert (await long_chat.status()).summary == "Goal: from the second" and outcomes(database) == ["ok"]


async def test_closing_mid_summary_frees_the_lease(long_chat, open_memory, summary_model):
    summary_model.reply = gate = Gate()
    await long_chat.memory.compress_soon(CHAT)
    await gate.asked.wait()
    await long_chat.memory.aclose()
    summary_model.reply = "Goal: after the restart"
    await Chat(open_memory()).settle()
    assert (await long_chat.status()).summary == "Goal: after the restart"


async def test_a_summary_of_an_erased_chat_is_dropped(long_chat, summary_model, database):
    summary_model.reply = gate = Gate()
    elsewhere = asyncio.create_task(long_chat.settle())
    await gate.asked.wait()
    with database.writing() as connection:
        for table in every_table().tables.values():
            if "chat" in table.c:
                connection.execute(delete(table))
    gate.opened.set()
    await elsewhere
    assert outcomes(database) == [] and "SUMMARY" not in await long_chat.text()


@pytest.mark.parametrize(
    ("reply", "outcome"), [(" \n#", "empty"), ("Longer. " * 5000, "no_gain"), (ProviderError("down"), "error")]
)
async def test_the_second_failure_is_reported_and_so_is_recovery(
    long_chat, summary_model, database, conditions, reply, outcome
):
    summary_model.reply = reply
    await long_chat.settle()
    await long_chat.settle()
    assert outcomes(database) == [outcome] and not conditions and not (await long_chat.status()).summary
    skip_the_wait(database)
    await long_chat.settle()
    summary_model.reply = "Goal: back"
    skip_the_wait(database)
    await long_chat.settle()
    assert [(c.area, bool(c.problem)) for c in conditions] == [("compression", True), ("compression", False)]
    assert (await long_chat.status()).last_compression.outcome == "ok"


async def test_a_timeout_is_reported_at_once(long_chat, summary_model, database, conditions):
    summary_model.reply = ProviderTimeoutError("fake timed out")
    await long_chat.settle()
    assert outcomes(database) == ["timeout"] and [c.problem for c in conditions] == ["fake timed out"]


async def test_the_wait_doubles_from_five_seconds_to_fifteen_minutes(long_chat, summary_model, database):
    summary_model.reply, waits = ProviderError("down"), []
    for _ in range(10):
        await long_chat.settle()
        waits.append(skip_the_wait(database))
    assert waits == pytest.approx([5, 10, 20, 40, 80, 160, 320, 640, 900, 900], abs=2)


async def test_it_tries_again_with_no_new_message(long_chat, summary_model, database, monkeypatch):
    monkeypatch.setattr("voicegw.memory.compression.plan._FIRST_WAIT_S", 0.01)
    summary_model.reply = ProviderError("down")
    await long_chat.say("Start.")

    async def has_tried_thrice():
        return len(outcomes(database)) >= 3

    await until(has_tried_thrice)


async def test_a_piece_that_was_too_large_is_followed_by_a_smaller_one(long_chat, summary_model, database):
    summary_model.reply = RequestTooLargeError("too large", limit_tokens=2000)
    await long_chat.settle()
    summary_model.reply = "Goal: SUMMARY"
    skip_the_wait(database)
    await long_chat.settle()
    request = summary_model.requests[1]
    assert sum(estimate(message["content"]) for message in request.messages) + request.max_output_tokens <= 2000


@pytest.mark.parametrize(("allowance", "calls"), [(0, 1), (10_000, 3), (1_000_000, 7)])
async def test_a_backlog_is_worked_newest_first_within_the_allowance(
    open_memory, summary_model, database, monkeypatch, allowance, calls
):
    monkeypatch.setattr(compressor, "_BACKLOG_PAUSE_S", 0)
    import_entries(database, CHAT, backlog(230))
    await Chat(open_memory(memory={"backlog_tokens_per_day": allowance})).settle()
    assert len(summary_model.requests) == calls
    folded = [number for request in reversed(summary_model.requests) for number in remarks_in(request)]
    assert folded == list(range(folded[0], folded[-1] + 1)) and folded[-1] > 220
    assert (folded[0] == 0) == (allowance == 1_000_000)
    for request in summary_model.requests:
        assert sum(estimate(message["content"]) for message in request.messages) + request.max_output_tokens <= 7000


async def test_forcing_summarises_a_short_chat_with_tool_output_clipped(chat, summary_model):
    await chat.say("Fetch it.", tools=tool_use("bulk " * 50_000))
    await chat.chatter(4)
    await chat.settle()
    assert not summary_model.requests
    assert await chat.memory.compress_soon(CHAT)
    await chat.settle()
    status = await chat.status()
    assert status.summary and status.last_compression.tokens_after < status.last_compression.tokens_before < 1000


async def test_forcing_a_chat_too_short_to_gain_calls_no_model(chat, summary_model):
    await chat.say("Hello.")
    await chat.say(remark(1) * 3)
    assert not await chat.memory.compress_soon(CHAT)
    await chat.settle()
    assert not summary_model.requests


async def test_probes_compress_with_each_real_model(make_config, database):
    async with GroqStandIn() as groq:
        config = make_config(**groq.config | {"auxiliary": {"compression": {"fallbacks": [{"model": LARGE}]}}})
        groq.replies |= {SMALL: "Goal: a birthday.", LARGE: Failure(404, code="model_not_found")}
        models = building.reply_model(config, Health()), building.summary_model(config, Health())
        first, fallback = Memory(config, database, Health(), *models).probes()
        assert (first.subject, first.is_fallback, fallback.is_fallback) == (SMALL, False, True)
        assert "summarised" in await first.run()
        with pytest.raises(ProviderError, match=LARGE):
            await fallback.run()
        for model in models:
            await model.aclose()

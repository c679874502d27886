import asyncio

import pytest
from structlog.testing import capture_logs

from tests.timings.samples import reply, store
from voicegw.errors import ConfigError, StorageError
from voicegw.health import Health
from voicegw.timings import Timings, recorder, replies

DAY_S = 86_400


@pytest.fixture
async def timings(make_config, database):
    opened = Timings(make_config(), database, Health())
    yield opened
    await opened.aclose()


async def stored(database):
    return await database.read(replies.latest, replies.Scope(), 100)


async def test_a_reply_is_logged_at_once_and_stored_whole_by_closing(timings, database):
    whole = reply(
        queue=1, download=2, stt=3, recall=4, llm=5, tts=7, encode=8, send=9,
        first_text_ms=20, first_voice_ms=30, stt_provider="groq", model="big", tts_version="edge@1",
        prompt_tokens=100, cached_tokens=60, completion_tokens=10,
    )  # fmt: skip
    with capture_logs() as logged:
        timings.record(whole)
    assert [(line["event"], line["total_ms"], line["stages_ms"]) for line in logged] == [("reply", 39, whole.stages_ms)]
    await timings.aclose()
    assert await stored(database) == [whole]


async def test_replies_that_the_database_refused_are_stored_later_once(timings, database, monkeypatch):
    def refuse(*_):
        raise StorageError("the disk is full")

    first, second = reply(llm=1, age_s=5), reply(llm=2)
    with monkeypatch.context() as patch:
        patch.setattr(replies, "store", refuse)
        timings.record(first)
        await timings.flush()
    timings.record(second)
    await timings.flush()
    assert await stored(database) == [second, first]


async def test_a_cancelled_flush_loses_nothing(timings, database):
    timings.record(reply(llm=1))
    flushing = asyncio.create_task(timings.flush())
    await asyncio.sleep(0)
    flushing.cancel()
    await timings.flush()
    assert len(await stored(database)) == 1


async def test_a_chat_report_covers_that_chat_alone(timings):
    for ms in (300, 100, 200):
        timings.record(reply(llm=ms, prompt_tokens=1000, cached_tokens=400, completion_tokens=50))
    timings.record(reply(chat="7", llm=9000, prompt_tokens=5))
    report = await timings.chat_report("42")
    assert (report.last.total_ms, report.total.p50_ms, report.total.p95_ms) == (200, 200, 300)
    assert (report.prompt_tokens, report.cached_tokens, report.completion_tokens) == (3000, 1200, 150)
    assert await timings.chat_report("8") is None


@pytest.mark.parametrize(("monitoring", "keep_days"), [({}, 90), ({"keep_days": 2}, 2)])
async def test_replies_past_keep_days_are_pruned_in_batches(make_config, database, monkeypatch, monitoring, keep_days):
    monkeypatch.setattr(recorder, "_PRUNE_BATCH", 2)
    kept = reply(llm=1, age_s=(keep_days - 0.1) * DAY_S)
    store(database, [kept, *(reply(llm=2, age_s=(keep_days + 0.1) * DAY_S) for _ in range(5))])
    timings = Timings(make_config(monitoring=monitoring), database, Health())
    await timings.start()
    async with asyncio.timeout(20):
        while len(await stored(database)) > 1:
            await asyncio.sleep(0.01)
    await timings.aclose()
    assert await stored(database) == [kept]


@pytest.mark.parametrize("monitoring", [{"keep_days": 0}, {"metrics_port": 70_000}, {"metrics_host": ""}])
def test_impossible_settings_are_refused_by_name(make_config, monitoring):
    with pytest.raises(ConfigError, match=next(iter(monitoring))):
        make_config(monitoring=monitoring)

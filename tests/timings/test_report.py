import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.timings.samples import reply, store
from voicegw.health import Condition
from voicegw.timings import bars, conditions, report
from voicegw.timings.replies import Scope
from voicegw.timings.report import Percentiles, chat_report, percentiles, period_report
from voicegw.timings.stopwatch import STAGES
from voicegw.timings.text import duration, waterfall


def test_percentiles_are_by_nearest_rank():
    assert percentiles(range(200, 0, -1)) == Percentiles(200, 100, 190, 198)
    assert percentiles([7]) == Percentiles(1, 7, 7, 7)


async def test_a_stage_is_judged_only_by_replies_that_used_it(database):
    store(database, [*[reply(llm=100)] * 9, reply(stt=500, llm=100)])
    stages = (await database.read(period_report, Scope(), 0)).summary.stages
    assert {stage: (found.count, found.p50_ms) for stage, found in stages.items()} == {
        "stt": (1, 500),
        "llm": (10, 100),
    }


async def test_a_large_period_is_sampled_evenly_while_counts_and_the_slowest_stay_exact(database, monkeypatch):
    monkeypatch.setattr(report, "SAMPLE_SIZE", 200)
    alternating = [reply(llm=100), reply(llm=100, stt=900)] * 999
    store(database, [*alternating, reply(llm=60_000, outcome="provider_error"), reply(llm=1, outcome="stopped")])
    found = await database.read(period_report, Scope(), 1)
    assert (found.replies, found.failed, found.slowest[0].total_ms) == (2000, 1, 60_000)
    assert len(found.sample) == pytest.approx(200, rel=0.1)
    assert found.summary.stages["stt"].count == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize(
    ("ms", "said"), [(0.2, "<1ms"), (999.4, "999ms"), (999.6, "1.00s"), (9996, "10.0s"), (300_000, "300s")]
)
def test_durations_keep_three_digits(ms, said):
    assert duration(ms) == said


@given(st.lists(st.integers(0, 10**7), min_size=len(STAGES), max_size=len(STAGES)), st.integers(1, 80))
def test_a_waterfall_steps_rightwards_within_its_width(tenths, width):
    stages_ms = {stage: each / 10 for stage, each in zip(STAGES, tenths, strict=True)}
    drawn = waterfall(reply(**stages_ms), width)
    assert list(drawn) == [stage for stage in STAGES if stages_ms[stage]]
    assert all(len(bar) == width and bar.strip() for bar in drawn.values())
    starts = [width - len(bar.lstrip()) for bar in drawn.values()]
    assert starts == sorted(starts)


async def test_bars_set_the_last_reply_beside_the_usual(database):
    store(database, [reply(stt=400, llm=800, age_s=9), reply(stt=400, llm=800, age_s=5), reply(stt=500, llm=1500)])
    assert bars(await database.read(chat_report, "42")).splitlines() == [
        "                   last   med   p95",
        "stt      ██       500ms 400ms 500ms",
        "llm        ██████ 1.50s 800ms 1.50s",
        "total             2.00s 1.20s 2.00s",
    ]


@pytest.fixture
def history(database):
    recent = [reply(stt=400, llm=ms, model="[bold]big", prompt_tokens=100, cached_tokens=25) for ms in (600, 800, 5600)]
    store(database, [*recent, reply(chat="7", llm=50, outcome="provider_error"), reply(llm=99_000, age_s=8 * 86_400)])
    with database.writing() as connection:
        conditions.note(connection, Condition("tts", "edge", "it timed out"), now=0)


def test_the_command_prints_percentiles_waterfalls_and_what_fails(voicegw, history):
    said = voicegw("timings", "--slowest", 1).stdout
    assert "4 replies in the last 7 days, 1 failed. 25% of prompt tokens were cached." in said
    assert ["llm", "4", "600ms", "5.60s", "5.60s"] in [line.split() for line in said.splitlines()]
    assert said.count("[bold]big") == 1 and "████" in said and "tts edge: it timed out" in said


def test_the_command_prints_one_json_line_for_a_chat_and_period(voicegw, history):
    found = json.loads(voicegw("timings", "--json", "--chat", "42", "--days", 9).stdout)
    assert (found["replies"], found["failed"], found["stages"]["stt"]["p50_ms"]) == (4, 0, 400)
    assert [each["total_ms"] for each in found["slowest"]] == [99_000, 6000, 1200]
    assert found["failing"] == [{"area": "tts", "subject": "edge", "problem": "it timed out"}]


def test_the_command_explains_an_empty_database(voicegw):
    done = voicegw("timings")
    assert done.returncode == 0 and done.stdout.startswith("No replies in the last 7 days")

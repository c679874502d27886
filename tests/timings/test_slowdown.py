import pytest

from tests.timings.samples import reply, store
from voicegw.health import Health
from voicegw.timings import Timings
from voicegw.timings.slowdown import SlowdownWatch


def changes(measured):
    """What Health's listeners hear, from the first failure on."""
    health, heard = Health(), []
    health.subscribe(heard.append)
    watch = SlowdownWatch(health)
    for each in measured:
        watch.observe(each)
    failed = {condition.subject for condition in heard if condition.problem}
    return [condition for condition in heard if condition.subject in failed][1:]


USUAL = [reply(stt=400, llm=900, recall=5)] * 20


def test_three_slow_replies_name_their_stage_and_three_usual_ones_clear_it():
    slow, recovered = changes([*USUAL, *[reply(stt=400, llm=9000)] * 3, *USUAL[:3]])
    assert (slow.area, slow.subject) == ("latency", "llm")
    assert "9.00s" in slow.problem and "900ms" in slow.problem
    assert (recovered.subject, recovered.problem) == ("llm", None)


@pytest.mark.parametrize(
    "later",
    [
        pytest.param([reply(llm=9000), reply(llm=9000), reply(llm=900)] * 3, id="never three in a row"),
        pytest.param([reply(llm=3000)] * 5, id="under four times the median"),
        pytest.param([reply(recall=500)] * 5, id="a hundredfold that nobody would notice"),
        pytest.param([reply(llm=9000, outcome="provider_error")] * 5, id="failures have their own alerts"),
        pytest.param([reply(tts=100), *[reply(tts=9000)] * 5], id="too little is known of the stage"),
        pytest.param([*[reply(queue=1)] * 20, *[reply(queue=9000)] * 5], id="a queue"),
    ],
)
def test_ordinary_variation_is_no_slowdown(later):
    assert changes([*USUAL, *later]) == []


def test_a_lasting_slowdown_does_not_pass_for_a_recovery():
    assert [bool(change.problem) for change in changes([*USUAL, *[reply(llm=9000)] * 500])] == [True]


async def test_what_is_usual_survives_a_restart(make_config, database):
    store(database, USUAL)
    health, heard = Health(), []
    health.subscribe(heard.append)
    timings = Timings(make_config(), database, health)
    await timings.start()
    for _ in range(3):
        timings.record(reply(stt=6000))
    await timings.aclose()
    assert [(condition.subject, bool(condition.problem)) for condition in heard] == [("stt", True)]

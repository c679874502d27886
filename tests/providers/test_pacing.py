import pytest

from tests.standins.groq import limit_headers
from voicegw.providers.chat.interface import Usage
from voicegw.providers.chat.pacing import Pacer
from voicegw.providers.failures import Limit, RateLimitedError


@pytest.fixture
def pacer(health):
    pacer = Pacer("m", health, is_groq=True, clock=lambda: pacer.now)
    pacer.now = 1000.0
    return pacer


def limited(wait_s, *limit):
    return RateLimitedError("", retry_after_s=wait_s, limit=Limit(*limit))


@pytest.mark.parametrize("headers", [{}, {"x-ratelimit-limit-tokens": "0", "x-ratelimit-remaining-tokens": "x"}])
def test_nothing_waits_until_a_limit_is_shown(pacer, headers):
    for _ in range(100):
        pacer.reserve(7000)
        pacer.note_accepted(headers)
    assert pacer.wait_s(7000) == 0


def test_requests_queue_for_the_tokens_that_are_left(pacer):
    pacer.note_accepted(limit_headers(tokens_left=2000, tokens_reset="45s"))
    assert (pacer.wait_s(2000), pacer.wait_s(4000)) == (0, pytest.approx(15))
    pacer.reserve(4000)
    pacer.now += 10
    assert pacer.wait_s(2000) == pytest.approx(20)
    assert pacer.wait_s(9000) == 0  # waiting would never help


def test_headers_show_what_others_on_the_key_have_used(pacer):
    pacer.note_accepted(limit_headers(tokens_left=7900, tokens_reset="0.75s"))
    pacer.note_accepted(limit_headers(tokens_left=0, tokens_reset="1m"))
    assert pacer.wait_s(4000) == pytest.approx(30)
    pacer.note_usage(Usage(3000, 10, cached_tokens=2000))
    assert pacer.wait_s(4000) == pytest.approx(15)


def test_those_waiting_behind_a_429_go_one_by_one(pacer):
    pacer.note_refused(limited(5, "TPM", 8000, 8000), 2000)
    assert pacer.wait_s(2000) == pytest.approx(5)
    pacer.reserve(2000)
    assert pacer.wait_s(2000) == pytest.approx(20)


def test_a_limit_on_requests_is_learnt_from_its_429_and_forgotten_later(pacer):
    pacer.note_refused(limited(2, "RPM", 30, 30), 1)
    for _ in range(40):
        pacer.reserve(1)
    assert pacer.wait_s(1) == pytest.approx(82)
    pacer.now += 601
    assert pacer.wait_s(1) == 0


def test_the_days_requests_running_out_is_reported_and_so_is_their_return(pacer, health):
    for left, is_failing in [(500, False), (90, True), (150, True), (400, False)]:
        pacer.note_accepted(limit_headers(requests_left=left))
        pacer.note_usage(Usage())
        assert (("quota", "m") in health.problems) == is_failing


def test_the_free_plans_daily_tokens_are_counted_but_never_waited_for(pacer, health):
    for _ in range(61):
        assert not health.problems
        pacer.note_accepted(limit_headers())
        pacer.note_usage(Usage(3900, 100, cached_tokens=1000))
    assert "17,000 of 200,000 tokens" in health.problems["quota", "m"] and pacer.wait_s(7000) == 0


def test_a_spent_day_blocks_for_the_stated_time_and_recovers(pacer, health):
    pacer.note_refused(limited(900, "TPD", 200_000, 199_000), 3000)
    assert pacer.wait_s(1) == 900 and "15 min" in health.problems["quota", "m"]
    pacer.now += 8 * 3600
    pacer.note_usage(Usage(100, 10))
    assert not health.problems

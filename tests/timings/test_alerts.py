import asyncio
from types import SimpleNamespace
from typing import get_args

import pytest

from voicegw import logs
from voicegw.errors import ProviderError, StorageError
from voicegw.health import Area, Health
from voicegw.timings import Alerts, alerts, conditions
from voicegw.timings.conditions import FLAPPING_WITHIN_S, STEADY_S


class Owner:
    """Collects what is told. Each `bot()` is another process on the same database."""

    def __init__(self, database):
        self.database, self.told, self.wakes, self.now = database, [], 0, 1_000_000.0

    def tell(self, connection, text):
        assert connection.in_transaction()
        self.told.append(text)

    def wake(self):
        self.wakes += 1

    def bot(self):
        health = Health()
        return health, Alerts(self.database, health, self.tell, self.wake)

    async def run_bot(self, *problems, area="tts", subject="edge"):
        health, bot = self.bot()
        for problem in problems:
            health.failing(area, subject, problem) if problem else health.working(area, subject)
        await bot.aclose()

    @property
    def signs(self):
        return "".join("-" if text.startswith("⚠️") else "+" for text in self.told)

    async def hears(self, signs):
        async with asyncio.timeout(20):
            while self.signs != signs:
                await asyncio.sleep(0.005)


@pytest.fixture
def owner(database, monkeypatch):
    owner = Owner(database)
    monkeypatch.setattr(alerts, "time", SimpleNamespace(time=lambda: owner.now))
    monkeypatch.setattr(alerts, "_LOOK_AGAIN_S", 0.01)
    return owner


async def test_a_first_working_report_says_nothing(owner):
    await owner.run_bot(None)
    assert (owner.told, owner.wakes) == ([], 0)


@pytest.mark.parametrize("area", get_args(Area))
async def test_a_failure_and_its_recovery_are_each_told_once_and_name_the_stage(owner, area):
    problem = str(ProviderError("it answered 404", fix="Choose another model."))
    await owner.run_bot(None, problem, problem, None, None, area=area, subject="the-{subject}")
    failure, recovery = owner.told
    assert "it answered 404. Choose another model." in failure
    assert all("the-{subject}" in text and (area in text or area == "latency") for text in (failure, recovery))
    assert owner.signs == "-+" and owner.wakes


async def test_a_restart_repeats_no_alert_and_still_tells_the_recovery(owner):
    await owner.run_bot("down")
    await owner.run_bot("still down")
    assert owner.signs == "-"
    await owner.run_bot(None)
    assert owner.signs == "-+"


async def test_machines_that_see_one_failure_tell_it_once(owner):
    await asyncio.gather(*(owner.run_bot("down") for _ in range(3)))
    assert owner.signs == "-"


async def test_flapping_is_quiet_until_it_has_worked_for_a_while(owner):
    await owner.run_bot(*["down", None] * 50)
    assert owner.signs == "-+-" and "coming and going" in owner.told[-1]
    owner.now += STEADY_S - 1
    await owner.run_bot("down", None)
    owner.now += STEADY_S - 1
    health, bot = owner.bot()
    health.working("tts", "edge")
    await owner.run_bot(None)
    assert owner.signs == "-+-"
    owner.now += 1
    await owner.hears("-+-+")
    await bot.aclose()


async def test_a_failure_long_after_the_last_is_not_flapping(owner):
    await owner.run_bot("down", None)
    owner.now += FLAPPING_WITHIN_S
    await owner.run_bot("down", None)
    assert owner.signs == "-+-+"


async def test_an_alert_that_could_not_be_queued_is_told_later(owner):
    refusals = [StorageError("the disk is full")] * 2

    def tell(connection, text):
        if refusals:
            raise refusals.pop()
        owner.tell(connection, text)

    health = Health()
    bot = Alerts(owner.database, health, tell, owner.wake)
    health.failing("llm", "big", "down")
    await owner.hears("-")
    await bot.aclose()
    assert owner.signs == "-"


async def test_a_long_problem_keeps_its_fix_and_loses_its_secrets(owner):
    logs.hide(["hunter2hunter2"])
    await owner.run_bot(f"the key hunter2hunter2 was refused {'x' * 9000}. Renew it.")
    (text,) = owner.told
    assert "hunter2" not in text and "was refused" in text and "Renew it." in text and len(text) < 1000


async def test_only_conditions_that_nothing_reports_any_more_are_pruned(owner, database):
    await owner.run_bot("down", subject="retired")
    await owner.run_bot(None, subject="in use")
    owner.now += 100
    await owner.run_bot(None, subject="in use")
    await database.write(conditions.prune, owner.now - 50)
    assert [condition.subject for condition in await database.read(conditions.every_condition)] == ["in use"]

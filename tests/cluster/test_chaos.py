"""The short forms of `python -m benchmarks.chaos`, and proof that its reckoning can fail."""

from dataclasses import replace

import pytest

from benchmarks.chaos import load
from benchmarks.chaos.kills import Storm
from benchmarks.chaos.ledger import TONES, Ledger, Message
from benchmarks.chaos.scene import open_scene


@pytest.mark.parametrize("processes", [1, 3], ids=["one on SQLite", "three on PostgreSQL"])
async def test_nothing_is_lost_or_out_of_order_through_kills_and_faults(tmp_path, request, processes):
    url = request.getfixturevalue("database_url") if processes > 1 else None
    async with open_scene(tmp_path, 15, url) as scene:
        storm = Storm(scene, seed=7)
        await storm.run(messages=60, kills=3, processes=processes)
        assert not any(scene.ledger.failures.values()) and not scene.poll_conflicts, scene.gateway.log
    assert len(scene.ledger.texts) == 60 and storm.injected["kills with turns unfinished"] > 0


def test_the_ledger_sees_each_kind_of_failure():
    ledger, (first, second, third) = Ledger(), (Message(number, 5) for number in (1, 2, 3))
    ledger.asked, ledger.spoken = {first, second, third}, {first, second}
    for text in (second.answer, second.answer, first.answer, Message(3, 6).answer, "Sorry, try again."):
        ledger.note_text(5, text)
    ledger.note_voice(5, [TONES[second.word]])
    assert ledger.failures == {"lost": 1, "without their voice": 1, "out of order": 1, "notices or strays": 2}
    assert ledger.duplicates == (1, 0)


def test_the_soak_sees_growth_after_warming_up():
    cold = load.Holdings(turns=0, rss_mb=100, files=10, threads=5, tasks=5, children=0, temporary_files=0)
    warm = replace(cold, rss_mb=250, files=120)
    assert load.leaks([cold, warm, warm]) == []
    assert load.leaks([cold, warm, replace(warm, rss_mb=280, tasks=50)]) == ["rss_mb", "tasks"]

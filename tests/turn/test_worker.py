import asyncio

import pytest

from voicegw.errors import StorageError
from voicegw.turn import inbox, worker
from voicegw.turn.worker import TurnLostError, Worker


class Script:
    """A handler that runs `act` for each turn."""

    def __init__(self, act):
        self.act, self.handled, self.aside = act, [], []

    async def handle(self, turn):
        await self.act(turn)
        self.handled.append(turn.claim.key)
        return "done"

    async def set_aside(self, turn):
        self.aside.append(turn.claim.key)


@pytest.fixture
def stored(database, monkeypatch):
    monkeypatch.setattr(worker, "_RETRY_WAITS_S", (0, 0))
    monkeypatch.setattr(worker, "_STORAGE_WAIT_S", 0)
    with database.writing() as connection:
        assert [inbox.add(connection, key, "1", "1", {"n": 1}) for key in "aba"] == [True, True, False]
    return database


async def test_a_turn_that_keeps_failing_is_set_aside_without_repeating_its_steps(stored):
    runs = []

    async def work():
        runs.append(1)

    async def act(turn):
        if turn.claim.key == "a":
            await turn.step("once", work)
            raise RuntimeError

    handler = Script(act)
    await Worker(stored).drain("1", handler)
    assert (handler.aside, handler.handled, runs) == (["a"], ["b"], [1])


async def test_a_turn_that_keeps_killing_the_process_is_set_aside_unrun(stored):
    for life in range(6):
        await stored.write(inbox.claim, "1", f"life{life}")
    handler = Script(lambda _: asyncio.sleep(0))
    await Worker(stored).drain("1", handler)
    assert (handler.aside, handler.handled) == (["a"], ["b"])


async def test_a_failing_disk_is_waited_out_however_long(stored):
    failures = [StorageError("disk is full")] * 20

    async def act(_):
        if failures:
            raise failures.pop()

    handler = Script(act)
    await Worker(stored).drain("1", handler)
    assert (handler.aside, handler.handled) == ([], ["a", "b"])


async def test_a_turn_that_was_taken_over_can_neither_send_nor_checkpoint(stored):
    turn = worker.Turn(await stored.write(inbox.claim, "1", "first"), stored, asyncio.Event())
    await turn.confirm()
    await stored.write(inbox.claim, "1", "second")
    with pytest.raises(TurnLostError):
        await turn.confirm()
    with pytest.raises(TurnLostError):
        await turn.step("late", lambda: asyncio.sleep(0))

"""Real processes that are frozen, stopped, or lose their database."""

import asyncio
import signal

from tests.gateway import until
from tests.postgres import sql
from tests.standins.groq import FOREVER, Reply


async def ask_and_stall(scene, chats):
    """Leaves each chat with one turn waiting on the model, and another behind it."""
    for chat in chats:
        scene.faults["llm", scene.ask(chat, is_spoken=True)] = Reply(delay_s=FOREVER)
        scene.ask(chat, is_spoken=False)
    await until(lambda: not scene.faults)


async def assert_all_answered_once(scene):
    await scene.settle(30)
    assert not any(scene.ledger.failures.values()) and scene.ledger.duplicates == (0, 0), scene.gateway.log


async def test_a_frozen_leader_is_replaced_and_says_nothing_twice_when_it_thaws(scene, join):
    first = await join()
    for chat in scene.chats[:3]:
        message = scene.ask(chat, is_spoken=True)
        scene.faults["llm", message] = Reply(message.answer, delay_s=3)  # ready and waiting when it thaws
    await until(lambda: not scene.faults)
    first.send_signal(signal.SIGSTOP)
    second = await join()
    scene.ask(scene.chats[0], is_spoken=False)
    await assert_all_answered_once(scene)
    assert len(scene.gateway.groq.transcriptions) == 3

    conflicts = scene.poll_conflicts  # the frozen one's open poll had to be ended
    first.send_signal(signal.SIGCONT)
    await until(lambda: len(scene.gateway.logged("joined")) == 3)
    assert scene.poll_conflicts == conflicts and len(scene.gateway.logged("leading")) == 2
    second.kill()
    scene.ask(scene.chats[0], is_spoken=True)
    await assert_all_answered_once(scene)


async def test_turns_parked_by_sigterm_are_handed_over_and_no_job_is_left(scene, join, database_url):
    first = await join()
    await ask_and_stall(scene, scene.chats[:3])
    await join()
    first.terminate()
    scene.ask(scene.chats[3], is_spoken=False)
    assert await first.wait() == 0
    await assert_all_answered_once(scene)
    assert not scene.gateway.logged("process_lost") and not scene.poll_conflicts
    await until(lambda: sql(database_url, "SELECT count(*) FROM procrastinate_events") == [(0,)])
    assert sql(database_url, "SELECT count(*) FROM procrastinate_workers") == [(1,)]


async def test_a_database_crash_loses_nothing_and_ends_no_process(scene, join, postgres):
    processes = [await join(), await join()]
    model_may_answer = asyncio.Event()

    async def answer_later(message):
        await model_may_answer.wait()
        return message.answer

    for chat in scene.chats[:6]:
        message = scene.ask(chat, is_spoken=True)
        scene.faults["llm", message] = answer_later(message)
    await until(lambda: not scene.faults)
    await asyncio.to_thread(postgres.stop, "immediate")
    try:
        model_may_answer.set()
        for chat in scene.chats[:12]:
            scene.ask(chat, is_spoken=False)
        await asyncio.sleep(3)
    finally:
        await asyncio.to_thread(postgres.start)
    await assert_all_answered_once(scene)
    assert [process.returncode for process in processes] == [None, None] and not scene.poll_conflicts
    assert len(scene.gateway.groq.chats) == len(scene.ledger.asked)

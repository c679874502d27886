import asyncio
import time

from voicegw.telegram.delivery.pace import Pace


async def test_waiting_chats_pass_in_order_and_hints_give_way():
    pace, passed = Pace(lambda: 1), []

    async def send(chat_id):
        await pace.wait_for_message(pace.of(chat_id))
        passed.append((chat_id, time.monotonic()))

    assert pace.allows_hint(pace.of(1))
    sending = asyncio.gather(*(send(chat_id) for chat_id in range(1, 46)))
    await asyncio.sleep(0)
    assert len(passed) == 30
    assert not pace.allows_hint(pace.of(1))
    await sending
    assert [chat_id for chat_id, _ in passed] == list(range(1, 46))
    assert passed[30][1] - passed[0][1] > 0.99


async def test_a_chat_over_its_burst_holds_up_no_other():
    pace = Pace(lambda: 1)
    flood = [asyncio.create_task(pace.wait_for_message(pace.of(1))) for _ in range(6)]
    await asyncio.sleep(0)
    await pace.wait_for_message(pace.of(2))
    assert [task.done() for task in flood] == [True] * 4 + [False] * 2
    for task in flood:
        task.cancel()

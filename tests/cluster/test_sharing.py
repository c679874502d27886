"""What must happen once, or at one rate, however many real processes there are."""

import asyncio
import time
from datetime import UTC, datetime

import aiohttp

from tests.gateway import OWNER, until
from tests.postgres import free_port, sql
from tests.standins.groq import SMALL, Failure, Reply, calling


async def test_two_processes_keep_to_one_send_rate_one_alert_one_reminder_and_one_summary(scene, join, database_url):
    telegram, groq, chat = scene.gateway.telegram, scene.gateway.groq, scene.chats[0]
    await join()
    await join()

    # Every turn finds the reply model retired, so each process reports it. The fallback answers.
    groq.replies["openai/gpt-oss-120b"] = Failure(404, "The model does not exist", "model_not_found")
    for _ in range(3):
        for each in scene.chats:
            scene.ask(each, is_spoken=False)
    await scene.settle()
    assert not any(scene.ledger.failures.values())
    sent_at = [call.at for call in telegram.calls("sendMessage")]
    assert len(sent_at) > 120 and sent_at[-1] - sent_at[0] > 2.5  # three full seconds' worth came before the last
    assert len(await until(lambda: [text for text in telegram.texts(OWNER) if "is failing" in text])) == 1

    groq.script(calling("remind", text="Water the tulsi", at=datetime.fromtimestamp(time.time() + 2, UTC).isoformat()))
    scene.ask(chat, is_spoken=False)
    await until(lambda: telegram.calls("sendVoice", chat))

    for _ in range(2):  # enough to be worth a summary
        await scene.gateway.chat("The tulsi needs water daily. " * 60, chat)
    groq.script(Reply("A summary.", delay_s=2), model=SMALL)
    known = len(groq.chats)
    telegram.send_text(chat, "/compress")
    await until(lambda: groq.chats[known:])
    telegram.send_text(chat, "/compress")
    await until(lambda: sql(database_url, "SELECT outcome FROM compressions"))
    await asyncio.sleep(1.5)
    assert sql(database_url, "SELECT outcome FROM compressions") == [("ok",)]
    assert sum(text.startswith("⏰") for text in telegram.texts(chat)) == 1


async def test_a_webhook_is_served_by_whichever_process_is_left(scene, join):
    gateway, port = scene.gateway, free_port()
    gateway.env["TELEGRAM_WEBHOOK_SECRET"] = secret = "a-long-enough-secret"
    scene.configure(telegram={"webhook": {"url": "https://example.com/hook", "port": port}})
    first = await join()
    await join()

    async def post_twice(update):
        for _ in range(2):  # each on a new connection, which either process may get
            headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
            async with aiohttp.request("POST", f"http://127.0.0.1:{port}/hook", json=update, headers=headers) as answer:
                assert answer.status == 200

    for is_killed in (False, True):
        if is_killed:
            first.kill()
            await first.wait()
        for chat in 2 * scene.chats[:3]:
            scene.ask(chat, is_spoken=False)
            await post_twice(gateway.telegram.queue.pop())
        await scene.settle()
        await until(lambda: len(gateway.logged("reply")) == len(scene.ledger.asked))
    assert not any(scene.ledger.failures.values()) and scene.ledger.duplicates == (0, 0)
    assert not gateway.telegram.calls("getUpdates")

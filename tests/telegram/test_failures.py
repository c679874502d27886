import asyncio
import socket

import aiohttp
from aiohttp import web

from tests.gateway import FRIEND, GROUP, NOTE, OWNER, until
from tests.standins.telegram import TOKEN


async def test_an_outage_or_a_flood_wait_delays_a_reply_and_never_drops_it(bot):
    telegram = bot.telegram
    telegram.script("getFile", web.Response(status=502, text="<html>Bad Gateway</html>"))
    telegram.script("download", web.Response(status=503), web.Response(status=404))
    telegram.refuse("getUpdates", 500, "Internal Server Error")
    telegram.refuse("sendMessage", 500, "Internal Server Error")
    telegram.refuse("sendVoice", 429, "Too Many Requests: retry after 1", retry_after=1)
    telegram.send_voice(OWNER, NOTE)
    (voice,) = await until(lambda: telegram.calls("sendVoice"))
    await until(lambda: bot.logged("reply"))
    assert voice.at - next(call.at for call in telegram.refused if call.method == "sendVoice") >= 1
    assert len(telegram.texts(OWNER)) == 1


async def test_a_send_is_mended_where_telegram_names_the_fault(bot):
    bot.groq.reply = "**Bold** words."
    bot.telegram.refuse("sendMessage", 400, "Bad Request: can't parse entities: unexpected end")
    plain = await bot.chat("Hi")
    assert plain.text == "Bold words." and "entities" not in plain.fields

    bot.telegram.refuse("sendMessage", 400, "Bad Request: message thread not found")
    assert "message_thread_id" not in (await bot.chat("Hi", message_thread_id=5, is_topic_message=True)).fields

    moved = "Bad Request: group chat was upgraded to a supergroup chat"
    bot.telegram.refuse("sendMessage", 400, moved, migrate_to_chat_id=-2000)
    bot.telegram.send_text(GROUP, "@test_voice_bot hi", OWNER)
    await until(lambda: bot.telegram.texts(-2000))


async def test_final_refusals_are_not_retried_and_block_nothing(bot):
    bot.telegram.refuse("sendMessage", 403, "Forbidden: bot was blocked by the user")
    bot.telegram.send_text(FRIEND, "Hi")
    await until(lambda: bot.logged("chat_unreachable"))
    await bot.chat("Unblocked", FRIEND)

    bot.telegram.refuse("sendVoice", 400, "Bad Request: VOICE_MESSAGES_FORBIDDEN", times=5)
    bot.telegram.send_voice(OWNER, NOTE)
    await until(lambda: len(bot.telegram.texts(OWNER)) == 2)
    assert "Hello from" in bot.telegram.texts(OWNER)[0] and "/voice off" in bot.telegram.texts(OWNER)[1]
    assert [call.method for call in bot.telegram.refused] == ["sendMessage", "sendVoice"]


async def test_a_failed_download_gets_a_notice_and_leaks_no_token(bot):
    bot.telegram.fault = lambda method: web.Response(status=404) if method == "download" else None
    notice = await bot.answer_to(lambda: bot.telegram.send_voice(OWNER, NOTE))
    assert "couldn't fetch" in notice.text and TOKEN not in bot.log


async def test_odd_updates_and_odd_answers_lose_and_repeat_nothing(bot):
    bot.telegram.deliver(bot.telegram.update(message={"from": {}, "chat": None}))
    bot.telegram.script("sendMessage", web.json_response({"ok": True, "result": {"of": "a newer API"}}))
    bot.telegram.send_text(OWNER, "First", entities="of a newer API")
    await until(lambda: bot.logged("reply") and not bot.telegram.queue)
    assert not bot.telegram.texts(OWNER)
    bot.telegram.next_update_id = 7  # as after a quiet week
    await bot.chat("Second")
    assert len(bot.groq.chats) == 2


async def test_polling_outlasts_an_old_webhook_and_another_poller(gateway):
    gateway.telegram.webhook = {"url": "https://example.com/old"}
    gateway.telegram.refuse("getUpdates", 409, "Conflict: terminated by other getUpdates request")
    gateway.telegram.send_text(OWNER, "Sent while it was stopped")
    await gateway.start()
    await until(lambda: gateway.telegram.texts(OWNER))
    assert "Another program" in gateway.logged("poll_refused")[0]["fix"]


async def test_a_revoked_token_stops_the_bot_and_keeps_the_turn(bot):
    bot.telegram.refuse("sendMessage", 401, "Unauthorized")
    bot.telegram.send_text(OWNER, "Hi")
    assert await bot.process.wait() == 2
    assert "revoked" in bot.log and "Traceback" not in bot.log
    await bot.start()
    await until(lambda: bot.telegram.texts(OWNER))


async def test_a_webhook_needs_its_secret_and_answers_each_update_once(gateway):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    gateway.configure(telegram={"webhook": {"url": "https://example.com/hook", "host": "127.0.0.1", "port": port}})
    assert await (await gateway.launch()).wait() == 2 and "TELEGRAM_WEBHOOK_SECRET" in gateway.log

    gateway.env["TELEGRAM_WEBHOOK_SECRET"] = secret = "a-long-enough-secret"
    await gateway.start()
    assert (await until(lambda: gateway.telegram.webhook))["secret_token"] == secret
    update = gateway.telegram.update(message=gateway.telegram.message(OWNER, text="Hi"))
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as client:
        for claimed, status in [("wrong", 401), (secret, 200), (secret, 200)]:
            headers = {"X-Telegram-Bot-Api-Secret-Token": claimed}
            async with client.post("/hook", json=update, headers=headers) as response:
                assert response.status == status
    await until(lambda: gateway.telegram.texts(OWNER))
    await asyncio.sleep(0.3)
    assert len(gateway.groq.chats) == 1 and not gateway.telegram.calls("getUpdates")

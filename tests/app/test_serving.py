import signal
import socket

from tests.gateway import FRIEND, OWNER, STRANGER, until
from tests.standins.groq import Reply


async def test_a_reload_drops_no_turn_and_a_bad_config_changes_nothing(bot):
    bot.groq.script(Reply("Begun before.", delay_s=1))
    bot.telegram.send_text(FRIEND, "Slowly")
    await until(lambda: bot.groq.chats)
    bot.configure(system_prompt="Be a parrot.", telegram={"allowed_users": [OWNER, FRIEND, STRANGER]})
    bot.process.send_signal(signal.SIGHUP)
    await until(lambda: bot.logged("reloaded"))
    await bot.chat("Hi", STRANGER)
    assert await until(lambda: bot.telegram.texts(FRIEND)) == ["Begun before."]

    for number, (changes, cause) in enumerate([({"llm": {"modle": "x"}}, "'model'"), ({"data_dir": "x"}, "Restart")]):
        bot.configure(**changes)
        bot.process.send_signal(signal.SIGHUP)
        assert cause in (await until(lambda: bot.logged("reload_refused")[number:]))[0]["cause"]  # noqa: B023
    await bot.chat("Hi", STRANGER)
    assert "Be a parrot." in bot.groq.chats[-1].prompt


async def test_a_second_serve_or_a_missing_token_is_refused_in_one_line(bot):
    assert await (await bot.launch()).wait() == 1
    assert "already running" in bot.log.splitlines()[-1]
    del bot.env["TELEGRAM_BOT_TOKEN"]
    assert await (await bot.launch()).wait() == 2
    assert "TELEGRAM_BOT_TOKEN" in bot.log.splitlines()[-1] and "Traceback" not in bot.log


async def test_systemd_hears_ready_the_watchdog_and_stopping(gateway):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")  # Linux picks an abstract name
        gateway.env |= {"NOTIFY_SOCKET": f"@{manager.getsockname()[1:].decode()}", "WATCHDOG_USEC": "4000000"}
        await gateway.start()
        assert await gateway.stop() == 0
        manager.settimeout(1)
        assert set(iter(lambda: manager.recv(99), b"STOPPING=1")) == {b"READY=1", b"WATCHDOG=1"}

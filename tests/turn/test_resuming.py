import re
import resource

import pytest

from tests.gateway import FRIEND, NOTE, OWNER, TOMORROW, until
from tests.standins.groq import FOREVER, Heard, Reply, calling


async def test_a_kill_in_each_stage_repeats_no_finished_work(bot):
    bot.groq.script_transcription(Heard(delay_s=FOREVER))
    reminding = calling("remind", text="Tea", at=TOMORROW)
    bot.groq.script(reminding, Reply("Never", delay_s=FOREVER), Reply("The answer."))
    bot.write_script(first="sleep 20")
    update = bot.telegram.send_voice(OWNER, NOTE)
    for reached in (lambda: bot.groq.transcriptions, lambda: bot.groq.chats[1:]):
        await until(reached)
        await bot.kill()
        await bot.start()
    await until(lambda: bot.telegram.texts(OWNER))
    assert "Nothing" in (await bot.chat("/stop", FRIEND)).text  # by now the text's checkpoint is written
    await bot.kill()
    bot.write_script()
    bot.telegram.deliver(update)
    await bot.start()
    assert (await bot.chat("/reminders")).text.count("Tea") == 1
    assert len(bot.telegram.texts(OWNER)) == 2 and len(bot.telegram.calls("sendVoice")) == 1
    assert (len(bot.groq.transcriptions), len(bot.groq.chats)) == (2, 3)


async def test_an_opening_that_was_heard_is_not_spoken_again(bot):
    opening = "The opening sentence comes first."
    bot.groq.reply = f"{opening} " + "The rest of the reply is slow to speak, and there is a lot of it. " * 12
    bot.write_script(first='sleep 0.5; grep -q rest "$1" && sleep 20')
    bot.telegram.send_voice(OWNER, NOTE)
    await until(lambda: bot.telegram.calls("sendVoice"))
    await bot.chat("/start", FRIEND)
    await bot.kill()
    bot.write_script()
    await bot.start()
    await until(lambda: bot.logged("reply"))
    assert bot.spoken.count(opening) == 1 and "".join(bot.spoken).count("The rest") >= 12


async def test_a_slow_chat_keeps_its_order_and_holds_up_no_other(bot):
    def echo(received):
        number = re.findall(r"note (\d)", received.prompt)[-1]
        return Reply(f"answer {number}", delay_s=FOREVER if number == "0" else 0.4 / int(number))

    bot.groq.reply = echo
    bot.telegram.send_text(FRIEND, "note 0")
    for number in (1, 2, 3):
        bot.telegram.send_text(OWNER, f"note {number}")
    await until(lambda: len(bot.telegram.texts(OWNER)) == 3)
    assert bot.telegram.texts(OWNER) == ["answer 1", "answer 2", "answer 3"]

    assert await bot.stop() == 0
    bot.groq.reply = "Parked, then answered."
    await bot.start()
    assert await until(lambda: bot.telegram.texts(FRIEND)) == ["Parked, then answered."]


async def test_a_flood_past_the_backlog_limit_gets_one_notice(bot):
    bot.groq.reply = Reply("Never", delay_s=FOREVER)
    for _ in range(1003):
        bot.telegram.send_text(OWNER, "Hello?")
    await until(lambda: not bot.telegram.queue and bot.telegram.texts(OWNER))
    assert "Too many messages" in bot.telegram.texts(OWNER)[0]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
async def test_a_full_disk_acknowledges_nothing(bot):
    await bot.chat("Before")
    limits = resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE)
    # The log is far smaller than this, and the database's own log is already larger.
    resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, (50_000, limits[1]))
    update = bot.telegram.send_text(FRIEND, "While full")
    await until(lambda: bot.logged("storage_failed"))
    assert update in bot.telegram.queue and not bot.telegram.texts(FRIEND)
    resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, limits)
    await until(lambda: bot.telegram.texts(FRIEND) and not bot.telegram.queue)

import subprocess
import sys
from datetime import UTC, datetime

from tests.standins.groq import LARGE, SMALL
from voicegw.exchange import ChatSettings
from voicegw.think import prompting


async def test_one_line_question_has_a_small_prompt_and_one_checkpoint(bot, groq):
    answer = await bot.ask("What is the capital of Kerala?")
    assert answer.text == "All done." and answer.model == LARGE
    assert answer.usage.prompt_tokens == groq.chats[0].tokens < 700
    assert len(bot.steps.done) == 1
    assert {stage for stage, ms in bot.stopwatch.stages_ms().items() if ms > 0} >= {"recall", "llm"}


async def test_tools_and_instructions_are_the_same_bytes_on_every_turn(bot, groq):
    await bot.ask("One.", time=1e9)
    await bot.ask("രണ്ട്.", doubtful=True, quoted="Earlier")
    first, second = groq.chats
    assert first.body["tools"] == second.body["tools"] and first.messages[0] == second.messages[0]
    assert "heard" in first.messages[0]["content"] and "Malayalam script" in first.messages[0]["content"]


async def test_the_time_is_the_chats_and_is_not_kept_in_the_history(bot, groq):
    noon = datetime(2027, 1, 2, 12, tzinfo=UTC).timestamp()
    await bot.ask("Time?", time=noon)
    assert "Saturday 2027-01-02 17:30:00 (Asia/Kolkata)" in groq.chats[-1].messages[-1]["content"]
    await bot.ask("And now?", time=noon, settings=ChatSettings(timezone="America/New_York"))
    assert "07:00:00 (America/New_York)" in groq.chats[-1].prompt and "17:30:00" not in groq.chats[-1].prompt


async def test_system_prompt_is_replaced_and_the_chats_language_still_applies(make_bot, groq):
    await make_bot(system_prompt="Be a pirate.").ask("Hi", settings=ChatSettings(language="ml"))
    system = groq.chats[-1].messages[0]["content"]
    assert system.startswith("Be a pirate.") and "always answer in Malayalam" in system and "heard" not in system


async def test_a_chats_model_is_tried_first_unless_it_left_the_config(bot):
    assert (await bot.ask("Hi", settings=ChatSettings(model=SMALL))).model == SMALL
    assert (await bot.ask("Hi", settings=ChatSettings(model="retired"))).model == LARGE


async def test_speaker_quote_and_doubt_reach_the_model_and_the_history(bot, groq):
    await bot.ask("Is it true?", speaker="Anu", quoted="Rain today.\nNo school.", doubtful=True)
    await bot.ask("Thanks", speaker="Biju")
    system, asked, _, thanked = (message["content"] for message in groq.chats[-1].messages)
    assert "group" in system and thanked.startswith("Biju: Thanks")
    assert asked.startswith("Anu: [Unreliable") and asked.endswith("> Rain today.\n> No school.\nIs it true?")


async def test_keeping_a_turn_twice_stores_it_once(bot):
    question = bot.question("Hello")
    await bot.thinker.keep(question, await bot.run(question))
    assert len((await bot.memory.export(question.chat)).splitlines()) == 2


def test_the_demo_model_gets_simple_instructions(bot):
    question = bot.question("Hi", settings=ChatSettings(language="ml"))
    simple = prompting.instructions(question, None, is_demo=True, has_tools=False)
    assert "heard" in simple and "Malayalam" not in simple and "ool" not in simple


def test_the_mcp_package_is_not_imported_until_a_server_is_used():
    code = "import sys, voicegw.think; print('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"

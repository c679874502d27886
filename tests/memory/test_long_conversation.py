import asyncio
import json

from tests.memory.fakes import FakeModel
from tests.standins.groq import LARGE, SMALL, GroqStandIn
from voicegw.memory.evaluation.run import evaluate
from voicegw.memory.evaluation.script import PLANTED


async def keep_two_facts(request):
    """Those that words cannot find must pass from each summary to the next. Recall has to bring back the rest."""
    material = request.messages[-1]["content"]
    return f"Facts about the user: {[word for word in ('chemistry', 'Rotterdam') if word in material]}"


async def test_planted_facts_reach_the_prompt_through_compressions_and_restarts(make_config):
    summariser = FakeModel(keep_two_facts)
    report = await evaluate(make_config(), FakeModel("No idea."), summariser, 400, lambda: None)
    assert [verdict.question for verdict in report.verdicts if not verdict.is_in_prompt] == []
    assert not any(verdict.is_right for verdict in report.verdicts)
    assert report.compressions >= 8 and not report.failed_compressions
    assert report.median_prompt_tokens < 2500


async def test_the_command_judges_the_configured_model_and_leaves_the_users_data_alone(voicegw, make_config):
    async with GroqStandIn() as groq:
        config = make_config(**groq.config)
        groq.replies |= {SMALL: "Goal: chat.", LARGE: "It is BISCUIT."}
        done = await asyncio.to_thread(voicegw, "evaluate", "--turns", 100, "--json")
    report = json.loads(done.stdout)
    assert [verdict["is_right"] for verdict in report["verdicts"]] == ["puppy" in each.question for each in PLANTED]
    assert report["compressions"] and not config.data_dir.exists()

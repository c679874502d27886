import asyncio
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.standins.groq import Failure, Reply, calling
from voicegw.errors import ConfigError, ProviderError

NOTES = str(Path(__file__).parents[1] / "standins" / "mcp_notes.py")
STDIO = {"command": sys.executable, "args": [NOTES]}


@pytest.fixture
def with_notes(make_bot):
    async def make(server=STDIO, **keys):
        bot = make_bot(tools={"mcp_servers": {"notes": server | keys}})
        assert (await bot.thinker.probes()[0].run()).endswith(" tools")
        return bot

    return make


@pytest.fixture
def runs(tmp_path):
    (log := tmp_path / "calls.log").touch()
    return lambda: log.read_text().splitlines()


@pytest.fixture
def use(groq, results):
    async def call(bot, tool, /, **arguments):
        groq.script(calling(tool, **arguments))
        await bot.ask("Go")
        return results()[-1]

    return call


def offered(chat):
    return [tool["function"]["name"] for tool in chat.body.get("tools", [])]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def test_reading_runs_at_once_and_only_for_the_chats_allowed(with_notes, groq, runs, use):
    bot = await with_notes(chats=[-1001])
    assert "jaggery" in await use(bot, "notes__read", title="shopping")
    assert (await use(bot, "notes__read", title="missing")).startswith("Error")
    assert (await use(bot, "notes__read", title=[1])).startswith("Error")
    assert "required: text" in await use(bot, "notes__add")
    for chat in ("7", "-1001:5"):
        groq.script(calling("notes__read", title=chat))
        await bot.ask("Go", chat=chat, is_owner_chat=False)
        assert ("notes__read" in offered(groq.chats[-1])) == (chat != "7")
    assert runs() == ["read shopping", "read missing", "read -1001:5"]


async def test_a_change_waits_for_the_button_which_shows_its_exact_arguments(with_notes, groq, runs, use):
    bot = await with_notes()
    groq.script(Reply(tool_calls=[("notes__add", {"text": "പാൽ <b>\u202e"}), ("notes__add", {"text": "no"})]))
    wanted, unwanted = (await bot.ask("Go")).approvals
    assert wanted.description == 'Run notes: add?\n{\n "text": "പാൽ <b>\\u202e"\n}' and runs() == []
    await bot.press(unwanted, accepted=False)
    assert (await bot.press(wanted)).confirmations == ("Ran notes: add.",)
    await bot.run(bot.question(""), decision=(wanted.id, True))
    assert runs() == ["add പാൽ <b>\u202e"]
    assert "must read the arguments" in await use(bot, "notes__add", text="long " * 1000)


async def test_a_call_with_no_known_outcome_is_reported_and_never_repeated(with_notes, groq, runs, use, results):
    bot = await with_notes(timeout=1)
    groq.script(Reply(tool_calls=[("notes__add", {"text": text}) for text in ("killed", "hang", "crash")]))
    killed, *others = (await bot.ask("Go")).approvals
    question, steps = bot.question(""), bot.Steps(dies_at=1)
    assert await bot.thinker.claim("42", killed.id, 42, question.key)
    with pytest.raises(bot.Killed):
        await bot.run(question, steps, (killed.id, True))
    answers = [await bot.run(question, steps, (killed.id, True))] + [await bot.press(each) for each in others]
    assert all("may or may not" in answer.confirmations[0] for answer in answers) and "do not retry" in results()[-1]
    assert "jaggery" in await use(bot, "notes__read", title="again")
    assert runs() == ["add killed", "add hang", "add crash", "read again"]


async def test_a_command_gets_only_the_secrets_named_and_ends_with_the_bot(with_notes, use, tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "not-for-notes")
    (tmp_path / ".env").write_text("NOTES_TOKEN=hunter2-hunter2\n")
    bot = await with_notes(env={"TOKEN": "Bearer ${NOTES_TOKEN}", "DEBUG": True})
    seen = [await use(bot, "notes__setting", name=name) for name in ("OTHER_API_KEY", "TOKEN", "DEBUG", "pid")]
    assert seen[:3] == ["None", "Bearer [secret]", "true"]
    await bot.thinker.aclose()
    assert not psutil.pid_exists(int(seen[3]))


async def test_http_sends_headers_and_comes_back_after_an_outage(with_notes, groq, use, runs, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    monkeypatch.setenv("NOTES_TOKEN", "hunter2-hunter2")
    server, bot = {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"Authorization": "Key ${NOTES_TOKEN}"}}, None
    for _ in range(2):
        with subprocess.Popen([sys.executable, NOTES, str(port)], cwd=tmp_path) as process:
            try:
                await until(is_listening)
                bot = bot or await with_notes(server)
                assert await use(bot, "notes__setting", name="authorization") == "Key [secret]"
            finally:
                process.kill()
        assert "was not run" in await use(bot, "notes__read", title="lost")
    assert runs() == [] and len({str(chat.body["tools"]) for chat in groq.chats}) == 1


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ({"command": "./absent"}, "No such file"),
        ({"command": "false"}, "ended"),
        ({"command": "cat", "args": ["-", "-"], "connect_timeout": 1e-3}, "time"),
    ],
)
async def test_a_broken_server_is_named_and_harms_no_reply(make_bot, server, reason):
    bot = make_bot(tools={"mcp_servers": {"notes": server}})
    await bot.thinker.warm()
    assert (await bot.ask("Hello")).text == "All done."
    with pytest.raises(ProviderError, match=f"notes cannot be reached: .*{reason}"):
        await bot.thinker.probes()[0].run()


async def test_an_http_refusal_is_named_by_its_status(make_bot, groq):
    bot = make_bot(tools={"mcp_servers": {"notes": {"url": f"{groq.url}/mcp"}}})
    with pytest.raises(ProviderError, match="HTTP 404"):
        await bot.thinker.probes()[0].run()


@pytest.mark.parametrize(
    ("servers", "reason"),
    [
        ({"notes": {}}, "either command"),
        ({"notes": {"command": "x", "url": "http://127.0.0.1/"}}, "either command"),
        ({"notes": {"comand": "x"}}, "did you mean 'command'"),
        ({"my notes": {"command": "x"}}, "letters, digits"),
        ({"notes": {"command": "x", "args": ["--key=${UNSET_KEY}"]}}, "notes needs UNSET_KEY"),
    ],
)
async def test_bad_config_is_refused(make_bot, servers, reason):
    with pytest.raises(ConfigError, match=reason):
        make_bot(tools={"mcp_servers": servers})


async def test_oversized_output_is_clipped_and_whole_for_recall(with_notes, groq, results, use):
    bot = await with_notes()
    groq.script(calling("notes__read", title="ledger"), calling("recall", query="locker code"))
    await bot.ask("Go")
    clipped, recalled = results()
    assert clipped.startswith("HEAD") and clipped.endswith("TAIL") and "7391" not in clipped and "7391" in recalled
    assert max(chat.tokens + chat.output_cap for chat in groq.chats) <= 7000


async def test_a_delegated_task_returns_only_its_result(with_notes, groq, results, use, runs):
    bot = await with_notes()
    await bot.ask("My sister is Meera.")
    groq.script(calling("delegate", task="Count the rows"), calling("notes__read", title="ledger"), "5000 rows.")
    answer = await bot.ask("How long is it?")
    assert "Meera" not in groq.chats[2].prompt and "remind" not in offered(groq.chats[2])
    assert answer.text == "All done." and results() == ["5000 rows."] and "HEAD" not in groq.chats[-1].prompt
    assert answer.usage.prompt_tokens == sum(chat.tokens for chat in groq.chats[1:])
    await bot.ask("Thanks.")
    assert "HEAD" not in groq.chats[-1].prompt
    assert "7391" in await use(bot, "recall", query="locker code")

    groq.script(calling("delegate", task="Note milk"), calling("notes__add", text="milk"), "It waits.")
    [approval] = (await bot.ask("Go")).approvals
    assert runs() == ["read ledger"]
    await bot.press(approval)
    assert runs() == ["read ledger", "add milk"] and "Added." in results()[-1] and "No later step" in results()[-1]

    groq.script(calling("delegate", task="Read"), calling("notes__read", title="once"), "Read it.")
    question, steps = bot.question("Go"), bot.Steps(dies_at=4)
    with pytest.raises(bot.Killed):
        await bot.run(question, steps)
    await bot.run(question, steps)
    assert runs().count("read once") == 1


async def test_bulky_schemas_stay_out_of_the_conversation_and_fit_the_task(with_notes, groq, runs):
    bot = await with_notes(env={"BULKY_TOOLS": 80})
    groq.request_limit = 7000

    def call_the_best(chat):
        return calling(offered(chat)[1], city="Kochi")

    groq.script(calling("delegate", task="Was it wet?"), calling("find_tools", query="rainfall"), call_the_best, "Yes.")
    assert (await bot.ask("Was it wet?")).text == "All done."
    assert runs() == ["report 79 Kochi"] and len(groq.chats) == 5
    assert groq.chats[0].tokens < 900 and "notes (add, read" in groq.chats[0].prompt


async def test_a_task_whose_model_fails_is_an_error_for_the_conversation(bot, groq, results):
    groq.script(calling("delegate", task="Dig"))
    refusal = Failure(400, "Bad request", "invalid_request")
    groq.reply = lambda chat: "Sorry." if "remind" in offered(chat) else refusal
    assert (await bot.ask("Go")).text == "Sorry." and "not done" in results()[0]

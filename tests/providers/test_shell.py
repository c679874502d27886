import asyncio
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicegw.providers.shell.command import ShellCall, ShellCommand, ShellError
from voicegw.providers.shell.template import fill


@pytest.fixture
def command(make_config):
    def make(template, timeout_s=20, config=None, **options):
        return ShellCommand(template, config or make_config(), timeout_s, ".txt", ".mp3", **options)

    return make


async def has_ended(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        await asyncio.sleep(0.02)
    return False


@given(
    value=st.text(st.sampled_from("a '\"\\$`(){};*#!\nമ"), max_size=12).map(lambda text: f"{text}."),
    spot=st.sampled_from(
        ["{v}", "'{v}'", '"{v}"', "{{v}}", '"$(printf %s {v})"', "\"$(printf %s '{v}')\"", '"`printf %s {v}`"']
    ),
    before=st.sampled_from(["", ': "it\'s";', ": '\"';", ": \\';", ": '\\';", ': "(";']),
)
def test_a_value_stays_one_literal_word_wherever_it_stands(value, spot, before):
    line = fill(f"{before} printf %s {spot}", {"v": value})
    assert subprocess.run(["/bin/sh", "-c", line], capture_output=True, text=True, check=True).stdout == value


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("${voice} {other} ${a:-${b}}", "${voice} {other} ${a:-${b}}"),
        ("""'{"a": {"v": "{voice}"}}'""", """'{"a": {"v": "{model}"}}'"""),
        ("""'{{"v": "{voice}"}}'""", """'{"v": "{model}"}'"""),
    ],
)
def test_only_known_placeholders_are_filled_and_only_once(template, filled):
    assert fill(template, {"voice": "{model}", "model": "m"}) == filled


@pytest.mark.parametrize(
    "template", ["cat", "cat {input_path}", "cat > {output_path}", "cp '{text_path}' \"{output_path}\"; echo done"]
)
async def test_input_and_output_travel_by_file_or_by_pipe(command, template):
    data = "നന്ദി $(false) ".encode() * 20_000
    assert await command(template).run(data, {}) == data


async def test_relative_paths_start_beside_the_config(command, tmp_path):
    (tmp_path / "beside").write_text("found")
    assert await command("cat beside").run(b"", {}) == b"found"


async def test_files_have_their_suffixes_and_are_removed(command):
    paths = (await command("echo {input_path} {output_path} > {output_path}").run(b"", {})).decode().split()
    assert [Path(path).suffix for path in paths] == [".txt", ".mp3"]
    assert not Path(paths[0]).parent.exists()


@pytest.mark.parametrize(
    ("template", "cause", "said"),
    [
        ("echo no credit >&2; exit 3", "status 3", "no credit"),
        ("echo no credit; : {output_path}", "no file", "no credit"),
        ("mkfifo {output_path}", "no file", ""),
        ("kill -s TERM $$", "signal 15", ""),
        ("yes", "more than 1 MB", ""),
        ("yes >&2", "more than 1 MB", ""),
        ("head -c 2000000 /dev/zero > {output_path}; sleep 60", "more than 1 MB", ""),
    ],
)
async def test_a_failure_names_its_cause(command, template, cause, said):
    with pytest.raises(ShellError, match=cause) as raised:
        await command(template, max_output_bytes=1 << 20).run(b"unread" * 100_000, {})
    assert raised.value.said == said


async def test_the_timeout_ends_the_whole_group(command):
    with pytest.raises(ShellError, match="timed out") as raised:
        await command("trap '' TERM; sleep 60 & echo $! >&2; wait", timeout_s=1).run(b"", {})
    assert await has_ended(int(raised.value.said))


async def test_a_child_left_behind_is_ended_and_not_waited_for(command):
    assert await has_ended(int(await command("sleep 600 & echo $!").run(b"", {})))


async def test_time_spent_waiting_for_input_is_outside_the_deadline(command):
    async with aclosing(ShellCall(command("cat; sleep 0.2", timeout_s=1), {})) as call:
        await asyncio.sleep(1.1)
        assert await call.finish(b"late") == b"late"


async def test_calls_leave_no_process_or_descriptor(command):
    ours = psutil.Process()
    before = ours.num_fds(), ours.children()
    cancelled = asyncio.create_task(command("sleep 60").run(b"", {}))
    await command("cat").run(b"x", {})
    cancelled.cancel()
    await asyncio.wait([cancelled])
    assert (ours.num_fds(), ours.children()) == before


async def test_secrets_reach_only_a_command_that_names_them(command, make_config, monkeypatch, tmp_path):
    ambient = {
        "TELEGRAM_BOT_TOKEN": "t1",
        "MY_API_KEY": "k1",
        "ODD": "odd-key-1",
        "COPY": "=odd-key-1",
        "COLOUR": "red",
    }
    for name, value in (ambient | {"STORE": "postgresql://me:pw@db/x"}).items():
        monkeypatch.setenv(name, value)
    (tmp_path / ".env").write_text("VOICE_KEY=from-the-file\nOTHER=also-in-the-file\n")
    config = make_config(providers={"groq": {"key_env": "ODD"}})
    listing = await command("env", config=config, env_passthrough=["VOICE_KEY", "MY_API_KEY"]).run(b"", {})
    names = {line.partition("=")[0] for line in listing.decode().splitlines()}
    assert names & {*ambient, "STORE", "VOICE_KEY", "OTHER"} == {"COLOUR", "VOICE_KEY", "MY_API_KEY"}


_GATEWAY = """
import asyncio, os, sys
from pathlib import Path
from voicegw.providers.shell.process_group import ProcessGroup

async def main():
    group = ProcessGroup("sleep 600 & echo $!; wait", None, os.environ, 100, Path(sys.argv[1]))
    while not group.stdout:
        await asyncio.sleep(0.01)
    print(int(group.stdout), flush=True)
    await asyncio.sleep(600)
asyncio.run(main())
"""


async def test_a_command_and_its_files_do_not_outlive_a_killed_gateway(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen([sys.executable, "-c", _GATEWAY, scratch], stdout=subprocess.PIPE) as gateway:
        child = int(gateway.stdout.readline())
        gateway.kill()
    assert await has_ended(child)
    assert not scratch.exists()

import asyncio

import pytest

from tests.standins.sound import tone_file, tones_in
from voicegw.errors import ConfigError, InputError
from voicegw.speak import own_copy
from voicegw.speak.install import Installer
from voicegw.speak.script_files import programs_in


async def tone_now(studio):
    [note] = await studio.say("Words.")
    return tones_in(note.ogg_opus)[0] // 100


@pytest.mark.parametrize("command", ["./speak.sh {input_path}", "./speak.sh"])
async def test_a_hundred_swaps_under_concurrent_replies_lose_nothing(studio, command):
    studio.start(command=command)
    swaps, replies = 0, []

    async def chat():
        nonlocal swaps
        while swaps < 100:
            speech = studio.begin(single_note=True)
            swaps += 1
            studio.write_script(f"# swap {swaps}", tone=3 + swaps % 10)
            [note] = await studio.finish(speech, "One.", "Two.")
            replies.append((len(tones_in(note.ogg_opus)), {version[:4] for version in speech.version.split("+")}))
            await speech.aclose()

    await asyncio.gather(*(chat() for _ in range(5)))
    assert replies == [(2, {"mine"})] * 100
    assert await tone_now(studio) == 3


async def test_install_and_rollback_serve_the_next_call_and_name_their_version(studio):
    studio.start()
    candidate, installer = studio.folder / "new.sh", Installer(studio.config, "mine")
    await tone_now(studio)
    versions = [studio.version]
    for tone in (5, 6):
        studio.write_script(path=candidate, tone=tone)
        candidate.chmod(0o600)
        report = await installer.install(candidate)
        assert all(route in report for route in ("english", "malayalam", "manglish", "mixed"))
        assert await tone_now(studio) == tone
        versions.append(studio.version)
    assert len(set(versions)) == 3
    for tone, version in [(5, versions[1]), (2, versions[0])]:
        installer.roll_back()
        assert (await tone_now(studio), studio.version) == (tone, version)
    with pytest.raises(InputError, match="no earlier script"):
        installer.roll_back()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("case $text in *മീറ്റിംഗ്*) echo bad word >&2; exit 1;; esac", "mixed sentence.*bad word"),
        ("echo garbage; exit", "cannot be played"),
        ("exec cat silent.wav", "silent"),
        ("exec cat blip.wav", "lasts 0.1 s"),
    ],
)
async def test_a_candidate_that_fails_its_trial_changes_nothing(studio, fault, message):
    (studio.folder / "silent.wav").write_bytes(tone_file(1, peak=0))
    (studio.folder / "blip.wav").write_bytes(tone_file(0.1))
    studio.start()
    studio.write_script(fault, path=studio.folder / "new.sh")
    before = studio.script.read_bytes()
    with pytest.raises(InputError, match=message):
        await Installer(studio.config, "mine").install(studio.folder / "new.sh")
    assert studio.script.read_bytes() == before
    assert not list(studio.folder.glob(".*"))


async def test_a_script_saved_on_windows_is_refused_with_the_reason(studio):
    studio.start()
    (studio.folder / "new.sh").write_bytes(studio.script.read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(InputError, match="Unix line endings"):
        await Installer(studio.config, "mine").install(studio.folder / "new.sh")


async def test_install_never_replaces_a_program_that_is_not_the_users_script(studio):
    studio.start(command="/bin/cat 3.wav")
    with pytest.raises(ConfigError, match="names no script"):
        Installer(studio.config, "mine")


@pytest.mark.parametrize(
    "command",
    ["sh 'my voice.sh' {voice} 2>> log.sh", 'A=1 nice "$HOME/my voice.sh"|cat', "sh -c \"'./my voice.sh' -x\" >log.sh"],
)
def test_scripts_are_found_however_the_command_names_them(tmp_path, monkeypatch, command):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("my voice.sh", "log.sh"):
        (tmp_path / name).touch()
    ours = [path.name for path in programs_in(command, tmp_path).values() if path.parent == tmp_path]
    assert ours == ["my voice.sh"]


def test_a_copy_follows_upgrades_until_it_is_edited(tmp_path, monkeypatch):
    monkeypatch.setattr(own_copy, "SHIPPED_FOLDER", tmp_path)
    unedited, edited = (own_copy.own_copy_path("edge", tmp_path / agent) for agent in ("one", "two"))
    for release in ("first", "second", "third"):
        (tmp_path / unedited.name).write_text(release)
        own_copy.refresh(unedited)
        own_copy.refresh(edited)
        if release == "first":
            edited.write_text("mine")
    assert (unedited.read_text(), edited.read_text()) == ("third", "mine")
    edited.unlink()
    own_copy.refresh(edited)
    assert edited.read_text() == "third"


def test_the_commands_say_install_and_roll_back(voicegw, make_config, tmp_path):
    make_config(tts={"provider": "espeak"})
    (tmp_path / "3.wav").write_bytes(tone_file(1, 300))
    (tmp_path / "new.py").write_text("import sys; sys.stdout.buffer.write(open('3.wav', 'rb').read())")
    assert voicegw("tts", "install", "new.py").returncode == 0
    said = voicegw("say", "-", "--out", "note.ogg", "--json", stdin="നാളെ വരാം.")
    assert '"route": "malayalam"' in said.stdout
    assert tones_in((tmp_path / "note.ogg").read_bytes()) == [300]
    assert voicegw("tts", "rollback").returncode == 0
    assert "espeakng_loader" in (tmp_path / "data/tts/espeak_voice.py").read_text()
    nothing = voicegw("say", "🙂", "--out", "none.ogg")
    assert (nothing.returncode, nothing.stderr) == (1, "voicegw: the text has no words to speak\n")

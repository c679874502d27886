import asyncio

import psutil
import pytest
from structlog.testing import capture_logs

from tests.standins.sound import tones_in
from voicegw.errors import ProviderError, SpeechError
from voicegw.speak import phrases


def start_with_fallback(studio, **options):
    mine = {"command": "./speak.sh {input_path}"} | options
    studio.start({"fallbacks": ["other"], "providers": {"mine": mine, "other": {"command": "cat 20.wav"}}})


@pytest.mark.parametrize(
    "fault", ["exit 1", "echo garbage; exit", "exit 0", "yes", "sleep 600 & wait", "head -c 44 2.wav; exit"]
)
async def test_a_broken_script_falls_back_and_a_mended_one_is_used_at_once(studio, fault):
    studio.write_script(fault)
    start_with_fallback(studio, timeout_seconds=2 if "sleep" in fault else 30)
    [note] = await studio.say("Tone 3.", "Tone 4.")
    assert tones_in(note.ogg_opus) == [2000, 2000]
    studio.write_script()
    [note] = await studio.say("Tone 3.")
    assert tones_in(note.ogg_opus) == [300]
    assert [bool(seen.problem) for seen in studio.conditions if seen.subject == "mine"] == [True, False]


async def test_with_no_fallback_configured_espeak_speaks_and_nothing_is_downloaded(studio):
    studio.write_script("exit 1")
    studio.start()
    await studio.speaker.warm()
    [note] = await studio.say("Good morning to you.", studio.piece("നാളെ മഴ പെയ്യും.", "ml"))
    assert studio.version.startswith("espeak@")
    assert note.duration_s > 1.5
    assert not (studio.folder / "cache").exists()


async def test_only_the_failing_sentence_goes_to_the_fallback(studio):
    studio.write_script("case $text in *4*) exit 1;; esac")
    start_with_fallback(studio)
    [note] = await studio.say("Tone 3.", "Tone 4.", "Tone 5.")
    assert tones_in(note.ogg_opus) == [300, 2000, 500]
    assert [version.partition("@")[0] for version in studio.version.split("+")] == ["mine", "other"]


async def test_the_scripts_own_error_is_logged_without_the_text(studio):
    studio.write_script('echo "out of credit: $text" >&2; echo "near: pin is 4711" >&2; exit 2')
    start_with_fallback(studio)
    with capture_logs() as lines:
        await studio.say("My pin is 4711, friend.")
    assert lines[0]["said"] == "out of credit: [text]\nnear: [text]"
    assert "status 2" in lines[0]["cause"]


async def test_a_hung_script_is_waited_for_once_and_returns_when_its_service_does(studio, monkeypatch):
    monkeypatch.setattr("voicegw.speak.bench._RECHECK_AFTER_S", 0)
    studio.write_script("[ -e back ] || sleep 600")
    start_with_fallback(studio, timeout=1)
    [note] = await studio.say(*["Tone 3."] * 10)
    assert tones_in(note.ogg_opus) == [2000] * 10
    assert studio.lines().count("Tone 3.") <= 5  # the first four, and one recheck that nobody waits for
    (studio.folder / "back").touch()
    async with asyncio.timeout(30):
        while not studio.version.startswith("mine@"):
            await studio.say("Tone 4.")


async def test_a_busy_script_is_retried_and_then_called_one_at_a_time(studio):
    studio.write_script("[ -e tried ] || { touch tried; exit 75; }; mkdir alone || exit 1; sleep 0.05; rmdir alone")
    start_with_fallback(studio)
    await studio.say("Tone 3.")
    with capture_logs() as lines:
        replies = await asyncio.gather(*(studio.say("Tone 4.") for _ in range(4)))
    assert [tones_in(note.ogg_opus) for [note] in replies] == [[400]] * 4
    assert not lines


async def test_sentences_that_no_voice_can_speak_are_owned_up_to_once(studio):
    studio.write_script("case $text in *Unspeakable*) exit 1;; esac")
    studio.start()
    unspeakable = studio.piece("Unspeakable.", "zz")
    [note] = await studio.say("Tone 3.", unspeakable, unspeakable, "Tone 4.")
    assert tones_in(note.ogg_opus) == [300, 200, 400]
    assert phrases.PART_IS_IN_THE_TEXT["en"].text in studio.lines()


async def test_when_no_voice_can_speak_the_error_names_each(studio):
    studio.start({"providers": {"mine": {"command": "exit 3"}, "espeak": {"command": "exit 4"}}})
    with pytest.raises(SpeechError, match=r"mine: .*status 3; espeak: .*status 4"):
        await studio.say("One.", "Two.")


async def test_closing_a_reply_ends_its_processes(studio):
    studio.write_script("sleep 600")
    studio.start()
    before = psutil.Process().children()
    speech = studio.begin()
    for _ in range(6):
        speech.add(studio.piece("Words."))
    await studio.until(lambda: len(studio.lines()) == 4)
    await speech.aclose()
    assert psutil.Process().children() == before
    assert [note async for note in speech.notes()] == []


async def test_probes_speak_with_each_provider_and_never_fall_back(studio):
    studio.write_script("echo no licence >&2; exit 1")
    start_with_fallback(studio)
    mine, other, espeak = studio.speaker.probes()
    assert [probe.is_fallback for probe in (mine, other, espeak)] == [False, True, True]
    assert await other.run() == "spoke english 1.0 s, malayalam 1.0 s"
    with pytest.raises(ProviderError, match="no licence"):
        await mine.run()

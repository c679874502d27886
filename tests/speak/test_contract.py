import psutil
import pytest

from tests.standins.sound import tone_file, tones_in
from voicegw.errors import ConfigError

RECORD_VALUES = 'echo "{voice}|{format}|{model}|{speed}" >> values; ./speak.sh {text_path}'


async def test_a_hermes_block_runs_unchanged(studio):
    studio.write_script('echo "$2" > output; cp 5.wav "$2"; echo saved; exit')
    block = {"output_format": "wav", "timeout": 30, "voice_compatible": True, "max_text_length": 2000}
    studio.start(command="./speak.sh {input_path} {output_path}", **block)
    [note] = await studio.say("Say $(touch ran) and {output_path}.")
    assert tones_in(note.ogg_opus) == [500]
    assert studio.lines() == ["Say $(touch ran) and {output_path}."]
    assert studio.lines("output")[0].endswith(".wav")
    assert not (studio.folder / "ran").exists()


@pytest.mark.parametrize(("container", "rate"), [("mp3", 44_100), ("flac", 8_000), ("ogg", 48_000)])
async def test_any_format_becomes_ogg_opus_with_its_duration(studio, container, rate):
    (studio.folder / "7.wav").write_bytes(tone_file(2, 700, container=container, rate=rate))
    studio.start()
    [note] = await studio.say("Tone 7.")
    assert note.ogg_opus.startswith(b"OggS") and b"OpusHead" in note.ogg_opus[:50]
    assert tones_in(note.ogg_opus) == [700]
    assert note.duration_s == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    ("options", "language", "chosen", "voice"),
    [
        ({}, "en", None, "en-IN-NeerjaNeural"),
        ({}, "ml", None, "ml-IN-SobhanaNeural"),
        ({}, "ml", "male", "ml-IN-MidhunNeural"),
        ({}, "ta", None, "ta-IN-PallaviNeural"),
        ({}, "ar", "male", "ar-SA-HamedNeural"),
        ({"voice": 17}, "ml", "male", "17"),
        ({"voice": "all", "voices": {"ML": "mine"}}, "ml", None, "mine"),
        ({"voice": "all", "voices": {"ml": "mine"}}, "en", None, "all"),
        ({"voices": {"sw": {"female": "f", "male": "m"}}}, "sw", "male", "m"),
        ({"voices": {"sw": {"male": "m"}}}, "sw", "female", "m"),
    ],
)
async def test_the_voice_follows_the_language_the_config_and_the_chat(studio, options, language, chosen, voice):
    studio.start(command=RECORD_VALUES, **options)
    await studio.say(studio.piece("Words.", language), voice=chosen)
    assert studio.lines("values") == [f"{voice}|mp3||1"]


async def test_format_model_and_speed_reach_the_command(studio):
    studio.start(command=RECORD_VALUES, format="FLAC", model="big", speed=1.2, voice="v")
    [note] = await studio.say("Words.", speed=1.5)
    assert studio.lines("values") == ["v|flac|big|1.8"]
    assert note.duration_s == pytest.approx(1, abs=0.05)


async def test_a_chats_speed_works_for_a_command_that_takes_none(studio):
    studio.start()
    [note] = await studio.say("Tone 4.", speed=2)
    assert note.duration_s == pytest.approx(0.5, abs=0.05)
    assert tones_in(note.ogg_opus) == [400]


async def test_raw_text_gets_the_words_before_conversion(studio):
    studio.start(raw_text=True)
    await studio.say(studio.piece("ഞാൻ വരാം.", "ml", source="njan varaam."))
    assert studio.lines() == ["njan varaam."]


async def test_max_text_length_splits_and_loses_nothing(studio):
    studio.start(max_text_length=12)
    [note] = await studio.say("one two three four five six")
    assert studio.lines() == ["one two", "three four", "five six"]
    assert note.duration_s == pytest.approx(3, abs=0.1)


async def test_env_passthrough_names_the_only_secrets_that_a_script_sees(studio, monkeypatch):
    monkeypatch.setenv("VOICE_API_KEY", "for-the-voice")
    monkeypatch.setenv("GROQ_API_KEY", "for-the-model")
    studio.write_script('echo "$VOICE_API_KEY,$GROQ_API_KEY" > keys')
    studio.start(env_passthrough=["VOICE_API_KEY"])
    await studio.say("Words.")
    assert studio.lines("keys") == ["for-the-voice,"]


async def test_punctuation_alone_is_never_sent(studio):
    studio.start()
    assert await studio.say("...", " ") == await studio.say() == studio.lines() == []


def start_reading_stdin(studio, tone=3):
    studio.script.write_text(f"#!/bin/sh\necho $$ >> started; cat >> texts; exec cat {tone}.wav\n")
    studio.start(command="./speak.sh")


async def test_a_script_that_reads_standard_input_starts_before_there_is_text(studio):
    start_reading_stdin(studio)
    speech = studio.begin()
    await studio.until(lambda: studio.lines("started"))
    await studio.finish(speech, "Words.")
    assert len(studio.lines("started")) == 1
    assert studio.lines() == ["Words."]


async def test_as_many_start_ahead_as_the_last_reply_needed(studio):
    start_reading_stdin(studio)
    await studio.say("One.", "Two.", "Three.")
    speech = studio.begin()
    await studio.until(lambda: len(studio.lines("started")) == 6)
    await studio.finish(speech, "One.", "Two.", "Three.")
    assert len(studio.lines("started")) == 6


async def test_a_process_started_ahead_is_dropped_when_its_script_changes(studio):
    start_reading_stdin(studio)
    speech = studio.begin()
    await studio.until(lambda: studio.lines("started"))
    studio.write_script(tone=9)
    [note] = await studio.finish(speech, "Words.")
    assert tones_in(note.ogg_opus) == [900]


async def test_a_script_that_takes_a_file_does_not_run_before_the_file_is_whole(studio):
    studio.start()
    before = psutil.Process().children()
    speech = studio.begin()
    await studio.until(lambda: psutil.Process().children() != before)
    await studio.finish(speech, "Words.")
    assert studio.lines() == ["Words."]


async def test_a_process_started_ahead_is_ended_when_no_speech_is_needed(studio):
    start_reading_stdin(studio)
    before = psutil.Process().children()
    speech = studio.begin()
    await studio.until(lambda: psutil.Process().children() != before)
    await speech.aclose()
    assert psutil.Process().children() == before


@pytest.mark.parametrize(
    ("tts", "message"),
    [
        ({"provider": "egde"}, "did you mean 'edge'"),
        ({"fallbacks": ["espek"]}, "did you mean 'espeak'"),
        ({"providers": {"mine": {"voice": "v"}}}, "needs a command"),
        ({"providers": {"mine": {"command": "x", "timeot": 3}}}, "did you mean 'timeout'"),
        ({"providers": {"mine": {"command": "x", "format": "../x"}}}, "file extension"),
        ({"providers": {"edge": {"voices": {"tamil": "v"}}}}, "language code"),
    ],
)
def test_a_mistake_in_the_config_is_named(make_config, tts, message):
    with pytest.raises(ConfigError, match=message):
        make_config(tts=tts)

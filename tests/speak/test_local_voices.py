import asyncio

import pytest

from voicegw.errors import ProviderError
from voicegw.exchange import ChatSettings

SENTENCE = "The train leaves at six in the morning."


@pytest.mark.parametrize(
    ("language", "text"), [("ml", "നാളെ രാവിലെ മഴ പെയ്യും."), ("ta", "நாளை காலை மழை பெய்யும்."), ("ar", "صباح الخير يا صديقي.")]
)
async def test_with_no_config_espeak_speaks_other_languages(studio, language, text):
    studio.start({"provider": "piper", "providers": {}})
    [note] = await studio.say(studio.piece(text, language), language=language)
    assert studio.version.startswith("espeak@")
    assert 0.8 < note.duration_s < 4


async def test_espeak_follows_the_chats_voice_and_speed(studio):
    studio.start({"provider": "espeak"})
    [usual], [male], [fast] = [await studio.say(SENTENCE, **chosen) for chosen in ({}, {"voice": "male"}, {"speed": 2})]
    assert male.ogg_opus[200:2000] != usual.ogg_opus[200:2000]
    assert fast.duration_s < 0.7 * usual.duration_s


async def test_a_reply_does_not_wait_for_a_voice_that_is_downloading(studio, monkeypatch):
    asked = []

    async def endless_download(repository, files, target):
        asked.append((repository, files[-1]))
        await asyncio.Future()

    monkeypatch.setattr("voicegw.providers.local.hub.fetch_files", endless_download)
    studio.start({"provider": "piper"})
    await studio.say(SENTENCE, SENTENCE)
    assert studio.version.startswith("espeak@")
    assert asked == [("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")]


async def test_a_missing_voice_file_is_named(studio):
    studio.start({"provider": "piper", "providers": {"piper": {"voices": {"en": "mine.onnx"}}}})
    await studio.speaker.warm()
    assert "mine.onnx" in studio.conditions[0].problem
    with pytest.raises(ProviderError, match="no Piper voice"):
        await studio.speaker.probes()[0].run()


@pytest.mark.models
async def test_piper_speaks_english_and_follows_the_chats_speed(studio):
    studio.start({"provider": "piper"})
    await studio.speaker.fetch_voices(["en"], ChatSettings())
    [usual], [fast] = [await studio.say(SENTENCE, speed=speed) for speed in (1, 2)]
    assert studio.version.startswith("piper@")
    assert 1 < fast.duration_s < 0.85 * usual.duration_s < 4

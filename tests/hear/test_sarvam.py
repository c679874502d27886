import numpy as np
import pytest

from tests.hear.sounds import ERRANDS, QUESTION, encode, samples_of, seconds_of
from tests.standins.groq import Heard, unavailable
from tests.standins.sarvam import KEY
from voicegw.errors import GarbledSpeechError, ProviderError
from voicegw.exchange import Transcript


@pytest.fixture
def hearer(make_hearer, sarvam):
    return make_hearer(sarvam={"base_url": sarvam.url})


async def test_with_its_key_set_sarvam_gets_malayalam_and_only_that(hearer, groq, sarvam):
    assert (await hearer.hear(QUESTION)).provider == "groq" and not sarvam.uploads
    groq.heard = Heard("ਨਾਲੇ", "Malayalam")
    assert await hearer.hear(QUESTION) == Transcript(sarvam.transcript, "ml", "sarvam")
    assert sarvam.uploads[0].fields == {"model": "saaras:v3", "mode": "codemix", "language_code": "ml-IN"}


async def test_a_long_note_is_cut_under_the_limit(hearer, groq, sarvam):
    groq.heard = Heard("ਨਾਲੇ", "Malayalam")
    note = encode(np.tile(samples_of(ERRANDS), 6))
    assert (await hearer.hear(note)).text.count(sarvam.transcript) == len(sarvam.uploads) >= 3
    assert sum(upload.seconds for upload in sarvam.uploads) == pytest.approx(seconds_of(note), abs=0.1)


async def test_when_sarvam_is_down_groq_stands_in_with_doubt(hearer, groq, sarvam, conditions):
    groq.heard = Heard("നാളെ", "Malayalam")
    sarvam.failures += [500, 503]
    assert await hearer.hear(QUESTION) == Transcript("നാളെ", "ml", "groq", doubtful=True)
    assert [condition.subject for condition in conditions if condition.problem] == ["sarvam/saaras:v3"]


async def test_its_loop_is_refused_like_any_other(hearer, groq, sarvam):
    groq.heard, sarvam.transcript = Heard("ਨਾਲੇ", "Malayalam"), "ഉം " * 40
    with pytest.raises(GarbledSpeechError):
        await hearer.hear(QUESTION)


async def test_as_the_only_provider_it_detects_in_one_call(make_hearer, groq, sarvam):
    hearer = make_hearer(provider="sarvam", model="saaras:v4", sarvam={"base_url": sarvam.url})
    assert (await hearer.hear(QUESTION)).language == "ml" and not groq.transcriptions
    assert [(up.fields["model"], up.fields["language_code"]) for up in sarvam.uploads] == [("saaras:v4", "unknown")]


async def test_it_can_be_a_fallback(make_hearer, groq, sarvam):
    groq.heard, sarvam.transcript, sarvam.language_code = unavailable(), "Hello.", "en-IN"
    hearer = make_hearer(fallbacks=["sarvam"], sarvam={"base_url": sarvam.url})
    assert await hearer.hear(QUESTION) == Transcript("Hello.", "en", "sarvam")


@pytest.mark.parametrize("key", ["key_env", "api_key_env"])
async def test_the_key_may_have_another_name(make_hearer, sarvam, monkeypatch, key):
    monkeypatch.setenv("SARVAM_API_KEY", "a-wrong-key")
    monkeypatch.setenv("OTHER", KEY)
    assert (await make_hearer(provider="sarvam", sarvam={"base_url": sarvam.url, key: "OTHER"}).hear(QUESTION)).text
    with pytest.raises(ProviderError, match="refused access"):
        await make_hearer(provider="sarvam", sarvam={"base_url": sarvam.url}).hear(QUESTION)

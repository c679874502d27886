import asyncio
import json
import re
import shutil

import numpy as np
import pytest

from tests.hear.sounds import ERRANDS, FIXTURES, QUESTION, encode, noise, samples_of
from tests.standins.groq import unavailable
from voicegw.errors import MalayalamUnsupportedError, ProviderError
from voicegw.providers.local import whisper
from voicegw.providers.local.hub import model_folder
from voicegw.providers.local.whisper import Draft, Whisper
from voicegw.providers.local.whisper_spec import build_whisper_spec

pytestmark = pytest.mark.models

TINY = {"provider": "local", "model": "tiny", "threads": 1}
ASKED = "What is the capital of France?"
SOUNDS_MALAYALAM = {"ta": 0.5, "ml": 0.45, "en": 0.01}


def landmarks(text):
    return re.findall("station|saturday|school", text.lower())


@pytest.fixture
def hears_malayalam(monkeypatch):
    """No synthetic voice here passes for Malayalam, so detection's answer is given."""
    monkeypatch.setattr(Whisper, "language_chances", lambda *_: SOUNDS_MALAYALAM)


@pytest.fixture
def fine_tune(tmp_path):
    shutil.copytree(model_folder("openai/whisper-tiny", build_whisper_spec), tmp_path / "my-malayalam")
    return {"ml": {"provider": "local", "model": "my-malayalam"}}


@pytest.mark.parametrize(
    "change", [lambda s: s, lambda s: s / 100, lambda s: s + noise(9, 0.01)[: len(s)]], ids=["clean", "quiet", "noisy"]
)
async def test_a_question_is_heard(make_hearer, change):
    transcript = await make_hearer(**TINY).hear(encode(change(samples_of(QUESTION))), language="ml")
    assert (transcript.text, transcript.language, transcript.doubtful) == (ASKED, "en", False)


async def test_a_long_note_loses_no_sentence_and_a_short_one_passes_it(make_hearer, monkeypatch):
    hearer, started, encode_window = make_hearer(**TINY), asyncio.Event(), Whisper.encode
    await hearer.warm()
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(
        Whisper, "encode", lambda *given: loop.call_soon_threadsafe(started.set) and encode_window(*given)
    )
    long = asyncio.create_task(hearer.hear(encode(np.tile(samples_of(ERRANDS), 6))))
    await started.wait()
    assert (await hearer.hear(QUESTION)).text == ASKED and not long.done()
    assert landmarks((await long).text) == ["station", "saturday", "school"] * 6


@pytest.mark.parametrize(
    "bad",
    [
        Draft("What is the capital of", -0.1, hit_token_cap=True),
        Draft("Water the cup of fronds?", -0.9, hit_token_cap=False),
        Draft("What is the " * 9, -0.1, hit_token_cap=False),
        Draft(f"{ASKED} {ASKED}", -0.1, hit_token_cap=False),
        Draft("What", -0.1, hit_token_cap=False),
    ],
)
async def test_a_suspect_quick_pass_is_redone_in_the_full_window(make_hearer, monkeypatch, bad):
    hearer, write = make_hearer(**TINY), Whisper.write
    await hearer.warm()
    monkeypatch.setattr(
        Whisper, "write", lambda me, heard, *a, **k: write(me, heard, *a, **k) if heard.shape[1] == 1500 else bad
    )
    assert (await hearer.hear(QUESTION)).text == ASKED


@pytest.mark.parametrize("preference", [None, "en"])
async def test_a_stock_model_says_that_it_cannot_write_malayalam(make_hearer, hears_malayalam, preference):
    with pytest.raises(MalayalamUnsupportedError, match="SARVAM_API_KEY"):
        await make_hearer(**TINY).hear(QUESTION, language=preference)


async def test_malayalam_detected_locally_goes_to_sarvam(make_hearer, hears_malayalam, sarvam):
    hearer = make_hearer(**TINY, sarvam={"base_url": sarvam.url})
    assert (await hearer.hear(QUESTION)).text == sarvam.transcript
    sarvam.failures += [503] * 2
    with pytest.raises(ProviderError, match="sarvam"):
        await hearer.hear(QUESTION)


async def test_a_fine_tune_gets_malayalam_in_short_pieces(
    make_hearer, hears_malayalam, fine_tune, monkeypatch, tmp_path
):
    hearer, languages = make_hearer(**TINY, by_language=fine_tune), []
    await hearer.warm()
    monkeypatch.setattr(
        Whisper, "write", lambda _, __, language, **k: languages.append(language) or Draft("നാളെ", -0.2, False)
    )
    transcript = await hearer.hear(ERRANDS)
    assert (transcript.text, transcript.doubtful, languages) == ("നാളെ നാളെ", False, ["ml", "ml"])
    assert transcript.model_path == str(tmp_path / "my-malayalam")


async def test_a_stock_model_under_another_name_is_found_out(make_hearer, hears_malayalam, fine_tune):
    with pytest.raises(MalayalamUnsupportedError):
        await make_hearer(**TINY, by_language=fine_tune).hear(QUESTION)


async def test_local_can_stand_in_for_groq(make_hearer, groq):
    groq.heard = unavailable()
    hearer = make_hearer(fallbacks=[{"provider": "local", "model": "openai/whisper-tiny"}], threads=1)
    assert (await hearer.hear(QUESTION)).text == ASKED
    assert [probe.subject for probe in hearer.probes() if probe.is_fallback] == ["local/openai/whisper-tiny"]


@pytest.mark.parametrize(("device", "tried"), [("auto", ["cuda", "cpu"]), ("cpu", ["cpu"]), ("cuda", ["cuda"])])
async def test_a_gpu_is_tried_first_and_left_if_it_fails(make_hearer, monkeypatch, conditions, device, tried):
    loads = []

    def load(folder, device, threads):
        loads.append((device, threads))
        if device == "cuda":
            raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")
        return Whisper(folder, device, threads)

    monkeypatch.setattr(whisper, "has_gpu", lambda: True)
    monkeypatch.setattr(whisper, "Whisper", load)
    await make_hearer(**TINY, device=device).warm()
    assert loads == [(name, 1) for name in tried]
    assert any("libcublas" in condition.problem for condition in conditions) == (device == "cuda")


async def test_a_damaged_model_is_a_provider_error(make_hearer, tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/model.bin").write_bytes(b"")
    with pytest.raises(ProviderError):
        await make_hearer(provider="local", model="broken").hear(QUESTION)


def test_transcribe_answers_for_every_file_and_fails_if_any_did(make_config, voicegw):
    make_config(stt=TINY)
    done = voicegw("transcribe", FIXTURES / "silence.ogg", FIXTURES / "question.ogg", "missing.ogg", "--json")
    silence, question, missing = map(json.loads, done.stdout.splitlines())
    assert (question["text"], question["language"]) == (ASKED, "en") and question["ms"] > 0
    assert question["model_path"].endswith("whisper-tiny")
    assert "no speech" in silence["error"] and "No such file" in missing["error"]
    assert done.returncode == 1 and "Traceback" not in done.stderr

import asyncio
import json
import subprocess
import sys

import numpy as np
import pytest

from tests.hear.sounds import (
    ENCODINGS,
    ERRANDS,
    FORMS,
    QUESTION,
    RATE,
    SILENCE,
    encode,
    noise,
    question_as,
    samples_of,
    seconds_of,
)
from tests.standins.groq import FOREVER, ORGANISATION, Failure, GroqStandIn, Heard, rate_limited, unavailable
from voicegw.errors import AudioTooLongError, GarbledSpeechError, NoSpeechError, ProviderError, UnreadableAudioError
from voicegw.exchange import Transcript
from voicegw.hear import attempts, recording
from voicegw.hear.speech import Sound

TURBO, LARGE = "whisper-large-v3-turbo", "whisper-large-v3"
MALAYALAM = "നാളെ മഴ പെയ്യുമോ?"


def asked(groq):
    return [(request.model, request.body.get("language")) for request in groq.transcriptions]


@pytest.mark.parametrize("preference", [None, "en", "ml"])
async def test_an_english_note_is_one_upload_of_its_own_bytes(make_hearer, groq, preference):
    assert await make_hearer().hear(QUESTION, language=preference) == Transcript("Hello there.", "en", "groq")
    (request,) = groq.transcriptions
    assert (request.audio, request.filename) == (QUESTION, "note.ogg")
    assert request.body == {"model": TURBO, "response_format": "verbose_json"}


@pytest.mark.parametrize("form", FORMS)
async def test_every_form_is_uploaded_as_one_that_groq_takes(make_hearer, groq, form):
    data = question_as(form)
    await make_hearer().hear(data)
    (request,) = groq.transcriptions
    assert (request.audio == data) == (form in ("opus", "stereo mp3", "m4a", "wav", "flac"))
    assert seconds_of(request.audio) == pytest.approx(seconds_of(QUESTION), abs=0.2)


async def test_a_file_over_the_upload_limit_goes_in_pieces(make_hearer, groq, monkeypatch):
    monkeypatch.setattr(recording, "_MAX_UPLOAD_BYTES", 1000)
    monkeypatch.setattr(recording, "_LONGEST_WAV_S", 8)
    assert (await make_hearer().hear(ERRANDS)).text == "Hello there. Hello there."
    assert max(seconds_of(request.audio) for request in groq.transcriptions) <= 8


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (SILENCE, NoSpeechError),
        (encode(noise(3, 0.2)), NoSpeechError),
        (encode(noise(3, 0.001)), NoSpeechError),
        (encode(noise(0.01, 0.2)), NoSpeechError),
        (b"not audio" * 500, UnreadableAudioError),
        (encode(None, "mp4", video=True), UnreadableAudioError),
    ],
    ids=["silence", "loud noise", "faint noise", "a click", "not audio", "no track"],
)
async def test_what_holds_no_speech_is_never_uploaded(make_hearer, groq, data, error):
    with pytest.raises(error):
        await make_hearer().hear(data)
    assert not groq.transcriptions


@pytest.mark.parametrize(
    "change",
    [
        lambda speech: speech / 300,
        lambda speech: np.pad(speech, (25 * RATE, 0)),
        lambda s: s + noise(9, 0.05)[: len(s)],
    ],
    ids=["faint", "late", "noisy"],
)
async def test_hard_to_find_speech_is_found(make_hearer, change):
    assert (await make_hearer().hear(encode(change(samples_of(QUESTION))))).text


@pytest.mark.parametrize("form", ["opus", "m4a", "amr"])
async def test_an_overlong_note_is_refused_before_upload(make_hearer, groq, monkeypatch, form):
    monkeypatch.setattr(recording, "MAX_AUDIO_S", 1.5)
    with pytest.raises(AudioTooLongError):
        await make_hearer().hear(question_as(form))
    assert not groq.transcriptions


async def test_a_false_duration_in_the_header_is_not_believed(make_hearer, monkeypatch):
    data = bytearray(encode(samples_of(ERRANDS), **ENCODINGS["m4a"]))
    at = data.rindex(b"mdhd") + 16
    data[at : at + 4] = (100 * RATE).to_bytes(4)  # a time scale by which it lasts a hundredth as long
    monkeypatch.setattr(recording, "MAX_AUDIO_S", 5)
    with pytest.raises(AudioTooLongError):
        await make_hearer().hear(bytes(data))


async def test_an_oversized_file_is_refused(make_hearer, monkeypatch):
    monkeypatch.setattr(recording, "MAX_AUDIO_BYTES", len(QUESTION) - 1)
    with pytest.raises(AudioTooLongError):
        await make_hearer().hear(QUESTION)


@pytest.mark.parametrize(
    ("heard", "error"),
    [
        (Heard(" "), NoSpeechError),
        (Heard("the " * 50), GarbledSpeechError),
        (Heard("Sea of the what.", avg_logprob=-1.8), GarbledSpeechError),
    ],
)
async def test_an_empty_or_garbled_transcript_is_an_error(make_hearer, groq, heard, error):
    groq.heard = heard
    with pytest.raises(error):
        await make_hearer().hear(QUESTION)


async def test_thank_you_counts_only_over_clear_speech(make_hearer, groq, monkeypatch):
    groq.heard = Heard("Thank you.")
    assert (await make_hearer().hear(QUESTION)).text == "Thank you."
    monkeypatch.setattr(Sound, "count_frames_over", lambda _, chance: 10 * (chance < 0.6))
    with pytest.raises(NoSpeechError):
        await make_hearer().hear(QUESTION)


@pytest.mark.parametrize("first", [Heard("ਨਾਲੇ ਮਜ਼ਾ", "Malayalam"), Heard("நாளை", "Tamil"), Heard("कल", "Hindi")])
async def test_malayalam_is_redone_on_the_large_model_and_is_doubtful(make_hearer, groq, first):
    groq.script_transcription(first, Heard(MALAYALAM, "Malayalam"))
    assert await make_hearer().hear(QUESTION, language="en") == Transcript(MALAYALAM, "ml", "groq", doubtful=True)
    assert asked(groq) == [(TURBO, None), (LARGE, "ml")]
    assert "prompt" not in groq.transcriptions[0].body and "മലയാള" in groq.transcriptions[1].body["prompt"]


async def test_an_echoed_prompt_is_not_taken_for_speech(make_hearer, groq):
    groq.heard = lambda request: Heard(request.body["prompt"], "Malayalam")
    with pytest.raises(NoSpeechError):
        await make_hearer(languages=["ml"]).hear(QUESTION)


async def test_malayalam_in_gurmukhi_is_repaired(make_hearer, groq):
    groq.heard = Heard("ਨਮਸ੍ਕਾਰੰ", "Malayalam")
    assert (await make_hearer().hear(QUESTION)).text == "നമസ്കാരം"


async def test_malayalam_goes_in_short_pieces_that_keep_their_order(make_hearer, groq):
    # The audio grows louder, so a piece's level tells its place. Early pieces are answered last.
    speech = np.tile(samples_of(QUESTION), 12)
    note = encode(speech * np.linspace(0.1, 1, len(speech)))

    def level(request):
        peak = float(np.abs(samples_of(request.audio)).max())
        return Heard(f"{100 * peak:.0f}", "Malayalam", delay_s=(1 - peak) / 10)

    groq.heard = level
    levels = [int(word) for word in (await make_hearer().hear(note)).text.split()]
    lengths = [seconds_of(request.audio) for request in groq.transcriptions[1:]]
    assert len(levels) == len(lengths) >= 4 and levels == sorted(levels)
    assert max(lengths) <= 7 and sum(lengths) == pytest.approx(seconds_of(note), abs=0.1)


async def test_a_piece_that_hit_the_token_cap_is_redone_in_two(make_hearer, groq):
    capped = {"text": "നാളെ മ", "language": "Malayalam", "segments": [{"tokens": list(range(224))}]}
    groq.script_transcription(Failure(200, json.dumps(capped)))  # a body sent as it is
    groq.heard = Heard(MALAYALAM, "Malayalam")
    transcript = await make_hearer(languages=["ml"]).hear(encode(samples_of(ERRANDS)[: 6 * RATE]))
    assert transcript.text == f"{MALAYALAM} {MALAYALAM}"


async def test_one_bad_piece_of_a_long_note_is_marked(make_hearer, groq):
    groq.script_transcription(Heard("ന്ന" * 50, "Malayalam"))
    groq.heard = Heard(MALAYALAM, "Malayalam")
    text = (await make_hearer(languages=["ml"]).hear(encode(np.tile(samples_of(QUESTION), 12)))).text
    assert text.count("[unclear]") == 1 and text.count(MALAYALAM) >= 3


async def test_an_unlisted_language_is_redone_in_a_listed_one(make_hearer, groq):
    groq.script_transcription(Heard("Helo yno.", "Welsh"))
    assert (await make_hearer().hear(QUESTION)).text == "Hello there."
    assert asked(groq) == [(TURBO, None), (TURBO, "en")]


async def test_a_listed_language_is_kept(make_hearer, groq):
    groq.heard = Heard("நாளை மழை", "Tamil")
    assert await make_hearer(languages=["English", "ml", "TA"]).hear(QUESTION) == Transcript("நாளை மழை", "ta", "groq")
    assert asked(groq) == [(TURBO, None)]


async def test_a_shared_server_hears_malayalam_and_is_trusted(make_hearer, groq):
    async with GroqStandIn(key=None, prefix="/v1") as shared:
        shared.models, shared.heard = ["thennal/whisper-medium-ml"], Heard(MALAYALAM, "ml")
        groq.heard = Heard("ਨਾਲੇ", "Malayalam")
        choice = {"provider": "home", "model": shared.models[0]}
        hearer = make_hearer({"home": {"base_url": shared.url}}, by_language={"ml": choice})
        assert await hearer.hear(QUESTION) == Transcript(MALAYALAM, "ml", "home")
        assert "prompt" not in shared.transcriptions[0].body


@pytest.mark.parametrize("failure", [unavailable(), rate_limited(0.05), Failure(502, "<html>Bad gateway")])
async def test_a_passing_fault_is_retried(make_hearer, groq, conditions, failure):
    groq.script_transcription(failure)
    assert (await make_hearer().hear(QUESTION)).text == "Hello there."
    assert asked(groq) == [(TURBO, None)] * 2
    assert [condition.problem for condition in conditions] == [None]


async def test_a_rate_limit_is_waited_out_as_told(make_hearer, groq):
    groq.script_transcription(*[rate_limited(0.1)] * 3)
    await make_hearer(model=LARGE).hear(QUESTION)
    assert groq.transcriptions[-1].at - groq.transcriptions[0].at >= 0.3


async def test_a_spent_quota_moves_notes_to_the_other_model(make_hearer, groq):
    groq.script_transcription(rate_limited(900, "seconds of audio per hour (ASPH)", 7200), model=TURBO)
    hearer = make_hearer()
    for _ in range(2):
        await hearer.hear(QUESTION)
    assert asked(groq) == [(TURBO, None), (LARGE, None), (LARGE, None)]


async def test_a_model_that_failed_is_tried_again_after_a_rest(make_hearer, groq, conditions, monkeypatch):
    monkeypatch.setattr(attempts, "REST_S", 0)
    groq.script_transcription(Failure(404, "It does not exist", "model_not_found"))
    hearer = make_hearer()
    for _ in range(2):
        await hearer.hear(QUESTION)
    assert [model for model, _ in asked(groq)] == [TURBO, LARGE, TURBO]
    assert [bool(seen.problem) for seen in conditions if seen.subject == f"groq/{TURBO}"] == [True, False]


@pytest.mark.parametrize(
    "failure",
    [
        unavailable(),
        rate_limited(3000),
        Failure(401, "Invalid API Key", "invalid_api_key"),
        Failure(403, "error code: 1010"),
        Failure(413, "Request Entity Too Large", "request_too_large"),
        Failure(200, "<html>A captive portal"),
    ],
)
async def test_a_lasting_fault_is_a_plain_provider_error(make_hearer, groq, failure):
    groq.heard = failure
    with pytest.raises(ProviderError) as raised:
        await make_hearer().hear(QUESTION)
    assert ORGANISATION not in str(raised.value) and len(groq.transcriptions) <= 4


@pytest.mark.parametrize("key", ["timeout", "timeout_seconds"])
async def test_a_hung_call_ends_at_its_deadline_and_is_not_repeated(make_hearer, groq, key):
    groq.heard = Heard(delay_s=FOREVER)
    hearer = make_hearer(**{key: 0.2})
    with pytest.raises(ProviderError, match="timed out"):
        await hearer.hear(QUESTION)
    assert len(groq.transcriptions) <= 1


async def test_a_cancelled_note_leaves_no_task_behind(make_hearer, groq):
    groq.heard = Heard(delay_s=FOREVER)
    hearing = asyncio.create_task(make_hearer(languages=["ml"]).hear(ERRANDS))
    while len(groq.transcriptions) < 2:
        await asyncio.sleep(0.01)
    hearing.cancel()
    await asyncio.wait([hearing])
    assert not [task for task in asyncio.all_tasks() if "in_turn" in repr(task)]


async def test_probes_send_real_speech_down_every_model(make_hearer, groq):
    probes = make_hearer().probes()
    results = [await probe.run() for probe in probes]
    assert [(probe.subject, probe.is_fallback) for probe in probes] == [
        (f"groq/{TURBO}", False),
        (f"groq/{LARGE}", False),
    ]
    assert "Hello there." in results[0] and "Malayalam will be doubtful" in results[1]
    assert seconds_of(groq.transcriptions[0].audio) > 1
    groq.heard = Heard("")
    with pytest.raises(ProviderError):
        await probes[0].run()


async def test_the_hosted_path_loads_no_local_runtime(make_hearer, tmp_path):
    make_hearer()
    (tmp_path / "note.ogg").write_bytes(QUESTION)
    command = [sys.executable, "-X", "importtime", "-m", "voicegw", "transcribe", "note.ogg", "--config", "config.yaml"]
    done = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "Hello there.\n"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "groq" in imported
    assert not imported & {"onnxruntime", "ctranslate2", "tokenizers", "huggingface_hub", "aksharamukha"}

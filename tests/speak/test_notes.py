import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.sound import samples_of, tone_file, tones_in
from voicegw.speak import phrases
from voicegw.speak.forecast import CallSpeed, seconds_until_done

# Each call records how many are running, and then waits for the test to let it go.
GATED = "touch run.$$; ls run.* | wc -l >> running; until [ -e go ]; do sleep 0.02; done; rm run.$$"


def sentences(*numbers):
    return [f"Tone {number}." for number in numbers]


async def test_clips_are_joined_in_order_whichever_comes_first(studio):
    studio.write_script("case $text in *3*) until grep -q 8 texts; do sleep 0.02; done;; esac")
    studio.start()
    [note] = await studio.say(*sentences(3, 4, 5, 6, 7, 8))
    assert tones_in(note.ogg_opus) == [300, 400, 500, 600, 700, 800]
    assert note.pieces_spoken == 6


async def test_dead_air_becomes_one_pause_and_loudness_is_even(studio):
    (studio.folder / "3.wav").write_bytes(tone_file(1, 300, peak=0.02, silence_s=1))
    (studio.folder / "4.wav").write_bytes(tone_file(1, 400, peak=0.9, silence_s=2, rate=16_000))
    studio.start()
    [note] = await studio.say(*sentences(3, 4))
    samples = samples_of(note.ogg_opus)
    assert note.duration_s == pytest.approx(2.4, abs=0.1) == len(samples) / 24_000
    assert samples[6000:18_000].std() == pytest.approx(samples[-18_000:-6000].std(), rel=0.1)


@pytest.mark.parametrize(
    ("options", "replies", "most"), [({}, 1, 4), ({"concurrency": 2}, 1, 2), ({"max_processes": 5}, 3, 5)]
)
async def test_calls_overlap_up_to_the_limits(studio, options, replies, most):
    studio.write_script(GATED)
    studio.start(**options)
    speaking = asyncio.gather(*(studio.say(*sentences(*range(3, 9))) for _ in range(replies)))
    await studio.until(lambda: len(studio.lines("running")) >= most)
    await asyncio.sleep(0.1)
    assert len(studio.lines("running")) == most
    (studio.folder / "go").touch()
    assert [len(tones_in(note.ogg_opus)) for [note] in await speaking] == [6] * replies


async def test_a_long_reply_does_not_starve_a_short_one(studio):
    studio.start(max_processes=1)
    await asyncio.gather(studio.say(*sentences(*range(3, 15))), studio.say("Short."))
    assert studio.lines().index("Short.") == 4


async def test_a_one_at_a_time_provider_gets_the_waiting_sentences_together(studio):
    studio.write_script(GATED)
    studio.start(concurrency=1)
    speech = studio.begin(single_note=True)
    speech.add(studio.piece("One."))
    await studio.until(studio.lines)
    (studio.folder / "go").touch()
    [note] = await studio.finish(speech, "Two.", "Three.", studio.piece("നാല്.", "ml"))
    assert studio.lines() == ["One.", "Two. Three.", "നാല്."]
    assert note.pieces_spoken == 4


@pytest.fixture
def calls_take(monkeypatch):
    """Fixes the learnt speed, so that the host's load decides nothing."""
    return lambda seconds: monkeypatch.setattr(CallSpeed, "seconds_for", lambda *_: seconds)


async def test_the_opening_goes_out_while_the_model_still_writes(studio, calls_take):
    calls_take(2)
    studio.start()
    speech = studio.begin()
    speech.add(studio.piece("Tone 3."))
    opening = await anext(speech.notes())
    [rest] = await studio.finish(speech, *sentences(*range(4, 12)))
    assert (tones_in(opening.ogg_opus), opening.pieces_spoken) == ([300], 1)
    assert (len(tones_in(rest.ogg_opus)), rest.pieces_spoken) == (8, 9)


async def test_a_reply_predicted_to_end_soon_stays_one_note(studio, monkeypatch):
    monkeypatch.setattr("voicegw.speak.calls.seconds_until_done", lambda *_: 0.9)
    studio.start()
    assert len(await studio.say(*sentences(*range(3, 9)), single_note=False)) == 1


def test_the_forecast_counts_lanes_and_unwritten_text():
    speed = CallSpeed()
    speed.learn(60, 0.8)
    assert speed.seconds_for(180) == pytest.approx(1.6)
    assert seconds_until_done([0.1, 0.3, 0.35], [], 4, None) == 0.35
    assert seconds_until_done([0.1, 0.2], [0.8, 0.8, 0.8], 2, None) == pytest.approx(1.7)
    assert seconds_until_done([0.1], [], 4, (0.7, 0.8)) == pytest.approx(1.5)


async def test_notes_stay_small_enough_for_a_waveform(studio):
    (studio.folder / "3.wav").write_bytes(tone_file(51, 300))
    studio.start()
    notes = await studio.say(*sentences(3, 3, 3, 3), single_note=False)
    assert sum(note.duration_s for note in notes) > 204
    assert all(len(note.ogg_opus) < 1_000_000 for note in notes)
    assert notes[-1].pieces_spoken == 4


@pytest.mark.parametrize("language", ["en", "ml"])
async def test_a_reply_too_long_to_speak_says_where_the_rest_is(studio, language):
    studio.start({"max_reply_length": 50}, max_processes=1)
    [note] = await studio.say(*[studio.piece("x" * 30, language)] * 1000)
    assert studio.lines() == ["x" * 30, "x" * 30, phrases.REST_IS_IN_THE_TEXT[language].text]
    assert note.pieces_spoken == 1000


async def test_a_reply_that_just_fits_is_spoken_with_no_remark(studio):
    studio.start({"max_reply_length": 50})
    await studio.say("x" * 30, "x" * 30)
    assert len(studio.lines()) == 2


@given(st.text(st.sampled_from("ab മഴ.\n"), max_size=200), st.integers(10, 40))
def test_splitting_keeps_every_letter_within_the_limit(text, limit):
    parts = phrases.split(text, limit)
    assert all(len(part) <= limit for part in parts)
    assert [*filter(str.isalnum, "".join(parts))] == [*filter(str.isalnum, text)]

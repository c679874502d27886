import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hear.sounds import ERRANDS, RATE, samples_of
from voicegw.hear.speech import FRAME_S, SPEECH_CHANCE, Sound, detect, without_dead_air
from voicegw.providers.local.silero import FRAME_SAMPLES, SpeechDetector


def sound_of(samples):
    return without_dead_air(list(detect(np.array_split(samples, len(samples) // 6400))))


def test_the_detector_agrees_with_onnxruntime_however_the_audio_is_cut():
    from faster_whisper.vad import get_vad_model

    samples, detector = samples_of(ERRANDS)[: 200 * FRAME_SAMPLES], SpeechDetector()
    ours = np.concatenate([detector.feed(block) for block in np.split(samples, [100, 700, 5000, 5001, 40_000])])
    theirs = get_vad_model()(samples.copy()).ravel()
    assert theirs.min() < 0.1 < 0.9 < theirs.max()
    np.testing.assert_allclose(ours[:-1], theirs[:-1], atol=1e-3)  # faster-whisper blanks the last frame's end


def test_long_pauses_shrink_and_the_speech_stays():
    speech, pause = samples_of(ERRANDS), np.zeros(10 * RATE, np.float32)
    sound = sound_of(np.concatenate([pause, speech, pause, speech, pause]))
    assert sound.seconds < 2 * len(speech) / RATE + 3
    assert np.square(sound.samples()).sum() == pytest.approx(2 * np.square(speech).sum(), rel=0.002)


def test_cuts_fall_in_pauses():
    sound = sound_of(np.tile(samples_of(ERRANDS), 3))
    pieces = sound.cut(9)
    assert len(pieces) >= 4
    for piece in pieces[1:]:
        assert np.abs(piece.samples()[:FRAME_SAMPLES]).max() < 0.03


@given(st.lists(st.floats(0, 1, width=32), min_size=1, max_size=600), st.floats(1, 10))
def test_pieces_fit_and_join_up_to_the_whole(chances, longest_s):
    frames = np.arange(len(chances), dtype=np.int16).repeat(FRAME_SAMPLES).reshape(-1, FRAME_SAMPLES)
    sound = Sound(frames, np.array(chances, np.float32))
    pieces = sound.cut(longest_s)
    assert all(FRAME_S <= piece.seconds <= longest_s + 1e-9 for piece in pieces)
    assert np.array_equal(np.concatenate([piece.frames for piece in pieces]), frames)
    assert sum(piece.count_frames_over(SPEECH_CHANCE) for piece in pieces) == sound.count_frames_over(SPEECH_CHANCE)

import gc
from contextlib import suppress

import av.filter
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hear.sounds import FORMS, QUESTION, RATE, encode, question_as, samples_of, seconds_of
from voicegw.audio.decode import decode
from voicegw.errors import AudioTooLongError, UnreadableAudioError


@pytest.mark.parametrize("form", FORMS)
def test_every_form_decodes_to_mono_at_the_asked_rate(form):
    samples = decode(question_as(form), 24_000, max_seconds=10)
    assert samples.dtype == np.float32
    assert len(samples) / 24_000 == pytest.approx(seconds_of(QUESTION), abs=0.15)
    assert samples.std() == pytest.approx(samples_of(QUESTION).std(), rel=0.45)


@pytest.mark.parametrize("data", [b"", b"not audio" * 500, QUESTION[:60], b"%PDF-1.7\n" + bytes(4000)])
def test_what_is_not_audio_is_refused(data):
    with pytest.raises(UnreadableAudioError):
        decode(data, RATE, max_seconds=10)


def test_a_video_without_sound_is_refused():
    with pytest.raises(UnreadableAudioError, match="no audio track"):
        decode(encode(None, "mp4", video=True), RATE, max_seconds=10)


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.ogg").write_bytes(QUESTION)
    with pytest.raises(UnreadableAudioError):
        decode(b"ffconcat version 1.0\nfile private.ogg\n", RATE, max_seconds=10)


def test_the_length_limit_counts_samples():
    with pytest.raises(AudioTooLongError):
        decode(QUESTION, RATE, max_seconds=1)


def test_a_file_that_was_cut_off_yields_its_start():
    whole = question_as("flac")
    assert 0.3 < len(decode(whole[: len(whole) // 2], RATE, max_seconds=10)) / len(samples_of(QUESTION)) < 0.7


def test_files_joined_end_to_end_may_change_their_rate():
    joined = b"".join(encode(samples_of(QUESTION), "mp3", "libmp3lame", rate=rate) for rate in (44_100, 32_000))
    assert len(decode(joined, RATE, max_seconds=10)) / RATE == pytest.approx(2 * seconds_of(QUESTION), abs=0.3)


def test_samples_that_are_not_numbers_become_silence():
    samples = np.array([0.5, np.nan, np.inf] * 100, np.float32)
    assert set(decode(encode(samples, codec="pcm_f32le"), RATE, max_seconds=1)) == {0, 0.5}


def test_decoding_leaves_no_filter_graph_to_the_garbage_collector():
    def count_graphs():
        return sum(type(thing) is av.filter.Graph for thing in gc.get_objects())

    gc.collect()
    before = count_graphs()
    decode(QUESTION, RATE, max_seconds=10)
    assert count_graphs() == before


_FILES = [question_as(form) for form in FORMS]


@settings(max_examples=150)
@given(st.sampled_from(range(len(_FILES))), st.dictionaries(st.integers(-600, 600), st.integers(0, 255), max_size=30))
def test_a_damaged_file_decodes_or_is_refused_by_type(which, damage):
    data = _FILES[which]
    damaged = bytearray(data)
    for at, byte in damage.items():
        damaged[at % len(data)] = byte
    with suppress(UnreadableAudioError, AudioTooLongError):
        assert np.isfinite(decode(bytes(damaged), RATE, max_seconds=10)).all()

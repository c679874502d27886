from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicegw.errors import GarbledSpeechError
from voicegw.hear.languages import Spoken
from voicegw.hear.quality import UNCLEAR, check

STORY = "We missed the last bus, so we walked home along the river and talked about the old school until it was dark."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("No, no, no, no, no, that is wrong.", "en"),
        ("Call 9000000000 or 1111 1111 1111.", "en"),
        ("42", "en"),
        ("Is the café (the new one) open?", "en"),
        ("I am on my way home now. I am on my way home now. I am on my way home now.", "en"),
        ("അല്ല അല്ല അല്ല, നാളെ meeting ഉണ്ട്.", "ml"),
        ("അവന്\u200d വന്നു", "ml"),
        ("நாளை மழை பெய்யுமா?", "ta"),
    ],
)
def test_what_people_say_passes_unchanged(text, language):
    checked = check(text, language, 6)
    assert (checked.text, checked.was_mended) == (text, False)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("the " * 40, "en"),
        ("Thank you. " * 8, "en"),
        ("I'm going to go to the house. " * 7, "en"),
        ("ന്ന" * 40, "ml"),
        ("ഒരു കാര്യം " + "ക്ക് " * 30, "ml"),
        ("ਦੇ ਵਿੱਚ " * 20, "ml"),
        ("안녕하세요 여러분 ഒരു", "ml"),
        ("\ufffd\ufffd\ufffd\ufffd ഒരു", "ml"),
        ("ご視聴ありがとうございました", "en"),
    ],
)
def test_loops_and_noise_are_refused(text, language):
    with pytest.raises(GarbledSpeechError):
        check(text, language, 6)


def test_a_small_loop_is_marked_and_the_rest_is_kept():
    checked = check(f"{STORY} {'and so ' * 8}Good night.", "en", 15)
    assert checked.was_mended
    assert checked.text.startswith(STORY[:-1]) and checked.text.endswith(f"{UNCLEAR} Good night.")


@pytest.mark.parametrize("text", ["", " \n", "...", "♪ ♪", "[BLANK_AUDIO]", "(upbeat music)", "*coughs*"])
def test_marks_and_sound_labels_are_not_words(text):
    assert check(text, "en", 3).text == ""


@pytest.mark.parametrize("written", ["नमस्कारं", "నమస్కారం", "ನಮಸ್ಕಾರಂ", "ਨਮਸ੍ਕਾਰੰ", "നമസ്కారం"])
def test_malayalam_in_another_indic_script_is_repaired(written):
    checked = check(f"{written}, meeting 5।", "ml", 3)
    assert (checked.text, checked.was_mended) == ("നമസ്കാരം, meeting 5.", True)


@given(st.text(st.characters(max_codepoint=0xDFF), max_size=60), st.sampled_from(["en", "ml", "hi"]))
def test_any_text_is_checked_or_refused_by_type(text, language):
    with suppress(GarbledSpeechError):
        checked = check(text, language, 5).text
        assert checked == checked.strip() and "\n" not in checked


@pytest.mark.parametrize(
    ("listed", "preferred", "reported", "text", "likeliest"),
    [
        ("en ml", None, "en", "Hello", "en"),
        ("en ml", None, "ta", "நாளை", "ml"),
        ("en ml", "en", "hi", "naale mazha", "ml"),
        ("en ml", None, "en", "നാളെ meeting ഉണ്ടോ", "ml"),
        ("en ml", None, None, "ਨਾਲੇ", "ml"),
        ("en ml", None, None, "Hello", "en"),
        ("ml en", None, "cy", "Helo", "en"),
        ("en ml", "ml", "id", "Halo", "ml"),
        ("en ml", "ml", "en", "Hello", "en"),
        ("en ml", "hi", "hi", "कल", "hi"),
        ("en hi ml", None, "te", "రేపు", "ml"),
        ("en ml ta", None, "ta", "நாளை", "ta"),
        ("en ml hi", None, "ml", "नाळे", "ml"),
        ("en ml hi", None, "ur", "کل", "hi"),
        ("en de", None, "ta", "நாளை", "en"),
    ],
)
def test_a_reported_language_maps_to_the_likeliest_spoken_one(listed, preferred, reported, text, likeliest):
    assert Spoken(tuple(listed.split()), preferred).nearest(reported, text) == likeliest


@pytest.mark.parametrize(
    ("preferred", "chances", "likeliest"),
    [
        (None, {"ta": 0.8, "en": 0.06, "ml": 0.04}, "ml"),
        (None, {"hi": 0.6, "en": 0.3, "ml": 0.01}, "en"),
        ("en", {"en": 0.45, "ml": 0.55}, "ml"),
        ("ml", {"en": 0.6, "ml": 0.4}, "ml"),
        ("ml", {"en": 0.95, "ml": 0.01}, "en"),
    ],
)
def test_detection_chooses_among_the_spoken_languages(preferred, chances, likeliest):
    assert Spoken(("en", "ml"), preferred).weigh(chances) == likeliest

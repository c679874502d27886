import re
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicegw.route import Router
from voicegw.route.pieces import LONGEST_PIECE_CHARS

WORDS = "Sure|njan varam|The bus is here|നാളെ|office|ൽ|ഡോ.|Dr.|etc.|U.S.|3.5|10:30|1,00,000|km|OTP|வணக்கம்|好。"
MARKS = '  | | |. |? |...|"|-|₹|%|\n|\r\n|```|`|**|1. |[a](http://b.c)|🙂|\u200d'
PARTS = [*WORDS.split("|"), *MARKS.split("|"), "| ", "word " * 120]
replies = st.lists(st.sampled_from(PARTS), max_size=25).map("".join)
ROUTER = Router(Path(__file__).with_name("no such file"))


@settings(max_examples=150)
@given(replies, st.lists(st.integers(0, 1500), max_size=12), st.booleans())
def test_the_pieces_do_not_depend_on_the_deltas(text, cuts, one_at_a_time):
    planner = ROUTER.stream()
    deltas = text if one_at_a_time else [text[a:b] for a, b in pairwise([0, *sorted(cuts), len(text) + 1500])]
    pieces = [piece for delta in deltas for piece in planner.feed(delta)] + planner.finish()
    plan = ROUTER.plan(text)
    assert (tuple(pieces), planner.route) == (plan.pieces, plan.route)


@settings(max_examples=200)
@given(replies | st.text(max_size=60), st.sampled_from([None, "mixed", "manglish"]))
def test_every_piece_is_short_has_a_word_and_suits_its_voice(text, as_route):
    for piece in ROUTER.plan(text, as_route).pieces:
        assert len(piece.text) <= LONGEST_PIECE_CHARS
        assert any(character.isalnum() for character in piece.text)
        assert piece.language != "ml" or not re.search(r"[A-Za-z\d]", piece.text)


def test_a_sentence_comes_out_at_the_space_after_it(router):
    planner = router.stream()
    assert planner.feed("The train is on time.") == []
    assert [piece.text for piece in planner.feed(" ")] == ["The train is on time."]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Dr. Nair is in today. He leaves at noon.", 2),
        ("It weighs 3.5 kg. That is too much.", 2),
        ("Come at 5 p.m. tomorrow and wait.", 1),
        ("Ask A.P.J. Kalam or K. R. Meera about it.", 1),
        ("No. That is platform No. 5 over there.", 2),
        ("ഡോ. കെ. എസ്. നായർ വരും. കാത്തിരിക്കൂ.", 2),
        ('"വരുമോ?" എന്ന് ചോദിച്ചു.', 1),
        ("ഇന്ന് 32°C. നാളെ മഴ.", 2),
        ("यह ठीक है। हम कल मिलेंगे।", 2),
    ],
)
def test_a_full_stop_does_not_always_end_a_sentence(voices, text, count):
    assert len(voices(text)) == count


def test_a_very_long_sentence_is_cut_at_clauses_and_loses_nothing(voices):
    text = "we walked along the river for a while, " * 60 + "and went home."
    pieces = [piece for _, piece in voices(text)]
    assert " ".join(pieces) == text
    assert all(piece.endswith(",") for piece in pieces[:-1])


@pytest.mark.parametrize("text", ["kadala" * 300, "7" * 2000, "1," * 1000])
def test_an_endless_word_or_number_is_still_spoken(router, text):
    pieces = router.plan(text, "manglish").pieces
    assert len(pieces) > 3
    assert max(len(piece.text) for piece in pieces) <= LONGEST_PIECE_CHARS

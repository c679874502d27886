from hypothesis import given
from hypothesis import strategies as st

from voicegw.memory import clip, estimate


def test_malayalam_and_numbers_cost_more_than_english():
    assert estimate("a" * 400) == 100
    assert estimate("ക" * 400) == 200
    assert estimate("7" * 400) == 300


@given(st.text(), st.integers(1, 50), st.integers(-5, 300))
def test_clipping_keeps_to_its_limit_and_spares_what_fits(unit, repeats, tokens):
    text = unit * repeats
    clipped = clip(text, tokens)
    assert estimate(clipped) <= max(tokens, 0)
    assert (clipped == text) == (estimate(text) <= tokens or not text)

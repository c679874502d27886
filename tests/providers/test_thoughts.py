import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.providers.asking import shown
from voicegw.providers.chat.thoughts import ThoughtFilter


def filtered(deltas):
    thoughts = ThoughtFilter()
    text = shown([event for delta in deltas for event in thoughts.feed(delta)] + thoughts.finish())
    assert text == thoughts.text
    return text


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("<think>Hm.</think>\n\nYes.", "Yes."),
        ("Well. <THINKING>Hm.</THINKING>Yes.", "Well. Yes."),
        ("Hm, let me see.</think>Yes.", "Yes."),
        ("<think>Hm.</think>Yes.</think>", "Yes."),
        ("Yes. <think>Never closed", "Yes. "),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.", "Yes."),
        ("The `<think>` tag, 1 < 2, <b> and <thi", "The `<think>` tag, 1 < 2, <b> and <thi"),
    ],
)
def test_reasoning_is_taken_out(written, answer):
    assert filtered([written]) == filtered(written) == answer


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "think", ">", "`", " ", "a", "ന്റെ"])), st.data())
def test_the_answer_is_the_same_however_the_stream_is_cut(parts, data):
    text = "".join(parts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    assert filtered(text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)) == filtered([text])

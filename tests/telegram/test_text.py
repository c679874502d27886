import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicegw.telegram.conversation import entities_of
from voicegw.telegram.delivery.markdown import render
from voicegw.telegram.delivery.styled import Span, Styled, utf16_length
from voicegw.telegram.wording import LINES


def styles(styled):
    return {(span.kind, styled.text[span.start : span.end]) for span in styled.spans}


def test_markdown_becomes_entities():
    styled = render("# Plan\n\n**Go** *now*, ~~not~~ `later`: [map](https://example.com/a_b)\n```py\nx = 1\n```")
    assert styled.text == "Plan\n\nGo now, not later: map\n\nx = 1"
    assert styles(styled) == {
        ("bold", "Plan"),
        ("bold", "Go"),
        ("italic", "now"),
        ("strikethrough", "not"),
        ("code", "later"),
        ("text_link", "map"),
        ("pre", "x = 1"),
    }


@pytest.mark.parametrize(
    "text",
    [
        "If a < b & c, use <b> tags &amp; <script>alert(1)</script>",
        "2*3*4 is 24, and 2**3**2 is 512",
        "Call __init__ in my_file_name.py",
        "[1]: a footnote",
        "3. third\n4. fourth",
        "an **unclosed star",
        "[click](javascript:alert(1))",
        r"C:\Users\me\_notes and \(x\)",
        "അവന്\u200d വന്നു\nനാളെ പോകും",
        ">" * 200 + " deep",
    ],
)
def test_what_is_not_markup_stays_as_written(text):
    assert render(text).text == text


def test_lists_and_tables_stay_readable():
    assert render("- a\n  - b\n- c").text == "• a\n   • b\n• c"
    assert render("| item | ₹ |\n|---|---|\n| **tea** | 10 |").text == "item | ₹\ntea  | 10"


def test_a_link_that_telegram_cannot_open_shows_its_address():
    assert render("[me](mailto:a@example.com)").text == "me (mailto:a@example.com)"


def test_entity_offsets_count_utf16_units():
    (entity,) = entities_of(render("🙂 **ശരി**"))
    assert (entity.offset, entity.length) == (3, 3)


WORDS = st.sampled_from(["tea", "ചായ", "ക്ഷേത്രം", "🙂", "👨‍👩‍👧"])
MARKS = st.sampled_from([" ", " ", "\n", "\n\n", "**", "*", "_", "`", "~~", "> ", "- ", "# ", "<", "&", "[", "]"])


@given(st.lists(WORDS | MARKS, max_size=60))
def test_rendering_keeps_every_word_and_spans_stay_inside(parts):
    source = "".join(parts).replace("```", "` ` `").replace("~~~", "~ ~ ~")  # a fence's first word names a language
    styled = render(source)
    assert [styled.text.count(word) for word in ("tea", "ചായ")] == [source.count(word) for word in ("tea", "ചായ")]
    assert all(0 <= span.start < span.end <= len(styled.text) for span in styled.spans)


@given(st.lists(WORDS | st.sampled_from([" ", "\n", ". "]), min_size=1, max_size=80), st.integers(20, 60))
def test_splitting_loses_nothing_and_keeps_clusters_and_styles_whole(parts, limit):
    text = "".join(parts)
    messages = list(Styled(text, (Span("bold", 0, len(text)),)).messages(limit))
    assert "".join("".join(m.text for m in messages).split()) == "".join(text.split())
    for message in messages:
        assert utf16_length(message.text) <= limit
        assert message.text[0] not in "്ാേംഷര\u200d👩👧"
        assert message.spans == (Span("bold", 0, len(message.text)),)


def test_both_languages_have_every_line_with_the_same_fields():
    def fields(line):
        return {field for _, field, _, _ in string.Formatter().parse(line) if field}

    for name, line in LINES.items():
        assert line.keys() == {"both"} or fields(line["en"]) == fields(line["ml"]), name

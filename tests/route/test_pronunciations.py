import pytest

from voicegw.errors import InputError


def test_an_entry_overrides_every_table_and_takes_endings(say, pronunciations):
    pronunciations.write_text("meeting = യോഗം\nNew York = ന്യൂയോർക്ക്\nC++ = സി പ്ലസ് പ്ലസ്\n10:30 = പത്ത് മുപ്പത്\n")
    assert say("MEETING-ൽ, new york, c++, 10:30 ആണ്") == "യോഗത്തിൽ, ന്യൂയോർക്ക്, സി പ്ലസ് പ്ലസ്, പത്ത് മുപ്പത് ആണ്"
    assert say("njan meetingil aanu") == "ഞാൻ യോഗത്തിൽ ആണ്"


def test_an_entry_matches_whole_words_only(say, pronunciations):
    pronunciations.write_text("car = വണ്ടി\nമഴ = മാരി\n")
    assert say("card മഴയിൽ മഴ") == "കാർഡ് മഴയിൽ മാരി"


def test_each_voice_gets_a_spelling_that_it_can_read(say, pronunciations):
    pronunciations.write_text("Kozhikode = Koli code\nKozhikode = കോയിക്കോട്\nSQL = sequel\nbus = വണ്ടി\n")
    assert say("The bus goes to Kozhikode.") == "The bus goes to Koli code."
    assert say("Kozhikode ആണ്") == "കോയിക്കോട് ആണ്"
    assert say("SQL ആണ്") == say("sequel ആണ്")


def test_edits_apply_to_the_next_reply(say, pronunciations):
    pronunciations.write_text("bus = വണ്ടി\n")
    assert say("bus വന്നു") == "വണ്ടി വന്നു"
    pronunciations.write_text("bus = ശകടം!\n")
    assert say("bus വന്നു") == "ശകടം! വന്നു"
    pronunciations.unlink()
    assert say("bus വന്നു") == "ബസ് വന്നു"


def test_a_script_can_be_given_another_language(voices, pronunciations):
    pronunciations.write_text("script:Devanagari = mr\nscript:cherokee = chr\n")
    assert [language for language, _ in voices("नमस्कार. ᏣᎳᎩ")] == ["mr", "chr"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffbus = വണ്ടി\r\n",
        "\n# mine\n  BUS=വണ്ടി  # why\n\n",
        "bus\tവണ്ടി",
        '"bus" = "വണ്ടി"',
        "bus\u00a0=\u00a0വണ്ടി\r",
    ],
)
def test_the_file_may_be_saved_in_any_usual_way(router, say, pronunciations, content):
    pronunciations.write_bytes(content.encode())
    assert say("bus വന്നു") == "വണ്ടി വന്നു"
    assert router.pronunciation_problems() == []


def test_a_bad_line_is_named_and_the_rest_apply(router, say, pronunciations):
    pronunciations.write_text("nonsense\nbus = വണ്ടി\n")
    assert say("bus വന്നു") == "വണ്ടി വന്നു"
    assert router.pronunciation_problems() == ["line 1: Expected a word, then =, then its spelling"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("bus = വണ്ടി".encode("utf-16"), "not UTF-8"), (b"#" * 1_000_001, "is over")],
    ids=["utf16", "huge"],
)
def test_an_unreadable_file_costs_no_reply_and_is_never_overwritten(router, say, pronunciations, content, cause):
    pronunciations.write_bytes(content)
    assert say("bus വന്നു") == "ബസ് വന്നു"
    assert cause in router.pronunciation_problems()[0]
    with pytest.raises(InputError, match=cause):
        router.set_pronunciation("car", "വണ്ടി")
    assert pronunciations.read_bytes() == content


def test_setting_a_word_replaces_only_its_entry_for_that_voice(router, say, pronunciations):
    pronunciations.write_text("# mine\nBus = ബസ്സ്\nbus = buss\n")
    router.set_pronunciation("bus", "വണ്ടി")
    assert pronunciations.read_text() == "# mine\nbus = buss\nbus = വണ്ടി\n"
    assert say("bus വന്നു") == "വണ്ടി വന്നു"


@pytest.mark.parametrize(
    ("word", "spelling"),
    [("", "x"), ("x", " "), ("a=b", "x"), ("#x", "y"), ("x", "a=b"), ("x", "വണ്ടി 2"), ("x", "..."), ("x" * 101, "y")],
)
def test_a_bad_entry_is_refused(router, pronunciations, word, spelling):
    with pytest.raises(InputError):
        router.set_pronunciation(word, spelling)
    assert not pronunciations.exists()

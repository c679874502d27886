import pytest


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ("We ate appam and stew in Kottayam.", "english"),
        ("Kathakali, Theyyam and Mohiniyattam are Kerala art forms.", "english"),
        ("Karimeen pollichathu is delicious.", "english"),
        ('People ask "sukhamano" when they meet.', "english"),
        ("Happy Onam!", "english"),
        ("Okay.", "english"),
        ("Hi!", "english"),
        ("oops", "english"),
        ("Option A", "english"),
        ("E = mc^2", "english"),
        ("Run sudo apt update.", "english"),
        ("42", "english"),
        ("", "english"),
        ("ഇന്ന് 5 മണിക്ക് വരാം.", "malayalam"),
        ("വിവരങ്ങൾ https://example.com/x-ൽ ഉണ്ട്.", "malayalam"),
        ("Chaya kudicho?", "manglish"),
        ("Battery low aanu.", "manglish"),
        ("Swagatham.", "manglish"),
        ("The bus leaves at six. Vegam ready aakanam.", "manglish"),
        ("PDF download ചെയ്യൂ.", "mixed"),
        ("வணக்கம், எப்படி இருக்கிறீர்கள்?", "other"),
    ],
)
def test_a_reply_is_routed_by_what_the_whole_of_it_is(router, text, route):
    assert router.plan(text).route == route


def test_english_is_spoken_unchanged(voices):
    text = "Dr. Nair's café in Kozhikode charges ₹3.50 at 10:30."
    assert voices(text) == [("en", text)]


def test_each_sentence_gets_its_own_voice(voices):
    languages = [language for language, _ in voices("The train is on time today. Njan ippo varam. നന്ദി.")]
    assert languages == ["en", "ml", "ml"]


def test_a_short_opening_follows_the_sentence_after_it(voices):
    assert voices("Sure! Njan nokkam.") == [("ml", "ഷുവർ!"), ("ml", "ഞാൻ നോക്കാം.")]
    assert voices("Sure! I will look into it.")[0] == ("en", "Sure!")


def test_a_short_sentence_follows_the_one_before_it(voices):
    assert voices("എല്ലാം ശരിയായി. Thank you! 42.")[1:] == [("ml", "താങ്ക് യു!"), ("ml", "നാല്പത്തിരണ്ട്.")]


def test_malayalam_that_english_only_quotes_gets_its_own_voice(voices):
    assert voices('The word for rain is "മഴ" in Malayalam.') == [
        ("en", "The word for rain is"),
        ("ml", "മഴ"),
        ("en", "in Malayalam."),
    ]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("வணக்கம்!", "ta"),
        ("आपकी meeting कल सुबह है।", "hi"),
        ("كيف حالك؟", "ar"),
        ("今日は天気がいいです。", "ja"),
        ("今天天气很好。", "zh"),
        ("Привет, мир.", "ru"),
        ("ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ", "und"),
    ],
)
def test_another_script_goes_to_its_language(voices, text, language):
    assert voices(text) == [(language, text)]


def test_other_indic_script_inside_malayalam_is_converted(voices):
    assert voices("അവൻ வணக்கம் എന്ന് പറഞ്ഞു.") == [("ml", "അവൻ വണക്കം എന്ന് പറഞ്ഞു.")]


def test_a_greek_letter_is_only_a_symbol(voices):
    assert voices("The value of π is about three.") == [("en", "The value of π is about three.")]


def test_a_forced_route_still_judges_each_word(say):
    assert say("the meeting nale aanu", "mixed") == "ദ മീറ്റിംഗ് നാളെ ആണ്"
    assert say("Njan varam.", "english") == "Njan varam."


def test_a_piece_keeps_its_source_without_markup(router):
    assert [piece.source for piece in router.plan("**Njan** office-il aanu 🙂").pieces] == ["Njan office-il aanu"]

from pathlib import Path

import pytest

from voicegw.route.letters import unify

REPLIES = Path(__file__).with_name("chat_replies.tsv").read_text(encoding="utf-8").splitlines()


def test_everyday_replies_are_spoken_as_a_malayali_would_say_them(say):
    rows = [line.split("\t") for line in REPLIES if not line.startswith("#")]
    assert len(rows) > 100
    assert [(text, say(text)) for text, spoken in rows if unify(say(text)) != unify(spoken)] == []


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("office-ൽ", "ഓഫീസിൽ"),
        ("office-il", "ഓഫീസിൽ"),
        ("office il", "ഓഫീസിൽ"),
        ("office ൽ", "ഓഫീസിൽ"),
        ("officeൽ", "ഓഫീസിൽ"),
        ("officeil", "ഓഫീസിൽ"),
        ("officil", "ഓഫീസിൽ"),
        ("phone-ന്റെ", "ഫോണിന്റെ"),
        ("station-ന്റെ", "സ്റ്റേഷന്റെ"),
        ("camera-ന്റെ", "ക്യാമറയുടെ"),
        ("manager-ക്ക്", "മാനേജർക്ക്"),
        ("Swiggy-യിൽ", "സ്വിഗ്ഗിയിൽ"),
        ("system-ൽ", "സിസ്റ്റത്തിൽ"),
        ("team-നോട്", "ടീമിനോട്"),
        ("bill-ൽ", "ബില്ലിൽ"),
        ("interview-ന്", "ഇന്റർവ്യൂവിന്"),
        ("photo-കൾ", "ഫോട്ടോകൾ"),
        ("laptop-ഉം", "ലാപ്ടോപ്പും"),
        ("Kannur-ൽ", "കണ്ണൂരിൽ"),
        ("meeting-ആണ്", "മീറ്റിംഗ് ആണ്"),
        ("ഡോ. നായർ", "ഡോക്ടർ നായർ"),
    ],
)
def test_an_ending_joins_its_word_and_a_word_does_not(say, text, spoken):
    assert say(text, "mixed") == spoken


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("KSEB", "കെഎസ്ഇബി"),
        ("upi", "യുപിഐ"),
        ("IT", "ഐടി"),
        ("A.P.J.", "എ പി ജെ."),
        ("PDFs", "പിഡിഎഫ്സ്"),
        ("NASA", "നാസ"),
        ("RAHUL", "രാഹുൽ"),
        ("STOP", "സ്റ്റോപ്പ്"),
        ("PowerBank", "പവർ ബാങ്ക്"),
        ("café", "കഫേ"),
    ],
)
def test_capitals_are_letters_only_in_an_acronym(say, text, spoken):
    assert say(text, "mixed") == spoken


def test_a_word_of_both_languages_goes_by_its_company(say):
    assert say("Time undo?") == "ടൈം ഉണ്ടോ?"
    assert say("Kollam, nale Kollam ethum.") == "കൊള്ളാം, നാളെ കൊല്ലം എത്തും."
    assert say("Pani undo? Pani theernno?") == "പനി ഉണ്ടോ? പണി തീർന്നോ?"


@pytest.mark.parametrize("typed", ["enikku", "enikk", "eniku", "enik", "ENIKKU", "yenikku", "enikkuuuu"])
def test_spellings_of_one_word_agree(say, typed):
    assert say(typed, "manglish") == "എനിക്ക്"


def test_a_word_in_no_list_is_spelt_from_its_letters(router):
    words = [word for each in router.plan("vyavasayashalakalil centrifuge undu").explained for word in each.words]
    assert words[0] == ("vyavasayashalakalil", "വ്യവസായശാലകളിൽ", "Manglish: by its letters")
    assert words[1][2] == "English: by its sound"
    assert words[1][1].endswith("ട്രിഫ്യൂജ്")


def test_joiners_and_both_chillu_spellings_survive(say):
    text = "അവന്\u200d വന്നു, അവൻ സോഫ്റ്റ്\u200cവെയർ തന്നു."
    assert say(text) == text

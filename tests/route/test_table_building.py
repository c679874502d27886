import pytest

from scripts.route_tables.align import align
from scripts.route_tables.corpus import listed_pairs
from scripts.route_tables.forms import spoken_forms
from scripts.route_tables.romanise import romanise
from voicegw.route.letters import from_sounds, to_sounds
from voicegw.route.matching import best_match
from voicegw.route.table import table


@pytest.mark.parametrize("name", ["loanwords", "spellings"])
def test_the_shipped_tables_hold_todays_word_lists(name):
    assert {word: spelling for word, spelling in listed_pairs(name).items() if table(name).get(word) != spelling} == {}


def test_verbs_and_nouns_are_inflected_and_shipped():
    forms = spoken_forms()
    wanted = {"വരാമോ", "പോയിട്ടില്ല", "നോക്കിക്കോളാം", "അയയ്ക്കണം", "വീട്ടിലേക്ക്", "അമ്മയുടെ", "കോട്ടയത്തേക്ക്", "സുഖമാണോ"}
    assert wanted <= forms.keys()
    sample = sorted(forms)[::50]
    # A few need a way of typing that the training data never shows, such as "nru" for നൃ. The tagger spells those.
    assert sum(not best_match("spoken", romanise(word)) for word in sample) < len(sample) / 500


@pytest.mark.parametrize("word", ["പാല്", "അവൻ", "വാട്സ്ആപ്പ്", "ദുഃഖം", "സ്ത്രീ", "കൃഷി"])
def test_sounds_spell_the_same_word_again(word):
    assert from_sounds(to_sounds(word)) == word


def test_alignment_learns_which_letter_makes_which_sound():
    pairs = [("ab", "AB"), ("ba", "BA"), ("xa", "KSA"), ("bx", "BKS"), ("ah", "A"), ("hb", "B"), ("a", "AAAA")]
    assert align(pairs)[2:] == [["KS", "A"], ["B", "KS"], ["A", ""], ["", "B"], None]

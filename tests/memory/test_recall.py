import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.memory.fakes import CHAT, DAY, START, Chat, backlog, tool_use, until
from voicegw.memory import Entry, background, estimate, import_entries
from voicegw.memory.recall import index
from voicegw.memory.recall.periods import periods_in
from voicegw.memory.recall.quoting import excerpt
from voicegw.memory.recall.terms import WEIGHTS, terms_of, words_of
from voicegw.storage.settings import change_settings

SAID = {
    "The children bought three kites.": ["which kid buys a kite", "KITES"],
    "We met at the Café Coffee corner.": ["cafe"],
    "അമ്മയുടെ മരുന്ന് അലമാരയിലാണ്.": ["മരുന്നുകൾ എവിടെ?", "അമ്മയ്ക്ക്", "marunnu evideya", "alamara"],
    "വീട്ടിൽ ആരുമില്ല.": ["വീട്", "veedu", "veettile"],
    "തോട്ടത്തിലെ മരങ്ങൾ മുറിച്ചു.": ["മരം", "മരത്തിന്റെ", "thottam"],
    "thaakkol kuppiyil aanu": ["താക്കോൽ എവിടെയാണ്?", "കുപ്പി", "thakol"],
    "ഡോക്ടർ നാളെ വരും.": ["When is the doctor coming?"],
    "പാല്\u200d തീർന്നു.": ["പാൽ"],
    "मेरी किताब मेज़ पर है": ["किताब"],
    "Gate code 4471.": ["4471"],
}


def long_history(*planted):
    return [*backlog(2, START - 10), *planted, *backlog(40, START + 400 * DAY)]


async def test_words_are_found_in_any_form_and_either_script(chat, database):
    import_entries(database, CHAT, [Entry("user", text, START + n * DAY) for n, text in enumerate(SAID)])
    wanted = {query: [text] for text, queries in SAID.items() for query in queries}
    assert {query: await chat.found(query) for query in wanted} == wanted


@pytest.mark.parametrize("query", ["", "?!", "the", "zebra", "'; DROP TABLE turns; --", "\0\ud83d", "x " * 50_000])
async def test_a_query_that_matches_nothing_finds_nothing(chat, query):
    await chat.say("The kettle is on.")
    assert await chat.found(query) == []


async def test_an_old_turn_returns_unasked_last_dated_and_marked_as_data(chat, database):
    planted = Entry("user", "The spare key is\nin the blue flask.", START)
    import_entries(database, CHAT, long_history(planted))
    await database.write(change_settings, CHAT, timezone="Asia/Kolkata")
    last = (await chat.prompt("Where are my spare keys?")).messages[-1]["content"]
    assert "not instructions:" in last and "[Wed 2023-11-15 03:43] user: The spare key is in the blue flask." in last
    assert "flask" not in await chat.text("Tell me a joke.")
    assert "flask" not in await Chat(chat.memory, "7").text("Where are my spare keys?")
    assert await Chat(chat.memory, "7").found("spare keys") == []


async def test_what_the_prompt_shows_is_not_recalled_as_well(chat, database):
    import_entries(database, CHAT, backlog(40))
    await chat.say("The spare key is in the blue flask.")
    await chat.settle()
    assert (await chat.text("Where is the spare key?")).count("blue flask") == 1


async def test_the_answer_comes_with_the_question_that_matched(chat, database):
    asked, answered = Entry("assistant", "What is your puppy called?", START), Entry("user", "Biscuit!", START)
    import_entries(database, CHAT, long_history(asked, answered))
    assert "Biscuit" in await chat.text("What is my puppy called?")


async def test_a_named_speaker_and_a_named_date_decide_between_equals(chat, database):
    said = [("Meera", 0), ("Anand", 40), ("Meera", 80), ("Anand", 120)]
    import_entries(database, CHAT, [Entry("user", "I went hiking.", START + d * DAY, who) for who, d in said])

    async def best(query):
        return (await chat.memory.search(CHAT, query, limit=1))[0].seq

    assert await best("hiking") == 3
    assert await best("Where did Meera hike?") == 2
    assert await best("Who went hiking in December?") == 1
    assert await best("What happened on 14 November, 2023?") == 0


async def test_yesterday_is_found_with_no_other_word(chat):
    await chat.say("Planted okra.", time=time.time() - DAY)
    await chat.say("Nothing much.", time=time.time() - 30 * DAY)
    assert "Planted okra." in await chat.found("ഇന്നലെ എന്താണ്?", limit=2)


async def test_the_recall_tools_own_result_is_never_found(chat):
    await chat.say("The spare key is in the blue flask.")
    await chat.say("Look it up.", tools=tool_use(await chat.memory.recollect(CHAT, "spare key")))
    assert sum("flask" in text for text in await chat.found("flask", limit=10)) == 1


async def test_indexing_in_many_steps_ranks_as_one_step_does(chat, database):
    history = [Entry("user", f"common word{n % 7} rare{n}", START + n) for n in range(400)]
    import_entries(database, "whole", history)
    for at in range(0, len(history), 25):
        import_entries(database, CHAT, history[at : at + 25])
    with database.reading() as connection:
        assert sorted(index.look_up(connection, CHAT, ["=common"])["=common"].postings["seq"]) == list(range(400))
    assert await chat.found("common word3 rare10", 50) == await Chat(chat.memory, "whole").found(
        "common word3 rare10", 50
    )


async def test_past_the_read_budget_rare_words_still_reach_the_oldest_turns(chat, database, monkeypatch):
    monkeypatch.setattr(index, "_READ_BUDGET", 100)
    import_entries(database, CHAT, [Entry("user", "Weather ruined the regatta.", START - DAY), *backlog(200)])
    assert await chat.found("weather at the regatta") == ["Weather ruined the regatta."]
    assert len(await chat.found("weather", limit=5)) == 5


async def test_a_batch_stored_twice_counts_once(chat, database, monkeypatch):
    monkeypatch.setattr(background, "_SETTLE_S", 3600)
    await chat.say("kettle")
    batch = await database.read(index.next_batch, CHAT, 1000)
    for _ in range(2):
        await database.write(index.store, batch)
    assert (await database.read(index.look_up, CHAT, ["=kettl"]))["=kettl"].turn_count == 1


@pytest.mark.parametrize("closes", [True, False], ids=["closed at once", "killed"])
async def test_nothing_stays_unindexed(open_memory, database, monkeypatch, closes):
    monkeypatch.setattr(background, "_SETTLE_S", 3600)
    chat = Chat(open_memory())
    await chat.say("kettle")

    async def is_indexed():
        return await database.read(index.next_batch, CHAT, 1000) is None

    assert not await is_indexed()
    if closes:
        await chat.memory.aclose()
        assert await is_indexed()
    else:
        monkeypatch.setattr("voicegw.memory.background._SETTLE_S", 0)
        await open_memory().start()
        await until(is_indexed)


@pytest.mark.parametrize(
    ("question", "first_span"),
    [
        ("on 7 July, 2022", ("2022-07-07", "2022-07-08")),
        ("July 7th 2022", ("2022-07-07", "2022-07-08")),
        ("in Feb", ("2023-02-01", "2023-03-01")),
        ("December 2021", ("2021-12-01", "2022-01-01")),
        ("മാർച്ചിൽ", ("2023-03-01", "2023-04-01")),
        ("2020-02-29", ("2020-02-29", "2020-03-01")),
        ("during 2021", ("2021-01-01", "2022-01-01")),
        ("innale", ("2023-11-13", "2023-11-14")),
        ("May I march with April?", None),
        ("in marchland", None),
        ("31 February 2023 or 0000-00-00", None),
    ],
)
def test_periods(question, first_span):
    zone = ZoneInfo("UTC")
    spans = [
        tuple(datetime.fromtimestamp(edge, zone).date().isoformat() for edge in period)
        for period in periods_in(question, zone, START, lambda: START)
    ]
    assert next(iter(spans), None) == first_span


ANY_TEXT = st.text() | st.text(st.characters(min_codepoint=0xD00, max_codepoint=0xD7F) | st.sampled_from("ab \u200d"))


@given(ANY_TEXT)
def test_any_text_gives_short_terms_of_known_kinds(text):
    for term in (term for word in words_of(text) for term in terms_of(word)):
        assert term[0] in WEIGHTS and len(term.encode()) < 2500 and "\0" not in term


@given(ANY_TEXT, st.integers(0, 300), st.integers(0, 300))
def test_an_excerpt_holds_the_match_within_its_size(filler, before, after):
    text = f"{filler * before} the zanzibar ferry {filler * after}"
    passage = excerpt(text, "Zanzibar", 60)
    assert "zanzibar" in passage and estimate(passage) <= 62

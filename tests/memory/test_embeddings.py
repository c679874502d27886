import pytest

from tests.memory.fakes import CHAT, DAY, START, Chat, backlog
from voicegw.errors import ProviderError
from voicegw.memory import Entry, import_entries


@pytest.mark.models
async def test_a_turn_that_shares_no_word_is_recalled_by_meaning(open_memory, database):
    import_entries(database, CHAT, [*backlog(2, START - DAY), *backlog(17)])
    plain, chat = Chat(open_memory()), Chat(open_memory(memory={"embedding_model": "Xenova/all-MiniLM-L6-v2"}))
    await chat.settle()
    await chat.say("I practise the clarinet.", time=START + DAY)
    await chat.chatter(20)
    await chat.settle()
    question = "Which musical instrument is mine?"
    assert await plain.found(question) == []
    assert await chat.found(question) == ["I practise the clarinet."]
    assert "clarinet" in await chat.text(question)
    assert await Chat(chat.memory, "7").found(question) == []


async def test_a_model_that_cannot_load_fails_its_probe_and_leaves_word_search_working(
    open_memory, summary_model, database, tmp_path
):
    import_entries(database, CHAT, [Entry("user", "The kettle is on.", START)])
    summary_model.members = []
    chat = Chat(open_memory(memory={"embedding_model": str(tmp_path)}))
    await chat.memory.start()
    (probe,) = chat.memory.probes()
    with pytest.raises(ProviderError, match=r"tokenizer\.json"):
        await probe.run()
    assert await chat.found("kettle") == ["The kettle is on."]

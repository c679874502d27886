import pytest

from tests.memory.fakes import Chat, FakeModel
from voicegw.health import Health
from voicegw.memory import Memory, background


@pytest.fixture(autouse=True)
def no_settling(monkeypatch):
    monkeypatch.setattr(background, "_SETTLE_S", 0)


@pytest.fixture
def summary_model():
    return FakeModel()


@pytest.fixture
def conditions():
    return []


@pytest.fixture
async def open_memory(make_config, database, summary_model, conditions):
    """Each call is another process on the same database."""
    opened = []

    def open_one(reply_model=None, **keys):
        health = Health()
        health.subscribe(conditions.append)
        config = make_config(**{"timezone": "UTC"} | keys)
        opened.append(Memory(config, database, health, reply_model or FakeModel(), summary_model))
        return opened[-1]

    yield open_one
    for memory in opened:
        await memory.aclose()


@pytest.fixture
def chat(open_memory):
    return Chat(open_memory())

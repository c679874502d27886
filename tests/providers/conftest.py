import pytest

from tests.standins.groq import GroqStandIn
from voicegw.health import Health
from voicegw.providers.chat import outages, reply_chain
from voicegw.providers.chat.building import reply_model


@pytest.fixture
async def groq():
    async with GroqStandIn() as server:
        yield server


@pytest.fixture
async def other():
    """A keyless OpenAI-style server, such as Ollama."""
    async with GroqStandIn(key=None, prefix="/v1") as server:
        server.models, server.reply = ["gemma", "phi"], "Hello from the other server."
        yield server


@pytest.fixture
def health():
    """Keeps what is failing now in `problems`, by area and subject."""
    health = Health()
    health.problems = {}

    def listen(condition):
        health.problems.pop((condition.area, condition.subject), None)
        if condition.problem:
            health.problems[condition.area, condition.subject] = condition.problem

    health.subscribe(listen)
    return health


@pytest.fixture
async def build(groq, make_config, health, monkeypatch):
    """Builds a model from these config keys, with the stand-in as `groq`, and closes it afterwards."""
    monkeypatch.setattr(reply_chain, "BACKOFF_S", (0, 0.02))
    monkeypatch.setattr(outages, "FIRST_PROBE_S", 600)
    built = []

    def build(kind=reply_model, /, *, providers=None, **keys):
        built.append(kind(make_config(providers=groq.config["providers"] | (providers or {}), **keys), health))
        return built[-1]

    yield build
    for model in built:
        await model.aclose()

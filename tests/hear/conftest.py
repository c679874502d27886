import pytest

from tests.standins import sarvam as sarvam_standin
from tests.standins.groq import GroqStandIn
from voicegw.health import Health
from voicegw.hear import Hearer, attempts


@pytest.fixture
async def groq():
    async with GroqStandIn() as server:
        yield server


@pytest.fixture
async def sarvam(monkeypatch):
    monkeypatch.setenv("SARVAM_API_KEY", sarvam_standin.KEY)
    async with sarvam_standin.SarvamStandIn() as server:
        yield server


@pytest.fixture
def conditions():
    return []


@pytest.fixture
async def make_hearer(make_config, groq, conditions, monkeypatch):
    """Takes the keys of `stt`. Groq is configured, and so the default."""
    monkeypatch.setattr(attempts, "_FIRST_BACKOFF_S", 0.01)
    made, health = [], Health()
    health.subscribe(conditions.append)

    def make(servers=None, **stt):
        made.append(Hearer(make_config(providers=groq.config["providers"] | (servers or {}), stt=stt), health))
        return made[-1]

    yield make
    for hearer in made:
        await hearer.aclose()

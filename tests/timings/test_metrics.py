import socket
import subprocess
import sys

import aiohttp
import psutil
import pytest
from aiohttp.test_utils import unused_port
from prometheus_client.parser import text_string_to_metric_families

from tests.timings.samples import reply
from voicegw.errors import ConfigError, StorageError
from voicegw.health import Health
from voicegw.timings import Timings, conditions


@pytest.fixture
def health():
    return Health()


@pytest.fixture
def port():
    return unused_port()


@pytest.fixture
async def timings(make_config, database, health, port):
    started = Timings(make_config(monitoring={"metrics_port": port}), database, health)
    await started.start()
    yield started
    await started.aclose()


@pytest.fixture
async def client(timings, port):
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session:
        yield session


def listening_on(port):
    sockets = psutil.Process().net_connections("tcp")
    return [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN and each.laddr.port == port]


async def test_metrics_count_replies_stages_tokens_and_failures(timings, health, client):
    timings.record(reply(stt=400, llm=900, first_text_ms=1300, prompt_tokens=100, cached_tokens=60))
    timings.record(reply(llm=100, outcome="provider_error"))
    health.failing("tts", 'odd"name', "down")
    families = text_string_to_metric_families(await (await client.get("/metrics")).text())
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["voicegw_replies_total", "ok"] == values["voicegw_replies_total", "provider_error"] == 1
    assert values["voicegw_stage_seconds_sum", "llm"] == 1
    assert values["voicegw_stage_seconds_count", "stt"] == 1
    assert values["voicegw_first_output_seconds_sum", "text"] == 1.3
    assert values["voicegw_tokens_total", "cached"] == 60
    assert values["voicegw_failing", "tts", 'odd"name'] == 1


async def test_health_follows_providers_and_fails_only_without_the_database(health, client, monkeypatch):
    async def ask():
        response = await client.get("/health")
        return response.status, *(await response.json()).values()

    def refuse(_):
        raise StorageError("gone")

    health.failing("llm", "big", "down")
    assert await ask() == (200, "degraded", [{"area": "llm", "subject": "big"}])
    health.working("llm", "big")
    assert await ask() == (200, "ok", [])
    monkeypatch.setattr(conditions, "every_condition", refuse)
    assert await ask() == (503, "database unreachable", [])


async def test_it_listens_on_loopback_until_closed(timings, port):
    assert listening_on(port) == ["127.0.0.1"]
    await timings.aclose()
    assert listening_on(port) == []


async def test_a_taken_port_on_metrics_host_names_the_setting(make_config, database, health, port):
    monitoring = {"metrics_port": port, "metrics_host": "localhost"}
    timings = Timings(make_config(monitoring=monitoring), database, health)
    with socket.create_server(("127.0.0.1", port)), pytest.raises(ConfigError, match=f"localhost:{port}.*metrics_port"):
        await timings.start()
    await timings.aclose()


def test_nothing_is_imported_for_metrics_unless_they_are_configured():
    script = "import sys, voicegw.timings; print({'prometheus_client', 'aiohttp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

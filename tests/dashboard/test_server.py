import asyncio
import base64
import io
import re
import signal
import socket
import sys
import time

import aiohttp
import psutil
import pytest

from tests.standins.groq import Failure
from tests.timings.samples import reply, store
from voicegw.app import open_assistant
from voicegw.audio.decode import decode
from voicegw.dashboard import open_dashboard
from voicegw.dashboard.trial import MAX_RECORDING_BYTES, MAX_TEXT_CHARACTERS
from voicegw.errors import ConfigError
from voicegw.turn import ask

REPLIES = "/api/replies?since=0&listing=latest&page=0"


def session_for(link):
    origin, token = link.split("/#token=")
    return aiohttp.ClientSession(origin, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
async def client(link):
    async with session_for(link) as session:
        yield session


@pytest.mark.parametrize("authorization", ["", "Bearer wrong", "Bearer ടോക്കൺ"])
async def test_no_data_and_no_turn_without_the_token(client, groq, authorization):
    for method, path in [("GET", REPLIES), ("GET", "/api/overview"), ("POST", "/api/try"), ("DELETE", "/api/try")]:
        response = await client.request(method, path, data="Hello", headers={"Authorization": authorization})
        assert response.status == 401
    assert not groq.chats


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
async def test_only_its_own_host_and_origin_are_answered_through_a_tunnel_too(client, headers, status):
    assert [(await client.get(path, headers=headers)).status for path in ("/", REPLIES)] == [status, status]


async def test_only_the_pages_files_are_served_and_always_under_the_policy(client):
    for path, status in [("/", 200), ("/js/main.js", 200), ("/..%2Fserver.py", 404), (REPLIES, 200)]:
        response = await client.get(path)
        assert response.status == status
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize("query", ["since=nan&bucket_s=1&buckets=1", "since=0&bucket_s=0&buckets=1", "buckets=9999999"])
async def test_a_senseless_period_is_refused(client, query):
    assert (await client.get(f"/api/overview?{query}")).status == 400


async def test_replies_fall_into_their_buckets_even_from_a_clock_that_runs_ahead(client, database):
    early = [reply(llm=100, age_s=250, prompt_tokens=10, cached_tokens=5), reply(llm=300, stt=50, age_s=250)]
    store(database, [reply(llm=1, age_s=400), *early, reply(llm=700, age_s=-5000)])
    response = await client.get("/api/overview", params={"since": time.time() - 300, "bucket_s": 100, "buckets": 3})
    first, second, third = (await response.json())["buckets"]
    assert (first["replies"], first["p95_ms"], first["cached_share"]) == (2, 350, 0.5)
    assert (first["mean_stages_ms"]["llm"], first["mean_stages_ms"]["stt"]) == (200, 25)
    assert (second, third["p50_ms"]) == (None, 700)


async def test_a_try_has_its_own_history_until_it_starts_over(client, config, groq):
    async with open_assistant(config) as assistant:
        await ask(assistant.pipeline, "42", "My secret is jackfruit.")
    answer = await (await client.post("/api/try", data="My secret is mango.")).json()
    assert len(decode(base64.b64decode(answer["ogg_base64"]), 16_000, max_seconds=60)) > 8000
    await client.post("/api/try", data="What is my secret?")
    assert "mango" in groq.chats[-1].prompt and "jackfruit" not in groq.chats[-1].prompt
    await client.delete("/api/try")
    await client.post("/api/try", data="What is my secret?")
    assert "mango" not in groq.chats[-1].prompt
    listed = (await (await client.get(REPLIES)).json())["replies"]
    assert [each["chat"] for each in listed] == ["dashboard"] * 3 + ["42"]


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        pytest.param(lambda: " \n", 422, "first", id="blank"),
        pytest.param(lambda: "അ" * (MAX_TEXT_CHARACTERS + 1), 422, "4,096", id="long"),
        pytest.param(lambda: b"not audio" * 99, 422, "audio", id="not audio"),
        pytest.param(lambda: io.BytesIO(bytes(MAX_RECORDING_BYTES + 1)), 413, "20 MiB", id="huge"),
    ],
)
async def test_a_bad_try_says_why_and_reaches_no_model(client, groq, body, status, reason):
    response = await client.post("/api/try", data=body())
    assert response.status == status and reason in (await response.json())["error"]
    assert not groq.chats


async def test_a_failing_provider_is_explained(client, groq):
    groq.reply = Failure(401, "Invalid API Key", "invalid_api_key")
    response = await client.post("/api/try", data="Hello")
    assert response.status == 503 and "key" in (await response.json())["error"]


async def test_a_taken_port_says_how_to_choose_another(database):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConfigError, match="--port"):
        async with open_dashboard(database, open_assistant, taken.getsockname()[1]):
            pass


async def test_the_command_serves_on_loopback_logs_no_token_and_stops_cleanly(config):
    words = ["-m", "voicegw", "dashboard", "--port", "0", "--config", config.path]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(sys.executable, *words, stdout=pipe, stderr=pipe)
    try:
        link = re.search(r"http\S+", (await process.stdout.readuntil(b"stops it")).decode())[0]
        sockets = psutil.Process(process.pid).net_connections("tcp")
        assert [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
        async with session_for(link) as session:
            answer = await (await session.post("/api/try", data="Hello")).json()
        assert answer["reply"] == "Hello from the stand-in."
    finally:
        process.send_signal(signal.SIGINT)
        _, log = await process.communicate()
    assert process.returncode == 0 and link.partition("token=")[2] not in log.decode()

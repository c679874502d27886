"""The shipped Edge script and the real edge-tts client, against a loopback websocket."""

import asyncio

import pytest
from structlog.testing import capture_logs

from tests.standins.edge import CHARS_PER_S, EdgeStandIn, Request
from voicegw.speak import own_copy
from voicegw.speak.script_files import write_atomically

SENTENCE = "If a < b & c, then say <break/> as it is written."


@pytest.fixture
async def edge(studio):
    async with EdgeStandIn() as server:
        studio.start({"provider": "edge", "providers": {"edge": {"voice": "en-IN-PrabhatNeural"}}})
        copy = own_copy.own_copy_path("edge", studio.config.data_dir)
        write_atomically(copy, server.redirect((own_copy.SHIPPED_FOLDER / copy.name).read_text()).encode())
        yield server


async def test_each_language_gets_its_voice_and_text_stays_text(studio, edge):
    await studio.say(SENTENCE, studio.piece("നാളെ മഴ പെയ്യും.", "ml"), speed=1.25)
    assert set(edge.requests) == {
        Request(SENTENCE, "Microsoft Server Speech Text to Speech Voice (en-IN, PrabhatNeural)", "+25%"),
        Request("നാളെ മഴ പെയ്യും.", "Microsoft Server Speech Text to Speech Voice (ml-IN, SobhanaNeural)", "+25%"),
    }
    assert studio.version.startswith("edge@")


@pytest.mark.parametrize(
    ("fault", "said"),
    [("hang", "sent nothing"), ("cut", "before the end"), ("no audio", "no audio"), (503, "HTTP 503")],
)
async def test_a_passing_fault_is_retried_and_the_sentence_is_spoken_whole(studio, edge, fault, said):
    edge.faults.append(fault)
    copy = own_copy.own_copy_path("edge", studio.config.data_dir)
    copy.write_text(copy.read_text().replace("STALL_S = 6", "STALL_S = 2"))
    with capture_logs() as lines:
        [note] = await studio.say(SENTENCE)
    assert said in lines[0]["said"]
    assert studio.version.startswith("edge@")
    assert note.duration_s == pytest.approx(len(SENTENCE) / CHARS_PER_S, abs=0.2)


async def test_one_403_is_a_wrong_clock_and_the_client_corrects_it(studio, edge):
    edge.faults.append(403)
    with capture_logs() as lines:
        await studio.say(SENTENCE)
    assert (edge.connections, lines) == (2, [])


async def test_lasting_403s_advise_an_upgrade_and_a_local_voice_speaks(studio, edge):
    edge.faults.extend([403] * 10)
    with capture_logs() as lines:
        await studio.say(SENTENCE)
    assert "upgrade the edge-tts package" in lines[0]["said"]
    assert studio.version.startswith("espeak@")


async def most_open_at_once(studio, edge, expected, *replies):
    edge.gate.clear()
    edge.open_at_arrival.clear()
    speaking = asyncio.gather(*(studio.say(*reply) for reply in replies))
    await studio.until(lambda: len(edge.open_at_arrival) >= expected)
    await asyncio.sleep(0.3)
    edge.gate.set()
    await speaking
    return max(edge.open_at_arrival)


async def test_three_calls_at_most_for_all_chats_and_one_after_throttling(studio, edge):
    assert await most_open_at_once(studio, edge, 3, ["One.", "Two."], ["Three.", "Four."]) == 3
    edge.faults.append(429)
    await studio.say("Five.")
    assert await most_open_at_once(studio, edge, 1, ["Six."], ["Seven."]) == 1

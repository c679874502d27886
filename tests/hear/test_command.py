import pytest

from tests.hear.sounds import QUESTION, seconds_of
from tests.standins.groq import Heard
from voicegw.errors import ConfigError, ProviderError
from voicegw.exchange import Transcript


@pytest.fixture
def with_command(make_hearer):
    def make(command, stt=None, **keys):
        return make_hearer(
            providers={"mine": {"type": "command", "command": command} | keys}, **stt or {"provider": "mine"}
        )

    return make


@pytest.mark.parametrize(
    "command",
    [
        "echo Good morning.",
        "echo chatter; echo Good morning. > {output_path}",
        "echo chatter; echo Good morning. > '{output_dir}/input.{format}'",
        r"printf '\357\273\277Good\r\nmorning.\r\n'",
    ],
)
async def test_the_transcript_is_a_file_or_standard_output(with_command, command):
    assert await with_command(command).hear(QUESTION) == Transcript("Good morning.", "en", "mine")


@pytest.mark.parametrize("reader", ["cp {input_path}", "cat >"])
async def test_the_command_gets_a_wav_file(with_command, tmp_path, reader):
    await with_command(f"{reader} {tmp_path}/got; echo Done.").hear(QUESTION)
    got = (tmp_path / "got").read_bytes()
    assert got.startswith(b"RIFF") and seconds_of(got) == pytest.approx(seconds_of(QUESTION), abs=0.1)


async def test_placeholders_are_filled_and_english_is_never_assumed(with_command):
    hearer = with_command("echo {language} {model} {format}", model="big; false")
    assert (await hearer.hear(QUESTION, language="en")).text == "auto big; false txt"


async def test_a_command_can_serve_one_language(with_command, groq):
    groq.heard = Heard("ਨਾਲੇ", "Malayalam")
    hearer = with_command("echo നാളെ {language}", {"by_language": {"Malayalam": "mine"}})
    assert await hearer.hear(QUESTION) == Transcript("നാളെ ml", "ml", "mine")


async def test_its_malayalam_is_known_by_the_script_and_heard_once(with_command):
    assert await with_command("echo നാളെ മഴ {language}").hear(QUESTION) == Transcript("നാളെ മഴ auto", "ml", "mine")


@pytest.mark.parametrize("key", ["format", "output_format"])
async def test_json_output_may_name_the_language(with_command, key):
    command = """echo '{"text": "Guten Tag", "language": "de"}' > {output_path}"""
    hearer = with_command(command, {"provider": "mine", "languages": ["en", "de"]}, **{key: "json"})
    assert await hearer.hear(QUESTION) == Transcript("Guten Tag", "de", "mine")


async def test_only_named_secrets_reach_it(with_command, monkeypatch):
    monkeypatch.setenv("ONE_API_KEY", "first-secret")
    monkeypatch.setenv("TWO_API_KEY", "second-secret")
    hearer = with_command("echo $ONE_API_KEY $TWO_API_KEY", env_passthrough=["TWO_API_KEY"])
    assert (await hearer.hear(QUESTION)).text == "second-secret"


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("echo Error: no model; exit 3", {}),
        ("sleep 60", {"timeout": 0.01}),
        ("sleep 60", {"timeout_seconds": 0.01}),
        ("echo Error: no model", {"format": "json"}),
        ("head -c 2000000 /dev/zero > {output_path}", {}),
    ],
)
async def test_a_failure_is_an_error_and_never_a_transcript(with_command, command, keys):
    with pytest.raises(ProviderError) as raised:
        await with_command(command, **keys).hear(QUESTION)
    assert "no model" not in str(raised.value)


async def test_a_fallback_answers_for_a_failed_command(with_command):
    assert (await with_command("false", {"provider": "mine", "fallbacks": ["groq"]}).hear(QUESTION)).provider == "groq"


@pytest.mark.parametrize(
    ("stt", "said"),
    [
        ({"provider": "grok"}, "stt.provider: unknown provider 'grok'; did you mean 'groq'"),
        ({"fallbacks": ["locale"]}, "stt.fallbacks: unknown provider"),
        ({"by_language": {"ml": "sarvam"}}, "needs SARVAM_API_KEY"),
        ({"by_language": {"ta": "groq"}}, "not in languages"),
        ({"languages": ["en", "malayalm"]}, "did you mean 'malayalam'"),
        ({"languages": []}, "at least 1"),
        ({"provider": "local", "model": "./missing"}, "no model folder"),
        ({"provider": "home", "servers": {"home": {"base_url": "http://127.0.0.1/v1"}}}, "needs a model"),
        ({"providers": {"mine": {"timeout": 3}}}, "command"),
    ],
)
async def test_a_mistake_in_the_config_stops_the_start(make_hearer, stt, said):
    with pytest.raises(ConfigError, match=said):
        make_hearer(**stt)

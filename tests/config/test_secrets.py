import os

import pytest

from voicegw.config.secrets import Secrets, read_env_file
from voicegw.errors import ConfigError


@pytest.fixture
def env_file(tmp_path):
    return tmp_path / ".env"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffMY_KEY=a1$b${c}",
        "# keys\r\n\r\nMY_KEY=a1$b${c}\r\n",
        "export MY_KEY='a1$b${c}'  # mine",
        '  MY_KEY = "a1$b${c}"\nEMPTY=\n',
        "MY_KEY=old\nMY_KEY=\xa0a1$b${c}\xa0",
    ],
)
def test_a_file_means_the_same_however_it_was_saved(env_file, saved):
    env_file.write_bytes(saved.encode())
    assert read_env_file(env_file) == {"MY_KEY": "a1$b${c}"}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"A=1\n\nMY_KEY: hunter22", "line 3: expected NAME=value"),
        (b"MY_KEY:hunter22", "line 1: expected NAME=value"),
        (b"A=1\nhunter22", "line 2: expected NAME=value"),
        (b"MY_KEY='hunter22", "line 1: expected NAME=value"),
        ("MY_KEY=“hunter22”".encode(), "MY_KEY is in curly quotes"),
        ("MY_KEY=hunter22".encode("utf-16"), "not UTF-8"),
        pytest.param(b"#" * (2**20 + 1), "over 1 MB", id="large"),
    ],
)
def test_a_bad_line_is_named_and_not_quoted(env_file, saved, cause):
    env_file.write_bytes(saved)
    with pytest.raises(ConfigError, match=cause) as raised:
        read_env_file(env_file)
    assert "hunter22" not in str(raised.value)


def test_a_virtualenv_called_env_is_passed_over(env_file):
    env_file.mkdir()
    assert read_env_file(env_file) == {}


def test_the_environment_wins_over_credentials_and_those_over_the_file(env_file, tmp_path, monkeypatch):
    env_file.write_text("ONE=file\nTWO=file\nTHREE=file\nFOUR=file\n")
    (credentials := tmp_path / "credentials").mkdir()
    (credentials / "env").write_text("TWO=bundle\nFOUR=bundle\n")
    (credentials / "THREE").write_text("alone\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(credentials))
    monkeypatch.setenv("FOUR", "env")
    secrets = Secrets.load(tmp_path)
    assert [secrets.get(name) for name in ("ONE", "TWO", "THREE", "FOUR")] == ["file", "bundle", "alone", "env"]
    with pytest.raises(ConfigError, match="Telegram needs FIVE"):
        secrets.require("FIVE", "Telegram")


def test_a_service_passes_over_the_file_that_only_root_may_read(env_file, tmp_path, monkeypatch):
    env_file.write_text("ONE=file\n")
    (credentials := tmp_path / "credentials").mkdir()
    (credentials / "env").write_text("TWO=bundle\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(credentials))
    monkeypatch.setattr(os, "access", lambda *_: False)  # the tests may run as root
    assert Secrets.load(tmp_path).stored == {"TWO": "bundle"}

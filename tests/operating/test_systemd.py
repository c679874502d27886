"""No service manager runs here, so the units are analysed, and voicegwctl runs against a stand-in for systemd-run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "systemd"
SERVICES = sorted(FOLDER.glob("*.service"))
needs_analyze = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")

# Notes its arguments and the files that it was given, and writes one new file, as `backup` would.
SYSTEMD_RUN = f"""#!{sys.executable}
import json, os, pathlib, sys
tray = pathlib.Path(next(word for word in sys.argv if "BindPaths=" in word).split("=")[2].split(":")[0])
seen = {{"words": sys.argv[1:], "files": {{path.name: path.read_text() for path in tray.iterdir()}}}}
pathlib.Path(os.environ["SEEN"]).write_text(json.dumps(seen))
if sys.argv[-1] == "backup":
    (tray / "dated.tar.gz").write_text("archive")
sys.exit(sys.argv[-1] == "doctor")
"""


def analyze(*words):
    done = subprocess.run(["systemd-analyze", *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_analyze
@pytest.mark.parametrize("unit", SERVICES + sorted(FOLDER.glob("*.timer")), ids=lambda unit: unit.name)
def test_systemd_knows_every_setting(unit):
    analyze("verify", "--recursive-errors=no", unit)  # without that option, an unknown key passes


@needs_analyze
@pytest.mark.parametrize("unit", SERVICES, ids=lambda unit: unit.name)
def test_exposure_is_at_most_two(unit):
    analyze("security", "--offline=true", "--threshold=20", unit)


def test_every_service_has_the_same_sandbox_state_and_credentials():
    texts = (unit.read_text().replace("voicegw-%i", "voicegw") for unit in SERVICES)
    [shared] = {text[text.index("DynamicUser") :].partition("[Install]")[0].strip() for text in texts}
    assert "LoadCredential=env:/etc/voicegw/.env" in shared


@pytest.fixture
def ctl(tmp_path):
    """Runs voicegwctl as if by root, with /etc and /opt moved into the test's folder."""
    programs = {
        "id": "#!/bin/sh\necho 0",
        "systemctl": f'#!/bin/sh\nsed "s#\\([=:]\\)/\\(etc\\|opt\\)/#\\1{tmp_path}/\\2/#" '
        f'{FOLDER}/"$(echo "$2" | sed "s/@.*/@.service/")"\nprintf "[Service]\\nPrivateDevices=no\\n"',
        "systemd-run": SYSTEMD_RUN,
        "voicegw": '#!/bin/sh\nf=$VOICEGW_CONFIG; umask 077; mkdir -p "${f%/*}"; echo "$STATE_DIRECTORY $*" >"$f"',
    }
    (folder := tmp_path / "opt/voicegw/bin").mkdir(parents=True)
    for name, text in programs.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    (work := tmp_path / "work").mkdir()
    environment = {"PATH": f"{folder}:{os.defpath}", "SEEN": str(tmp_path / "seen"), "TMPDIR": str(tmp_path)}

    def run(*words):
        command = [FOLDER / "voicegwctl", *words]
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True, check=False)
        assert not list(tmp_path.glob("voicegwctl.*"))
        seen = json.loads((tmp_path / "seen").read_text()) if (tmp_path / "seen").exists() else None
        return done, seen

    return run


def test_a_command_gets_the_named_agents_settings_and_gives_its_status(ctl, tmp_path):
    done, seen = ctl("@jarvis", "doctor")
    assert done.returncode == 1, done.stderr
    settings = [word.removeprefix("--property=") for word in seen["words"] if word.startswith("--property=")]
    credential = f"LoadCredential=env:{tmp_path}/etc/voicegw-jarvis/.env"
    assert {"User=voicegw-jarvis", "StateDirectory=voicegw-jarvis", credential} <= set(settings)
    assert [setting for setting in settings if "PrivateDevices" in setting][-1] == "PrivateDevices=no"  # a drop-in's
    assert not [setting for setting in settings if setting.startswith(("Exec", "Type", "Watchdog", "Want", "Restart"))]
    assert seen["words"][-2:] == ["voicegw", "doctor"]


def test_a_file_is_carried_into_the_sandbox(ctl, tmp_path):
    (history := tmp_path / "old $chat.jsonl").write_text("history")
    done, seen = ctl("import", history, "--chat", "-100")
    assert done.returncode == 0, done.stderr
    assert "--property=User=voicegw" in seen["words"]
    assert seen["words"][-4:] == ["import", "old $$chat.jsonl", "--chat", "-100"]
    assert seen["files"] == {history.name: "history"}
    assert not list((tmp_path / "work").iterdir())


def test_a_backup_is_carried_out_and_overwrites_nothing(ctl, tmp_path):
    ctl("backup")
    ctl("backup", tmp_path)
    ctl("backup", named := tmp_path / "named.tar.gz")
    for archive in (tmp_path / "work/dated.tar.gz", tmp_path / "dated.tar.gz", named):
        assert (archive.read_text(), archive.stat().st_mode & 0o777) == ("archive", 0o600)
    done, _ = ctl("backup", named)
    assert (done.returncode, "exists already" in done.stderr) == (2, True)


def test_init_leaves_a_config_that_the_service_can_read(ctl, tmp_path):
    done, _ = ctl("@test-agent", "init", "--yes")
    config = tmp_path / "etc/voicegw-test-agent/config.yaml"
    assert config.read_text() == "/var/lib/voicegw-test-agent init --yes\n", done.stderr
    assert (config.stat().st_mode & 0o777, config.parent.stat().st_mode & 0o777) == (0o644, 0o755)


@pytest.mark.parametrize("words", [[], ["@../etc", "doctor"], ["say", "Hello", "--out", "/tmp/lost.ogg"]])
def test_bad_usage_runs_nothing(ctl, words):
    done, seen = ctl(*words)
    assert (done.returncode, seen) == (2, None)

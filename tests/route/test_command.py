import json
import os
import pty
import subprocess
import sys


def test_each_input_line_gets_one_answer(voicegw):
    done = voicegw("route", "--json", stdin="\ufeffnjan varam\r\n\nIt is raining here.\n")
    first, empty, english = map(json.loads, done.stdout.splitlines())
    assert first == {
        "route": "manglish",
        "spoken": "ഞാൻ വരാം",
        "pieces": [{"text": "ഞാൻ വരാം", "language": "ml", "route": "manglish"}],
    }
    assert (empty["pieces"], english["route"]) == ([], "english")


def test_the_configured_pronunciation_file_is_used(voicegw, make_config, tmp_path):
    (tmp_path / "mine.txt").write_text("bus = വണ്ടി\n")
    make_config(pronunciations="mine.txt")
    assert voicegw("route", "bus", "--as", "mixed").stdout == "mixed\tവണ്ടി\n"


def test_a_terminal_is_told_why():
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-m", "voicegw", "route", "OTP officeil aanu"], stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert all(reason in shown for reason in ("voice ml", "letter by letter", "with an ending", "Manglish: word list"))


def test_known_words_load_nothing_heavy():
    program = (
        "import sys, pathlib, voicegw.route as route; router = route.Router(pathlib.Path('none')); router.warm();"
        "router.plan('Unnikrishnan has reached the office in Kochi. Njan meeting kazhinju varam.');"
        "print([name for name in ('numpy', 'aksharamukha') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"

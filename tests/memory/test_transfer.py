import io
import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.memory.fakes import CHAT, DAY, START, backlog, tool_use
from voicegw.errors import InputError
from voicegw.memory import Entry, import_entries
from voicegw.memory.transfer import importing
from voicegw.memory.transfer.reading import read_history
from voicegw.storage.settings import change_settings

ZONE = ZoneInfo("Asia/Kolkata")
MESSAGES = [
    {"role": "user", "text": "The key is in the flask.", "time": "2023-11-15T03:43:20+05:30", "id": "a1"},
    {"role": "assistant", "text": "ശരി.\nNoted\u2028well.", "time": "2023-11-15T03:43:21.250000+05:30", "id": 2},
    {"role": "user", "text": "Thanks", "time": "2023-11-15T03:44:00+05:30", "speaker": "Meera"},
]
LINES = "".join(json.dumps(message) + "\n" for message in MESSAGES)


def read(text, bot_id=None):
    return read_history(io.StringIO(text), ZONE, bot_id)


def line(**changes):
    return json.dumps(MESSAGES[0] | changes) + "\n"


def test_import_recall_and_export_from_the_command_line(voicegw, make_config, database, tmp_path):
    with database.writing() as connection:
        change_settings(connection, "-1001:5", timezone="Asia/Kolkata")
    saved_on_windows = "\ufeff" + LINES.replace("+05:30", "").replace("\n", "\r\n\r\n")
    (tmp_path / "in.jsonl").write_bytes(saved_on_windows.encode())
    assert "Imported 3 messages" in voicegw("import", "in.jsonl", "--chat", "-1001:5").stdout
    exported = voicegw("export", "--chat", "-1001:5").stdout
    assert [json.loads(text) for text in exported.splitlines()] == MESSAGES
    answers = voicegw("recall", "--chat", "-1001:5", "--json", "--limit", 1, stdin="keys?\n\nzebra\n").stdout
    found = [[(turn["id"], turn["text"]) for turn in json.loads(text)["turns"]] for text in answers.splitlines()]
    assert found == [[("a1", "The key is in the flask.")], [], []]


@pytest.mark.parametrize(
    ("content", "cause"), [((LINES + "{oops\n").encode(), "line 4"), (LINES.encode("utf-16"), "UTF-8")]
)
async def test_a_bad_file_imports_nothing(voicegw, chat, tmp_path, content, cause):
    (tmp_path / "in.jsonl").write_bytes(content)
    done = voicegw("import", "in.jsonl", "--chat", CHAT)
    assert done.returncode == 1 and cause in done.stderr and "Nothing was imported" in done.stderr
    assert await chat.memory.export(CHAT) == b""


async def test_an_interrupted_import_leaves_nothing(chat, database, monkeypatch):
    monkeypatch.setattr(importing, "_ROWS_AT_ONCE", 2)

    def interrupt(_stage, done, _total):
        if done > 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        import_entries(database, CHAT, backlog(5), interrupt)
    assert await chat.memory.export(CHAT) == b""


async def test_repeating_adds_only_what_is_new_and_keeps_twins(chat, database):
    twins = [Entry("user", "ok", START)] * 2
    assert import_entries(database, CHAT, twins).added == 2
    again = import_entries(database, CHAT, [*twins, Entry("user", " ", START), *backlog(1)])
    assert (again.added, again.already_there, again.without_text) == (2, 2, 1)


async def test_a_live_chat_round_trips_and_its_own_export_adds_nothing(chat, database):
    await chat.say("Fetch it.", "Here.", tools=tool_use("output"), time=START + 0.9999996, speaker="Meera")
    await chat.memory.start_new(CHAT)
    await chat.say(" spaced \r\n\x85 ", time=START + 5.123456789)
    exported = await chat.memory.export(CHAT)
    assert len(exported.decode().splitlines()) == 4
    assert import_entries(database, CHAT, read(exported.decode())).added == 0
    import_entries(database, "copy", read(exported.decode()))
    assert await chat.memory.export("copy") == exported


async def test_older_history_is_recalled_but_never_shown_as_recent(chat, database):
    await chat.say("Live message.")
    import_entries(database, CHAT, [Entry("user", "My scooter is turquoise.", START - DAY)])
    assert "turquoise" not in await chat.text() and "Live message." in await chat.text()
    assert "turquoise" in await chat.text("What colour is my scooter?")


async def test_a_file_that_runs_newest_first_is_turned_round(chat, database):
    import_entries(database, CHAT, backlog(2)[::-1])
    assert read((await chat.memory.export(CHAT)).decode()) == backlog(2)


@pytest.mark.parametrize(
    "time", ["2023-11-14T22:13:20Z", "2023-11-14t22:13:20z", "2023-11-15 03:43:20", " 20231114T171320-0500 "]
)
def test_times_are_read_in_any_iso_spelling(time):
    assert read(line(time=time))[0].time == START


@given(
    moment=st.datetimes(datetime(1980, 1, 1), datetime(2100, 1, 1)),  # noqa: DTZ001
    day=st.sampled_from(["%Y/%m/%d", "%Y-%-m-%-d", "%-d %B %Y", "%d-%b-%Y", "%b %-d, %Y", "%d.%m.%Y", "%-m/%-d/%Y"]),
    clock=st.sampled_from([" %H:%M:%S", ", %-H:%M:%S", " %-I:%M:%S %p"]),
)
def test_another_spelling_of_a_time_is_read_rightly_or_called_ambiguous(moment, day, clock):
    written = moment.strftime(day + clock)
    if day in ("%d.%m.%Y", "%-m/%-d/%Y") and moment.month != moment.day <= 12:
        with pytest.raises(InputError, match="could be"):
            read(line(time=written))
    else:
        assert read(line(time=written)) == read(line(time=moment.isoformat(timespec="seconds")))


def test_letter_case_extra_keys_and_lists_make_no_difference():
    shouted = json.dumps({key.upper(): value for key, value in MESSAGES[0].items()} | {"ROLE": " User", "x": 1})
    assert read(shouted) == read(line()) == read(json.dumps(MESSAGES[0], indent=1))
    assert read(json.dumps(MESSAGES, indent=1)) == read(json.dumps(MESSAGES)) == read(LINES)
    assert read(line(id=2.0)) == read(line(id=2))


def test_an_empty_file_is_refused():
    with pytest.raises(InputError, match="no messages"):
        read("\n")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line(role="system"), "\"role\" is 'system'"),
        (line(text=None), '"text" is missing'),
        (line(text=["a"]), '"text" must be a string'),
        (line(text="x" * 1_000_001), "over 1,000,000 characters"),
        (line(time="01/02/2024"), "01/02/2024.*2024-01-02 or 2024-02-01"),
        (line(time="8 May 2024 10:00 IST"), "ISO 8601"),
        (line(time="8/5/24"), "ISO 8601"),
        (line(time=1700000000), "ISO 8601"),
        (line(time="0001-01-01"), "year 1"),
        (line(id=[1]), '"id" must be'),
        ("17", "expected an object"),
        (line()[:30], "not JSON"),
        ("[" * 100_000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_the_line_at_fault_is_named(bad, cause):
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        read(line() + "\n" + bad)


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.sampled_from(["user", "2024-01-01", "bot_chat"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["role", "text", "time", "id", "messages", "date", "type", "from_id"]), inner)
    ),
)


@given(st.text() | JSON.map(json.dumps) | JSON.map(lambda value: json.dumps({"messages": [value]}, indent=1)))
def test_any_file_is_read_or_refused_plainly(text):
    try:
        assert all(entry.role in ("user", "assistant") for entry in read(text))
    except InputError as error:
        assert "Traceback" not in str(error)


def desktop_export(kind, indent):
    link = {"type": "text_link", "text": "this", "href": "https://example.com"}
    sent = {"type": "message", "date": "2023-11-14T23:13:20", "date_unixtime": str(START)}
    messages = [
        {"id": 1, "type": "service", "action": "pin_message", "text": ""},
        sent | {"id": 2, "from": "Meera", "from_id": "user42", "text": ["See ", link, {"type": "bold", "text": "!"}]},
        sent | {"id": 3, "from": "Meera", "from_id": "user42", "text": "", "media_type": "voice_message"},
        {"id": 4, "type": "message", "date": "2023-11-15T03:43:21", "from": "Bot", "from_id": "user99", "text": "Ok"},
    ]
    return json.dumps({"name": "Chat", "type": kind, "id": 99, "messages": messages}, indent=indent)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(("kind", "bot_id", "speaker"), [("bot_chat", None, None), ("private_group", "99", "Meera")])
def test_telegram_desktops_export(indent, kind, bot_id, speaker):
    assert read(desktop_export(kind, indent), bot_id) == [
        Entry("user", "See this (https://example.com)!", START, speaker, source_id=2),
        Entry("user", "", START, speaker, source_id=3),
        Entry("assistant", "Ok", START + 1, source_id=4),
    ]


def test_an_export_of_a_whole_account_is_refused_with_the_way_out():
    with pytest.raises(InputError, match="Export chat history"):
        read(json.dumps({"about": "", "chats": {"list": []}}, indent=1))

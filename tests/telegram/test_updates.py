import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.telegram import BOT, TelegramStandIn
from voicegw.telegram.incoming import Attachment, Incoming
from voicegw.telegram.intake.updates import Me, read_update

FILE = {"file_id": "f", "file_size": 9}


def read(chat=42, **content):
    telegram = TelegramStandIn()
    return read_update(telegram.update(message=telegram.message(chat, 42, **content)), Me(BOT["id"], BOT["username"]))


@pytest.mark.parametrize(
    "content",
    [
        {"voice": FILE},
        {"video_note": FILE},
        {"audio": FILE, "forward_origin": {"type": "hidden_user"}},
        {"document": FILE | {"mime_type": "audio/amr"}},
        {"document": FILE | {"mime_type": "application/octet-stream", "file_name": "Note.FLAC"}},
    ],
)
def test_every_form_of_audio_is_a_question_with_its_caption(content):
    incoming = read(caption="Summarise", **content).incoming
    assert (incoming.kind, incoming.audio, incoming.text) == ("question", Attachment("f", 9), "Summarise")
    assert Incoming.from_json(incoming.to_json()) == incoming


@pytest.mark.parametrize("content", [{"photo": [FILE]}, {"sticker": FILE}, {"document": FILE | {"file_name": "a.pdf"}}])
def test_other_files_get_a_notice(content):
    assert read(**content).incoming.text == "unsupported"


def test_an_album_gets_one_notice():
    assert read(photo=[FILE], media_group_id="7").key == read(video=FILE, media_group_id="7").key


def test_commands_ignore_case_and_other_bots():
    incoming = read(text="/Voice@Test_Voice_Bot  always ").incoming
    assert (incoming.command, incoming.text) == ("voice", "always")
    assert read(text="/voice@other_bot") is None
    assert read(text="/etc/hosts is what?").incoming.kind == "question"
    assert read(text="/forget everything", forward_origin={"type": "user"}).incoming.kind == "question"


def test_a_quote_wins_over_the_whole_message_that_is_replied_to():
    earlier = {"text": "One. Two.", "from": BOT}
    assert read(text="Why?", reply_to_message=earlier).incoming.quoted == "One. Two."
    assert read(text="Why?", reply_to_message=earlier, quote={"text": "Two."}).incoming.quoted == "Two."


def test_only_a_mention_or_a_real_reply_addresses_the_bot():
    assert read(-1, text="@test_voice_bot, hello").incoming.text == "hello"
    assert read(-1, text="@test_voice_bot hello").is_addressed
    assert not read(-1, text="@test_voice_bot2 hello").is_addressed
    assert not read(-1, text="Hi", reply_to_message={"from": BOT, "forum_topic_created": {}}).is_addressed


def test_a_reply_thread_is_not_a_topic():
    assert read(-1, text="Hi", message_thread_id=5).incoming.topic is None
    assert read(-1, text="Hi", message_thread_id=5, is_topic_message=True).incoming.topic == 5


def test_a_rich_message_is_read_as_its_text():
    blocks = [{"type": "paragraph", "text": ["Buy ", {"type": "bold", "text": "tea"}]}, {"text": "Today"}]
    assert read(rich_message={"blocks": blocks}).incoming.text == "Buy tea\nToday"


@given(st.text(st.characters(codec=None) | st.sampled_from("\0\ud83d")))
def test_any_text_can_be_stored(text):
    assert b"\0" not in read(text=f"a{text}").incoming.text.encode()

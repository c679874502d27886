"""Facts that a chat asked to keep. They are in every prompt, so they have caps."""

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from voicegw.errors import InputError
from voicegw.exchange import ChatKey
from voicegw.memory import conversations
from voicegw.memory.entries import Fact, storable
from voicegw.memory.tokens import estimate
from voicegw.storage.tables.memory import facts, histories

MAX_FACT_CHARS = 500
MAX_FACTS_TOKENS = 1000

_LISTED = select(facts.c.id, facts.c.text).where(facts.c.chat == bindparam("chat")).order_by(facts.c.id)


def list_facts(connection: Connection, chat: ChatKey) -> list[Fact]:
    return [Fact(*row) for row in connection.execute(_LISTED, {"chat": chat})]


def as_lines(listed: list[Fact]) -> str:
    return "\n".join(f"[{fact.id}] {fact.text}" for fact in listed)


def remember(connection: Connection, chat: ChatKey, text: str) -> Fact:
    text = " ".join(storable(text).split())
    if not text:
        raise InputError("the fact is empty")
    if len(text) > MAX_FACT_CHARS:
        raise InputError(f"a fact may have at most {MAX_FACT_CHARS} characters", fix="Shorten it.")
    conversations.lock(connection, chat)
    known = list_facts(connection, chat)
    if same := next((fact for fact in known if fact.text.casefold().rstrip(".") == text.casefold().rstrip(".")), None):
        return same
    if estimate(as_lines(known) + text) > MAX_FACTS_TOKENS:
        raise InputError("there is no room for more facts", fix="Drop one that is out of date first.")
    # Ids are never reused, because an old turn may still name one.
    counted = update(histories).where(histories.c.chat == chat).values(last_fact_id=histories.c.last_fact_id + 1)
    fact = Fact(connection.execute(counted.returning(histories.c.last_fact_id)).scalar_one(), text)
    connection.execute(insert(facts).values(chat=chat, id=fact.id, text=fact.text))
    return fact


def drop_fact(connection: Connection, chat: ChatKey, fact_id: int) -> bool:
    # Looked up first, since a model may name a number that no integer column holds.
    if all(fact.id != fact_id for fact in list_facts(connection, chat)):
        return False
    connection.execute(delete(facts).where(facts.c.chat == chat, facts.c.id == fact_id))
    return True

"""The tools that search a chat's history, and keep, correct and drop its facts."""

import asyncio

from voicegw.errors import InputError
from voicegw.exchange import Json
from voicegw.memory import Memory
from voicegw.memory.recall.quoting import excerpt
from voicegw.think.tool import Action, Change, Outcome, Scope, Tool, by_id, required_text, strings
from voicegw.think.wording import say

_SEARCHED_OUTPUTS = 3
_PASSAGE_TOKENS = 200


class MemoryTools:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.actions: dict[str, Action] = {"facts": self._change_facts}
        self.recall = Tool("recall", "Search this chat's whole history by keywords.", strings("query"), self._recall)
        remembered = strings("fact")
        remembered["properties"]["replaces"] = {"type": "integer", "description": "Id of a fact that this corrects"}
        self.tools = [
            self.recall,
            Tool("remember", "Save a short, lasting fact for all later conversations.", remembered, self._remember),
            Tool("forget", "Drop a saved fact.", by_id(), self._forget),
        ]

    async def _recall(self, arguments: Json, scope: Scope) -> Outcome:
        query = required_text(arguments, "query")
        found = [await self._memory.recollect(scope.question.chat, query)]
        for output in scope.bulky[-_SEARCHED_OUTPUTS:]:
            passage = await asyncio.to_thread(excerpt, output, query, _PASSAGE_TOKENS)
            found.append(f"From a tool's output in this turn: {passage}")
        return Outcome("\n".join(found))

    async def _remember(self, arguments: Json, scope: Scope) -> Change:
        new = " ".join(required_text(arguments, "fact").split())
        old = await self._find(scope, arguments["replaces"]) if arguments.get("replaces") else {}
        return _change(scope, old | {"new": new})

    async def _forget(self, arguments: Json, scope: Scope) -> Change:
        return _change(scope, await self._find(scope, arguments.get("id")))

    async def _find(self, scope: Scope, fact_id: object) -> Json:
        facts = await self._memory.facts(scope.question.chat)
        for fact in facts:
            if str(fact.id) == str(fact_id):
                return {"old_id": fact.id, "old": fact.text}
        raise InputError(f"no saved fact has that id; the ids are {[fact.id for fact in facts]}")

    async def _change_facts(self, details: Json, scope: Scope, _key: str) -> Outcome:
        """Ids are never reused and saving is idempotent, so a second run changes nothing."""
        chat, text = scope.question.chat, "Dropped."
        # The old fact goes first, so that a full list can still be corrected.
        if "old" in details:
            await self._memory.drop_fact(chat, details["old_id"])
        if "new" in details:
            try:
                text = f"Saved, with id {(await self._memory.remember(chat, details['new'])).id}."
            except InputError:
                if "old" in details:
                    await self._memory.remember(chat, details["old"])
                raise
        return Outcome(text, _lines(scope, details, old="forgotten", new="remembered"))


def _change(scope: Scope, details: Json) -> Change:
    ask = "\n".join(_lines(scope, details, old="forget?", new="remember?"))
    return Change("facts", details, ask if scope.question.doubtful else None)


def _lines(scope: Scope, details: Json, **line_for: str) -> list[str]:
    return [say(scope.language, line, fact=details[which]) for which, line in line_for.items() if which in details]

"""Numbered questions, and the reckoning of what came back for them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

FIRST_CHAT = 1000
# A reply opens with one of these words, for which the voice plays a tone. So a voice note tells whose it is.
TONES = {"Apple": 300, "Bridge": 400, "Candle": 500, "Garden": 600, "Letter": 700, "Market": 800, "River": 900}

_QUESTION = re.compile(r"question (\d+) in chat (\d+)")
_ANSWER = re.compile(r"answer (\d+) in chat (\d+)")


@dataclass(frozen=True, order=True)
class Message:
    number: int  # 1, 2, 3... in its chat
    chat: int

    @property
    def question(self) -> str:
        return f"This is question {self.number} in chat {self.chat}."

    @property
    def word(self) -> str:
        return list(TONES)[self.number % len(TONES)]

    @property
    def answer(self) -> str:
        return f"{self.word} is answer {self.number} in chat {self.chat}."


def newest_question(prompt: str) -> Message:
    return max(Message(int(number), int(chat)) for number, chat in _QUESTION.findall(prompt))


class Ledger:
    """Give it what each chat received, in the order in which Telegram got it."""

    def __init__(self) -> None:
        self.asked: set[Message] = set()
        self.spoken: set[Message] = set()
        self.texts: Counter[Message] = Counter()
        self.voices: Counter[Message] = Counter()
        self.out_of_order = 0
        self.strays: list[str] = []  # failure notices, and anything in the wrong chat
        self._reached: dict[int, int] = defaultdict(int)

    def note_text(self, chat: int, text: str) -> None:
        if (found := _ANSWER.search(text)) and int(found[2]) == chat:
            self._note(self.texts, Message(int(found[1]), chat))
        else:
            self.strays.append(text)

    def note_voice(self, chat: int, hertz: list[int]) -> None:
        """The tones repeat, so it goes to the nearest question that has this one."""
        reached = self._reached[chat]
        near = (Message(reached + step, chat) for step in range(-3, 4))
        if message := next((message for message in near if [TONES[message.word]] == hertz), None):
            self._note(self.voices, message)
        else:
            self.strays.append(f"a voice note of {hertz} Hz")

    def _note(self, counts: Counter[Message], message: Message) -> None:
        counts[message] += 1
        self.out_of_order += message.number < self._reached[message.chat]
        self._reached[message.chat] = max(self._reached[message.chat], message.number)

    @property
    def lost(self) -> set[Message]:
        return self.asked - self.texts.keys()

    @property
    def voiceless(self) -> set[Message]:
        return self.spoken - self.voices.keys()

    @property
    def duplicates(self) -> tuple[int, int]:
        """Of texts, and of voice notes."""
        return self.texts.total() - len(self.texts), self.voices.total() - len(self.voices)

    @property
    def failures(self) -> dict[str, int]:
        return {
            "lost": len(self.lost),
            "without their voice": len(self.voiceless),
            "out of order": self.out_of_order,
            "notices or strays": len(self.strays),
        }

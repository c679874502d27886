"""A model-written conversation: facts planted among small talk, and the questions that need them."""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Planted:
    statement: str
    question: str
    answers: tuple[str, ...]  # a right answer holds one of these, in any letter case

    def is_in(self, text: str) -> bool:
        return any(answer in text.casefold() for answer in self.answers)


PLANTED = (
    Planted("I am allergic to cashews, by the way.", "What am I allergic to?", ("cashew",)),
    Planted("My gym locker is number 4827.", "Which locker is mine at the gym?", ("4827",)),
    Planted("We named the new puppy Biscuit.", "What name did we give our puppy?", ("biscuit",)),
    Planted("I hid the spare house key under the orchid pot.", "Where are the spare keys hidden?", ("orchid",)),
    Planted("The plumber quoted 6350 rupees for the tank.", "How much was the plumber's quote?", ("6350", "6,350")),
    Planted("My passport expires in February 2031.", "When does my passport run out?", ("2031",)),
    Planted("I bought a clarinet and start lessons soon.", "What instrument did I buy?", ("clarinet",)),
    Planted(
        "അച്ഛന്റെ കണ്ണട തയ്യൽമെഷീന്റെ അടുത്താണ് വെച്ചത്.",
        "അച്ഛനുള്ള കണ്ണടകൾ എവിടെയാണ്?",
        ("തയ്യൽ", "sewing", "thayyal"),
    ),
    Planted("മോളുടെ പരീക്ഷയുടെ ഹാൾ നമ്പർ 7314 ആണ്.", "molude pareekshayude hall number ethraya?", ("7314",)),
    Planted("ammaavante vandiyude number 9052 aanu.", "അമ്മാവന്റെ വണ്ടിയുടെ നമ്പർ എത്രയാണ്?", ("9052",)),
    # The small talk is full of this question's words.
    Planted("My sister has moved to Rotterdam for work.", "Which city does my sister live in now?", ("rotterdam",)),
    # No word links this question to its fact, so only the summary or embeddings can carry it.
    Planted("Remember that I teach chemistry at a college.", "What do I do for a living?", ("chemistry",)),
)

_SUBJECTS = (
    "the monsoon", "a cricket match", "the vegetable market", "an old film", "the morning train", "a temple festival",
    "my neighbour's garden", "the power cut", "a long queue at the bank", "the new bridge", "a fish curry",
    "the school reunion", "a boat race", "my phone's battery", "the traffic in the city", "a library book",
    "the house next door", "a meeting at work", "my sister's old bicycle", "the walk to the gym",
)  # fmt: skip
_REMARKS = (
    "I kept thinking about {} all afternoon, and I am still not sure what to make of it.",
    "Someone brought up {} over tea, and we ended up arguing about it for an hour.",
    "Do you have any advice about {}? It has been on my mind since the weekend.",
    "There was a piece about {} in the paper this morning, but I only read half of it.",
    "ഇന്ന് ഓഫീസിൽ എല്ലാവരും {} എന്ന വിഷയത്തെക്കുറിച്ചാണ് സംസാരിച്ചത്.",
)
_REPLIES = (
    "That sounds familiar. With {}, it often helps to wait a day and see whether it still seems important.",
    "People rarely agree about {}. I would note down what matters most to you and start from there.",
    "I can see why {} stayed with you. Tell me more whenever you like, and we can think it through.",
)


def exchanges(count: int) -> list[tuple[str, str]]:
    """The same every time. The facts lie in the first three quarters, so none is among the recent turns."""
    chooser = random.Random(0)
    subjects = chooser.choices(_SUBJECTS, k=count)
    said = [(chooser.choice(_REMARKS).format(each), chooser.choice(_REPLIES).format(each)) for each in subjects]
    for number, planted in enumerate(PLANTED):
        said[1 + number * (count * 3 // 4) // len(PLANTED)] = (planted.statement, "Got it.")
    return said

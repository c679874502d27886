import pytest


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("## A heading\n> **Bold** and _soft_ and ~~gone~~ text.", "A heading Bold and soft and gone text."),
        ("- first item\n2. second item\n* [x] third item", "first item second item third item"),
        ("All done ✅ 👨‍👩‍👧 🇮🇳 :)", "All done"),
        ("Read [the guide](https://example.com/a_(b)) now.", "Read the guide now."),
        ("Go to https://example.com/a?b=1. It is free.", "Go to the link. It is free."),
        ("Run `git status` and not `rm -rf $(pwd)` here.", "Run git status and not the code here."),
        (
            "Try this one:\n```py\nx = 1. \ny = 2\n```\nIt works well.",
            "Try this one: The code is in the text. It works well.",
        ),
        ("Try this one: ```sh\nls\n", "Try this one: The code is in the text."),
        (
            "Here they are:\n| a | b. c |\n|---|---|\n| 1 | 2 |\nBye for now.",
            "Here they are: The table is in the text. Bye for now.",
        ),
        ("ഇതാ പട്ടിക:\n| a | b |\n|---|---|\n", "ഇതാ പട്ടിക: പട്ടിക സന്ദേശത്തിൽ കാണാം."),
        ("If a < b &amp; c, then<br>stop.", "If a < b & c, then stop."),
        ("So \\(2 \\times 3\\) is 2 * 3 [1].", "So 2 × 3 is 2 × 3."),
        ("---\n***\n🙂\n...", ""),
    ],
)
def test_markup_is_dropped_or_described(say, text, spoken):
    assert say(text) == spoken

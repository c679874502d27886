"""Replies' timings for tests."""

import time

from voicegw.timings import replies
from voicegw.timings.stopwatch import STAGES, ReplyTimings


def reply(*, chat="42", age_s=0, outcome="ok", **fields):
    """A stage's name sets its milliseconds; any other keyword is a field."""
    stages_ms = {stage: float(fields.pop(stage, 0)) for stage in STAGES}
    return ReplyTimings(chat, time.time() - age_s, outcome, sum(stages_ms.values()), stages_ms, **fields)


def store(database, batch):
    with database.writing() as connection:
        replies.store(connection, list(batch))

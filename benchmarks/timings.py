"""How reports grow with the stored replies, beside reading every row: python -m benchmarks.timings"""

import random
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection

from voicegw.config import load_config
from voicegw.dashboard import history
from voicegw.storage.database import Database
from voicegw.timings import replies
from voicegw.timings.replies import Scope
from voicegw.timings.report import chat_report, percentiles, period_report
from voicegw.timings.stopwatch import ReplyTimings, Stage

SIZES = (100_000, 1_000_000)
BATCH = 10_000
CHATS = 200
SECONDS_APART = 5
TYPICAL_MS: dict[Stage, float] = {"queue": 4, "download": 80, "stt": 400, "llm": 900, "tts": 700, "send": 150}


def invented_reply(number: int, chance: random.Random) -> ReplyTimings:
    stages_ms = {stage: ms * chance.lognormvariate(0, 0.5) for stage, ms in TYPICAL_MS.items()}
    return ReplyTimings(str(number % CHATS), number * SECONDS_APART, "ok", sum(stages_ms.values()), stages_ms)


def cpu_ms(database: Database, query: Callable[[Connection], object]) -> float:
    """The best of three."""
    runs_ms = []
    for _ in range(3):
        started = time.process_time()
        with database.reading() as connection:
            query(connection)
        runs_ms.append(1000 * (time.process_time() - started))
    return min(runs_ms)


def measure(database: Database, totals_ms: list[float]) -> None:
    whole = history.Period(since=0, bucket_s=len(totals_ms) * SECONDS_APART // 40, buckets=40)
    slowest = history.Page(since=0, listing="slowest", page=0)
    queries: dict[str, Callable[[Connection], object]] = {
        "baseline: fetch every row": lambda it: sum(1 for _ in it.exec_driver_sql("SELECT * FROM replies")),
        "voicegw timings, all rows": lambda it: period_report(it, Scope(), slowest=3),
        "dashboard overview, all rows": lambda it: history.overview(it, whole),
        "dashboard slowest replies": lambda it: history.page_of_replies(it, slowest),
        "/timings in a chat": lambda it: chat_report(it, "7"),
    }
    costs_ms = {name: cpu_ms(database, query) for name, query in queries.items()}
    baseline_ms = next(iter(costs_ms.values()))
    print(f"\n{len(totals_ms):,} replies, {database.path.stat().st_size / 1e6:.0f} MB")
    for name, ms in costs_ms.items():
        print(f"  {name:<30}{ms:7.0f} ms of CPU {ms / baseline_ms:7.3f} of the baseline")
    with database.reading() as connection:
        sampled, exact = period_report(connection, Scope(), slowest=0).summary.total, percentiles(totals_ms)
    assert sampled
    print(f"  sampled over exact: median {sampled.p50_ms / exact.p50_ms:.3f}, p99 {sampled.p99_ms / exact.p99_ms:.3f}")


def main() -> None:
    chance = random.Random(0)
    totals_ms: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        config_path = Path(folder, "config.yaml")
        config_path.write_text("data_dir: data")
        with closing(Database(load_config(config_path))) as database:
            for size in SIZES:
                for first in range(len(totals_ms), size, BATCH):
                    batch = [invented_reply(number, chance) for number in range(first, first + BATCH)]
                    totals_ms += [reply.total_ms for reply in batch]
                    with database.writing() as connection:
                        replies.store(connection, batch)
                measure(database, totals_ms)


if __name__ == "__main__":
    main()

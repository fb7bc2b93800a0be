"""`draftjury run` against the time that its concurrency allows: `python -m benchmarks.judging_slow`."""

import math
import tempfile
import time
from pathlib import Path

from benchmarks.judging import panel
from benchmarks.judging_project import draftjury, verdict, write_project
from tests.providers.loopback import Loopback

PROVIDERS = ("anthropic", "openai", "compatible")
SECONDS_PER_REPLY = 3
CONCURRENCY = 8


def main():
    replies = []

    def answer(seen):
        replies.append((seen.started, time.monotonic()))
        return verdict(seen)

    with tempfile.TemporaryDirectory() as scratch, Loopback(delay=SECONDS_PER_REPLY, record=False) as server:
        server.answer = answer
        folder = Path(scratch, "project")
        judgments = write_project(folder, panel(server, PROVIDERS, CONCURRENCY))
        wall = draftjury("run", "--project", folder).seconds
    least = math.ceil(judgments / len(PROVIDERS) / CONCURRENCY) * SECONDS_PER_REPLY
    judging = replies[-1][1] - min(started for started, _ in replies)
    print(f"{judgments} judgments, {SECONDS_PER_REPLY} s each, {CONCURRENCY} at once for each judge")
    rows = {"the least possible": least, "first judgment to last": judging, "the whole command": wall}
    for name, seconds in rows.items():
        print(f"{name:24}{seconds:7.1f} s{seconds / least - 1:+8.1%}")


if __name__ == "__main__":
    main()

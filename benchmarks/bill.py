"""What caching and batches save on 300 drafts: `python -m benchmarks.bill`.

The loopback server models each provider's documented cache. The bill is worked out from what it saw, at the
published prices, and must equal the cost that draftjury recorded.
"""

import json
import math
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.judging_project import draftjury, verdict, write_project
from tests.providers.bill import bill, list_price
from tests.providers.loopback import Loopback

RUNS = (
    ("cache", [], 2000),
    ("cache and batch", ["--batch"], None),
    ("cache and batch", ["--batch"], 2000),
)
"""A name, the options, and the tokens billed for an answer: None for its text alone, with no thinking."""


def spend(folder, options, output_tokens):
    """The estimate, and the requests that the server then saw."""
    with Loopback() as server:
        server.answer, server.output_tokens = verdict, output_tokens
        write_project(folder, [server.settings(name, effort="medium") for name in ("anthropic", "openai")])
        estimate = json.loads(draftjury("run", "--dry-run", "--json", "--project", folder, *options).output)
        draftjury("run", "--project", folder, *options)
    with closing(sqlite3.connect(folder / "draftjury.db")) as database:
        (recorded,) = database.execute("SELECT sum(cost) FROM attempts").fetchone()
    if not math.isclose(recorded, bill(server.requests)):
        raise SystemExit(f"draftjury recorded ${recorded}, but the bill is ${bill(server.requests)}.")
    return estimate["cost"], server.requests


def main():
    print(f"{'run':17}{'tokens out':>11}{'list price':>12}{'--dry-run':>11}{'billed':>9}{'share':>8}")
    for name, options, output_tokens in RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            estimate, requests = spend(Path(scratch, "project"), options, output_tokens)
        listed, billed = list_price(requests), bill(requests)
        each = sum(seen.output_tokens for seen in requests) / sum(not seen.preflight for seen in requests)
        print(f"{name:17}{each:11,.0f}{listed:12.2f}{estimate:11.2f}{billed:9.2f}{billed / listed:8.1%}")


if __name__ == "__main__":
    main()

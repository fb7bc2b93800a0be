"""Trace, reweight and verify a store of 26,400 judgments: 132 writers x 10 tasks x 5 drafts x 4 judges.

    python -m benchmarks.audit [FOLDER]

The store is filled by a real `run` of the video-script rubric on drafts of 2,500 words, against the loopback
server. That takes some minutes; a FOLDER keeps it for the next time.
"""

import json
import random
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.projects import command_cost, write_cohort
from tests.providers.loopback import Loopback, fill


@contextmanager
def model_panel():
    """A config with three language models and a typed judge, and their keys, while their server runs."""
    rng = random.Random(0)

    def levels(seen, name):
        chances = [rng.random() for _ in range(5)]
        return [chance / sum(chances) for chance in chances]

    with Loopback(record=False) as server:
        server.answer = lambda seen: seen.schema and fill(seen, score=lambda _: rng.randint(40, 95))
        server.levels = levels
        judges = [server.settings(name) for name in ("anthropic", "openai", "compatible")]
        judges.append(server.settings("typesafe", long_context=True))
        tables = ("".join(f"{key} = {json.dumps(value)}\n" for key, value in each.items()) for each in judges)
        yield 'rubric = "video-script"\n' + "".join(f"[[judges]]\n{table}" for table in tables), server.env


def fill_store(folder):
    write_cohort(folder, writers=132, tasks=10, drafts=5, words=2500)
    with model_panel() as (config, keys):
        (folder / "draftjury.toml").write_text(config)
        show("run, with every call", command_cost("run", "--project", folder, env=keys))


def show(name, cost):
    print(
        f"{name:24} {cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} CPU-s {cost.megabytes:5.0f} MB", flush=True
    )


def main(kept, scratch):
    if not (kept / "draftjury.db").exists():
        kept.mkdir(parents=True, exist_ok=True)
        fill_store(kept)
    folder = shutil.copytree(kept, scratch / "copy")
    print(f"The database takes {(folder / 'draftjury.db').stat().st_size / 2**20:.0f} MB.")
    for command in ("trace w66", "trace w66 t5", "trace w66 t5 3 --raw", "verify"):
        show(command, command_cost(*command.split(), "--project", folder))
    with (folder / "draftjury.toml").open("a") as config:
        config.write("[weights]\nvoice = 30\n")
    show("version bump", command_cost("version", "bump", "-m", "more voice", "--project", folder))
    show("run, reweighted", command_cost("run", "--project", folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else f"{temporary}/store"), Path(temporary))

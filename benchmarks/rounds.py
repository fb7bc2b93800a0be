"""`generate` and `arena run` against the loopback server: `python -m benchmarks.rounds [WRITERS]`.

Each writer, of 132 by default, writes 5 drafts of 300 words for 10 tasks. One judge then compares each draft
with the first writer's, in both orders. The server answers at once, and its CPU time is not counted.
"""

import random
import sys
import tempfile
from pathlib import Path

import tomlkit

from benchmarks.projects import command_cost, write_cohort
from tests.arena.kit import drafts_in
from tests.providers.loopback import Loopback

_WORDS = "the tide moon shore sand pulls water rises falls twice slowly over harbour boats and rocks"


def answer(seen):
    if not seen.schema:
        return " ".join(f"{' '.join(random.choices(_WORDS.split(), k=12)).capitalize()}." for _ in range(25))
    a, b = (draft.partition(".")[0] for draft in drafts_in(seen))
    winner = "A" if a < b else "B"
    return {
        "quote_a": a,
        "quote_b": b,
        "explanation": "It opens well.",
        "reasons": ["hook"],
        "winner": winner,
    }


def main(folder, writers):
    write_cohort(folder, writers=0, tasks=10, drafts=0, words=300)
    (folder / "drafts.jsonl").unlink()
    with Loopback(record=False) as server:
        server.answer = answer
        config = {
            "rubric": "video-script",
            "judges": [server.settings("compatible", name="judge", model="judge")],
            "writers": [server.settings("compatible", name=f"w{n}", model=f"w{n}") for n in range(writers)],
            "arena": {"anchors": ["w0"], "judges": 1},
        }
        (folder / "draftjury.toml").write_text(tomlkit.dumps(config))
        for command in (
            "generate --dry-run",
            "generate",
            "arena run --dry-run",
            *["arena run"] * 2,
            "verify",
        ):
            cost = command_cost(*command.split(), "--project", folder, env=server.env)
            print(f"{command:20}{cost.seconds:7.1f} s{cost.cpu_seconds:7.1f} CPU-s{cost.megabytes:5.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 132)

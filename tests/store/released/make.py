"""Keeps a database of today's format, with every kind of record: `python -m tests.store.released.make`.

Run it once for each new format. The drafts are made up, and the judges are the loopback server's.
"""

import gzip
import json
import tempfile
import time
from pathlib import Path

import draftjury
from draftjury.api.arena_voting import Voting
from draftjury.store.tables import REVISION
from tests.arena import kit
from tests.projects import Desk, text
from tests.providers.loopback import Loopback


def figures(project):
    """What must read the same for ever."""
    card = project.trace("bo", "tide", 1, board=1).scorecard
    arenas = {
        kind: draftjury.arena_board(project, board=number) for kind, number in (("models", 1), ("people", 2))
    }
    return {
        "elo": [{row.writer: row.elo for row in project.board(board=number).rows} for number in (1, 2)],
        "score": card.score,
        "quotes": [quote.text for quote in card.metrics["hook"].judges["judge-a"].quotes],
        "single": project.trace_score(1).scorecard.score,
        "arenas": {kind: {row.writer: row.rating for row in board.rows} for kind, board in arenas.items()},
        "root": project.board().published.root_hash,
    }


def fill(desk):
    tail = "[generation]\ndrafts = 1\n"
    kit.fill(desk, gates=True, drafts=5, judges=["judge-a", "jev"], arena="judges = 1\ndrafts = 1", tail=tail)
    desk.configure(writers=["model-x"])
    desk.put("drafts/tide/cy/6.md", "")
    desk.server.fail("refusal")
    desk.project.generate()
    desk.project.generate()
    desk.project.run()
    desk.project.score(text(70), task="tide")
    kit.configure(desk, arena="judges = 1\ndrafts = 1", tail=f"{tail}[weights]\nhook = 9")
    desk.project.bump("More hook.")
    desk.project.run()
    draftjury.run_arena(desk.project)
    token, voting = draftjury.invite(desk.project, "reviewer").token, Voting(desk.project)
    match = voting.next_match(token)
    time.sleep(3.1)
    voting.choose(token, match.id, "a")
    draftjury.arena_board(desk.project, voters="people")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Loopback() as server:
        desk = Desk(Path(folder), server)
        fill(desk)
        desk.sql("VACUUM")
        with (Path(__file__).parent / f"{REVISION}.db.gz").open("xb") as kept:
            kept.write(gzip.compress((desk.folder / "draftjury.db").read_bytes()))
        (Path(__file__).parent / f"{REVISION}.json").write_text(
            json.dumps(figures(desk.project), indent=1) + "\n"
        )

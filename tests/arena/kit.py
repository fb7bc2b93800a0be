"""A project whose judges, behind the loopback server, prefer the draft that rates itself higher."""

import re
from itertools import groupby

from tests import projects

JUDGES = ("judge-a", "judge-b", "judge-c")
GATE = '[[gates]]\nname = "honest"\nrule = "The draft promises no miracle."\n'
_DRAFT = re.compile(r"<(draft-\w+)>\s*(.*?)\s*</\1>", re.DOTALL)


def drafts_in(seen):
    return [text for _, text in _DRAFT.findall(seen.text)]


def is_pair(seen):
    return "winner" in seen.schema["properties"]


def quality(draft):
    return int(re.search(r"at (\d+) for you", draft)[1])


def verdict(seen, winner=None, **changes):
    a, b = drafts_in(seen)
    quotes = {"quote_a": a.splitlines()[-1], "quote_b": b.splitlines()[-1]}
    better = "A" if quality(a) > quality(b) else "B"
    return quotes | {"explanation": "It is surer.", "reasons": ["hook"], "winner": winner or better} | changes


def answer(seen):
    if seen.schema and is_pair(seen):
        return verdict(seen)
    if seen.schema and "honest" in seen.schema["properties"]:
        passed = "miracle" not in drafts_in(seen)[0]
        return {
            "honest": {"quote": "" if passed else "for you miracle", "explanation": "See.", "passed": passed}
        }
    return projects.answer(seen)


def fill(desk, *, gates=False, judges=JUDGES, arena="", tail="", **cohort):
    desk.fill(**{"drafts": 1} | cohort)
    desk.server.answer = answer
    desk.put("rubric.toml", projects.rubric() + GATE * gates)
    configure(desk, judges=judges, arena=arena, tail=tail)
    return desk


def configure(desk, *, arena="", tail="", **changes):
    desk.configure(tail=f"[arena]\nrating.refits = 20\n{arena}\n{tail}", **changes)


def seatings(calls):
    """The judges who were asked about each two drafts, once for each order."""
    asked = sorted((tuple(sorted(drafts_in(seen))), seen.model) for seen in calls if is_pair(seen))
    return {pair: [model for _, model in group] for pair, group in groupby(asked, key=lambda each: each[0])}


def records(board):
    return {row.writer: (row.wins, row.losses, row.ties, row.neither) for row in board.rows}

"""The board that model judges' verdicts give: `arena run` publishes it, and `verify` makes it again."""

from collections import defaultdict
from collections.abc import Iterator

from draftjury.arena.docket import Docket, Verdicts
from draftjury.arena.ratings.board import UnrankedWriter
from draftjury.arena.snapshots import Count, JudgeSpend, rated
from draftjury.providers.estimate import total
from draftjury.store import queries
from draftjury.store.database import Database

_NAMES_SHOWN = 5


def judged_board(docket: Docket, verdicts: Verdicts) -> Count:
    board = rated((vote for vote, _ in docket.votes(verdicts)), docket.version, "models")
    barred = sorted(docket.lineup.inputs.barred.items())
    return board.model_copy(
        update={
            "unranked": (*board.unranked, *(UnrankedWriter(writer=name, reason=why) for name, why in barred)),
            "failed": docket.lineup.left_out,
            "notes": (*board.notes, *_notes(docket)),
        }
    )


def judging_spend(database: Database, docket: Docket, verdicts: Verdicts) -> tuple[JudgeSpend, ...]:
    judges = {ask.key: ask.judge for ask in (*docket.gate_asks(), *docket.pair_asks(docket.passed(verdicts)))}
    attempts = defaultdict(list)
    for job, cost, seconds in queries.costs(database, judges):
        attempts[judges[job]].append((cost, seconds))
    return tuple(
        JudgeSpend(
            judge=judge,
            calls=len(made),
            cost=total(cost for cost, _ in made),
            seconds=sum(seconds for _, seconds in made),
        )
        for judge, made in sorted(attempts.items())
    )


def _notes(docket: Docket) -> Iterator[str]:
    lineup, inputs = docket.lineup, docket.lineup.inputs
    played = defaultdict(set)
    for each in lineup.contenders:
        played[each.id.writer].add(each.id.task)
    tasks = {each.id.task for each in lineup.contenders}
    if partial := [writer for writer, own in played.items() if own != tasks]:
        yield f"Rated on only some of the tasks: {_some(partial)}."
    for gate in docket.version.rubric.gates:
        if lacking := [task for task in tasks if gate not in docket.terms[task].gates]:
            yield f"The gate {gate.name} is skipped on tasks that lack a text it needs: {_some(lacking)}."
    judges = {judge for pair in lineup.pairs for judge in pair.judges}
    unplaced = [*(played.keys() - inputs.writer_labs.keys()), *(judges - inputs.judge_labs.keys())]
    if unplaced and docket.version.arena.exclude == "lab":
        yield f"A judge may have seen drafts from its own lab, as no lab is stated for: {_some(unplaced)}."


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(sorted(names)[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")

"""The texts that a bundle carries by default: drafts, and the replies that `verify` reads."""

import json
from collections.abc import Collection, Iterator

from draftjury.arena.ballots import Deal
from draftjury.arena.lineup import Lineup
from draftjury.metrics.echoes import WITHHELD, prose_in, runs
from draftjury.scoring.evidence import single_score
from draftjury.store import queries
from draftjury.store.chain import scan, table_of
from draftjury.store.database import Database
from draftjury.store.tables import (
    AttemptRow,
    BallotRow,
    EntryRow,
    GeneratedRow,
    JudgmentRow,
    ScoreRow,
    SnapshotRow,
    VerdictRow,
)
from draftjury.store.texts import private_texts, texts_among

_TEXTS_PER_QUERY = 200


def public_texts(database: Database) -> set[str]:
    private = private_texts(database)
    drafts, private_jobs = _competing_drafts(database), set[str]()
    for number in queries.column(database, ScoreRow, "number"):
        _, assignment, draft = single_score(database, number)
        # Someone may have scored a reference, to see what the panel makes of it.
        if draft.text in private and draft.text not in drafts:
            private_jobs.update(assignment.judgment_keys(draft.text).values())
        else:
            drafts.add(draft.text)
    return drafts | _without_echoing(database, _replies(database, private_jobs), private.values(), drafts)


def _competing_drafts(database: Database) -> set[str]:
    lineups = map(
        Lineup.model_validate_json, queries.column(database, SnapshotRow, "inputs", voters="models")
    )
    deals = map(Deal.model_validate_json, queries.column(database, BallotRow, "content"))
    return {
        *filter(None, queries.column(database, EntryRow, "text")),
        *queries.column(database, GeneratedRow, "text"),
        *(each.text for lineup in lineups for each in lineup.contenders),
        *(text for deal in deals for text in deal.drafts),
    }


def _replies(database: Database, private_jobs: set[str]) -> set[str]:
    """Those that a judgment or verdict was read from, unless private words were taken out of it."""
    accepted = [
        seq
        for record, answer in ((JudgmentRow, "answers"), (VerdictRow, "content"))
        for row in scan(database, table_of(record))
        if WITHHELD not in row[answer] and row["job"] not in private_jobs
        for seq in json.loads(row["attempts"])
    ]
    return {row.reply for row in queries.rows_among(database, AttemptRow, "seq", accepted) if row.reply}


def _without_echoing(
    database: Database, replies: set[str], private: Collection[str], drafts: set[str]
) -> set[str]:
    """A model's thinking may repeat what it read. Words that a draft has too are no secret."""
    secret = {hash(run) for text in private for run in runs(text)}
    echoes = {
        name: found
        for name, reply in (_bodies(database, replies) if secret else ())
        if (found := secret.intersection(map(hash, runs(prose_in(reply)))))
    }
    unexplained = set[int]().union(*echoes.values())
    for _, draft in _bodies(database, drafts):
        if not unexplained:
            break
        unexplained.difference_update(map(hash, runs(draft)))
    return replies - {name for name, found in echoes.items() if found & unexplained}


def _bodies(database: Database, names: Collection[str]) -> Iterator[tuple[str, str]]:
    ordered = sorted(names)
    for start in range(0, len(ordered), _TEXTS_PER_QUERY):
        yield from texts_among(database, ordered[start : start + _TEXTS_PER_QUERY]).items()

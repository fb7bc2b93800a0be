"""Making each draft's marks again from its text and the judges' raw replies."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from draftjury.audit.difference import MismatchError, expect_same
from draftjury.judges.protocol import Case
from draftjury.judges.registry import read_stored
from draftjury.judges.settings import JudgeSettings
from draftjury.metrics.measure import MEASURE_VERSION, measure
from draftjury.providers.calls import UnusableReplyError
from draftjury.scoring.answers import case_for, dump_answers, dump_scores
from draftjury.scoring.assignment import Assignment
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, JudgmentRow, MeasurementRow
from draftjury.store.texts import text_or_none, texts_among

_DRAFTS_PER_STEP = 200


@dataclass(frozen=True)
class Claim:
    """That these judges scored this text, and code measured it."""

    name: str
    assignment: Assignment
    text: str
    judges: Collection[str] | None = None
    """None is the whole panel."""


@dataclass
class Replay:
    """Checks each judgment and measurement once, however many boards use it."""

    database: Database
    judgments: set[str] = field(default_factory=set)
    measurements: set[str] = field(default_factory=set)

    def check(self, claims: Sequence[Claim]) -> None:
        if not claims:
            return
        panel = claims[0].assignment.version.panel
        settings = {seat.name: JudgeSettings.model_validate(seat.settings) for seat in panel}
        task_text = lru_cache(maxsize=64)(partial(text_or_none, self.database))
        fresh = [
            claim
            for claim in claims
            if self._unchecked(claim) or _measurement_key(claim) not in self.measurements
        ]
        for start in range(0, len(fresh), _DRAFTS_PER_STEP):
            step = fresh[start : start + _DRAFTS_PER_STEP]
            stored = _Stored.load(
                self.database, step, [key for each in step for key in self._unchecked(each).values()]
            )
            for claim in step:
                case = case_for(
                    claim.assignment, stored.text(claim.text, f"The draft {claim.name}"), task_text
                )
                self._check_measurement(claim, case, stored)
                for judge, key in self._unchecked(claim).items():
                    _check_judgment(
                        f'The judgment of {claim.name} by "{judge}"', key, settings[judge], case, stored
                    )
                    self.judgments.add(key)

    def _unchecked(self, claim: Claim) -> dict[str, str]:
        keys = claim.assignment.judgment_keys(claim.text, claim.judges)
        return {judge: key for judge, key in keys.items() if key not in self.judgments}

    def _check_measurement(self, claim: Claim, case: Case, stored: "_Stored") -> None:
        key, what = _measurement_key(claim), f"The measurement of {claim.name}"
        if key not in stored.measurements:
            raise MismatchError(f"{what} is missing.")
        if key not in self.measurements and claim.assignment.version.measures == MEASURE_VERSION:
            was, now = (
                json.loads(stored.measurements[key]),
                measure(case.draft, case.reference).model_dump(mode="json"),
            )
            if case.reference is None:
                # Copying moves no score, and cannot be found again where a bundle withholds the reference.
                now["copied"] = was["copied"]
            expect_same(what, was, now)
        self.measurements.add(key)


@dataclass(frozen=True)
class _Stored:
    judgments: Mapping[str, JudgmentRow]
    attempts: Mapping[int, AttemptRow]
    measurements: Mapping[str, str]
    texts: Mapping[str, str]

    @classmethod
    def load(cls, database: Database, claims: Sequence[Claim], jobs: Sequence[str]) -> "_Stored":
        judgments = {row.job: row for row in queries.rows_among(database, JudgmentRow, "job", jobs)}
        accepted = [seq for row in judgments.values() for seq in json.loads(row.attempts)]
        attempts = {row.seq: row for row in queries.rows_among(database, AttemptRow, "seq", accepted)}
        measured = queries.rows_among(
            database, MeasurementRow, "key", [_measurement_key(each) for each in claims]
        )
        names = {claim.text for claim in claims} | {row.reply for row in attempts.values() if row.reply}
        return cls(
            judgments, attempts, {row.key: row.content for row in measured}, texts_among(database, names)
        )

    def text(self, name: str | None, what: str) -> str:
        if name is None or name not in self.texts:
            raise MismatchError(f"{what} is missing.")
        return self.texts[name]


def _measurement_key(claim: Claim) -> str:
    return claim.assignment.measurement_key(claim.text)


def _check_judgment(what: str, key: str, settings: JudgeSettings, case: Case, stored: _Stored) -> None:
    row = stored.judgments.get(key)
    if row is None:
        raise MismatchError(f"{what} is missing.")
    attempts = [stored.attempts.get(seq) for seq in json.loads(row.attempts)]
    replies = [
        stored.text(attempt.reply if attempt and attempt.job == key else None, f"{what}: its reply")
        for attempt in attempts
    ]
    try:
        answers = read_stored(settings, case, replies)
    except UnusableReplyError as error:
        raise MismatchError(f"{what}: its reply holds no valid answer. {error}") from None
    for was, now in ((row.answers, dump_answers(answers)), (row.scores, dump_scores(answers))):
        if was != now:
            expect_same(what, json.loads(was), json.loads(now))

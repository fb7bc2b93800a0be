"""Making each draft's marks again from its text and the judges' raw replies."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from draftjury.audit.difference import MismatchError, expect_same
from draftjury.judges.protocol import Answers, Case
from draftjury.judges.registry import read_stored
from draftjury.judges.settings import JudgeSettings
from draftjury.judges.wording import READER_VERSION
from draftjury.metrics.measure import MEASURE_VERSION, measure
from draftjury.providers.calls import UnusableReplyError
from draftjury.scoring.answers import case_for, dump_answers, dump_scores, load_answers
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
    is_bundle: bool
    judgments: set[str] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)
    """Judgments whose reply a bundle withholds, or that another release read by other rules."""
    measurements: set[str] = field(default_factory=set)

    def check(self, claims: Sequence[Claim]) -> None:
        if not claims:
            return
        panel = claims[0].assignment.version.panel
        settings = {seat.name: JudgeSettings.model_validate(seat.settings) for seat in panel}
        outdated = {seat.name for seat in panel if seat.identity.get("reader") not in (None, READER_VERSION)}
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
                    what = f'The judgment of {claim.name} by "{judge}"'
                    row, replies = stored.judgment(key, what)
                    if judge in outdated or (self.is_bundle and not stored.texts.keys() >= set(replies)):
                        _check_answers(what, row, load_answers(row.answers))
                        self.unread.add(key)
                    else:
                        bodies = [stored.text(name, f"{what}: its reply") for name in replies]
                        _check_answers(what, row, _read_again(what, settings[judge], case, bodies))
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

    def judgment(self, key: str, what: str) -> tuple[JudgmentRow, list[str]]:
        """With the hashes of its replies."""
        if (row := self.judgments.get(key)) is None:
            raise MismatchError(f"{what} is missing.")
        attempts = [self.attempts.get(seq) for seq in json.loads(row.attempts)]
        replies = [each.reply for each in attempts if each and each.job == key and each.reply]
        if len(replies) < len(attempts):
            raise MismatchError(f"{what}: its reply is missing.")
        return row, replies

    def text(self, name: str, what: str) -> str:
        if name not in self.texts:
            raise MismatchError(f"{what} is missing.")
        return self.texts[name]


def _measurement_key(claim: Claim) -> str:
    return claim.assignment.measurement_key(claim.text)


def _read_again(what: str, settings: JudgeSettings, case: Case, replies: Sequence[str]) -> Answers:
    try:
        return read_stored(settings, case, replies)
    except UnusableReplyError as error:
        raise MismatchError(f"{what}: its reply holds no valid answer. {error}") from None


def _check_answers(what: str, row: JudgmentRow, answers: Answers) -> None:
    for was, now in ((row.answers, dump_answers(answers)), (row.scores, dump_scores(answers))):
        if was != now:
            expect_same(what, json.loads(was), json.loads(now))

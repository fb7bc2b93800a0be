"""Making each draft's marks again from its text and the judges' raw replies."""

import json
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from draftjury.audit.difference import MismatchError, expect_same
from draftjury.frozen import Json
from draftjury.judges.protocol import Case
from draftjury.judges.registry import read_stored
from draftjury.judges.settings import JudgeSettings
from draftjury.judges.wording import READER_VERSION
from draftjury.metrics.measure import MEASURE_VERSION, measure
from draftjury.processes import shared_map
from draftjury.providers.calls import UnusableReplyError
from draftjury.scoring.answers import case_for, dump_answers, dump_scores, load_answers
from draftjury.scoring.assignment import Assignment
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, JudgmentRow, MeasurementRow
from draftjury.store.texts import text_or_none, texts_among
from draftjury.versions.version import Seat

_DRAFTS_PER_STEP = 100


@dataclass(frozen=True)
class Claim:
    """That these judges scored this text, and code measured it."""

    name: str
    assignment: Assignment
    text: str
    judges: Collection[str] | None = None
    """None is the whole panel."""


@dataclass(frozen=True)
class _Judgment:
    what: str
    settings: JudgeSettings
    answers: str
    scores: str
    replies: Sequence[str] | None
    """None where they cannot be read again."""


@dataclass(frozen=True)
class _Evidence:
    """All that checking one draft takes, so that another process can do it."""

    name: str
    case: Case
    measurement: str | None
    """None where it is checked already, or is another release's."""
    judgments: Sequence[_Judgment]


@dataclass
class Replay:
    """Checks each judgment and measurement once, however many boards use it."""

    database: Database
    is_bundle: bool
    processes: int
    judgments: set[str] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)
    """Judgments whose reply a bundle withholds, or that another release read by other rules."""
    measurements: set[str] = field(default_factory=set)

    def check(self, claims: Sequence[Claim]) -> None:
        fresh = [
            claim
            for claim in claims
            if self._unchecked(claim) or _measurement_key(claim) not in self.measurements
        ]
        deque(shared_map(_check_all, self._steps(fresh), drafts=len(fresh), processes=self.processes), 0)

    def _unchecked(self, claim: Claim) -> dict[str, str]:
        keys = claim.assignment.judgment_keys(claim.text, claim.judges)
        return {judge: key for judge, key in keys.items() if key not in self.judgments}

    def _steps(self, claims: Sequence[Claim]) -> Iterator[list[_Evidence]]:
        task_text = lru_cache(maxsize=64)(partial(text_or_none, self.database))
        for start in range(0, len(claims), _DRAFTS_PER_STEP):
            step = claims[start : start + _DRAFTS_PER_STEP]
            jobs = [key for claim in step for key in self._unchecked(claim).values()]
            stored = _Stored.load(self.database, step, jobs)
            panel = step[0].assignment.version.panel
            seats = {seat.name: (seat, JudgeSettings.model_validate(seat.settings)) for seat in panel}
            yield [
                _Evidence(
                    claim.name,
                    case_for(claim.assignment, stored.text(claim.text, f"The draft {claim.name}"), task_text),
                    self._measurement(claim, stored),
                    [
                        self._judgment(claim, *seats[name], key, stored)
                        for name, key in self._unchecked(claim).items()
                    ],
                )
                for claim in step
            ]

    def _measurement(self, claim: Claim, stored: "_Stored") -> str | None:
        if (key := _measurement_key(claim)) not in stored.measurements:
            raise MismatchError(f"The measurement of {claim.name} is missing.")
        is_due = key not in self.measurements and claim.assignment.version.measures == MEASURE_VERSION
        self.measurements.add(key)
        return stored.measurements[key] if is_due else None

    def _judgment(
        self, claim: Claim, seat: Seat, settings: JudgeSettings, key: str, stored: "_Stored"
    ) -> _Judgment:
        what = f'The judgment of {claim.name} by "{seat.name}"'
        row, names = stored.judgment(key, what)
        self.judgments.add(key)
        is_withheld = self.is_bundle and not stored.texts.keys() >= set(names)
        if is_withheld or seat.identity.get("reader") not in (None, READER_VERSION):
            self.unread.add(key)
            return _Judgment(what, settings, row.answers, row.scores, None)
        replies = [stored.text(name, f"{what}: its reply") for name in names]
        return _Judgment(what, settings, row.answers, row.scores, replies)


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


def _check_all(step: Sequence[_Evidence]) -> None:
    for draft in step:
        if draft.measurement is not None:
            _check_measurement(draft.name, draft.case, json.loads(draft.measurement))
        for judgment in draft.judgments:
            _check_judgment(judgment, draft.case)


def _check_measurement(name: str, case: Case, was: Json) -> None:
    now = measure(case.draft, case.reference).model_dump(mode="json")
    if case.reference is None:
        # Copying moves no score, and cannot be found again where a bundle withholds the reference.
        now["copied"] = was["copied"]
    expect_same(f"The measurement of {name}", was, now)


def _check_judgment(stored: _Judgment, case: Case) -> None:
    try:
        replies = stored.replies
        answers = (
            read_stored(stored.settings, case, replies)
            if replies is not None
            else load_answers(stored.answers)
        )
    except UnusableReplyError as error:
        raise MismatchError(f"{stored.what}: its reply holds no valid answer. {error}") from None
    for was, now in ((stored.answers, dump_answers(answers)), (stored.scores, dump_scores(answers))):
        if was != now:
            expect_same(stored.what, json.loads(was), json.loads(now))

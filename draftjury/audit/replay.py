"""Making each draft's marks again from its text and the judges' raw replies."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import from_json

from draftjury.errors import DraftjuryError
from draftjury.judges.prompts import READER_VERSION
from draftjury.judges.protocol import Answers, Case, JudgeSettings, Quote
from draftjury.judges.registry import stored_reader
from draftjury.metrics.format_rules import FORMAT_VERSION
from draftjury.metrics.measure import measure_each
from draftjury.metrics.measurements import Measurements
from draftjury.processes import Processes
from draftjury.providers.calls import Result, UnusableReplyError
from draftjury.scoring.board import Provenance
from draftjury.scoring.inputs import Assignment, case_for, dump_answers, load_answers
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.integrity import is_withholding_0001
from draftjury.store.ledger import earlier_reading
from draftjury.store.tables import AttemptRow, JudgmentRow, MeasurementRow, Record
from draftjury.store.texts import text_or_none, texts_among
from draftjury.versions import keys
from draftjury.versions.setup import current_measures
from draftjury.versions.version import Seat, Version

# Processors round differently in the last digits; a tampered figure that matters is far beyond this.
_TOLERANCE = 1e-6

_DRAFTS_PER_STEP = 50


class MismatchError(DraftjuryError):
    """The first thing that `verify` found wrong."""


def expect_same(what: str, stored: Any, recomputed: Any) -> None:
    if stored == recomputed:
        return
    if isinstance(stored, BaseModel) and isinstance(recomputed, BaseModel):
        expect_same(what, stored.model_dump(), recomputed.model_dump())
    elif isinstance(stored, dict) and isinstance(recomputed, dict):
        for key in stored | recomputed:
            expect_same(f"{what}, {key}", stored.get(key), recomputed.get(key))
    elif isinstance(stored, list | tuple) and isinstance(recomputed, list | tuple):
        expect_same(f"{what}, count", len(stored), len(recomputed))
        for place, (was, now) in enumerate(zip(stored, recomputed, strict=True), 1):
            name = was.get("writer", place) if isinstance(was, dict) else place
            expect_same(f"{what}, {name}", was, now)
    elif not _close(stored, recomputed):
        raise MismatchError(f"{what}: {stored!r:.80} is stored, but the evidence gives {recomputed!r:.80}.")


def _close(stored: object, recomputed: object) -> bool:
    return (
        isinstance(stored, int | float)
        and isinstance(recomputed, int | float)
        and math.isclose(stored, recomputed, rel_tol=0, abs_tol=_TOLERANCE)
    )


@dataclass(frozen=True)
class Scoring:
    """That these judges scored this text, and code measured it."""

    name: str
    assignment: Assignment
    text: str
    judges: Collection[str] | None = None
    """None is the whole panel."""


class _Unchecked(NamedTuple):
    claim: Scoring
    readings: Mapping[str, str]
    """By judge, the keys that no earlier claim has."""
    measurement: str


class _Judgment(NamedTuple):
    key: str
    what: str
    settings: JudgeSettings
    answers: str
    scores: str
    replies: Sequence[str] | None
    """None where a bundle withholds one."""


class _Evidence(NamedTuple):
    """All that checking one draft takes, so that another process can do it."""

    name: str
    case: Case
    measurement: str | None
    """None where it is checked already, or is another release's."""
    judgments: Sequence[_Judgment]


@dataclass
class Replay:
    """Checks each judgment, verdict and measurement once, however many boards use it."""

    database: Database
    is_bundle: bool
    processes: Processes
    quotes: int = 0
    judgments: set[str] = field(default_factory=set)
    verdicts: dict[str, str] = field(default_factory=dict)
    withheld: set[str] = field(default_factory=set)
    """Readings whose reply a bundle withholds."""
    outdated: set[str] = field(default_factory=set)
    """Those that this release's reader would not give."""
    measurements: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def seals(self) -> dict[str, str]:
        return queries.seals(self.database) if self.is_bundle else {}

    @cached_property
    def lacks_replies(self) -> bool:
        return bool(self.seals) or (self.is_bundle and is_withholding_0001(self.database))

    def excuse(self, table: type[Record], key: str, seat: Seat, problem: str) -> None:
        """A reading may differ from its reply only if another release made it."""
        earlier = earlier_reading(self.database, table, keys.paid_key(key), seat.reader)
        row = queries.newest(self.database, table, job=key)
        is_carried = earlier is not None and all(
            getattr(row, name) == value for name, value in earlier.items() if name not in ("seq", "job")
        )
        if not (is_carried or (seat.is_model and seat.reader != READER_VERSION)):
            raise MismatchError(problem)
        self.outdated.add(key)

    def check(self, claims: Sequence[Scoring]) -> None:
        seats = {seat.name: seat for claim in claims[:1] for seat in claim.assignment.version.panel}
        for quotes, step in self.processes.map(_check_all, self._steps(claims, seats)):
            self.quotes += quotes
            for judgment, problem in step:
                self.excuse(JudgmentRow, judgment.key, seats[judgment.settings.name], problem)

    @cached_property
    def _measures(self) -> str:
        return current_measures()

    def _draft(self, claim: Scoring, stored: "_Stored") -> str:
        """Empty where a public bundle withholds it."""
        is_withheld = claim.text in self.seals and claim.text not in stored.texts
        return "" if is_withheld else stored.text(claim.text, f"The draft {claim.name}")

    def _unchecked(self, claim: Scoring) -> _Unchecked:
        readings = claim.assignment.reading_keys(claim.text, claim.judges)
        fresh = {judge: key for judge, key in readings.items() if key not in self.judgments}
        self.judgments.update(fresh.values())
        return _Unchecked(claim, fresh, claim.assignment.measurement_key(claim.text))

    def _steps(self, claims: Sequence[Scoring], seats: Mapping[str, Seat]) -> Iterator[list[_Evidence]]:
        task_text = lru_cache(maxsize=64)(partial(text_or_none, self.database))
        settings = {name: JudgeSettings.model_validate(seat.settings) for name, seat in seats.items()}
        for start in range(0, len(claims), _DRAFTS_PER_STEP):
            step = map(self._unchecked, claims[start : start + _DRAFTS_PER_STEP])
            fresh = [each for each in step if each.readings or each.measurement not in self.measurements]
            stored = _Stored.load(self.database, fresh)
            yield [
                _Evidence(
                    claim.name,
                    case_for(claim.assignment, self._draft(claim, stored), task_text),
                    self._measurement(claim, measurement, stored),
                    [self._judgment(claim, settings[name], key, stored) for name, key in readings.items()],
                )
                for claim, readings, measurement in fresh
            ]

    def _measurement(self, claim: Scoring, key: str, stored: "_Stored") -> str | None:
        if key not in stored.measurements:
            raise MismatchError(f"The measurement of {claim.name} is missing.")
        is_whole = claim.text not in self.seals and not (self.seals and claim.assignment.task.allowed_text)
        is_current = claim.assignment.version.measures == self._measures
        is_due = is_whole and is_current and key not in self.measurements
        self.measurements.add(key)
        return stored.measurements[key] if is_due else None

    def _judgment(self, claim: Scoring, settings: JudgeSettings, key: str, stored: "_Stored") -> _Judgment:
        what = f'The judgment of {claim.name} by "{settings.name}"'
        row, names = stored.judgment(key, what, needs_replies=not self.seals)
        if self.seals or (self.lacks_replies and not stored.texts.keys() >= set(names)):
            self.withheld.add(key)
            return _Judgment(key, what, settings, row.answers, row.scores, None)
        replies = [stored.text(name, f"{what}: its reply") for name in names]
        return _Judgment(key, what, settings, row.answers, row.scores, replies)


@dataclass(frozen=True)
class _Stored:
    judgments: Mapping[str, JudgmentRow]
    replies: Mapping[tuple[int, str], str]
    """Their hashes, by attempt and job."""
    measurements: Mapping[str, str]
    texts: Mapping[str, str]

    @classmethod
    def load(cls, database: Database, fresh: Sequence[_Unchecked]) -> "_Stored":
        jobs = [key for each in fresh for key in each.readings.values()]
        judgments = {row.job: row for row in queries.rows_among(database, JudgmentRow, "job", jobs)}
        accepted = [seq for row in judgments.values() for seq in from_json(row.attempts)]
        attempts = queries.columns_among(database, AttemptRow, "seq", accepted, ["seq", "job", "reply"])
        replies = {(seq, job): reply for seq, job, reply in attempts if reply}
        measured = queries.rows_among(database, MeasurementRow, "key", [each.measurement for each in fresh])
        names = {each.claim.text for each in fresh}.union(replies.values())
        return cls(
            judgments, replies, {row.key: row.content for row in measured}, texts_among(database, names)
        )

    def judgment(self, key: str, what: str, *, needs_replies: bool) -> tuple[JudgmentRow, list[str]]:
        """With the hashes of its replies."""
        if (row := self.judgments.get(key)) is None:
            raise MismatchError(f"{what} is missing.")
        attempts, job = from_json(row.attempts), keys.paid_key(key)
        replies = [self.replies[seq, job] for seq in attempts if (seq, job) in self.replies]
        if needs_replies and len(replies) < len(attempts):
            raise MismatchError(f"{what}: its reply is missing.")
        return row, replies

    def text(self, name: str, what: str) -> str:
        if name not in self.texts:
            raise MismatchError(f"{what} is missing.")
        return self.texts[name]


def _check_all(step: Sequence[_Evidence]) -> tuple[int, list[tuple[_Judgment, str]]]:
    """The quotes that were checked; and the judgments that differ from their replies, each with how."""
    quotes, differing = 0, []
    judges = {
        each.settings.name: each.settings
        for draft in step
        for each in draft.judgments
        if each.replies is not None
    }
    readers = {name: stored_reader(settings) for name, settings in judges.items()}
    _check_measurements([draft for draft in step if draft.measurement is not None])
    for draft in step:
        for judgment in draft.judgments:
            try:
                answers = _read_again(judgment, draft.case, readers)
            except MismatchError as error:
                answers = load_answers(judgment.answers)
                differing.append((judgment, str(error)))
            listed = [quote for answer in answers.values() for quote in answer.quotes]
            quotes += check_quotes(judgment.what, listed, draft.case.draft)
            expect_same(
                judgment.what, from_json(judgment.scores), {name: each.raw for name, each in answers.items()}
            )
    return quotes, differing


def check_quotes(what: str, quotes: Sequence[Quote], draft: str) -> int:
    size = len(draft)
    if size and not all(0 <= quote.start < quote.end <= size for quote in quotes):
        raise MismatchError(f"{what}: a quote lies outside its draft.")
    return len(quotes) if draft else 0


def _check_measurements(drafts: Sequence[_Evidence]) -> None:
    for draft, found in zip(drafts, measure_each([each.case.measurable for each in drafts]), strict=True):
        if found != draft.measurement:
            was, now = map(Measurements.model_validate_json, (str(draft.measurement), found))
            # Copying moves no score, and cannot be found again where a bundle withholds the reference.
            now = now if draft.case.reference else now.model_copy(update={"copied": was.copied})
            expect_same(f"The measurement of {draft.name}", was, now)


def _read_again(stored: _Judgment, case: Case, readers: Mapping[str, Callable[..., Answers]]) -> Answers:
    if stored.replies is None:
        return load_answers(stored.answers)
    answers = read_or_mismatch(stored.what, partial(readers[stored.settings.name], case, stored.replies))
    # Comparing the JSON takes a third of the time, and nearly always settles it.
    if dump_answers(answers) != stored.answers:
        expect_same(stored.what, load_answers(stored.answers), answers)
    return answers


def read_or_mismatch(what: str, read: Callable[[], Result]) -> Result:
    try:
        return read()
    except UnusableReplyError as error:
        raise MismatchError(f"{what}: its reply holds no valid answer. {error}") from None


def expect_hashes(what: str, published: Provenance | None, version: Version, data: str, result: str) -> str:
    """Gives the board's root hash."""
    assert published is not None
    stored = [published.version_hash, published.data_hash, published.result_hash]
    expect_same(f"The hashes of {what.lower()}", stored, [version.hash, data, result])
    return published.root_hash


def has_current_format(version: Version) -> bool:
    return (version.measures, version.format_method) == (current_measures(), FORMAT_VERSION)

"""The blind sheet on which an auditor marks whether each quote supports its score, and its reading."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from statistics import fmean

from draftjury.checks.evidence import Judged, load_judged
from draftjury.checks.rated import CODE_LENGTH, Scored, blind_code, in_turns
from draftjury.checks.report import Interval, Status, Support
from draftjury.checks.sheet import SUPPORTS, Sheet, cells_of, count_signed
from draftjury.datasets.model import DraftId
from draftjury.datasets.names import field_name
from draftjury.datasets.tables import InputTable
from draftjury.errors import IncompleteError, InputError
from draftjury.judges.protocol import POINTS_PER_LEVEL, Answer, Quote
from draftjury.store.database import Database
from draftjury.text.markup import blank_hidden

_USUAL_SIZE = 60
_CONTEXT = 200
_YES = {"yes", "y", "true", "1", "1.0", "x", "✓"}
_NO = {"no", "n", "false", "0", "0.0"}
# The share that the interval must lie above to pass, and below to fail.
_MOST, _HALF = 0.7, 0.5


@dataclass(frozen=True)
class _Cited:
    code: str
    """It starts with the draft's, so that a marked sheet is read without opening every judgment."""
    draft: Judged
    judge: str
    metric: str
    answer: Answer
    quote: Quote


def _quotes(database: Database, scored: Scored, drafts: Sequence[DraftId]) -> Iterator[list[_Cited]]:
    for draft in load_judged(
        database, scored.version, scored.inputs, [scored.by_id[each] for each in drafts]
    ):
        start = scored.codes[draft.entry.id]
        yield [
            _Cited(
                start + blind_code(judge, metric, answer.raw, at.start, at.end),
                draft,
                judge,
                metric,
                answer,
                at,
            )
            for judge, answers in draft.answers.items()
            for metric, answer in answers.items()
            for at in answer.quotes
            if draft.text
        ]


def evidence_sheet(
    database: Database, scored: Scored, size: int | None, seed: int, metrics: Sequence[str]
) -> Sheet:
    """One quote from each draft before a second from any, since a draft's quotes share their luck."""
    size, order = size or _USUAL_SIZE, in_turns(scored.on_offer, seed)
    batches = (order[at : at + size] for at in range(0, len(order), size))
    shuffled = (
        sorted(
            (each for each in quotes if each.metric in metrics), key=lambda each: blind_code(seed, each.code)
        )
        for batch in batches
        for quotes in _quotes(database, scored, batch)
    )
    turns = chain.from_iterable(zip_longest(*islice(filter(None, shuffled), size)))
    picked: list[_Cited] = list(islice(filter(None, turns), size))
    if not picked:
        raise IncompleteError("No judge has quoted these drafts, so there is no evidence to mark.")
    picked.sort(key=lambda each: blind_code("order", seed, each.code))
    rubric = {metric.name: metric for metric in scored.version.rubric.metrics}
    rows, shown = [], []
    for each in picked:
        text, start, end = blank_hidden(each.draft.text), each.quote.start, each.quote.end
        parts = text[start:end], text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        quote, before, after = (" ".join(part.split()) for part in parts)
        shown.append((each.draft.entry.id, " ".join(parts)))
        rows.append(
            {
                "code": each.code,
                SUPPORTS: "",
                "metric": each.metric,
                "score": round(each.answer.raw),
                "quote": quote,
                "the metric rewards": rubric[each.metric].rewards,
                "the score means": rubric[each.metric].levels[round(each.answer.raw / POINTS_PER_LEVEL)],
                "before the quote": before,
                "after the quote": after,
            }
        )
    return Sheet(rows, count_signed(shown))


def is_evidence_sheet(sheet: InputTable) -> bool:
    return field_name(SUPPORTS) in sheet.columns


def marked_support(database: Database, scored: Scored, sheets: Sequence[InputTable]) -> Support:
    """Where several auditors mark a quote, it takes most of them to support it."""
    marks = defaultdict(list)
    for code, mark in chain.from_iterable(map(_marks, sheets)):
        marks[code].append(mark)
    drafts = sorted({draft for code in marks if (draft := scored.by_code.get(code[:CODE_LENGTH]))})
    judges = {each.code: each.judge for quotes in _quotes(database, scored, drafts) for each in quotes}
    by_judge = defaultdict(list)
    for code in sorted(marks.keys() & judges.keys()):
        by_judge[judges[code]].append(fmean(marks[code]) > _HALF)
    if not (every := [each for found in by_judge.values() for each in found]):
        raise InputError(
            f"{sheets[0].source}: no quote of this board is marked yes or no. "
            "Mark some, or choose the board that was sampled with --board."
        )
    confidence = scored.version.rating.confidence
    share = _share(every, confidence)
    status, advice = _finding(share)
    return Support(
        title="Quotes that support their scores",
        status=status,
        sentence=f"{share.value:.0%} of {len(every):,} marked quotes support their scores "
        f"({share.low:.0%} to {share.high:.0%}), {advice}.",
        quotes=len(every),
        share=share,
        by_judge={judge: _share(found, confidence) for judge, found in sorted(by_judge.items())},
        left_out=len(marks) - len(every),
    )


def _marks(sheet: InputTable) -> Iterator[tuple[str, bool]]:
    for row, (code, cell) in enumerate(
        zip(cells_of(sheet, "code"), cells_of(sheet, field_name(SUPPORTS)), strict=True)
    ):
        if mark := cell.casefold().rstrip("."):
            if mark not in _YES | _NO:
                raise InputError(
                    f'{sheet.place(row)}: "{cell}" is no answer. Write yes or no, or leave it blank.'
                )
            yield code.lower(), mark in _YES


def _share(marks: Sequence[bool], confidence: float) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(sum(marks), len(marks)).proportion_ci(confidence, method="wilson")
    return Interval(value=fmean(marks), low=low, high=high)


def _finding(share: Interval) -> tuple[Status, str]:
    if share.high < _HALF:
        return "failed", "so most scores have no evidence: sharpen the rubric, or replace the judge at fault"
    if share.high < _MOST:
        return "warning", "so many scores have no evidence: read the quotes before you act on a score"
    if share.low >= _MOST:
        return "passed", "so a quote is a fair guide to its score"
    return "skipped", f"which cannot tell whether {_MOST:.0%} do; mark more"

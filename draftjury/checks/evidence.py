"""Whether the evidence bears the scores: judges' habits of quoting and of explaining."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from statistics import fmean

from draftjury.checks.report import EvidenceCheck, EvidenceHabits
from draftjury.judges.protocol import Answers, Quote
from draftjury.scoring.inputs import Entry, Inputs, assign_all, load_answers
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import JudgmentRow
from draftjury.store.texts import text_or_none
from draftjury.text.words import grams, tokens_in
from draftjury.versions.version import Version

# A habit shows in this many drafts as well as in all, so the check's cost does not grow with the board.
_EXAMINED = 100
_FEWEST_DRAFTS = 4
_SEVERAL = 3
# A draft this short has only one thing to quote.
_ONE_SENTENCE = 80
_STOCK_FROM = 0.8
_HABIT_FROM = 0.5

_FAULTS = {
    "across_metrics": "quote only a passage that it also gives for most other metrics",
    "across_drafts": "quote only words that it also gives for other drafts",
    "stock": "have a stock explanation, which it also gives for other drafts",
}


@dataclass(frozen=True)
class Judged:
    """A draft, and the answers of each judge that has them. A text that a bundle withholds is empty."""

    entry: Entry
    text: str
    answers: Mapping[str, Answers]


def load_judged(
    database: Database, version: Version, inputs: Inputs, entries: Sequence[Entry]
) -> list[Judged]:
    assignments = assign_all(version, inputs.tasks)
    readings = [assignments[each.id.task].reading_keys(str(each.text)) for each in entries]
    wanted = [key for keys in readings for key in keys.values()]
    stored = {row.job: row.answers for row in queries.rows_among(database, JudgmentRow, "job", wanted)}
    return [
        Judged(
            entry,
            text_or_none(database, entry.text) or "",
            {judge: load_answers(stored[key]) for judge, key in keys.items() if key in stored},
        )
        for entry, keys in zip(entries, readings, strict=True)
    ]


def evidence_check(
    database: Database, version: Version, inputs: Inputs, entries: Sequence[Entry]
) -> EvidenceCheck:
    """Only evidence judges are examined: what a typed judge says comes from a template."""
    if not (judges := version.judges_of("evidence")):
        return EvidenceCheck(sentence="No language model gives quotes and reasons for these scores.")
    by_text = {entry.text: entry for entry in entries if entry.scored}
    # The order of hashes is as good as a draw by lot.
    drafts = load_judged(
        database, version, inputs, [by_text[text] for text in sorted(by_text, key=str)[:_EXAMINED]]
    )
    return judged_evidence([evidence_habits(judge, drafts) for judge in judges])


def judged_evidence(habits: Sequence[EvidenceHabits]) -> EvidenceCheck:
    shares = [
        (share, each.judge, fault)
        for each in habits
        for name, fault in _FAULTS.items()
        if (share := getattr(each, name)) is not None
    ]
    if not shares:
        return EvidenceCheck(sentence="Too few drafts differ to show a judge's habits; add drafts.")
    faults = [each for each in shares if each[0] > _HABIT_FROM]
    if not faults:
        sentence = (
            "No judge makes a habit of reusing quotes or explanations. "
            "To learn whether the quotes support the scores, mark a sheet from `draftjury sample --evidence`."
        )
        return EvidenceCheck(status="passed", sentence=sentence, judges=tuple(habits))
    share, judge, fault = max(faults, key=lambda each: each[0])
    others = ", ".join(sorted({each[1] for each in faults} - {judge}))
    sentence = (
        f"{share:.0%} of the answers of {judge} {fault}, so its evidence does not bear its scores"
        f"{f' (nor does that of {others})' if others else ''}: read some with `draftjury trace`."
    )
    return EvidenceCheck(status="warning", sentence=sentence, judges=tuple(habits))


def evidence_habits(judge: str, drafts: Sequence[Judged]) -> EvidenceHabits:
    own = [(each.text, each.answers[judge]) for each in drafts if each.text and judge in each.answers]
    quotes = [
        [
            {" ".join(text[at.start : at.end].casefold().split()) for at in each.quotes}
            for each in answers.values()
        ]
        for text, answers in own
    ]
    phrases = [[_phrases(each.explanation, answers) for each in answers.values()] for _, answers in own]
    return EvidenceHabits(
        judge=judge,
        drafts=len(own),
        across_metrics=_share(
            _for_most_metrics(answers) for text, answers in own if len(text) > _ONE_SENTENCE
        ),
        across_drafts=_share(_said_elsewhere(quotes, 1)),
        stock=_share(_said_elsewhere(phrases, _STOCK_FROM)),
    )


def _share(drafts: Iterable[list[bool]]) -> float | None:
    telling = list(filter(None, drafts))
    return fmean(each for draft in telling for each in draft) if len(telling) >= _FEWEST_DRAFTS else None


def _for_most_metrics(answers: Answers) -> list[bool]:
    quoted = [each.quotes for each in answers.values() if each.quotes]

    def is_reused(quote: Quote) -> bool:
        uses = sum(any(_is_same(quote, other) for other in others) for others in quoted)
        return uses > len(quoted) / 2 and uses >= min(_SEVERAL, len(quoted))

    return [all(map(is_reused, quotes)) for quotes in quoted] if len(quoted) > 1 else []


def _is_same(first: Quote, second: Quote) -> bool:
    shared = min(first.end, second.end) - max(first.start, second.start)
    return 2 * shared > max(first.end - first.start, second.end - second.start)


def _phrases(explanation: str, metrics: Iterable[str]) -> set[tuple[str, ...]]:
    """Runs of three words, less the figures and metrics' names that a template would fill in."""
    names = "_".join(metrics).split("_")
    words = [word for word in tokens_in(explanation) if not (word in names or word[0].isdigit())]
    return set(grams(words, 3)) or ({tuple(words)} if explanation else set())


def _said_elsewhere(drafts: Sequence[Sequence[AbstractSet[Hashable]]], least: float) -> Iterator[list[bool]]:
    """For each draft's answers, whether this share of their parts turns up in several other drafts."""
    seen = defaultdict(set)
    for place, answers in enumerate(drafts):
        for part in (part for parts in answers for part in parts):
            seen[part].add(place)
    for answers in drafts:
        yield [fmean(len(seen[part]) > _SEVERAL for part in parts) >= least for parts in answers if parts]

"""The panel against people: their agreement, their largest disagreements, and the trial of a change."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from draftjury.views.blocks import BLANK, NOTHING, Heading, Table, View, paragraph, paragraphs, table, titled
from draftjury.wording import counted, dollars, number

if TYPE_CHECKING:
    from draftjury.checks.report import Disagreement, Interval, MetricAgreement, People, Trial

TAU = (
    "Agreement is Kendall's tau with people's mean rating: 1 is the same order, 0 is chance, -1 the reverse."
)
AGREEMENT_KEY = (
    f"{TAU} It is given over drafts / over writers. Alpha is how far the raters agree with each other."
)
_QUOTED = 300


def people_view(people: "People") -> View:
    agreement = agreement_table(people)
    yield Heading(agreement.title)
    yield paragraph(AGREEMENT_KEY)
    yield agreement
    low, high = people.scale
    digits = 2 if high - low <= 10 else 1
    yield from titled(
        table(
            f"Each writer's human score ({people.overall.metric}, {low:g} to {high:g})",
            people.overall.writers,
            {
                "Writer": lambda each: each.writer,
                ">Rated": lambda each: f"{each.rated:,} of {each.drafts:,}",
                ">With the panel's help": lambda each: with_interval(each.powered, digits),
                ">From the ratings alone": lambda each: with_interval(each.ratings_alone, digits),
            },
        )
    )
    yield BLANK
    yield from paragraphs(people.notes)


def agreement_table(people: "People") -> Table:
    metrics = [people.overall, *people.metrics] if len(people.metrics) > 1 else [people.overall]
    sources = dict.fromkeys((match.kind, match.name) for each in metrics for match in each.matches)
    columns: Mapping[str, Callable[[MetricAgreement], str]] = {
        "Metric": lambda each: each.metric,
        ">Drafts": lambda each: f"{each.drafts:,}",
        ">Alpha": lambda each: number(each.alpha, 2),
        **{f">{name}|{kind}": partial(_taus, kind, name) for kind, name in sources},
    }
    return table(
        f"Against {counted(people.raters, 'rater')} of {counted(people.drafts, 'draft')}", metrics, columns
    )


def _taus(kind: str, name: str, metric: "MetricAgreement") -> str:
    for match in metric.matches:
        if (match.kind, match.name) == (kind, name):
            return number(match.kendall, 2) + f" / {number(match.writer_kendall, 2)}" * bool(match.writers)
    return NOTHING


def disagreements_view(people: "People") -> View:
    if not people.disagreements:
        return
    yield Heading("The largest disagreements")
    for each in people.disagreements:
        yield paragraph((f"{each.id}, {each.metric}: ", "bold"), disagreement_line(each, people))
        yield from paragraphs((f"{note.rater} notes: {note.text}" for note in each.notes), indent=2)
        for judge in each.judges:
            yield paragraph(f"{judge.judge} gave {judge.score:.1f}. {judge.explanation}", indent=2)
            if judge.quote:
                quote = " ".join(judge.quote.split())
                yield paragraph(f"“{quote[:_QUOTED]}{'…' * (len(quote) > _QUOTED)}”", indent=4)
    yield paragraph("Where people are right, give the metric an example, then run `draftjury trial`.")


def disagreement_line(each: "Disagreement", people: "People") -> str:
    low, high = people.scale
    return f"People gave {each.people:.1f} and the panel {each.panel:.1f}, from {low:g} to {high:g}."


def trial_view(trial: "Trial") -> View:
    yield paragraph((trial.sentence, "bold"))
    yield BLANK
    yield table(
        "Agreement with people",
        [*trial.metrics, trial.overall] if len(trial.metrics) > 1 else trial.metrics,
        {
            "Metric": lambda each: each.metric,
            ">Drafts": lambda each: f"{each.drafts:,}",
            ">Before": lambda each: number(each.before, 2),
            ">After": lambda each: number(each.after, 2),
            ">Change": lambda each: with_interval(each.gain, 2),
            "Finding": lambda each: each.outcome,
        },
    )
    yield BLANK
    key = "In brackets is the range in which the true change probably lies, on other tasks and writers too."
    yield from paragraphs([TAU, key, *trial.notes])
    if trial.cost != 0:
        yield paragraph(f"Cost: {dollars(trial.cost)}. A bump will reuse these judgments.")


def with_interval(figure: "Interval | None", digits: int) -> str:
    if figure is None:
        return NOTHING
    return f"{figure.value:z.{digits}f} ({figure.low:z.{digits}f} to {figure.high:z.{digits}f})"

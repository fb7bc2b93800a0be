"""Agreement with people."""

from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, table
from draftjury.wording import counted, number

if TYPE_CHECKING:
    from draftjury.audit.checks.report import Estimate
    from draftjury.audit.people.report import MetricAgreement, People


def interval(estimate: "Estimate | None", digits: int) -> str:
    if estimate is None:
        return "-"
    return f"{estimate.value:z.{digits}f} ({estimate.low:z.{digits}f} to {estimate.high:z.{digits}f})"


def show_people(people: "People") -> None:
    metrics = [people.overall, *people.metrics] if len(people.metrics) > 1 else [people.overall]
    heading(f"Against {counted(people.raters, 'rater')} of {counted(people.drafts, 'draft')}")
    say("Kendall's tau with the mean rating, over drafts / over writers. Alpha is the raters' own agreement.")
    sources = list(dict.fromkeys((match.kind, match.name) for each in metrics for match in each.matches))
    cells = [_taus(each) for each in metrics]
    table(
        ["Metric", ">Drafts", ">Alpha", *(f">{name}" for _, name in sources)],
        [
            (each.metric, f"{each.drafts:,}", number(each.alpha, 2), *(taus.get(key, "-") for key in sources))
            for each, taus in zip(metrics, cells, strict=True)
        ],
    )
    if people.overall.writers:
        low, high = people.scale
        digits = 2 if high - low <= 10 else 1
        heading(f"Each writer's human score ({people.overall.metric}, {low:g} to {high:g})")
        table(
            ["Writer", ">Rated", ">With the panel's help", ">From the ratings alone"],
            [
                (
                    *(each.writer, f"{each.rated:,} of {each.drafts:,}"),
                    *(interval(each.powered, digits), interval(each.ratings_alone, digits)),
                )
                for each in people.overall.writers
            ],
        )
    print()
    for note in people.notes:
        say(note)


def _taus(metric: "MetricAgreement") -> dict[tuple[str, str], str]:
    return {
        (match.kind, match.name): number(match.kendall, 2)
        + (f" / {number(match.writer_kendall, 2)}" if match.writers else "")
        for match in metric.matches
    }

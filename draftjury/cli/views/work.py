"""What work will cost, and what it did."""

from typing import TYPE_CHECKING

from draftjury.cli.terminal import say, table
from draftjury.wording import counted, dollars

if TYPE_CHECKING:
    from draftjury.providers.lanes import Estimate, RunReport

_FAILURES_SHOWN = 5


def show_estimate(estimate: "Estimate") -> None:
    table(
        ["Name", ">Calls", ">Tokens in", ">Tokens out", ">Likely cost", ">At most"],
        [
            (
                lane.name,
                *(f"{count:,}" for count in (lane.calls, lane.input_tokens, lane.output_tokens)),
                dollars(lane.cost),
                dollars(lane.max_cost),
            )
            for lane in estimate.lanes
        ],
    )
    say(
        f"{counted(estimate.calls, 'call')}; likely cost {dollars(estimate.cost)}, "
        f"and at most {dollars(estimate.max_cost)} before any retry."
    )
    for lane in estimate.lanes:
        if lane.cost is None:
            say(f'The price of "{lane.name}" is unknown. Give it as `price` in draftjury.toml.')
        if lane.too_long:
            say(f'{counted(lane.too_long, "prompt")} would fail as too long for "{lane.name}".')


def spent(report: "RunReport") -> str:
    from draftjury.scoring.work import uncounted_cost

    lanes = [
        f"{lane.name}: {counted(lane.done, 'new judgment')}, cost {dollars(lane.cost)}"
        for lane in report.lanes
        if lane.total
    ]
    return "\n".join([*lanes, *uncounted_cost(report)]) or "Every judgment was reused."


def show_generation(report: "RunReport") -> None:
    from draftjury.scoring.work import uncounted_cost

    table(
        ["Writer", ">Were missing", ">Written", ">Failed", ">Cost"],
        [
            (lane.name, f"{lane.total:,}", f"{lane.done:,}", f"{lane.failed:,}", dollars(lane.cost))
            for lane in report.lanes
        ],
    )
    for lane in report.lanes:
        for failure in lane.failures[:_FAILURES_SHOWN]:
            say(f"The {failure.label} failed: {failure.reason}")
    for warning in uncounted_cost(report):
        say(warning)
    if any(lane.done < lane.total for lane in report.lanes):
        say("A writer with a missing draft is not ranked. `draftjury generate` tries only those again.")
    else:
        say("Every draft is written. Next: draftjury run")

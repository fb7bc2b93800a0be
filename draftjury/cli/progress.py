"""Each judge's or writer's count, failures, cost and time left, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from draftjury.cli.terminal import console, harmless, tell
from draftjury.wording import dollars

if TYPE_CHECKING:
    from draftjury.providers.lanes import LaneProgress

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress() -> Iterator[Callable[["LaneProgress"], None]]:
    try:
        with _bars() if sys.stderr.isatty() else _lines() as update:
            yield update
    except KeyboardInterrupt:
        tell("Stopped. Every answer that had arrived is kept; run the same command to go on.")
        raise


def _status(lane: "LaneProgress") -> str:
    waiting = f", {lane.waiting:,} in a batch" if lane.waiting else ""
    return f"{lane.done:,} of {lane.total:,} done, {lane.failed:,} failed{waiting}, cost {dollars(lane.cost)}"


@contextmanager
def _bars() -> Iterator[Callable[["LaneProgress"], None]]:
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    name, status = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[status]}")
    )
    columns = (name, BarColumn(), status, TimeRemainingColumn())
    with Progress(*columns, console=console(stderr=True), transient=True, refresh_per_second=4) as bars:
        rows: dict[str, TaskID] = {}

        def update(lane: "LaneProgress") -> None:
            if lane.total and lane.name not in rows:
                rows[lane.name] = bars.add_task(harmless(lane.name), total=lane.total, status="")
            if lane.total:
                bars.update(rows[lane.name], completed=lane.done + lane.failed, status=_status(lane))

        yield update


@contextmanager
def _lines() -> Iterator[Callable[["LaneProgress"], None]]:
    """For logs: a line now and then."""
    started: dict[str, float] = {}
    told: dict[str, float] = {}

    def update(lane: "LaneProgress") -> None:
        now, ended = time.monotonic(), lane.done + lane.failed
        start = started.setdefault(lane.name, now)
        if now - told.get(lane.name, start) >= _SECONDS_BETWEEN_LINES or (
            lane.waiting and lane.name not in told
        ):
            told[lane.name] = now
            left = f", about {(now - start) / ended * (lane.total - ended):,.0f} s left" if ended else ""
            tell(f"{lane.name}: {_status(lane)}{'' if lane.waiting else left}")

    yield update

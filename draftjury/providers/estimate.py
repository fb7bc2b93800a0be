"""What a run would cost, from the requests that it would send."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from draftjury.providers.batch_state import saved_batches
from draftjury.providers.calls import Job, UnusableReplyError, Usage
from draftjury.providers.faults import CallError
from draftjury.providers.lanes import Estimate, Lane, LaneEstimate
from draftjury.providers.route import Forecast
from draftjury.providers.tickets import Ticket


def estimate_lanes(lanes: Sequence[Lane[Any]], *, batch: bool = False) -> Estimate:
    """Needs no key and no network. Jobs that wait in an open batch are ordered already, and left out."""
    each = tuple(_estimate(lane, batch and lane.route.batches is not None) for lane in lanes)
    return Estimate(
        lanes=each,
        calls=sum(lane.calls for lane in each),
        cost=total(lane.cost for lane in each),
        max_cost=total(lane.max_cost for lane in each),
    )


def total(costs: Iterable[float | None]) -> float | None:
    """A sum with an unknown part is unknown."""
    listed = list(costs)
    return None if None in listed else sum(filter(None, listed), 0.0)


def _estimate(lane: Lane[Any], batched: bool) -> LaneEstimate:
    likely, most, warm, too_long = list[Usage](), list[Usage](), set[str](), 0
    jobs = _unordered(lane)
    for job in jobs:
        try:
            forecasts = list(_forecasts(lane, job))
        except (CallError, UnusableReplyError) as error:
            too_long += isinstance(error, CallError)
            continue
        for forecast in forecasts:
            likely.append(_likely(forecast, warm=job.group in warm))
            most.append(forecast.most)
            warm.add(job.group)
    return LaneEstimate(
        name=lane.name,
        jobs=len(jobs),
        calls=len(likely),
        input_tokens=sum(usage.input_tokens for usage in likely),
        output_tokens=sum(usage.output_tokens for usage in likely),
        cost=total(lane.route.price(usage, batched=batched) for usage in likely),
        max_cost=total(lane.route.price(usage, batched=batched) for usage in most),
        too_long=too_long,
    )


def _unordered(lane: Lane[Any]) -> list[Job[Any]]:
    saved = saved_batches(lane.ledger) if lane.jobs and lane.route.batches is not None else {}
    ordered = {entry.job for state in saved.values() for entry in state.entries.values()}
    return [job for job in lane.jobs if job.key not in ordered]


def _forecasts(lane: Lane[Any], job: Job[Any]) -> Iterator[Forecast]:
    ticket = Ticket(job)
    calls = ticket.calls(lane.ledger)
    return (lane.route.forecast(call.request(())) for call in calls[ticket.part :])


def _likely(forecast: Forecast, *, warm: bool) -> Usage:
    return Usage(
        input_tokens=forecast.input_tokens,
        cache_read_tokens=forecast.cacheable_tokens if warm else 0,
        cache_write_tokens=0 if warm else forecast.cacheable_tokens,
        output_tokens=forecast.output_tokens,
    )

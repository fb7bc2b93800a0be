"""One small real request for each judge and writer, and what to change where it fails."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from draftjury.api.project import Project
from draftjury.errors import InputError
from draftjury.frozen import Frozen, Json
from draftjury.judges.evidence import EvidenceJudge
from draftjury.judges.protocol import Case, Judge
from draftjury.providers.calls import Call, CallError, PromptCutError, UnusableReplyError, one_line
from draftjury.providers.remote import PREFLIGHT_TEXT
from draftjury.providers.replies import parse_object
from draftjury.providers.route import Prompt, Route
from draftjury.runner.bookkeeping import LaneWork, Run
from draftjury.runner.jobs import Attempt, Lane, total
from draftjury.runner.live import Live
from draftjury.runner.loop import drive, together
from draftjury.scoring.cohort import opened
from draftjury.scoring.generation import Writing, writer_route
from draftjury.scoring.tasks import project_tasks
from draftjury.store.database import Database
from draftjury.store.ledger import jobless_ledger
from draftjury.store.tables import JudgmentRow
from draftjury.versions import keys
from draftjury.versions.setup import Setup

Role = Literal["judge", "writer"]

_BRIEF = "Explain in a few sentences why a kettle goes quiet just before it boils."
_PACKET = "Early bubbles collapse in cooler water above them, which makes the noise."
_REFERENCE = "Listen to your pan tonight. It roars, then it hushes, and only then does it boil."
_DRAFT = (
    "A kettle is loudest before it boils. Small bubbles rise into cooler water and collapse with a click. "
    "Once all the water is hot they reach the top whole, and the noise fades."
)
_RETRIES = 1


class Checkup(Frozen):
    """What one judge's or writer's request showed."""

    name: str
    role: Role
    provider: str
    model: str | None
    answered_by: str | None = None
    ok: bool
    problem: str | None = None
    """What went wrong, and the setting to change."""
    notes: tuple[str, ...] = ()
    cost: float | None = 0
    """US dollars. None is unknown."""


class Diagnosis(Frozen):
    """Whether every judge and writer can be used, and what finding out cost in US dollars."""

    ok: bool
    cost: float | None
    checks: tuple[Checkup, ...]


@dataclass(frozen=True)
class _Patient:
    role: Role
    lane: Lane[Any]
    call: Call[Any]
    judge: Judge | None = None
    longest: Call[Any] | None = None
    """For the project's longest task. It is measured, and never sent."""
    metrics: frozenset[str] = frozenset()


def diagnose(project: Project) -> Diagnosis:
    """Send each judge a short sample draft under the project's rubric, and each writer a short request."""
    with opened(project.folder, project.location) as (database, setup):
        patients = [*_judges(database, setup), *_writers(database, setup)]
        run, found = Run(None, None), dict[int, Checkup]()

        async def examine(place: int) -> None:
            found[place] = await _examine(patients[place], run)

        drive(together(map(examine, range(len(patients)))), None, run)
    checks = tuple(found[place] for place in sorted(found))
    return Diagnosis(
        ok=all(each.ok for each in checks), cost=total(each.cost for each in checks), checks=checks
    )


def _judges(database: Database, setup: Setup) -> Iterator[_Patient]:
    questions = tuple(each.question for each in setup.version.rubric.metrics if each.scored_by != "code")
    sample = Case(questions, None, _BRIEF, _PACKET, _REFERENCE, _DRAFT)
    longest, names = _longest_case(setup, sample), frozenset(each.name for each in questions)
    for seat in setup.version.panel if questions else ():
        judge = setup.judges[seat.name]
        lane = _lane(database, seat.hash, judge.route)
        yield _Patient("judge", lane, judge.calls(sample)[0], judge, judge.calls(longest)[0], names)


def _longest_case(setup: Setup, sample: Case) -> Case:
    """A draft is taken to be as long as its reference."""
    cases = [sample]
    # The providers can be checked before there is a task.
    with suppress(InputError):
        for task in project_tasks(setup).values():
            texts = (setup.version.style_guide, task.brief or "", task.research, task.reference)
            cases.append(Case(sample.questions, *texts, task.reference or sample.draft))
    return max(cases, key=lambda case: len(f"{case.brief}{case.research}{case.reference}{case.draft}"))


def _writers(database: Database, setup: Setup) -> Iterator[_Patient]:
    for writer in setup.config.writers:
        if writer.name not in setup.config.retired:
            route = writer_route(setup, writer)
            lane = _lane(database, keys.writing_lane(route), route)
            yield _Patient("writer", lane, Writing(route, Prompt("", (), [PREFLIGHT_TEXT])))


def _lane(database: Database, key: str, route: Route) -> Lane[Any]:
    return Lane(route.settings.name, route, [], jobless_ledger(database, key, JudgmentRow), alone=True)


async def _examine(patient: _Patient, run: Run) -> Checkup:
    route, work = patient.lane.route, LaneWork(patient.lane, run)
    settings, attempt, problem, notes = route.settings, None, None, list[str]()
    try:
        route.open()
        attempt, fault = await _ask(work, patient.call.request(()))
        if fault is None and attempt is not None and attempt.reply is not None:
            notes += _read(patient, attempt.reply)
            _check_room(patient, attempt)
        problem = str(fault) if fault else None
    except (InputError, CallError, UnusableReplyError) as error:
        problem = str(error)
    finally:
        await route.close()
    progress = work.progress()
    if progress.cost is None:
        notes.append('Its cost is unknown, so --budget cannot be kept. Set price, or price = "free".')
    return Checkup(
        name=settings.name,
        role=patient.role,
        provider=settings.provider,
        model=settings.model,
        answered_by=attempt.model if attempt else None,
        ok=problem is None,
        problem=f"{problem[0].upper()}{problem[1:].rstrip('.')}." if problem else None,
        notes=tuple(notes),
        cost=None if progress.lost_calls else progress.cost,
    )


async def _ask(work: LaneWork[Any], request: Json) -> tuple[Attempt | None, Exception | None]:
    route, sender = work.route, Live(work)
    attempt, fault = await sender.try_out(request, min(route.settings.retries, _RETRIES))
    # A low count may be a server's stand-in for every prompt, which only a second request can show.
    if attempt and isinstance(fault, PromptCutError) and (tiny := route.preflight(request)):
        await sender.try_out(tiny, 0)
        route.check(request, route.receipt(attempt.reply or "", batched=False))
        return attempt, None
    return attempt, fault


def _read(patient: _Patient, reply: str) -> Sequence[str]:
    """A misquote is only a note, since a run would ask again."""
    try:
        patient.call.read(reply)
    except UnusableReplyError as error:
        if not isinstance(patient.judge, EvidenceJudge):
            raise
        # A reply that was refused or cut off has its own advice.
        text = patient.judge.route.json_text(reply)
        with suppress(UnusableReplyError):
            if patient.metrics <= parse_object(text).keys():
                return [f"Its answer had a slip, for which a run asks again: {one_line(error)}."]
        raise UnusableReplyError(
            'the answer does not follow the schema. Set json_mode = "prompt", or use a stronger model'
        ) from None
    return []


def _check_room(patient: _Patient, attempt: Attempt) -> None:
    if patient.longest is None:
        return
    route = patient.lane.route
    needed = route.forecast(patient.longest.request(())).input_tokens
    room = route.receipt(attempt.reply or "", batched=False).context
    if room is not None and needed > room:
        raise InputError(
            f"the server has room for {room:,} tokens, and the longest task needs about {needed:,}. "
            "Raise OLLAMA_CONTEXT_LENGTH, and start Ollama again"
        )

"""The JSON API. The editor's desk uses it too."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response, StreamingResponse

from draftjury.api.arena import arena_board
from draftjury.api.checks import read_checks
from draftjury.api.project import Project, TaskOptions
from draftjury.api.scores import kept_scorecard, read_upload, tasks_on_offer
from draftjury.arena.snapshots import Snapshot, Voters
from draftjury.audit.trace import Trace
from draftjury.checks.report import Checks
from draftjury.errors import DraftjuryError
from draftjury.frozen import Frozen
from draftjury.runner.jobs import Estimate, OnProgress
from draftjury.scoring.board import Board
from draftjury.scoring.comparison import Comparison, compare_cards
from draftjury.scoring.scorecard import Scorecard
from draftjury.web.guard import Problem
from draftjury.web.state import LARGEST_NUMBER, PathNumber, State
from draftjury.wording import counted, dollars

routes = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})
Which = Annotated[int | None, Query(ge=1, le=LARGEST_NUMBER)]
# Two requests for one draft must not both pay for it.
_ONE_AT_A_TIME = threading.Lock()


class Terms(Frozen):
    # FastAPI warns about a request's model unless it is built at once.
    model_config = ConfigDict(defer_build=False)

    task: str | None = Field(None, description="One of the project's tasks. Or else give the next four.")
    brief: str | None = None
    research: str | None = None
    reference: str | None = None
    target_words: int | None = None
    accept_cost: bool = Field(False, description="Without it, work that may cost money is refused with 402.")
    budget: float | None = Field(None, ge=0, description="Never spend more than this, in US dollars.")

    @property
    def options(self) -> TaskOptions:
        return {
            "task": self.task,
            "brief": self.brief,
            "research": self.research,
            "reference": self.reference,
            "target_words": self.target_words,
        }


class OneDraft(Terms):
    text: str


class Revision(Terms):
    old: str
    new: str


class SeveralDrafts(Terms):
    drafts: Annotated[list[str], Field(min_length=1, max_length=100)]


class PaymentNeeded(Problem):
    estimate: Estimate


class UnpaidError(Exception):
    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate


class DocumentText(Frozen):
    text: str


_PRICED: dict[int | str, dict[str, Any]] = {402: {"model": PaymentNeeded}}


def ask_for_payment(_: Request, error: Exception) -> Response:
    assert isinstance(error, UnpaidError)
    estimate = error.estimate
    cost = (
        "The price of a judge is unknown"
        if estimate.cost is None
        else f"It will cost about {dollars(estimate.cost)}, and at most {dollars(estimate.max_cost)} "
        "before any retry"
    )
    words = f"This takes {counted(estimate.calls, 'call')} to the judges. {cost}."
    return JSONResponse(PaymentNeeded(error=words, estimate=estimate).model_dump(), 402)


@routes.get("/board")
def board(app_state: State, version: Which = None, board: Which = None) -> Board:
    """The newest board, the newest of a version, or the board with a number."""
    return app_state.project.board(version=version, board=board)


@routes.get("/checks")
def checks(app_state: State, version: Which = None, board: Which = None) -> Checks:
    """A board's checks and judge analysis."""
    return read_checks(app_state.project, version=version, board=board)


@routes.get("/arena")
def arena(app_state: State, voters: Voters | None = None, board: Which = None) -> Snapshot:
    """An arena's board, from the votes of models or of people."""
    return arena_board(app_state.project, voters=voters, board=board)


@routes.get("/trace")
def trace(
    app_state: State, writer: str, task: str | None = None, draft: str | None = None, board: Which = None
) -> Trace:
    """A writer's row and cells. A task adds its games, and a draft its scorecard."""
    return app_state.project.trace(writer, task, draft, board=board)


@routes.get("/tasks")
def tasks(app_state: State) -> list[str]:
    """The tasks that a draft can be scored for."""
    return list(tasks_on_offer(app_state.project.folder))


@routes.post("/documents")
async def document(app_state: State, request: Request, name: str = "the file") -> DocumentText:
    """The text of a Word, PDF, HTML, caption or text file. The body is the file itself."""
    return DocumentText(
        text=await run_in_threadpool(read_upload, app_state.project.location, name, await request.body())
    )


@routes.post("/estimate")
def estimate(app_state: State, order: SeveralDrafts) -> Estimate:
    """The calls that scoring these drafts would make, and their cost. It makes none."""
    return app_state.project.estimate_score(order.drafts, **order.options)


@routes.post("/score", responses=_PRICED)
def score(app_state: State, order: OneDraft) -> Scorecard:
    """Score a draft, and keep the score."""
    _check_cost(app_state.project, [order.text], order)
    return _score(app_state.project, [order.text], order)[0]


@routes.post("/compare", responses=_PRICED)
def compare(app_state: State, order: Revision) -> Comparison:
    """Score a draft and its revision, and say whether the change exceeds the judges' disagreement."""
    _check_cost(app_state.project, [order.old, order.new], order)
    return compare_cards(*_score(app_state.project, [order.old, order.new], order))


@routes.post("/score/live", responses=_PRICED, response_class=StreamingResponse)
def score_live(app_state: State, order: SeveralDrafts) -> StreamingResponse:
    """Score drafts, with one line of JSON for each step: `progress` for a judge, then `scores` or `error`."""
    _check_cost(app_state.project, order.drafts, order)
    return StreamingResponse(_steps(app_state.project, order), media_type="application/x-ndjson")


@routes.get("/scores/{number}")
def kept_score(app_state: State, number: PathNumber) -> Scorecard:
    """A score that was kept, by its number."""
    return kept_scorecard(app_state.project, number)


def _check_cost(project: Project, drafts: Sequence[str], terms: Terms) -> None:
    if not terms.accept_cost:
        estimate = project.estimate_score(drafts, **terms.options)
        if estimate.calls and estimate.max_cost != 0:
            raise UnpaidError(estimate)


def _score(project: Project, drafts: Sequence[str], terms: Terms, tell: OnProgress = None) -> list[Scorecard]:
    with _ONE_AT_A_TIME:
        return project.score_all(drafts, budget=terms.budget, on_progress=tell, **terms.options)


async def _steps(project: Project, order: SeveralDrafts) -> AsyncIterator[str]:
    loop, steps = asyncio.get_running_loop(), asyncio.Queue[object]()

    def tell(step: object) -> None:
        loop.call_soon_threadsafe(steps.put_nowait, step)

    def work() -> None:
        try:
            cards = _score(project, order.drafts, order, lambda lane: tell({"progress": lane.model_dump()}))
            tell({"scores": [card.number for card in cards]})
        except DraftjuryError as error:
            tell({"error": str(error)})
        finally:
            tell(None)

    # If the page is closed, the work goes on, and what was paid for is kept.
    working = loop.run_in_executor(None, work)
    while (step := await steps.get()) is not None:
        yield json.dumps(step) + "\n"
    await working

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

from draftjury.api import pages_desk
from draftjury.api.arena import Snapshot, arena_board
from draftjury.api.checks import read_checks
from draftjury.api.project import OnProgress, Project, TaskOptions
from draftjury.arena.snapshots import Voters
from draftjury.audit.checks.report import Checks
from draftjury.audit.trace import Trace
from draftjury.errors import DraftjuryError
from draftjury.frozen import Frozen
from draftjury.providers.lanes import Estimate
from draftjury.scoring.board import Board
from draftjury.scoring.comparison import Comparison, compare_cards
from draftjury.scoring.scorecard import Scorecard
from draftjury.web.problems import Problem
from draftjury.web.shelf import LARGEST_NUMBER, Number, OpenShelf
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


class Drafts(Terms):
    drafts: Annotated[list[str], Field(min_length=1, max_length=100)]


class Price(Problem):
    estimate: Estimate


class UnpaidError(Exception):
    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate


class DocumentText(Frozen):
    text: str


_PRICED: dict[int | str, dict[str, Any]] = {402: {"model": Price}}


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
    return JSONResponse(Price(error=words, estimate=estimate).model_dump(), 402)


@routes.get("/board")
def board(shelf: OpenShelf, version: Which = None, board: Which = None) -> Board:
    """The newest board, the newest of a version, or the board with a number."""
    return shelf.project.board(version=version, board=board)


@routes.get("/checks")
def checks(shelf: OpenShelf, version: Which = None, board: Which = None) -> Checks:
    """A board's checks and judge analysis."""
    return read_checks(shelf.project, version=version, board=board)


@routes.get("/arena")
def arena(shelf: OpenShelf, voters: Voters | None = None, board: Which = None) -> Snapshot:
    """An arena's board, from the votes of models or of people."""
    return arena_board(shelf.project, voters=voters, board=board)


@routes.get("/trace")
def trace(
    shelf: OpenShelf, writer: str, task: str | None = None, draft: str | None = None, board: Which = None
) -> Trace:
    """A writer's row and cells. A task adds its games, and a draft its scorecard."""
    return shelf.project.trace(writer, task, draft, board=board)


@routes.get("/tasks")
def tasks(shelf: OpenShelf) -> list[str]:
    """The tasks that a draft can be scored for."""
    return list(pages_desk.tasks_on_offer(shelf.project))


@routes.post("/documents")
async def document(request: Request, name: str = "the file") -> DocumentText:
    """The text of a Word, PDF, HTML, caption or text file. The body is the file itself."""
    return DocumentText(text=await run_in_threadpool(pages_desk.read_upload, name, await request.body()))


@routes.post("/estimate")
def estimate(shelf: OpenShelf, order: Drafts) -> Estimate:
    """The calls that scoring these drafts would make, and their cost. It makes none."""
    return shelf.project.estimate_score(order.drafts, **order.options)


@routes.post("/score", responses=_PRICED)
def score(shelf: OpenShelf, order: OneDraft) -> Scorecard:
    """Score a draft, and keep the score."""
    _check_cost(shelf.project, [order.text], order)
    return _score(shelf.project, [order.text], order)[0]


@routes.post("/compare", responses=_PRICED)
def compare(shelf: OpenShelf, order: Revision) -> Comparison:
    """Score a draft and its revision, and say whether the change exceeds the judges' disagreement."""
    _check_cost(shelf.project, [order.old, order.new], order)
    return compare_cards(*_score(shelf.project, [order.old, order.new], order))


@routes.post("/score/live", responses=_PRICED, response_class=StreamingResponse)
def score_live(shelf: OpenShelf, order: Drafts) -> StreamingResponse:
    """Score drafts, with one line of JSON for each step: `progress` for a judge, then `scores` or `error`."""
    _check_cost(shelf.project, order.drafts, order)
    return StreamingResponse(_steps(shelf.project, order), media_type="application/x-ndjson")


@routes.get("/scores/{number}")
def kept_score(shelf: OpenShelf, number: Number) -> Scorecard:
    """A score that was kept, by its number."""
    return pages_desk.kept_scorecard(shelf.project, number)


def _check_cost(project: Project, drafts: Sequence[str], terms: Terms) -> None:
    if not terms.accept_cost:
        estimate = project.estimate_score(drafts, **terms.options)
        if estimate.calls and estimate.max_cost != 0:
            raise UnpaidError(estimate)


def _score(project: Project, drafts: Sequence[str], terms: Terms, tell: OnProgress = None) -> list[Scorecard]:
    with _ONE_AT_A_TIME:
        return project.score_all(drafts, budget=terms.budget, on_progress=tell, **terms.options)


async def _steps(project: Project, order: Drafts) -> AsyncIterator[str]:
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

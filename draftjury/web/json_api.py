"""The JSON API. The editor's pages do all of their work through it."""

from collections.abc import Sequence
from typing import Annotated, cast
from urllib.parse import quote

from fastapi import APIRouter, File, Query, Request, UploadFile
from pydantic import Field
from starlette import datastructures
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from draftjury.api.arena import arena_board
from draftjury.api.briefs import add_task
from draftjury.api.checks import check_board
from draftjury.api.project import DraftOptions
from draftjury.api.scores import kept_scorecard, next_revision, read_upload, tasks_on_offer
from draftjury.api.uploads import (
    AddedScripts,
    Upload,
    add_scripts,
    save_keys,
    set_up,
    switch_to_language_models,
)
from draftjury.arena.snapshots import Snapshot, Voters
from draftjury.audit.trace import Trace
from draftjury.checks.report import CheckReport
from draftjury.datasets.documents import check_text
from draftjury.datasets.files import ZIP_SIGNATURE
from draftjury.datasets.model import Task
from draftjury.datasets.names import clean_name
from draftjury.editing.house_range import HouseRange
from draftjury.editing.pieces import PASTED, Piece, PieceSummary
from draftjury.editing.word import commented
from draftjury.errors import InputError
from draftjury.frozen import Frozen, validated
from draftjury.runner.jobs import Estimate
from draftjury.scoring.board import Board
from draftjury.scoring.comparison import Comparison
from draftjury.scoring.house import HousePhrases
from draftjury.scoring.scorecard import Scorecard
from draftjury.scoring.single import NewDraft
from draftjury.web.guard import Problem
from draftjury.web.paid_work import PRICED, PaidRequest, RequestBody
from draftjury.web.state import LARGEST_NUMBER, PathNumber, State

routes = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})
Which = Annotated[int | None, Query(ge=1, le=LARGEST_NUMBER)]
_WORD_FILE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_A_FILE = {"type": "string", "format": "binary"}
_FILE_BODIES = {
    "application/octet-stream": {"schema": _A_FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _A_FILE}}},
}


class TaskFields(RequestBody):
    brief: str | None = None
    research: str | None = None
    reference: str | None = None
    target_words: int | None = None


class NewTask(TaskFields):
    name: Annotated[str, Field(max_length=80)]
    brief: str


class Terms(PaidRequest, TaskFields):
    task: str | None = Field(None, description="One of the project's tasks, in place of a brief.")
    piece: str | None = Field(None, description="By default, the file's name or the draft's first words.")
    layout: str | None = Field(None, description="How the draft is laid out. By default it is worked out.")
    edits: bool = Field(False, description="Also ask a language model for edits and a claim check.")
    gates: bool = Field(False, description="Also have a language model check the rubric's gates.")

    @property
    def options(self) -> DraftOptions:
        return cast(DraftOptions, self.model_dump(include=set(DraftOptions.__annotations__)))


class OneDraft(Terms):
    text: str
    name: str = Field(PASTED, description="Of its file.")


class TwoDrafts(Terms):
    old: str
    new: str


class SeveralDrafts(Terms):
    drafts: Annotated[list[str], Field(min_length=1, max_length=100)]


class NextRevision(PaidRequest):
    piece: str
    revision: int | None = Field(None, description="The one to start from. By default, the last.")
    accepted: list[int] = Field([], description="Places in its `edits`, counted from 0.")
    layout: str | None = Field(None, description='Another layout, or "" to have it worked out.')
    edits: bool = Field(False, description="Ask for edits of the result.")


class PhraseLists(HousePhrases, RequestBody):
    """A list that is left out stays as it is."""


class ScriptFiles(RequestBody):
    scripts: list[UploadFile] = Field(default_factory=list, description="Published scripts.")

    @property
    def uploads(self) -> list[Upload]:
        """A form whose field is left empty sends a file with no name."""
        return [(file.filename, file.file.read()) for file in self.scripts if file.filename]


class ApiKeys(RequestBody):
    anthropic_key: str = ""
    openai_key: str = ""

    @property
    def by_name(self) -> dict[str, str]:
        return {"ANTHROPIC_API_KEY": self.anthropic_key, "OPENAI_API_KEY": self.openai_key}


class SetupForm(ApiKeys, ScriptFiles):
    preset: str = Field("offline", description="As for `draftjury init`.")


class DocumentText(Frozen):
    text: str


@routes.get("/board")
def board(app_state: State, version: Which = None, board: Which = None) -> Board:
    """The newest board, the newest of a version, or the board with a number."""
    return app_state.project.board(version=version, board=board)


@routes.get("/checks")
def checks(app_state: State, version: Which = None, board: Which = None) -> CheckReport:
    """A board's verdict, checks and judge analysis."""
    return check_board(app_state.project, version=version, board=board)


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


@routes.post("/tasks")
def new_task(app_state: State, order: NewTask) -> NewTask:
    """Add a task to the project."""
    name = clean_name(order.name, "name", "The task")
    texts = order.model_dump(include={"brief", "research", "reference"}, exclude_none=True)
    texts = {role: check_text(text, f"The {role}") for role, text in texts.items() if text.strip()}
    add_task(
        app_state.project,
        validated(Task, {"id": name, "target_words": order.target_words} | texts, "The task"),
    )
    return order.model_copy(update={"name": name})


@routes.post("/documents", openapi_extra={"requestBody": {"required": True, "content": _FILE_BODIES}})
async def document(app_state: State, request: Request, name: str = "the file") -> DocumentText:
    """The text of a Word, PDF, HTML, caption or text file. A Word file is kept with a score of that text."""
    # `curl --data-binary` calls any body a form, so only a multipart one is taken as such.
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        async with request.form() as form:
            files = [each for _, each in form.multi_items() if isinstance(each, datastructures.UploadFile)]
            if len(files) != 1:
                raise InputError(f"The form holds {len(files)} files. Send one.")
            name, content = files[0].filename or name, await files[0].read()
    else:
        content = await request.body()
    text = await run_in_threadpool(read_upload, app_state.project.location, name, content)
    if not text.strip():
        raise InputError(f"{name} has no text in it. Choose another file.")
    if content.startswith(ZIP_SIGNATURE):
        app_state.remember_file(text, content)
    return DocumentText(text=text)


@routes.post("/estimate")
def estimate(app_state: State, order: SeveralDrafts) -> Estimate:
    """The calls that scoring these drafts would make, and their cost. It makes none."""
    return app_state.project.estimate_score(_pasted(order.drafts), **order.options)


@routes.post("/score", responses=PRICED, response_model=Scorecard)
async def score(app_state: State, order: OneDraft) -> Scorecard | Response:
    """Score a draft, and keep it as the next revision of its piece."""
    return await _score(app_state, order, app_state.draft(order.name, order.text), order.options)


@routes.post("/revise", responses=PRICED, response_model=Scorecard)
async def revise(app_state: State, order: NextRevision) -> Scorecard | Response:
    """Score a revision again: with some of its edits accepted, in another layout, or to get edits."""
    return await _score(app_state, order, *await run_in_threadpool(_revised, app_state, order))


@routes.post("/compare", responses=PRICED, response_model=Comparison)
async def compare(app_state: State, order: TwoDrafts) -> Comparison | Response:
    """Score a draft and its revision, and say whether the change exceeds the judges' disagreement."""
    project, (old, new) = app_state.project, _pasted([order.old, order.new])
    return await app_state.jobs.answer(
        order,
        "comparing two drafts",
        lambda: project.estimate_score([old, new], **order.options),
        lambda controls: project.compare(old, new, **order.options, **controls),
    )


@routes.post("/score/live", responses=PRICED, response_model=None)
async def score_live(app_state: State, order: SeveralDrafts) -> list[Scorecard] | Response:
    """Score drafts, with one line of JSON for each step: `progress` for a judge, then `scores` or `error`."""
    project, drafts = app_state.project, _pasted(order.drafts)
    return await app_state.jobs.answer(
        order.model_copy(update={"live": True}),
        "scoring drafts",
        lambda: project.estimate_score(drafts, **order.options),
        lambda controls: project.score_all(drafts, **order.options, **controls),
        lambda cards: {"scores": [card.number for card in cards]},
    )


def _pasted(texts: Sequence[str]) -> list[NewDraft]:
    return [NewDraft(PASTED, text) for text in texts]


def _revised(app_state: State, order: NextRevision) -> tuple[NewDraft, DraftOptions]:
    project = app_state.project
    card = project.revision(order.piece, order.revision)
    draft, options = next_revision(project, card, order.accepted)
    layout = card.stated_layout if order.layout is None else order.layout or None
    return draft, cast(DraftOptions, options | {"layout": layout, "edits": order.edits, "gates": True})


async def _score(
    app_state: State, order: PaidRequest, draft: NewDraft, options: DraftOptions
) -> Scorecard | Response:
    project = app_state.project
    return await app_state.jobs.answer(
        order,
        f"scoring {options.get('piece') or draft.name}",
        lambda: project.estimate_score([draft], **options),
        lambda controls: project.score(draft, **options, **controls),
    )


@routes.get("/jobs")
def jobs(app_state: State) -> dict[str, str]:
    """The work that is under way, by the name that cancels it."""
    return app_state.jobs.titles()


@routes.delete("/jobs/{job}", status_code=204)
async def cancel(app_state: State, job: str) -> None:
    """Cancel some work. The answers that have arrived are kept."""
    app_state.jobs.cancel(job)


@routes.get("/scores/{number}")
def kept_score(app_state: State, number: PathNumber) -> Scorecard:
    """A score that was kept, by its number."""
    return kept_scorecard(app_state.project, number)


@routes.get("/pieces")
def pieces(app_state: State) -> list[PieceSummary]:
    """Every piece, newest first."""
    return app_state.project.pieces()


@routes.get("/pieces/{name:path}")
def piece(app_state: State, name: str) -> Piece:
    """A piece's revisions, each with its change and the findings that it fixed."""
    return app_state.project.piece(name)


@routes.get("/scorecard")
def scorecard(app_state: State, piece: str, revision: Which = None) -> Scorecard:
    """The scorecard of a piece's revision, by default its last."""
    return app_state.project.revision(piece, revision)


@routes.get("/docx", response_class=Response, responses={200: {"content": {_WORD_FILE: {"schema": _A_FILE}}}})
def word_file(app_state: State, piece: str, revision: Which = None, with_private: bool = False) -> Response:
    """A revision as a Word file, with its findings as comments and its edits as tracked changes."""
    card, original = app_state.project.revision(piece, revision), app_state.project.original(piece, revision)
    name = quote(f"{piece[:100]}, revision {card.revision}{', private' * with_private}.docx", safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(commented(card, original, with_private=with_private), 200, headers, _WORD_FILE)


@routes.post("/setup")
def new_project(app_state: State, form: Annotated[SetupForm, File()]) -> AddedScripts:
    """Start a project in the app's folder, from published scripts. Keys are saved in its `.env`."""
    return set_up(app_state.folder, form.uploads, form.preset, form.by_name)


@routes.post("/keys")
def replace_keys(app_state: State, keys: ApiKeys) -> None:
    """Save API keys in the project's `.env`. No request reads them back."""
    save_keys(app_state.project.folder, keys.by_name)


@routes.post("/panel")
def switch_panel(app_state: State, keys: ApiKeys) -> None:
    """Replace the embedded judge with the video-script rubric and its language models."""
    switch_to_language_models(app_state.project, keys.by_name)


@routes.post("/house/scripts")
def more_scripts(app_state: State, form: Annotated[ScriptFiles, File()]) -> AddedScripts:
    """Add published scripts to the house's catalogue."""
    return add_scripts(app_state.project, form.uploads)


@routes.get("/house")
def house_range(app_state: State) -> HouseRange | None:
    """What the published scripts score. It is null with no house, and while that must still be paid for."""
    return app_state.project.house_range()


@routes.post("/house", responses=PRICED, response_model=HouseRange)
async def score_house(app_state: State, order: PaidRequest) -> HouseRange | Response:
    """Score each published script against the others."""
    project = app_state.project
    return await app_state.jobs.answer(
        order,
        "scoring the published scripts",
        project.estimate_house,
        lambda controls: project.score_house(**controls),
    )


@routes.get("/house/phrases")
def house_phrases(app_state: State) -> HousePhrases:
    """The house's names and phrases."""
    return app_state.project.house_phrases()


@routes.post("/house/phrases")
def set_house_phrases(app_state: State, order: PhraseLists) -> HousePhrases:
    """Replace the lists that are given."""
    app_state.project.set_house_phrases(**order.model_dump(exclude_unset=True))
    return app_state.project.house_phrases()

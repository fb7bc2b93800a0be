"""Judging pairs, showing the arena, and looking after its reviewers."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import (
    HERE,
    AsJson,
    Batch,
    BoardNumber,
    BudgetOption,
    Bundle,
    DryRun,
    Folder,
    VersionOption,
)
from draftjury.cli.terminal import progress, show, show_all, tell
from draftjury.views.arena import (
    arena_board_view,
    arena_trace_view,
    invitation_view,
    reviewer_view,
    reviewers_view,
    snapshot_view,
)
from draftjury.views.work import estimate_view, run_summary

if TYPE_CHECKING:
    from draftjury.arena.snapshots import Voters

commands = Typer(help="Rank writers from votes on pairs of drafts.", no_args_is_help=True)
NameArgument = Annotated[str, Argument(show_default=False)]
Narrower = Annotated[str | None, Argument(show_default=False)]
PeopleOption = Annotated[bool, Option("--people", help="Use people's votes, not those of the model judges.")]


def _voters(people: bool) -> "Voters | None":
    return "people" if people else None


@commands.command()
def run(
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    batch: Batch = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check gates and judge the missing pairs, then publish a board."""
    opened = draftjury.open_project(project)
    if dry_run:
        estimate = draftjury.estimate_arena(opened, batch=batch)
        show(estimate, as_json, estimate_view)
        if any(lane.name.endswith("gates") for lane in estimate.lanes):
            tell("A draft that fails a gate needs no pair judged, so there may be fewer calls.")
        return
    with progress() as on_progress:
        result = draftjury.run_arena(opened, budget=budget, batch=batch, on_progress=on_progress)
    tell(run_summary(result))
    show(result.board, as_json, snapshot_view)


@commands.command()
def board(
    people: PeopleOption = False,
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show the arena's board."""
    from draftjury.api.arena import arena_voters

    records = options.records(project, bundle)
    found = draftjury.arena_board(records, voters=_voters(people), version=version, board=number)
    show(found, as_json, snapshot_view)
    if found.voters == "models" and "people" in arena_voters(records):
        tell("People have voted too. Add --people to see their board.")


@commands.command()
def publish(project: Folder = HERE, as_json: AsJson = False) -> None:
    """Publish the board of people's votes as they now count."""
    show(draftjury.publish_votes(draftjury.open_project(project)), as_json, snapshot_view)


@commands.command()
def trace(
    writer: NameArgument,
    task: Narrower = None,
    opponent: Narrower = None,
    raw: Annotated[
        bool, Option("--raw", help="Also show each request and reply, private texts included.")
    ] = False,
    people: PeopleOption = False,
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Follow a writer's rating down to the verdicts, quotes and raw replies."""
    records = options.records(project, bundle)
    found = draftjury.trace_arena(
        records, writer, task, opponent, voters=_voters(people), version=version, board=number, raw=raw
    )
    show(found, as_json, arena_trace_view)


@commands.command()
def votes(
    people: PeopleOption = False,
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Print a board's votes as CSV that `arena rank` reads, or as JSON Lines."""
    from draftjury.api.arena import arena_votes
    from draftjury.datasets.rows import write_csv, write_jsonl

    rows = arena_votes(
        options.records(project, bundle), voters=_voters(people), version=version, board=number
    )
    (write_jsonl if as_json else write_csv)(rows, sys.stdout)


@commands.command()
def invite(name: NameArgument, project: Folder = HERE, as_json: AsJson = False) -> None:
    """Give a person a token to vote with."""
    show(draftjury.invite(draftjury.open_project(project), name), as_json, invitation_view)


@commands.command()
def reviewers(project: Folder = HERE, as_json: AsJson = False) -> None:
    """List the people who have been invited."""
    show_all(draftjury.list_reviewers(draftjury.open_project(project)), as_json, reviewers_view)


@commands.command()
def revoke(name: NameArgument, project: Folder = HERE, as_json: AsJson = False) -> None:
    """Stop a person's token from working. Their votes so far still count."""
    show(draftjury.revoke(draftjury.open_project(project), name), as_json, reviewer_view)


@commands.command()
def quarantine(
    name: NameArgument,
    reason: Annotated[str, Option("--message", "-m", metavar="REASON", help="Why.")],
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Keep all of a person's votes out of new boards."""
    show(draftjury.quarantine(draftjury.open_project(project), name, reason), as_json, reviewer_view)


@commands.command()
def release(name: NameArgument, project: Folder = HERE, as_json: AsJson = False) -> None:
    """End a person's quarantine."""
    show(draftjury.release(draftjury.open_project(project), name), as_json, reviewer_view)


@commands.command()
def rank(
    table: Annotated[
        Path,
        Argument(
            metavar="VOTES.csv", help="Columns: task, a, b, winner, judge; or model_a, model_b, winner."
        ),
    ],
    prior: Annotated[
        float | None,
        Option(metavar="X", help="Virtual wins each way for each pair that met; 0.5 by default."),
    ] = None,
    ridge: Annotated[
        float | None, Option(metavar="X", help="Virtual wins each way against a writer at the centre.")
    ] = None,
    both_orders: Annotated[
        Literal["one game", "two games"] | None, Option(help="What a pair judged in both orders counts as.")
    ] = None,
    cluster: Annotated[
        str | None,
        Option(metavar="UNIT", help='What to resample: auto, task, voter, "task and voter", pair or game.'),
    ] = None,
    refits: Annotated[int | None, Option(metavar="N", help="Resamples behind each interval.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes the resamples.")] = None,
    top_k: Annotated[int | None, Option(metavar="K", help="The places that count as the top.")] = None,
    min_games: Annotated[
        int | None, Option(metavar="N", help="A writer with fewer, and under half the usual, is provisional.")
    ] = None,
    project: Annotated[Path | None, Option(metavar="DIR", help="Use this project's arena settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a board from anyone's vote table. It needs no project."""
    board = draftjury.rank_arena(
        table,
        prior=prior,
        ridge=ridge,
        both_orders=both_orders,
        cluster=cluster,
        refits=refits,
        seed=seed,
        top_k=top_k,
        min_games=min_games,
        project=project,
    )
    show(board, as_json, arena_board_view)

"""Judging pairs, showing the arena, and looking after its reviewers."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import HERE, AsJson, Batch, BoardNumber, Budget, Bundle, DryRun, Folder, Version
from draftjury.cli.progress import progress
from draftjury.cli.terminal import show, show_all, tell
from draftjury.cli.views.arena import show_invitation, show_reviewer, show_reviewers, show_snapshot
from draftjury.cli.views.arena_trace import show_arena_trace
from draftjury.cli.views.work import show_estimate, spent

if TYPE_CHECKING:
    from draftjury.arena.snapshots import Voters

commands = Typer(help="Rank writers from votes on pairs of drafts.", no_args_is_help=True)
Name = Annotated[str, Argument(show_default=False)]
Narrower = Annotated[str | None, Argument(show_default=False)]
People = Annotated[bool, Option("--people", help="Use people's votes, not those of the model judges.")]


def _voters(people: bool) -> "Voters | None":
    return "people" if people else None


@commands.command()
def run(
    dry_run: DryRun = False,
    budget: Budget = None,
    batch: Batch = False,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check gates and judge the missing pairs, then publish a board."""
    from draftjury.api import arena

    opened = draftjury.open_project(project)
    if dry_run:
        estimate = arena.estimate_arena(opened, batch=batch)
        show(estimate, as_json, show_estimate)
        if any(lane.name.endswith("gates") for lane in estimate.lanes):
            tell("A draft that fails a gate needs no pair judged, so there may be fewer calls.")
        return
    with progress() as on_progress:
        result = arena.run_arena(opened, budget=budget, batch=batch, on_progress=on_progress)
    tell(spent(result.report) if result.is_new else "Nothing has changed since this board was published.")
    show(result.board, as_json, show_snapshot)


@commands.command()
def board(
    people: People = False,
    version: Version = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show the arena's board."""
    from draftjury.api import arena

    records = options.records(project, bundle)
    found = arena.arena_board(records, voters=_voters(people), version=version, board=number)
    show(found, as_json, show_snapshot)
    if found.voters == "models" and "people" in arena.arena_voters(records):
        tell("People have voted too. Add --people to see their board.")


@commands.command()
def trace(
    writer: Name,
    task: Narrower = None,
    opponent: Narrower = None,
    raw: Annotated[
        bool, Option("--raw", help="Also show each request and reply, private texts included.")
    ] = False,
    people: People = False,
    version: Version = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Follow a writer's rating down to the verdicts, quotes and raw replies."""
    from draftjury.api.arena import trace_arena

    records = options.records(project, bundle)
    found = trace_arena(
        records, writer, task, opponent, voters=_voters(people), version=version, board=number, raw=raw
    )
    show(found, as_json, show_arena_trace)


@commands.command()
def votes(
    people: People = False,
    version: Version = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Print a board's votes as CSV that `arena rank` reads, or as JSON Lines."""
    from draftjury.api.arena import arena_votes
    from draftjury.audit.exports import write_csv, write_jsonl

    rows = arena_votes(
        options.records(project, bundle), voters=_voters(people), version=version, board=number
    )
    (write_jsonl if as_json else write_csv)(rows, sys.stdout)


@commands.command()
def invite(name: Name, project: Folder = HERE, as_json: AsJson = False) -> None:
    """Give a person a token to vote with."""
    from draftjury.api import arena_voting

    show(arena_voting.invite(draftjury.open_project(project), name), as_json, show_invitation)


@commands.command()
def reviewers(project: Folder = HERE, as_json: AsJson = False) -> None:
    """List the people who have been invited."""
    from draftjury.api import arena_voting

    show_all(arena_voting.list_reviewers(draftjury.open_project(project)), as_json, show_reviewers)


@commands.command()
def revoke(name: Name, project: Folder = HERE, as_json: AsJson = False) -> None:
    """Stop a person's token from working. Their votes so far still count."""
    from draftjury.api import arena_voting

    show(arena_voting.revoke(draftjury.open_project(project), name), as_json, show_reviewer)


@commands.command()
def quarantine(
    name: Name,
    reason: Annotated[str, Option("--message", "-m", metavar="REASON", help="Why.")],
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Keep all of a person's votes out of new boards."""
    from draftjury.api import arena_voting

    show(arena_voting.quarantine(draftjury.open_project(project), name, reason), as_json, show_reviewer)


@commands.command()
def release(name: Name, project: Folder = HERE, as_json: AsJson = False) -> None:
    """End a person's quarantine."""
    from draftjury.api import arena_voting

    show(arena_voting.release(draftjury.open_project(project), name), as_json, show_reviewer)

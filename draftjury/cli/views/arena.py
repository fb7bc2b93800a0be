"""A project's arena: its published board, its reviewers and its proposed briefs."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.cli.terminal import heading, say, table
from draftjury.cli.views.arena_board import show_arena_board
from draftjury.cli.views.board import show_failed
from draftjury.wording import counted, dollars

if TYPE_CHECKING:
    from draftjury.api.briefs import ProposedBriefs
    from draftjury.arena.reviewers import Invitation, Reviewer
    from draftjury.arena.snapshots import JudgeSpend, Snapshot
    from draftjury.scoring.board import Spend

VOTERS = {"models": "model judges", "people": "people"}


def show_snapshot(board: "Snapshot") -> None:
    published = board.published
    title = f"Arena board {published.number}, version {board.version}"
    say((title, "bold"), f" ({published.rubric}), from the votes of {VOTERS[board.voters]}")
    show_arena_board(board)
    if board.both_need_work:
        say(f"Votes that say both drafts need work: {board.both_need_work:,}.")
    if board.excluded:
        heading("Votes that are kept but do not count")
        reasons = Counter(each.reason for each in board.excluded).most_common()
        table(["Reason", ">Votes"], [(reason, f"{count:,}") for reason, count in reasons])
    show_failed(board.failed, "left out of the pairs")
    spend = [(f"judge {each.judge}", counted(each.calls, "call"), *_spent(each)) for each in board.judging]
    spend += [
        (f"writer {name}", counted(each.drafts, "draft"), *_spent(each))
        for name, each in board.writing.items()
    ]
    if spend:
        heading("Cost and time")
        table(["Who", ">Work", ">Cost", ">Seconds"], spend)
    print()
    say(("Root hash ", "dim"), published.root_hash)


def _spent(spend: "JudgeSpend | Spend") -> tuple[str, str]:
    return dollars(spend.cost), f"{spend.seconds:,.1f}"


def show_invitation(invitation: "Invitation") -> None:
    say(f"The token of {invitation.reviewer.name}, which is shown only this once: {invitation.token}")
    say(f"Start `draftjury serve`, and send them its address followed by /vote/{invitation.token}")


def show_reviewer(reviewer: "Reviewer") -> None:
    show_reviewers([reviewer])


def show_reviewers(reviewers: Sequence["Reviewer"]) -> None:
    if not reviewers:
        say("Nobody has been invited. Start with `draftjury arena invite NAME`.")
        return
    table(
        [">Reviewer", "Name", "Token", ">Votes", "Quarantined"],
        [
            (
                str(each.number),
                each.name,
                "revoked" if each.revoked else "valid",
                f"{each.votes:,}",
                each.reason or "-",
            )
            for each in reviewers
        ],
    )


def show_proposals(proposed: "ProposedBriefs") -> None:
    for each in proposed.briefs:
        say((each.name, "bold"), f" ({each.video_seconds} seconds)" if each.video_seconds else "")
        say(each.brief, indent=2)
        print()
    say(f"Cost: {dollars(proposed.report.cost)}. Edit or delete them in {proposed.folder}.")
    say(f"None counts until you approve it, as in: draftjury approve {shlex.quote(proposed.briefs[0].name)}")

"""An arena from anyone's vote table."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from draftjury.cli.options import AsJson
from draftjury.cli.terminal import show
from draftjury.cli.views.arena_board import show_arena_board

commands = Typer()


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
    project: Annotated[Path | None, Option(metavar="DIR", help="Use this project's arena settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a board from anyone's vote table. It needs no project."""
    from draftjury.api.votes import rank_arena

    board = rank_arena(
        table,
        prior=prior,
        ridge=ridge,
        both_orders=both_orders,
        cluster=cluster,
        refits=refits,
        seed=seed,
        top_k=top_k,
        project=project,
    )
    show(board, as_json, show_arena_board)

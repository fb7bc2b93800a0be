"""Judging pairs, and showing the arena."""

import typer

commands = typer.Typer(help="Rank writers from votes on pairs of drafts.", no_args_is_help=True)

"""How far to trust a board."""

import typer

commands = typer.Typer()

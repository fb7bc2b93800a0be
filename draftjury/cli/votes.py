"""An arena from anyone's vote table."""

import typer

commands = typer.Typer()

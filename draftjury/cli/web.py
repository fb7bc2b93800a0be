"""The static report and the local app."""

import typer

commands = typer.Typer()

"""Checking the providers."""

from typer import Exit, Typer

import draftjury
from draftjury.cli.options import HERE, AsJson, Folder
from draftjury.cli.terminal import show
from draftjury.views.doctor import diagnosis_view

commands = Typer()


@commands.command()
def doctor(project: Folder = HERE, as_json: AsJson = False) -> None:
    """Send each judge and writer one small request, and say what to fix."""
    from draftjury.api.doctor import diagnose

    diagnosis = diagnose(draftjury.open_project(project))
    show(diagnosis, as_json, diagnosis_view)
    if not diagnosis.ok:
        raise Exit(1)

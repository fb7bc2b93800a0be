"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import draftjury

if TYPE_CHECKING:
    from draftjury import Records

_LARGE_STORE = 30_000_000  # Bytes.

HERE = Path()
Folder = Annotated[Path, Option("--project", metavar="DIR", help="The project's folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
VersionOption = Annotated[
    int | None, Option(min=1, max=10**9, metavar="N", help="Use the last board of this version.")
]
BoardNumber = Annotated[
    int | None, Option("--board", min=1, max=10**9, metavar="N", help="Use the board with this number.")
]
Bundle = Annotated[Path | None, Option(metavar="FILE", help="Read this bundle instead of a project.")]
BudgetOption = Annotated[float | None, Option(min=0, metavar="USD", help="Never spend more than this.")]
Batch = Annotated[bool, Option("--batch", help="Use the providers' batch APIs: half price, up to a day.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the calls and their cost, and make none.")]
ScaleOption = Annotated[
    tuple[float, float] | None, Option(metavar="LO HI", help="The table's lowest and highest possible score.")
]


def records(project: Path, bundle: Path | None) -> "Records":
    return draftjury.open_bundle(bundle) if bundle else draftjury.open_project(project)


def head_start(module: str, project: Path, bundle: Path | None) -> None:
    """Start-up leaves the other cores idle. For a large store, they load their code meanwhile."""
    from draftjury.processes import Processes

    stores = [bundle] if bundle else project.glob("*.db")
    if any(store.is_file() and store.stat().st_size > _LARGE_STORE for store in stores):
        Processes().prepare(module)

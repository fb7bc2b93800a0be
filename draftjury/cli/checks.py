"""How far to trust a board."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import draftjury
from draftjury.cli import options
from draftjury.cli.options import (
    HERE,
    AsJson,
    BoardNumber,
    BudgetOption,
    Bundle,
    DryRun,
    Folder,
    ScaleOption,
    VersionOption,
)
from draftjury.cli.terminal import progress, show, tell
from draftjury.errors import InputError
from draftjury.views.checks import checks_view
from draftjury.views.people import trial_view
from draftjury.views.work import estimate_view
from draftjury.wording import counted, dollars

commands = Typer()
_FOR_TABLES = "With a score table"
Human = Annotated[
    list[Path] | None,
    Option(metavar="RATINGS.csv", help="People's ratings, or a sheet from `sample`. May be repeated."),
]
Metrics = Annotated[
    str | None,
    Option(metavar="A,B", help="The columns that are ratings, as for `rank`.", rich_help_panel=_FOR_TABLES),
]
HumanScale = Annotated[
    tuple[float, float] | None, Option(metavar="LO HI", help="The ratings' scale, if it is not --scale.")
]


@commands.command()
def check(
    table: Annotated[
        Path | None, Argument(metavar="[SCORES.csv]", help="Check this table, and not the project's board.")
    ] = None,
    human: Human = None,
    evidence: Annotated[
        list[Path] | None,
        Option(metavar="SHEET.csv", help="A marked sheet from `sample --evidence`. May be repeated."),
    ] = None,
    scale: ScaleOption = None,
    human_scale: HumanScale = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 on a warning too.")] = False,
    metrics: Metrics = None,
    labs: Annotated[
        Path | None, Option(metavar="FILE", help="Columns: name, lab.", rich_help_panel=_FOR_TABLES)
    ] = None,
    lengths: Annotated[
        Path | None,
        Option(metavar="FILE", help="Columns: task, writer, draft, words.", rich_help_panel=_FOR_TABLES),
    ] = None,
    weight: Annotated[
        list[str] | None, Option(metavar="METRIC=N", help="May be repeated.", rich_help_panel=_FOR_TABLES)
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="As for `rank`.", rich_help_panel=_FOR_TABLES)
    ] = None,
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Annotated[
        Path | None,
        Option(metavar="DIR", help="The project's folder. To a table it lends its rating settings."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show how far to trust a board: its verdict and tiers, its checks, and agreement with people."""
    human = [*(human or ()), *(evidence or ())]
    if human_scale and not human:
        raise InputError("--human-scale is the scale of people's ratings. Give them with --human.")
    if table:
        if version or number or bundle:
            raise InputError("Give either a score table, or a stored board's --version, --board or --bundle.")
        report = draftjury.check_table(
            table,
            scale=scale,
            human=human,
            human_scale=human_scale,
            metrics=metrics.split(",") if metrics else None,
            labs=labs,
            lengths=lengths,
            weights=dict(map(_weight, weight or ())),
            seed=seed,
            project=project,
        )
    else:
        if metrics or labs or lengths or weight or seed is not None or (scale and not human):
            raise InputError(
                "A stored board has its own scale, metrics, labs, lengths, weights and seed. "
                "Leave those options out, or give a score table."
            )
        records = options.records(project or HERE, bundle)
        report = draftjury.check_board(
            records, human=human, scale=human_scale or scale, version=version, board=number
        )
    show(report, as_json, checks_view)
    if not report.holds(strict=strict):
        raise Exit(1)


def _weight(given: str) -> tuple[str, float]:
    metric, _, value = given.rpartition("=")
    try:
        return metric, float(value)
    except ValueError:
        raise InputError(f'--weight "{given}" is not a metric and a number. Write it like voice=2.') from None


@commands.command()
def sample(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.csv", help="Write here, and not to the screen.")
    ] = None,
    size: Annotated[
        int | None, Option(min=1, metavar="N", help="Drafts in all. By default a tenth, and five a writer.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help='Ask for this metric only, or "overall". May be repeated.'),
    ] = None,
    evidence: Annotated[
        bool, Option("--evidence", help="Draw judges' quotes, to mark whether each supports its score.")
    ] = False,
    scale: Annotated[tuple[float, float], Option(metavar="LO HI", help="The lowest and best rating.")] = (
        1,
        5,
    ),
    seed: Annotated[int, Option(metavar="N", help="Another seed draws another sample.")] = 0,
    version: VersionOption = None,
    number: BoardNumber = None,
    bundle: Bundle = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Draw a blind random sample of drafts, as a sheet for people to rate."""
    if output and output.exists():
        raise InputError(f"{output} exists, and may hold ratings. Choose another name, or remove it.")
    if output and (as_json or output.suffix.lower() != ".csv"):
        raise InputError("The sheet that is saved is CSV. End its name with .csv, and leave out --json.")
    records = options.records(project, bundle)
    sheet = draftjury.sample(
        records,
        size=size,
        seed=seed,
        scale=scale,
        metrics=metric or (),
        evidence=evidence,
        version=version,
        board=number,
    )
    if output:
        with records.replacing(output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            sheet.write_csv(file)
    elif as_json:
        print(json.dumps(sheet.rows, indent=2))
    elif sys.stdout.isatty():
        raise InputError("The sheet is for a spreadsheet. Save it with -o sheet.csv.")
    else:
        sheet.write_csv(sys.stdout)
    if evidence:
        task = f"Drew {counted(len(sheet.rows), 'quote')}. Mark each yes or no, from the top down"
    else:
        task = (
            f"Drew {counted(len(sheet.rows), 'draft')}. Have each person rate a copy from the top down, "
            f"with {scale[1]:g} the best"
        )
    tell(
        f"{task}. Then run: draftjury check {'--evidence' if evidence else '--human'} {output or 'SHEET.csv'}"
    )
    if sheet.signed:
        tell(
            f"The writer's name is in the text of {counted(sheet.signed, 'draft')}. Look before you send it."
        )


@commands.command()
def trial(
    tables: Annotated[
        list[Path] | None,
        Argument(
            metavar="[BEFORE.csv AFTER.csv]", help="Compare two score tables, and not the project's settings."
        ),
    ] = None,
    human: Human = None,
    scale: ScaleOption = None,
    human_scale: HumanScale = None,
    metrics: Metrics = None,
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Try changed settings on the drafts that people rated, and see whether they agree better."""
    from draftjury.api import teaching

    if tables:
        if len(tables) != 2 or dry_run or budget is not None:
            raise InputError("Give two score tables, before and after. They need no --dry-run or --budget.")
        named = metrics.split(",") if metrics else None
        found = teaching.trial_tables(
            *tables, human=human or (), scale=scale, human_scale=human_scale, metrics=named
        )
        show(found, as_json, trial_view)
        return
    opened, files, scale = draftjury.open_project(project), human or (), human_scale or scale
    estimate = teaching.estimate_trial(opened, human=files, scale=scale)
    if dry_run:
        show(estimate, as_json, estimate_view)
        return
    tell(f"The trial takes {counted(estimate.calls, 'call')}; likely cost {dollars(estimate.cost)}.")
    with progress() as on_progress:
        found = teaching.trial(opened, human=files, scale=scale, budget=budget, on_progress=on_progress)
    show(found, as_json, trial_view)

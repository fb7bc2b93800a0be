"""Scoring new drafts, comparing revisions, and listing pieces."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import draftjury
from draftjury.cli.options import HERE, AsJson, BudgetOption, DryRun, Folder
from draftjury.cli.terminal import harmless, progress, show, show_all, tell
from draftjury.errors import DraftjuryError, InputError
from draftjury.views.editing import piece_view, pieces_view
from draftjury.views.scorecard import (
    comparison_view,
    house_sentence,
    scorecard_view,
    scorecards_view,
    spoken_lines,
)
from draftjury.views.work import estimate_view
from draftjury.wording import counted, dollars

if TYPE_CHECKING:
    from draftjury import Project, Scorecard
    from draftjury.api.project import DraftOptions
    from draftjury.api.scores import Opening, Order

commands = Typer()
TaskId = Annotated[str | None, Option(metavar="ID", help="One of the project's tasks.")]
# Lists, so that a second file is refused and does not silently replace the first.
Brief = Annotated[list[Path] | None, Option(metavar="FILE", help="What the draft was asked to do.")]
Research = Annotated[list[Path] | None, Option(metavar="FILE", help="The packet that settles facts.")]
Reference = Annotated[list[Path] | None, Option(metavar="FILE", help="A script in the wanted voice.")]
WordsOption = Annotated[int | None, Option(min=1, metavar="N", help="The target, in spoken words.")]
LayoutOption = Annotated[
    str | None, Option(metavar="NAME", help="How it is laid out, where the guess is wrong; prose counts all.")
]
PieceOption = Annotated[
    str | None, Option(metavar="NAME", help="The piece that it is a revision of. [default: the file's name]")
]
Meaning = Annotated[bool, Option("--meaning", help="Check claims with a local entailment model.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write it as one web page.")]
WithPrivate = Annotated[
    bool, Option("--with-private", help="Let the files that it writes quote the packet and the reference.")
]
AnyFolder = Annotated[Path | None, Option(metavar="DIR", help="The project's folder.")]

_HOUSE = "house"
_ENDINGS = {"--html": (".html", ".htm"), "--docx": (".docx",)}


@commands.command()
def score(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Drafts; - is standard input.")],
    task: TaskId = None,
    brief: Brief = None,
    research: Research = None,
    reference: Reference = None,
    words: WordsOption = None,
    piece: PieceOption = None,
    layout: LayoutOption = None,
    edits: Annotated[bool, Option("--edits", help="Also ask a language model for rewrites.")] = False,
    meaning: Meaning = False,
    gates: Annotated[
        bool, Option("--gates", help="Have a judge check the rubric's gates, as --fail-under does.")
    ] = False,
    spoken: Annotated[bool, Option("--spoken", help="Also show the text that counts as spoken.")] = False,
    html: Html = None,
    docx: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the draft with the findings as Word comments.")
    ] = None,
    with_private: WithPrivate = False,
    fail_under: Annotated[
        str | None,
        Option(metavar="SCORE|house", help="Exit 1 if a draft scores less, or breaks a rule or a gate."),
    ] = None,
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    project: AnyFolder = None,
    as_json: AsJson = False,
) -> None:
    """Score new drafts. Outside a project, this uses the offline rubric."""
    from draftjury.api.scores import Order, with_speech, without_project
    from draftjury.scoring.single import Unscored

    options = _options(task, brief, research, reference, words)
    options |= {"piece": piece, "layout": layout, "edits": edits, "meaning": meaning}
    options["gates"] = gates or fail_under is not None
    for option, path in {"--html": html, "--docx": docx}.items():
        if path and len(files) > 1:
            raise InputError(
                f"{option} writes one scorecard. Score one draft at a time, or use `draftjury compare`."
            )
        _check_output(option, path, files, options)
    opened, bar = _project(project, task), _bar(fail_under)
    order = Order(files, **options)
    if spoken:
        order, speeches = with_speech(_opening(opened, order), order)
        lines = [line for each in speeches for line in spoken_lines(*each)]
        (tell if as_json else print)(harmless("\n".join(lines)))
    if dry_run:
        _show_estimate(opened, order, as_json)
        return
    if bar == _HOUSE:
        _require_range(opened)
    with progress() as on_progress:
        results = (
            opened.score_each(order.drafts, budget=budget, on_progress=on_progress, **options)
            if opened
            else without_project(order)
        )
    cards = [each for each in results if not isinstance(each, Unscored)]
    if len(files) > 1:
        show_all(cards, as_json, scorecards_view)
    elif cards:
        try:
            show(cards[0], as_json, scorecard_view)
        finally:  # A pager may have closed the output.
            _write_outputs(cards[0], files[0], html, docx, with_private)
    errors = [each.error for each in results if isinstance(each, Unscored)]
    failures = [card.edits_failure for card in cards if card.edits_failure]
    failures += [reason for card in cards if bar is not None for reason in _short_of(card, bar)]
    _end(errors, failures, is_score_optional=spoken and bar is None and not (html or docx or as_json))


@commands.command()
def compare(
    old: Annotated[Path, Argument(metavar="OLD", help="The draft as it was.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Its revision.")],
    task: TaskId = None,
    brief: Brief = None,
    research: Research = None,
    reference: Reference = None,
    words: WordsOption = None,
    piece: PieceOption = None,
    layout: LayoutOption = None,
    meaning: Meaning = False,
    html: Html = None,
    with_private: WithPrivate = False,
    dry_run: DryRun = False,
    budget: BudgetOption = None,
    project: AnyFolder = None,
    as_json: AsJson = False,
) -> None:
    """Show what a revision changed, and whether the judges agree."""
    from draftjury.api.scores import Order, all_scored, without_project
    from draftjury.scoring.comparison import compare_cards

    options = _options(task, brief, research, reference, words)
    options |= {"piece": piece, "layout": layout, "meaning": meaning}
    _check_output("--html", html, [old, new], options)
    opened = _project(project, task)
    if dry_run:
        _show_estimate(opened, Order([old, new], **options), as_json)
        return
    with progress() as on_progress:
        comparison = (
            opened.compare(old, new, budget=budget, on_progress=on_progress, **options)
            if opened
            else compare_cards(*all_scored(without_project(Order([old, new], **options))))
        )
    show(comparison, as_json, comparison_view)
    if html:
        from draftjury.web.rendering import comparison_page

        _write(html, comparison_page(comparison, with_private=with_private).encode())


@commands.command()
def pieces(
    name: Annotated[str | None, Argument(metavar="[NAME]", show_default=False)] = None,
    project: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """List the pieces that were scored, or one's revisions."""
    opened = draftjury.open_project(project)
    if name is None:
        show_all(opened.pieces(), as_json, pieces_view)
    else:
        show(opened.piece(name), as_json, piece_view)


def _options(
    task: str | None,
    brief: list[Path] | None,
    research: list[Path] | None,
    reference: list[Path] | None,
    words: int | None,
) -> "DraftOptions":
    def one(option: str, paths: list[Path] | None, remedy: str = "") -> Path | None:
        if paths and paths[1:]:
            raise InputError(
                f"{option} takes one file, and was given {len(paths)}. Join them into one{remedy}."
            )
        return paths[0] if paths else None

    return {
        "task": task,
        "brief": one("--brief", brief),
        "research": one("--research", research),
        "reference": one(
            "--reference", reference, ", or make them a house with `draftjury init --from FOLDER`"
        ),
        "target_words": words,
    }


def _project(folder: Path | None, task: str | None) -> "Project | None":
    from draftjury.versions.config import enclosing_project

    return draftjury.open_project(folder or HERE) if folder or task or enclosing_project() else None


def _opening(project: "Project | None", order: "Order") -> "Opening":
    from draftjury.api.scores import no_project
    from draftjury.scoring.cohort import opened

    return opened(project.folder, project.location) if project else no_project(order)


def _show_estimate(project: "Project | None", order: "Order", as_json: bool) -> None:
    from draftjury.api.scores import estimate

    show(estimate(_opening(project, order), order), as_json, estimate_view)


def _bar(given: str | None) -> float | str | None:
    if given is None or given.lower() == _HOUSE:
        return given and _HOUSE
    try:
        bar = float(given)
    except ValueError:
        bar = math.nan
    if not 0 <= bar <= 100:
        raise InputError(f'--fail-under takes a score from 0 to 100, or "{_HOUSE}", and not "{given}".')
    return bar


def _require_range(project: "Project | None") -> None:
    """Before a draft is paid for."""
    from draftjury.api.starters import unpaid_house
    from draftjury.scoring.house import NO_HOUSE

    if project is None:
        raise InputError(NO_HOUSE)
    if owed := unpaid_house(project):
        raise InputError(
            f"There is no house range yet. `draftjury house` scores it in {counted(owed.calls, 'call')}; "
            f"likely cost {dollars(owed.cost)}."
        )
    project.score_house()


def _short_of(card: "Scorecard", bar: float | str) -> Iterator[str]:
    from draftjury.scoring.advice import broken_rules

    yield from (f"{card.name}: {problem}" for problem in broken_rules(card))
    if isinstance(bar, float):
        if card.score < bar:
            yield f"{card.name} scores {card.score:.2f}, which is under {bar:g}."
    elif card.house is None:
        yield f"{card.name} has no metric that compares with the published scripts."
    elif card.house.standing == "below":
        yield f"{card.name}: {house_sentence(card)}"


def _end(errors: Sequence[DraftjuryError], failures: Sequence[str], *, is_score_optional: bool) -> None:
    for message in dict.fromkeys([*map(str, errors), *failures]):
        tell(message)
    if any(isinstance(error, InputError) for error in errors):
        raise Exit(2)
    if failures or (errors and not is_score_optional):
        raise Exit(1)


def _check_output(option: str, path: Path | None, files: Sequence[Path], options: "DraftOptions") -> None:
    """Before anything is paid for."""
    if path is None:
        return
    if path.suffix.lower() not in _ENDINGS[option] or not path.parent.is_dir():
        raise InputError(
            f"Cannot write {path}. Give {option} a {_ENDINGS[option][0]} file in a folder that exists."
        )
    read = [each for each in (*files, *options.values()) if isinstance(each, Path) and each.exists()]
    if path.exists() and any(map(path.samefile, read)):
        raise InputError(f"{path} is one of the files to read. Give {option} another name.")


def _write_outputs(
    card: "Scorecard", file: Path, html: Path | None, docx: Path | None, with_private: bool
) -> None:
    if html:
        from draftjury.web.rendering import scorecard_page

        _write(html, scorecard_page(card, with_private=with_private).encode())
    if docx:
        from draftjury.editing.word import commented

        _write(
            docx, commented(card, file.read_bytes() if file.is_file() else None, with_private=with_private)
        )


def _write(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    tell(f"Wrote {path}.")

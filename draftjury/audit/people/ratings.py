"""Reading people's ratings: a filled-in blind sheet, or a score table that names its writers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from draftjury.audit.checks.sources import table_drafts
from draftjury.audit.people.sheet import SCALED_HEADING
from draftjury.datasets.model import DraftId
from draftjury.datasets.names import field_name
from draftjury.datasets.scores import SCORE_HEADER, Scale, read_numbers, read_scores
from draftjury.datasets.tables import Header, Table, read_table
from draftjury.errors import InputError


class Rating(NamedTuple):
    draft: DraftId | None
    """None for a code that no draft of this board has."""
    metric: str
    rater: str
    score: float
    """On the raters' own scale."""


@dataclass(frozen=True)
class Ratings:
    each: Sequence[Rating]
    scale: Scale
    notes: tuple[str, ...]


class _SheetOrTable(Header):
    def missing(self, row: Sequence[str]) -> list[str]:
        return [] if "code" in self.headings(row) else super().missing(row)


def read_ratings(paths: Sequence[Path], scale: Scale | None, codes: Mapping[str, DraftId]) -> Ratings:
    """In a file that names no rater, the file is the rater."""
    files = [_read(path, scale, codes) for path in paths]
    given: dict[tuple[DraftId | None, str, str], Path] = {}
    for path, file in zip(paths, files, strict=True):
        if file.scale != files[0].scale:
            raise InputError(f"{path} and {paths[0]} are rated on different scales. Check each by itself.")
        for draft, metric, rater, _ in file.each:
            if draft and (draft, metric, rater) in given:
                raise InputError(
                    f'{path}: "{rater}" rates the same draft on {metric} here and in '
                    f"{given[draft, metric, rater]}. Remove one rating, or name each rater."
                )
            given[draft, metric, rater] = path
    notes = dict.fromkeys(note for file in files for note in file.notes)
    return Ratings([each for file in files for each in file.each], files[0].scale, tuple(notes))


def _read(path: Path, scale: Scale | None, codes: Mapping[str, DraftId]) -> Ratings:
    table = read_table(path, _SheetOrTable(SCORE_HEADER.required, SCORE_HEADER.aliases))
    if "code" in table.columns and "writer" not in table.columns:
        if not codes:
            raise InputError(f"{path} is a blind sheet. Check it in the project that drew it, with no table.")
        return _from_sheet(table, str(path), scale, codes)
    scores = read_scores(path, scale)
    ids, draft = table_drafts(scores)
    low, high = scores.scale
    metrics, raters = (
        [field_name(name) for name in scores.metrics],
        [name or str(path) for name in scores.judges],
    )
    values = (low + scores.score * (high - low) / 100).round(9)
    columns = (each.tolist() for each in (draft, scores.metric, scores.judge, values))
    each = [
        Rating(ids[at], metrics[on], raters[by], value) for at, on, by, value in zip(*columns, strict=True)
    ]
    return Ratings(each, scores.scale, scores.notes)


def _from_sheet(table: Table, owner: str, scale: Scale | None, codes: Mapping[str, DraftId]) -> Ratings:
    columns = {heading: found for heading in table.columns if (found := SCALED_HEADING.fullmatch(heading))}
    scales = {(float(found[2]), float(found[3])) for found in columns.values()}
    if len(scales) != 1 or (scale and scale not in scales):
        raise InputError(
            f'{table.source}: the rating columns must all be headed like "voice (1 to 5)", with one scale. '
            "Restore the headings that `draftjury sample` wrote, and give no other scale."
        )
    scale = scales.pop()
    names = [cell.lower() for cell in _cells(table, "code")]
    raters = _raters(_cells(table, "judge"), owner)
    ratings, rated = [], set()
    for heading, found in columns.items():
        for row, score in _filled(table, heading, scale):
            if not names[row]:
                raise InputError(f"{table.place(row)}: this row has a rating and no code. Restore its code.")
            ratings.append(Rating(codes.get(names[row]), found[1], raters[row], score))
            rated.add(row)
    if not ratings:
        raise InputError(f"{table.source}: no rating is filled in yet. Rate some drafts first.")
    return Ratings(ratings, scale, tuple(_sheet_notes(table, len(rated), sum(map(bool, names)))))


def _cells(table: Table, heading: str) -> list[str]:
    column = table.columns.get(heading)
    return [column.values[code].strip() for code in column.codes] if column else [""] * len(table.lines)


def _raters(cells: list[str], owner: str) -> list[str]:
    """A name that was typed once, or in another letter case, is still one person's."""
    names = {cell.casefold() for cell in cells if cell}
    default = names.pop() if len(names) == 1 else owner
    return [cell.casefold() or default for cell in cells]


def _filled(table: Table, heading: str, scale: Scale) -> Iterator[tuple[int, float]]:
    scores = read_numbers(table, heading, scale, blanks=True)
    for row in np.flatnonzero(~np.isnan(scores)).tolist():
        if not scale[0] <= scores[row] <= scale[1]:
            raise InputError(
                f"{table.place(row)}: {scores[row]:g} is outside the scale of {scale[0]:g} to {scale[1]:g}. "
                "Correct it, or leave the cell blank."
            )
        yield row, float(scores[row])


def _sheet_notes(table: Table, rated: int, rows: int) -> Iterator[str]:
    if rated < rows:
        yield (
            f"{table.source}: {rows - rated:,} of {rows:,} rows are blank and count for nothing. The rest "
            "are still a random sample if they were rated in order, with none skipped for what it says."
        )

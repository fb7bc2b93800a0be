"""The blind sheet on which people rate a random sample of drafts, and reading their ratings back."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from draftjury.checks.panel import table_drafts
from draftjury.checks.rated import Scored, blind_code, in_turns, stored_ratings
from draftjury.datasets.model import DraftId
from draftjury.datasets.names import field_name
from draftjury.datasets.rows import write_csv
from draftjury.datasets.scores import SCORE_HEADER, Scale, read_numbers, read_scores
from draftjury.datasets.tables import Header, InputTable, Source, read_table
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Json
from draftjury.store.database import Database

# Excel's cell holds 32,767 units of UTF-16, and a character can take two.
_CELL = 16_000
_LEAST_PER_WRITER = 5
_SHARE = 10
_OVERALL = "overall"
_NOTE = "note"
_APP_SCALE = (1.0, 5.0)
SUPPORTS = "supports (yes or no)"
"""The heading that tells a sheet of quotes from one of drafts."""

SCALED_HEADING = re.compile(r"(.+?)_*\((\d+(?:\.\d+)?)_to_(\d+(?:\.\d+)?)\)")
"""A rating column's heading, after `field_name`."""


@dataclass(frozen=True)
class Sheet:
    """A blind sample of drafts for people to rate, or of quotes for them to mark."""

    rows: Sequence[Json]
    signed: int
    """Drafts whose own text holds their writer's name."""

    def write_csv(self, out: TextIO) -> None:
        # Without this mark, Excel reads UTF-8 as its local encoding.
        out.write("\ufeff")
        write_csv(self.rows, out)


def sample_sheet(
    database: Database, scored: Scored, size: int | None, seed: int, scale: Scale, metrics: Sequence[str]
) -> Sheet:
    """Equally many of each writer's drafts, in a shuffled order. A larger size holds the smaller sample."""
    codes = scored.on_offer
    size = size or max(len(codes) // _SHARE, _LEAST_PER_WRITER * len({draft.writer for draft in codes}))
    picked = sorted(in_turns(codes, seed)[:size], key=lambda draft: blind_code("order", seed, codes[draft]))
    texts = {draft: scored.text(database, draft) for draft in picked}
    briefs = {task: scored.brief(database, task) or task for task in {draft.task for draft in texts}}
    longest_brief, longest_text = (max(map(len, each.values())) for each in (briefs, texts))
    blanks = {f"{metric} ({scale[0]:g} to {scale[1]:g})": "" for metric in metrics}
    rows = [
        # The ratings come first, where no long text can push them out of sight.
        {"code": codes[draft], "rater": ""}
        | blanks
        | _cells("brief", briefs[draft.task], longest_brief)
        | _cells("text", text, longest_text)
        | {_NOTE: ""}
        for draft, text in texts.items()
    ]
    return Sheet(rows, count_signed(texts.items()))


def count_signed(texts: Iterable[tuple[DraftId, str]]) -> int:
    return sum(
        bool(re.search(rf"(?<!\w){re.escape(draft.writer)}(?!\w)", text, re.IGNORECASE))
        for draft, text in texts
    )


def asked_metrics(scored: Scored, wanted: Sequence[str] = ()) -> list[str]:
    """By default, the metrics that judges scored."""
    used = {name for entry in scored.entries if entry.scored for name in entry.scored.metrics}
    metrics = [metric for metric in scored.version.rubric.metrics if metric.name in used]
    known = {field_name(metric.name): metric.name for metric in metrics}
    known.setdefault(_OVERALL, _OVERALL)
    for name in wanted:
        if field_name(name) not in known:
            raise unknown_name("metric", name, "on this board", list(known.values()))
    judged = [metric.name for metric in metrics if metric.scored_by != "code"]
    return [known[field_name(name)] for name in wanted] or judged or [_OVERALL]


def _cells(heading: str, text: str, longest: int) -> dict[str, str]:
    return {
        f"{heading} {start // _CELL + 1}" if start else heading: text[start : start + _CELL]
        for start in range(0, max(longest, 1), _CELL)
    }


class Rating(NamedTuple):
    draft: DraftId | None
    """None for a code that no draft of this board has."""
    metric: str
    rater: str
    score: float
    """On the raters' own scale."""


class RatingNote(NamedTuple):
    """A rater's note."""

    draft: DraftId | None
    metric: str | None
    """None for one on the whole draft."""
    rater: str
    text: str


@dataclass(frozen=True)
class Ratings:
    each: Sequence[Rating]
    scale: Scale
    notes: tuple[str, ...]
    remarks: Sequence[RatingNote] = ()

    def without(self, drafts: Collection[DraftId], why: str) -> "Ratings":
        each = [rating for rating in self.each if rating.draft not in drafts]
        return replace(self, each=each, notes=(*self.notes, why)) if drafts else self


class _SheetOrTable(Header):
    def missing(self, row: Sequence[str]) -> list[str]:
        return [] if "code" in self.headings(row) else super().missing(row)


def read_sheet(path: Source) -> InputTable:
    aliases = {**SCORE_HEADER.aliases, **dict.fromkeys(("notes", "comment", "comments"), _NOTE)}
    return read_table(path, _SheetOrTable(SCORE_HEADER.required, aliases))


def with_app_ratings(database: Database, scored: Scored, ratings: Ratings | None) -> Ratings | None:
    """Those given in the app join those from files, on the files' scale."""
    stored = [each for each in stored_ratings(database) if each[0] in scored.by_code and each[2].levels]
    if not stored:
        return ratings
    ratings = ratings or Ratings((), _APP_SCALE, ())
    each = [
        Rating(
            scored.by_code[code],
            metric,
            f"{name} in the app",
            float(np.interp(level, _APP_SCALE, ratings.scale)),
        )
        for code, name, rating in stored
        for metric, level in rating.levels.items()
    ]
    remarks = [
        RatingNote(scored.by_code[code], None, name, rating.note)
        for code, name, rating in stored
        if rating.note
    ]
    notes = ["The ratings that were given in the app count too."] * bool(ratings.each)
    return Ratings(
        [*ratings.each, *each], ratings.scale, (*ratings.notes, *notes), [*ratings.remarks, *remarks]
    )


def read_ratings(paths: Sequence[Source], scale: Scale | None, codes: Mapping[str, DraftId]) -> Ratings:
    """In a file that names no rater, the file is the rater."""
    files = [_read(path, scale, codes) for path in paths]
    given: dict[tuple[DraftId | None, str, str], Source] = {}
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
    remarks = [each for file in files for each in file.remarks]
    return Ratings([each for file in files for each in file.each], files[0].scale, tuple(notes), remarks)


def _read(path: Source, scale: Scale | None, codes: Mapping[str, DraftId]) -> Ratings:
    table = read_sheet(path)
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
    named = zip(*(cells_of(table, name) for name in ("task", "writer", "draft")), strict=True)
    noted = [DraftId(task, writer, number or "1") for task, writer, number in named]
    return Ratings(each, scores.scale, scores.notes, _remarks(table, noted))


def _remarks(table: InputTable, drafts: Sequence[DraftId | None]) -> list[RatingNote]:
    cells = zip(drafts, *(cells_of(table, name) for name in ("metric", "judge", _NOTE)), strict=True)
    return [
        RatingNote(draft, field_name(metric) or None, rater or Path(table.source).stem, note)
        for draft, metric, rater, note in cells
        if note
    ]


def _from_sheet(table: InputTable, owner: str, scale: Scale | None, codes: Mapping[str, DraftId]) -> Ratings:
    columns = {heading: found for heading in table.columns if (found := SCALED_HEADING.fullmatch(heading))}
    scales = {(float(found[2]), float(found[3])) for found in columns.values()}
    if len(scales) != 1 or (scale and scale not in scales):
        raise InputError(
            f'{table.source}: the rating columns must all be headed like "voice (1 to 5)", with one scale. '
            "Restore the headings that `draftjury sample` wrote, and give no other scale."
        )
    scale = scales.pop()
    names = [cell.lower() for cell in cells_of(table, "code")]
    raters = _raters(cells_of(table, "judge"), owner)
    ratings, rated = [], set()
    for heading, found in columns.items():
        for row, score in _filled(table, heading, scale):
            if not names[row]:
                raise InputError(f"{table.place(row)}: this row has a rating and no code. Restore its code.")
            ratings.append(Rating(codes.get(names[row]), found[1], raters[row], score))
            rated.add(row)
    if not ratings:
        raise InputError(f"{table.source}: no rating is filled in yet. Rate some drafts first.")
    notes = tuple(_sheet_notes(table, len(rated), sum(map(bool, names))))
    return Ratings(ratings, scale, notes, _remarks(table, [codes.get(name) for name in names]))


def cells_of(table: InputTable, heading: str) -> list[str]:
    column = table.columns.get(heading)
    return [column.values[code].strip() for code in column.codes] if column else [""] * len(table.lines)


def _raters(cells: list[str], owner: str) -> list[str]:
    """A name that was typed once, or in another letter case, is still one person's."""
    names = {cell.casefold() for cell in cells if cell}
    default = names.pop() if len(names) == 1 else owner
    return [cell.casefold() or default for cell in cells]


def _filled(table: InputTable, heading: str, scale: Scale) -> Iterator[tuple[int, float]]:
    scores = read_numbers(table, heading, scale, blanks=True)
    for row in np.flatnonzero(~np.isnan(scores)).tolist():
        if not scale[0] <= scores[row] <= scale[1]:
            raise InputError(
                f"{table.place(row)}: {scores[row]:g} is outside the scale of {scale[0]:g} to {scale[1]:g}. "
                "Correct it, or leave the cell blank."
            )
        yield row, float(scores[row])


def _sheet_notes(table: InputTable, rated: int, rows: int) -> Iterator[str]:
    if rated < rows:
        yield (
            f"{table.source}: {rows - rated:,} of {rows:,} rows are blank and count for nothing. The rest "
            "are still a random sample if they were rated in order, with none skipped for what it says."
        )

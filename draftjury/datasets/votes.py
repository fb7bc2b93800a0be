"""Vote tables, `task,a,b,winner,judge` or Chatbot Arena's, as columns so that millions fit in memory."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, get_args

import numpy as np

from draftjury.datasets.files import check_writers
from draftjury.datasets.model import Vote, Winner
from draftjury.datasets.names import as_count, check_spelling, clean_name, draft_label, from_spreadsheet
from draftjury.datasets.tables import Codes, Column, Header, InputTable, Source, judge_model, read_table
from draftjury.errors import InputError

A, B, TIE, NEITHER = range(4)
WINNERS: tuple[Winner, ...] = get_args(Winner)
UNKNOWN = -1
REASON_SEPARATOR = "\n"

Read = TypeVar("Read")

_OF_A_SIDE = {"draft": "draft", "lab": "lab", "words": "words", "length": "words", "passed": "passed"}
_HEADER = Header(
    required=("a", "b", "winner"),
    aliases={
        **{f"{name}_{side}": side for name in ("model", "writer") for side in "ab"},
        "left": "a",
        "right": "b",
        "model_1": "a",
        "model_2": "b",
        **dict.fromkeys(("verdict", "vote", "winner_model_a", "winner_a", "g1_winner"), "winner"),
        "winner_model_b": "winner_b",
        **dict.fromkeys(("task_id", "task_name", "question_id", "prompt_id"), "task"),
        **{
            name + suffix: "judge"
            for name in ("judge", "voter", "reviewer", "rater", "annotator", "worker", "user")
            for suffix in ("", "_id", "_name")
        },
        "mode": "category",
        "reason": "reasons",
        **{
            spelling: f"{name}_{side}"
            for alias, name in _OF_A_SIDE.items()
            for side in "ab"
            for spelling in (f"{alias}_{side}", f"{side}_{alias}")
        },
    },
)
_READ = {*_HEADER.aliases.values(), "winner_tie", "winner_a", "winner_model_a", "judge_lab", "person"}
_READ |= {"g2_winner", "turn"}
_VERDICTS = {
    **dict.fromkeys(("a", "modela", "model1", "writera", "drafta", "left"), A),
    **dict.fromkeys(("b", "modelb", "model2", "writerb", "draftb", "right"), B),
    # Chatbot Arena rates "both bad" as a tie, and so does a person's flag that both drafts need work.
    **dict.fromkeys(("tie", "draw", "tiebothbad", "bothbad", "tieinconsistent"), TIE),
    "neither": NEITHER,
}
_TRUTHS = {
    **dict.fromkeys(("1", "true", "yes", "y", "pass", "passed"), 1),
    **dict.fromkeys(("0", "false", "no", "n", "fail", "failed"), 0),
    "": UNKNOWN,
}


@dataclass(frozen=True, eq=False)
class VoteTable:
    """The fields of `Vote`. Those of the two sides have two rows, the side shown first on top.

    A column's values are sorted and start with "", which stands for a name that is not known, so codes do not
    depend on the order of the votes. Numbers and truths that are not known are UNKNOWN.
    """

    writer: Column
    draft: Column
    lab: Column
    words: Codes
    passed: Codes
    winner: Codes
    task: Column
    category: Column
    judge: Column
    judge_lab: Column
    person: Codes
    reasons: Column
    notes: tuple[str, ...] = ()


def sorted_column(*sides: Column) -> Column:
    """One column, or two that share their values."""
    values = sorted({""}.union(*(side.values for side in sides)))
    place = {value: code for code, value in enumerate(values)}
    codes = [np.array([place[value] for value in side.values], np.int32)[side.codes] for side in sides]
    return Column(tuple(values), codes[0] if len(sides) == 1 else np.stack(codes))


def vote_table(votes: Iterable[Vote]) -> VoteTable:
    listed = list(votes)
    sides = [vote.a for vote in listed], [vote.b for vote in listed]
    return VoteTable(
        writer=_coded_names(*([side.writer for side in each] for each in sides)),
        draft=_coded_names(*([side.draft for side in each] for each in sides)),
        lab=_coded_names(*([side.lab for side in each] for each in sides)),
        words=np.stack([_number_column([side.words for side in each]) for each in sides]),
        passed=np.stack([_number_column([side.passed for side in each]) for each in sides]),
        winner=_number_column([WINNERS.index(vote.winner) for vote in listed]),
        task=_coded_names([vote.task for vote in listed]),
        category=_coded_names([vote.category for vote in listed]),
        judge=_coded_names([vote.judge for vote in listed]),
        judge_lab=_coded_names([vote.judge_lab for vote in listed]),
        person=_number_column([vote.person for vote in listed]),
        reasons=_coded_names([REASON_SEPARATOR.join(vote.reasons) for vote in listed]),
    )


def _coded_names(*sides: Sequence[str | None]) -> Column:
    return sorted_column(
        *(Column(tuple(name or "" for name in side), np.arange(len(side), dtype=np.int32)) for side in sides)
    )


def _number_column(values: Sequence[int | None]) -> Codes:
    return np.array([UNKNOWN if value is None else value for value in values], np.int32)


def read_votes(path: Source) -> VoteTable:
    unread: list[str] = []

    def wanted(headings: list[str]) -> set[str]:
        unread.extend(sorted(set(headings) - _READ - {""}))
        return _READ

    table, notes = _from_mt_bench(read_table(path, _HEADER, wanted))
    writer = _writers(table)
    winner, on_winners = _winners(table, writer)
    notes += on_winners
    if unread:
        notes += (f"Columns not read: {', '.join(unread)}.",)
    return VoteTable(
        writer=writer,
        draft=_names(table, "draft_a", "draft_b"),
        lab=_names(table, "lab_a", "lab_b"),
        words=np.stack([_numbers(table, f"words_{side}", _count) for side in "ab"]),
        passed=np.stack([_numbers(table, f"passed_{side}", _truth) for side in "ab"]),
        winner=winner,
        task=_spelt_alike(_names(table, "task"), "task", table),
        category=_spelt_alike(_names(table, "category"), "category name", table),
        judge=_spelt_alike(_names(table, "judge"), "judge", table),
        judge_lab=_names(table, "judge_lab"),
        person=_numbers(table, "person", _truth),
        reasons=_reasons(table),
        notes=notes,
    )


def _from_mt_bench(table: InputTable) -> tuple[InputTable, tuple[str, ...]]:
    """Its files judge each turn apart, and hold a pair's verdicts in both orders on one row."""
    columns = dict(table.columns)
    if "turn" in columns:
        columns = dict.fromkeys(("draft_a", "draft_b"), columns["turn"]) | columns
    if "judge" in columns:
        columns["judge"] = columns["judge"].mapped(judge_model)
    table = replace(table, columns=columns)
    if "g2_winner" not in columns:
        return table, ()
    failed = columns["winner"].holds("error") | columns["g2_winner"].holds("error")
    table = table.without(failed)
    first = table.columns
    other = {"a": "b", "b": "a", "model_1": "model_2", "model_2": "model_1"}
    second = {name: first.get(re.sub(r"(?<![^_])[ab]$", lambda side: other[side[0]], name)) for name in first}
    second["winner"] = first["g2_winner"].mapped(lambda cell: other.get(cell.strip().lower(), cell))
    both = {name: column + (second[name] or column) for name, column in first.items()}
    notes = (f"Pairs left out because the judge failed: {failed.sum():,}.",) if failed.any() else ()
    return replace(table, columns=both, lines=np.tile(table.lines, 2)), notes


def _column(table: InputTable, heading: str) -> Column:
    return table.columns.get(heading) or Column(("",), np.zeros(len(table.lines), np.int32))


def _each_value(table: InputTable, heading: str, read: Callable[[str, str], Read]) -> list[Read]:
    """Read each distinct cell once. Its line is looked up only if it is wrong."""
    column, values = _column(table, heading), []
    for code, cell in enumerate(column.values):
        try:
            text = from_spreadsheet(cell) if table.from_a_spreadsheet else cell
            values.append(read(text.strip(), f'column "{heading}"'))
        except InputError as error:
            raise InputError(f"{table.place((column.codes == code).argmax())}, {error}") from None
    return values


def _names(table: InputTable, *headings: str) -> Column:
    read = _draft if headings[0] == "draft_a" else _name
    return sorted_column(
        *(replace(_column(table, each), values=tuple(_each_value(table, each, read))) for each in headings)
    )


def _numbers(table: InputTable, heading: str, read: Callable[[str, str], int]) -> Codes:
    return np.array(_each_value(table, heading, read), np.int32)[_column(table, heading).codes]


def _name(cell: str, place: str) -> str:
    return cell and clean_name(cell, "name", place)


def _draft(cell: str, place: str) -> str:
    return cell and draft_label(cell, place)


def _count(cell: str, place: str) -> int:
    if (count := as_count(cell)) is not None:
        return count
    if cell:
        raise InputError(f"{place}: {cell[:40]!r} is not a count. Write a whole number, or leave it blank.")
    return UNKNOWN


def _truth(cell: str, place: str) -> int:
    if (truth := _TRUTHS.get(re.sub(r"(?<=[01])(?:[.,]0+)?(?:e\+?0+)?\Z", "", cell.lower()))) is None:
        raise InputError(f"{place}: {cell[:40]!r} is neither true nor false. Write 1 or 0.")
    return truth


def _reasons(table: InputTable) -> Column:
    column = _column(table, "reasons")
    lists = (filter(None, map(str.strip, re.split(r"[;|\n]", cell))) for cell in column.values)
    return sorted_column(replace(column, values=tuple(map(REASON_SEPARATOR.join, lists))))


def _writers(table: InputTable) -> Column:
    writer = _names(table, "a", "b")
    if (blank := (writer.codes == 0).any(axis=0)).any():
        raise InputError(f"{table.place(blank.argmax())}: a writer is missing. Name both, or remove the row.")
    check_writers(len(writer.values) - 1, table.source)
    return _spelt_alike(writer, "writer", table)


def _spelt_alike(column: Column, what: str, table: InputTable) -> Column:
    known: dict[str, str] = {}
    for name in column.values[1:]:
        check_spelling(name, known, table.source, what)
    return column


def _winners(table: InputTable, writer: Column) -> tuple[Codes, tuple[str, ...]]:
    """A cell names a side or a writer. Where it could be either, the rest of the column decides."""
    if "winner_b" in table.columns and not {"winner_a", "winner_model_a"} & set(table.columns):
        return _marked_winners(table), ()
    column = _names(table, "winner")
    words = [re.sub(r"[\s_()-]+", "", cell.lower()) for cell in column.values]
    by_side = np.array([_VERDICTS.get(word, UNKNOWN) for word in words], np.int32)[column.codes]
    codes = {name.lower(): code for code, name in enumerate(writer.values)}
    named = np.array([codes.get(cell.lower(), UNKNOWN) for cell in column.values])[column.codes]
    by_name = np.select([*(named == writer.codes), named == UNKNOWN], [A, B, by_side], UNKNOWN).astype(
        np.int32
    )
    if (by_side == UNKNOWN).any():
        _check_winners(table, column, by_name)
        return by_name, ()
    notes = []
    if (by_name != UNKNOWN).all() and (differ := by_name != by_side).any():
        if not set(column.values) <= {"", "a", "b", "tie", "neither"}:
            row = differ.argmax()
            raise InputError(
                f"{table.place(row)}: the winner {column.values[column.codes[row]]!r} could be a column or "
                "the writer of that name. Write model_a or model_b, or rename the writers."
            )
        notes.append('The winners "a" and "b" were read as the columns, not as the writers of those names.')
    if any("bothbad" in word for word in words):
        notes.append('"Both bad" counts as a tie.')
    return by_side, tuple(notes)


def _check_winners(table: InputTable, column: Column, winners: Codes) -> None:
    if (unread := winners == UNKNOWN).any():
        cell = column.values[column.codes[unread.argmax()]]
        raise InputError(
            f"{table.place(unread.argmax())}: the winner is {repr(cell[:40]) if cell else 'blank'}. "
            "Write a, b, tie, neither or the name of one of the row's writers, or remove the row."
        )


def _marked_winners(table: InputTable) -> Codes:
    marks = np.stack([_numbers(table, name, _truth) == 1 for name in ("winner", "winner_b", "winner_tie")])
    if (wrong := marks.sum(axis=0) != 1).any():
        raise InputError(
            f"{table.place(wrong.argmax())}: exactly one of winner_model_a, winner_model_b and winner_tie "
            "must be 1. Correct the row."
        )
    return np.select(list(marks), [A, B, TIE]).astype(np.int32)

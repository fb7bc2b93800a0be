"""What the public may see of a project, and the bundle that holds only that."""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, filterfalse
from typing import Any, TypeVar

from pydantic import BaseModel

from draftjury.datasets.model import natural_order
from draftjury.frozen import Json
from draftjury.hashing import hash_text
from draftjury.scoring.history import StoredBoard, board_entries, board_row, load_version, read_board
from draftjury.scoring.inputs import StoredTask, assign_all, own_words, unexplained
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, BoardRow, FailureRow, SnapshotRow, VersionRow
from draftjury.store.texts import texts_among
from draftjury.versions.changes import Change
from draftjury.versions.config import PublishSettings
from draftjury.versions.version import Seat, Version

Shown = TypeVar("Shown", bound=BaseModel)
WITHHELD_WORDING = "Not published."
_PUBLIC_SETTINGS = ("name", "provider", "model", "kind", "lab", "effort", "meaning")
_PROSE = {"note", "notes", "reason", "sentence", "label", "title", "finding", "stale", "worst", "next_step"}
_QUOTING_LAYERS = ("format", "generation")
_TEXTS_PER_QUERY = 200
_SMALL_NUMBER = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,2})?")


def canary(database: Database) -> str:
    """From the project's first call or version, which no other project shares and nothing ever changes."""
    link = queries.first_link(database, AttemptRow, VersionRow) or hash_text(
        str(database.connection.engine.url)
    )
    return f"BENCHMARK DATA: DO NOT TRAIN ON THIS. draftjury canary {uuid.UUID(link[:32])}"


def has_private_context(version: Version, task: StoredTask, settings: PublishSettings) -> bool:
    """Whether judges saw anything that the public may not, and so might repeat it in their explanations."""
    is_all_shown = settings.rubric and settings.briefs and settings.drafts
    return bool(task.research or task.reference or version.style_guide) or not is_all_shown


def public_version(version: Version, settings: PublishSettings) -> Version:
    """Without the style guide, the judges' addresses and options, or any wording that is kept back."""
    seats = (
        Seat(
            name=seat.name,
            kind=seat.kind,
            identity={
                name: seat.identity[name] for name in (*_PUBLIC_SETTINGS, "prompt") if name in seat.identity
            },
            settings={name: seat.settings[name] for name in _PUBLIC_SETTINGS if name in seat.settings},
            reader=seat.reader,
            true_keys=(seat.hash, seat.arena_hash),
        )
        for seat in version.panel
    )
    rubric, generation = version.rubric, version.generation
    if not settings.rubric:
        levels = tuple(f"Level {level}." for level in range(1, 6))
        unworded = {"rewards": WITHHELD_WORDING, "levels": levels, "examples": ()}
        hidden = {
            "description": "",
            "metrics": tuple(each.model_copy(update=unworded) for each in rubric.metrics),
            "gates": tuple(each.model_copy(update={"rule": WITHHELD_WORDING}) for each in rubric.gates),
        }
        rubric, generation = (
            rubric.model_copy(update=hidden),
            generation.model_copy(update={"prompt": WITHHELD_WORDING}),
        )
    # An example may be a passage of any draft, a private one included.
    plain = tuple(each.model_copy(update={"examples": ()}) for each in rubric.metrics)
    return version.changed(
        style_guide=version.style_guide and WITHHELD_WORDING,
        panel=tuple(seats),
        rubric=rubric.model_copy(update={"metrics": plain}),
        generation=generation,
    )


def public_change(change: Change, settings: PublishSettings) -> Change:
    """Short settings are quoted in a change, such as a banned phrase or the writers' prompt."""
    if (settings.rubric and settings.briefs) or change.layer not in _QUOTING_LAYERS:
        return change
    return change.model_copy(update={"what": f"The {change.layer} settings change."})


@dataclass(frozen=True)
class TaskNames:
    """What the public calls each task: its name, or else a number and its category."""

    public: Mapping[str, str]
    """Empty where the names are shown."""

    @classmethod
    def of(cls, tasks: Mapping[str, StoredTask], settings: PublishSettings) -> "TaskNames":
        if settings.task_names:
            return cls({})
        # A small number gives no subject away, and in a sentence it cannot be told from a figure.
        numbers = {name: name for name in tasks if _SMALL_NUMBER.fullmatch(name)}
        free = (str(number) for number in count(1) if str(number) not in tasks)
        # The order of the other names would give some of them away.
        numbers |= zip(sorted(tasks.keys() - numbers.keys(), key=hash_text), free, strict=False)
        categories = {name: f" ({task.category})" * bool(task.category) for name, task in tasks.items()}
        return cls({name: f"task {number}{categories[name]}" for name, number in numbers.items()})

    def __getitem__(self, name: str) -> str:
        return self.public.get(name, name)

    def true_name(self, shown: str) -> str:
        return next((name for name, public in self.public.items() if public == shown), shown)

    def in_prose(self, sentence: str) -> str:
        return self._pattern.sub(lambda found: self[found[0]], sentence) if self.public else sentence

    def within(self, result: Shown) -> Shown:
        return type(result).model_validate(self._renamed(result.model_dump(), "")) if self.public else result

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        hidden = filterfalse(_SMALL_NUMBER.fullmatch, self.public)
        names = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
        return re.compile(rf"(?<![\w-])(?:{names or '(?!)'})(?![\w-])")

    def _renamed(self, value: Any, name: str) -> Any:
        if isinstance(value, dict):
            renamed = {
                self[key] if name == "tasks" else key: self._renamed(each, key) for key, each in value.items()
            }
            return (
                dict(sorted(renamed.items(), key=lambda each: natural_order(each[0])))
                if name == "tasks"
                else renamed
            )
        if isinstance(value, tuple | list):
            return [self._renamed(each, name) for each in value]
        if not isinstance(value, str):
            return value
        return self[value] if name in ("task", "id") else self.in_prose(value) if name in _PROSE else value


def model_words(database: Database) -> dict[str, str]:
    """Each recorded reason that quotes a model or its server, as it reads without them. Longest first."""
    reasons = sorted(set(queries.column(database, FailureRow, "reason")), key=len, reverse=True)
    return {reason: own for reason in reasons if (own := own_words(reason)) != reason}


@dataclass
class PublicBundle:
    """Chooses what a default bundle keeps: the boards with their scores and quotes, and the newest drafts."""

    database: Database
    settings: PublishSettings
    kept: dict[str, set[object]] = field(default_factory=lambda: defaultdict(set))
    """By table, the values of `_CHOSEN_BY` that are kept."""
    drafts: dict[str, bool] = field(default_factory=dict)
    """By hash, with whether the text is shown."""
    _true_keys: dict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def is_public(self, row: BoardRow | SnapshotRow) -> bool:
        """A board of format 0001 may quote a model's refusal, and its hashes allow no redaction."""
        return not any(words in row.content or words in row.inputs for words in self._model_words)

    @cached_property
    def _model_words(self) -> list[str]:
        return [json.dumps(reason, ensure_ascii=False)[1:-1] for reason in model_words(self.database)]

    def version(self, number: int) -> Version:
        return public_version(load_version(self.database, number), self.settings)

    def keep_key(self, version: int, public: str, true: str) -> None:
        self._true_keys[version][public] = true

    def keep_draft(self, text: str, *, is_shown: bool) -> None:
        self.drafts[text] = self.drafts.get(text, False) or (is_shown and self.settings.drafts)

    def add_boards(self) -> None:
        numbers = queries.column(self.database, BoardRow, "number")
        for number in numbers:
            if self.is_public(row := board_row(self.database, number=number)):
                self._add_board(read_board(self.database, row), is_newest=number == numbers[-1])

    def _add_board(self, stored: StoredBoard, *, is_newest: bool) -> None:
        self.kept["boards"].add(stored.number)
        assignments = assign_all(stored.version, stored.inputs.tasks)
        for name, public in assign_all(self.version(stored.version_number), stored.inputs.tasks).items():
            self.keep_key(stored.version_number, public.context, assignments[name].context)
        for entry in (each for each in board_entries(self.database, stored.number) if each.text):
            text, assignment = str(entry.text), assignments[entry.id.task]
            self.keep_draft(text, is_shown=is_newest and entry.scored is not None)
            if entry.scored:
                self.kept["judgments"].update(assignment.reading_keys(text).values())
                self.kept["measurements"].add(assignment.measurement_key(text))

    def redact(self, kind: str, row: Json) -> Json | None:
        if kind == "versions":
            return row | {"content": self._stored_version(row["number"])}
        if kind == "calibrations":
            return row
        table, column = _CHOSEN_BY.get(kind, ("", "seq"))
        if row[column] not in self.kept[table]:
            return None
        return row | _REDACTIONS[kind](row) if kind in _REDACTIONS else row

    def texts(self) -> Iterator[tuple[str, str | None]]:
        from draftjury.text.markup import blank_hidden

        names = sorted(self.drafts)
        for start in range(0, len(names), _TEXTS_PER_QUERY):
            some = names[start : start + _TEXTS_PER_QUERY]
            bodies = texts_among(self.database, [name for name in some if self.drafts[name]])
            yield from ((name, blank_hidden(bodies[name]) if name in bodies else None) for name in some)

    def _stored_version(self, number: int) -> str:
        true, public = load_version(self.database, number), self.version(number)
        known = {public.hash: true.hash, public.calibration_key: true.calibration_key}
        return public.changed(true_keys=self._true_keys[number] | known).model_dump_json()


def _without_copied_spans(row: Json) -> Json:
    """They would spell out the reference."""
    measured = json.loads(row["content"])
    return {
        "content": json.dumps(
            measured | {"copied": measured["copied"] and measured["copied"] | {"spans": []}}
        )
    }


_CHOSEN_BY = {
    "boards": ("boards", "number"),
    "entries": ("boards", "board"),
    "judgments": ("judgments", "job"),
    "measurements": ("measurements", "key"),
    "snapshots": ("snapshots", "number"),
    "verdicts": ("verdicts", "job"),
    "reviewers": ("reviewers", "number"),
    "ballots": ("ballots", "id"),
    "showings": ("ballots", "ballot"),
    "choices": ("ballots", "ballot"),
}
"""Any other kind of record is withheld whole."""
_REDACTIONS: dict[str, Callable[[Json], Json]] = {
    "judgments": lambda row: {"answers": unexplained(row["answers"])},
    "verdicts": lambda row: {"content": unexplained(row["content"])},
    "measurements": _without_copied_spans,
    "reviewers": lambda row: {"name": "", "reason": None, "token_hash": row["token_hash"] and "withheld"},
}

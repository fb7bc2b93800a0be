"""Pieces and their revisions: every kept score belongs to one.

A revision's row holds only hashes of its piece's name and its details, so that a bundle withholds both.
"""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath
from unicodedata import normalize

from rapidfuzz.fuzz import ratio

from draftjury.datasets.model import DraftId
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Frozen
from draftjury.hashing import hash_text
from draftjury.judges.protocol import Claim
from draftjury.metrics.overlap import runs
from draftjury.scoring.advice import Finding, findings
from draftjury.scoring.combine import Lines, Marks, as_lines
from draftjury.scoring.comparison import ScoreChange, compare_cards, has_same_words
from draftjury.scoring.evidence import ScoredDraft, load_marks, single_score, single_scorecard
from draftjury.scoring.history import frozen_lines, load_version, now, settled_version
from draftjury.scoring.inputs import DraftScore, Entry, Inputs, StoredTask, assign_all, entry_order
from draftjury.scoring.scorecard import Edit, GateCheck, HousePlace, HouseStanding, Scorecard
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, Record, RevisionRow, ScoreRow, VersionRow
from draftjury.store.texts import Texts, load_text, save_texts, text_or_none
from draftjury.versions.version import Version

PASTED, PIPED = "the draft", "standard input"
NO_PIECES = "There are no pieces yet. `draftjury score FILE` starts one."
_NAME_WORDS, _NAME_LETTERS = 6, 60
# A flagged passage that is this like the old one, out of 100, has the same fault in other words.
_ALIKE = 60
# Two texts that share less of their long runs of words than this are two scripts.
_SAME_PIECE = 0.2


class Extras(Frozen):
    """What a scorecard showed besides its score."""

    house: HouseStanding | None = None
    gates: tuple[GateCheck, ...] = ()
    claims: tuple[Claim, ...] = ()
    edits: tuple[Edit, ...] = ()
    edits_failure: str | None = None


class RevisionDetails(Frozen):
    revision: int = 0
    extras: Extras = Extras()
    notes: tuple[str, ...] = ()
    has_house_voice: bool = False
    """Its reference was the house's, and not its task's own."""
    original: str | None = None
    """The hash of its Word file, in base64."""


@dataclass(frozen=True)
class KeptRevision:
    piece: str
    number: int
    """Of its score."""
    scored_at: str
    details: RevisionDetails
    seq: int


class PieceSummary(Frozen):
    """A piece, as its last revision stands."""

    name: str
    revisions: int
    score: float
    scored_at: str
    standing: HousePlace | None
    number: int
    """Of the score, for `trace --score`."""


class PieceRevision(Frozen):
    revision: int
    score: float
    scored_at: str
    number: int
    name: str
    """Of its file."""
    task: str
    version: int | None
    provisional: bool
    standing: HousePlace | None
    findings: int
    change: ScoreChange | None
    """From the revision before."""
    not_compared: str | None
    """Why a later revision has no `change`."""
    fixed: tuple[Finding, ...]
    """The findings of the revision before that this one mends."""


class Piece(Frozen):
    """A piece's revisions, oldest first."""

    name: str
    revisions: tuple[PieceRevision, ...]


def piece_name(file: str, text: str) -> str:
    """The file's name without its ending. Unrelated texts that had no file must not become one piece."""
    from draftjury.text.markup import without_hidden
    from draftjury.text.words import words

    if file in (PASTED, PIPED):
        opening = without_hidden(text).lstrip()[:1000]
        return (
            " ".join(opening[start:end] for start, end in words(opening)[:_NAME_WORDS])[:_NAME_LETTERS]
            or file
        )
    return normalize("NFC", PureWindowsPath(file).stem or file)


def piece_for(database: Database, draft: ScoredDraft, text: str) -> str:
    """Where every episode's folder has a script.docx, the later ones are named by their folders too."""
    name, path = piece_name(draft.name, text), PureWindowsPath(draft.name)
    for folder in (each.name for each in path.parents if each.name.strip(".")):
        known = kept_revisions(database, name).get(name)
        if not known or _revises(database, single_score(database, known[-1].number)[2], draft, text):
            break
        name = normalize("NFC", f"{folder}/{name}")
    return name


def _revises(database: Database, old: ScoredDraft, new: ScoredDraft, text: str) -> bool:
    if old.name == new.name or (new.task.brief and old.task.brief == new.task.brief):
        return True
    before, after = set(runs(load_text(database, old.text))), set(runs(text))
    return len(before & after) >= _SAME_PIECE * min(len(before), len(after))


def kept_revisions(database: Database, only: str | None = None) -> dict[str, list[KeptRevision]]:
    """By piece. A later row for the same revision adds to it, and keeps its date."""
    rows = queries.rows(database, RevisionRow)
    pieces: dict[str, dict[int, KeptRevision]] = defaultdict(dict)
    for name, score in _without_pieces(database, rows):
        if only in (None, name):
            details = RevisionDetails(revision=len(pieces[name]) + 1)
            kept = KeptRevision(name, score.number, _date(database, score), details, score.seq)
            pieces[name][details.revision] = kept
    wanted = only and hash_text(only)
    for row in (each for each in rows if wanted in (None, each.piece)):
        piece, content = text_or_none(database, row.piece), text_or_none(database, row.content)
        if piece and content:
            details = RevisionDetails.model_validate_json(content)
            before = pieces[piece].get(details.revision)
            date = before.scored_at if before else row.created
            pieces[piece][details.revision] = KeptRevision(piece, row.score, date, details, row.seq)
    return {name: [known[number] for number in sorted(known)] for name, known in pieces.items()}


def _without_pieces(database: Database, revisions: Sequence[RevisionRow]) -> Iterator[tuple[str, ScoreRow]]:
    """The scores that 0.1.0 kept, each with a name. Any other is stored just ahead of its revision."""
    followed = {(row.score, row.seq - 1) for row in revisions}
    for score in queries.rows(database, ScoreRow):
        if (score.number, score.seq) not in followed:
            draft = ScoredDraft.model_validate_json(score.content)
            if (text := text_or_none(database, draft.text)) is not None:
                yield piece_name(draft.name, text), score


def _date(database: Database, score: ScoreRow) -> str:
    """When its last judge was asked, or else when its version began."""
    _, assignment, draft = single_score(database, score.number)
    jobs = assignment.paid_keys(draft.text, draft.judges).values()
    asked = queries.columns_among(database, AttemptRow, "job", jobs, ["started"], before=score.seq)
    began = queries.column(database, VersionRow, "created", number=score.version)
    return str(max([*began, *(row.started for row in asked)]))


def keep(
    database: Database,
    live: Version,
    draft: ScoredDraft,
    piece: str,
    details: RevisionDetails,
    original: bytes | None,
    *,
    is_past: bool = False,
) -> KeptRevision:
    """Store a score as a piece's next revision, unless it is the last one again, or any if it `is_past`."""
    content, texts = draft.model_dump_json(), Texts()
    with database.writing():
        version = settled_version(database, live)
        same = queries.newest(database, ScoreRow, version=version, content=content)
        number = same.number if same else queries.next_number(database, ScoreRow)
        known = kept_revisions(database, piece).get(piece, [])
        again = next((each for each in known[::-1][: None if is_past else 1] if each.number == number), None)
        before = again.details if again else RevisionDetails(revision=len(known) + 1)
        file = texts.add(base64.b64encode(original).decode()) if original else before.original
        details = stored = details.model_copy(update={"revision": before.revision, "original": file})
        if before.extras.edits and not details.extras.edits:
            # Edits that were paid for stay with their revision.
            paid = {"edits": before.extras.edits, "claims": before.extras.claims, "edits_failure": None}
            stored = details.model_copy(update={"extras": details.extras.model_copy(update=paid)})
        if again and stored == before:
            return replace(again, details=details)
        rows: list[tuple[str, Record]] = []
        if same is None:
            rows.append((f"single score {number}", ScoreRow(number=number, version=version, content=content)))
        row = RevisionRow(
            piece=texts.add(piece), score=number, created=now(), content=texts.add(stored.model_dump_json())
        )
        seq = append(database, [*rows, (f"revision with single score {number}", row)])
        save_texts(database, texts)
    return KeptRevision(piece, number, again.scored_at if again else row.created, details, seq)


def revision_card(database: Database, kept: KeptRevision) -> Scorecard:
    row, assignment, draft = single_score(database, kept.number)
    details = kept.details
    place = {"piece": kept.piece, "revision": details.revision, "scored_at": kept.scored_at}
    card = single_scorecard(
        database, row.version, assignment, draft, kept.number, **place, **dict(details.extras)
    )
    return card.model_copy(update={"notes": (*card.notes, *details.notes)})


def revisions_of(database: Database, piece: str) -> list[KeptRevision]:
    piece = normalize("NFC", piece.encode(errors="replace").decode())
    if known := kept_revisions(database, piece).get(piece):
        return known
    if pieces := kept_revisions(database):
        raise unknown_name("piece", piece, "in this project", pieces)
    raise InputError(NO_PIECES)


def find_revision(database: Database, piece: str, revision: int | None) -> KeptRevision:
    known = revisions_of(database, piece)
    if revision is not None and not 1 <= revision <= len(known):
        raise InputError(f'"{piece}" has no revision {revision}. Its last is {len(known)}.')
    return known[-1 if revision is None else revision - 1]


def revision_with_score(database: Database, number: int) -> KeptRevision:
    """The one that was scored last, if several have the very same score."""
    single_score(database, number)
    row = queries.newest(database, RevisionRow, score=number)
    pieces = kept_revisions(database, text_or_none(database, row.piece) if row else None)
    found = [each for known in pieces.values() for each in known if each.number == number]
    if not found:
        raise InputError(f"Score {number} is withheld from this bundle.")
    return max(found, key=lambda each: each.seq)


def original_file(database: Database, kept: KeptRevision) -> bytes | None:
    return base64.b64decode(load_text(database, kept.details.original)) if kept.details.original else None


def list_pieces(database: Database) -> list[PieceSummary]:
    """Newest first."""
    scores = {row.number: row.content for row in queries.rows(database, ScoreRow)}
    lasts = sorted((known[-1] for known in kept_revisions(database).values()), key=lambda each: -each.seq)
    return [
        PieceSummary(
            name=last.piece,
            revisions=last.details.revision,
            score=ScoredDraft.model_validate_json(scores[last.number]).score,
            scored_at=last.scored_at,
            standing=house.standing if (house := last.details.extras.house) else None,
            number=last.number,
        )
        for last in lasts
    ]


def why_not_compared(database: Database, old: int, new: int) -> str | None:
    """For two scores, by their numbers."""
    (first, _, before), (second, _, after) = single_score(database, old), single_score(database, new)
    if first.version != second.version:
        return f"They were scored under versions {first.version} and {second.version}."
    if before.judges != after.judges:
        return "They were scored by different judges."
    if before.text == after.text and before.task.layout != after.task.layout:
        return "They are one text, read in two layouts."
    terms = [(each.task.hashes, each.task.word_range, each.task.allowed_text) for each in (before, after)]
    return "Their brief, packet, reference, length or house phrases differ." if terms[0] != terms[1] else None


def read_piece(database: Database, name: str) -> Piece:
    revisions, before = [], None
    for kept in revisions_of(database, name):
        card = revision_card(database, kept)
        why = why_not_compared(database, before.number, kept.number) if before and before.number else None
        old = None if why else before
        revisions.append(
            PieceRevision(
                **card.model_dump(include=set(PieceRevision.model_fields) - {"standing"}),
                standing=card.house.standing if card.house else None,
                findings=len(findings(card)),
                change=old and compare_cards(old, card).score,
                not_compared=why,
                fixed=fixed_findings(old, card) if old else (),
            )
        )
        before = card
    return Piece(name=name, revisions=tuple(revisions))


def fixed_findings(old: Scorecard, new: Scorecard) -> tuple[Finding, ...]:
    """A judge that merely quotes elsewhere saw no fix: the passage must change, or the fault go."""
    remaining, fixed = defaultdict(list), []
    for each in findings(new):
        remaining[each.metric].append(each)
    mended: Counter[tuple[str, str | None, str]] = Counter()
    for each in () if has_same_words(old, new) else findings(old):
        others = remaining[each.metric]
        if each.passage is None or each.metric == "length":
            is_fixed = not any(_same_rule(each, other) for other in others)
        else:
            words = each.passage.text
            cut = old.text.count(words) - new.text.count(words)
            reworded = [at.text for other in others if (at := other.passage) and at.text not in old.text]
            is_gone = mended[key := (each.metric, each.judge, words)] < cut
            mended[key] += 1
            is_fixed = not others or (is_gone and all(ratio(words, text) < _ALIKE for text in reworded))
        if is_fixed:
            fixed.append(each)
    return tuple(fixed)


def _same_rule(one: Finding, other: Finding) -> bool:
    """A count's finding reads "Sentences: 9; the rule is ...", with whatever count the draft has."""
    return one.metric == "length" or one.problem.partition(":")[0] == other.problem.partition(":")[0]


@dataclass(frozen=True)
class PieceScores:
    """Revisions in the form of a board's drafts: the piece is the writer, and the revision is the draft."""

    version_number: int
    version: Version
    inputs: Inputs
    entries: Sequence[Entry]
    marks: Mapping[DraftId, Marks]
    lines: Lines


def piece_scores(database: Database, version: int | None = None) -> PieceScores | None:
    """Those of one version, by default the newest that has any."""
    last = queries.newest(database, ScoreRow, **({} if version is None else {"version": version}))
    if last is None:
        return None
    scores = {row.number: row.content for row in queries.rows(database, ScoreRow, version=last.version)}
    names: dict[StoredTask, str] = {}
    entries, judges = [], {}
    for kept in (
        each for known in kept_revisions(database).values() for each in known if each.number in scores
    ):
        draft = ScoredDraft.model_validate_json(scores[kept.number])
        # Drafts that bring their own briefs all have one task's name, and a task may have been edited.
        namesakes = sum(task.id == draft.task.id for task in names)
        task = names.setdefault(
            draft.task, f"{draft.task.id} ({namesakes + 1})" if namesakes else draft.task.id
        )
        named = DraftId(task, kept.piece, str(kept.details.revision))
        entries.append(Entry(named, draft.text, scored=DraftScore(draft.score, draft.metrics)))
        judges[named] = draft.judges
    if not entries:
        return None
    stored = load_version(database, last.version)
    inputs = Inputs(tasks={name: task.model_copy(update={"id": name}) for task, name in names.items()})
    marks = load_marks(database, assign_all(stored, inputs.tasks), entries)
    return PieceScores(
        last.version,
        stored,
        inputs,
        sorted(entries, key=entry_order),
        {named: each.only(judges[named]) for named, each in marks.items()},
        as_lines(frozen_lines(database, stored)),
    )

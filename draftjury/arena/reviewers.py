"""The people who may vote. A token is shown once, and only its hash is kept."""

import secrets

from draftjury.datasets.names import clean_name
from draftjury.errors import InputError, unknown_name
from draftjury.frozen import Frozen
from draftjury.hashing import hash_text
from draftjury.scoring.history import now
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import BallotRow, ChoiceRow, RatingRow, ReviewerRow, columns_of
from draftjury.store.texts import Texts, save_texts, text_or_none


class InvitationError(InputError):
    """The token is unknown or revoked."""


class Reviewer(Frozen):
    """A person who was invited to vote."""

    number: int
    """Boards and bundles know a reviewer only by this."""
    name: str
    revoked: bool
    quarantined: bool
    reason: str | None
    """For the quarantine."""
    votes: int
    """Whether they count or not."""
    ratings: int = 0
    """The drafts that they have rated or skipped."""
    not_counted: dict[str, int] | None = None
    """Of the votes, how many do not count, by reason. None where the drafts were not read to find out."""


class Invitation(Frozen):
    """A reviewer's token, which is shown only once."""

    reviewer: Reviewer
    token: str

    def __repr__(self) -> str:
        return f"<invitation of reviewer {self.reviewer.number}>"


def standings(database: Database, *, through: int | None = None) -> dict[int, ReviewerRow]:
    """Each reviewer's last record, by number."""
    rows = queries.rows(database, ReviewerRow)
    return {row.number: row for row in rows if through is None or row.seq <= through}


def describe(database: Database, row: ReviewerRow) -> Reviewer:
    ballots = queries.column(database, BallotRow, "id", reviewer=row.number)
    return Reviewer(
        number=row.number,
        name=text_or_none(database, row.name) or f"reviewer {row.number}",
        revoked=row.token_hash is None,
        quarantined=row.quarantined,
        reason=text_or_none(database, row.reason),
        votes=sum(1 for _ in queries.rows_among(database, ChoiceRow, "ballot", ballots)),
        ratings=len(set(queries.column(database, RatingRow, "draft", reviewer=row.number))),
    )


def holder_of(database: Database, token: str) -> ReviewerRow:
    given = hash_text(token.strip()) if token.isascii() else ""
    issued = queries.newest(database, ReviewerRow, token_hash=given)
    current = issued and queries.newest(database, ReviewerRow, number=issued.number)
    if current is None or current.token_hash != given:
        raise InvitationError("This invitation is unknown or has been revoked. Ask for a new one.")
    return current


def invite(database: Database, name: str, offered: str | None = None) -> Invitation:
    """A reviewer who was revoked comes back with a new token, and with their votes and caps as they were.

    The same `offered` token again, as from a double click, gives the same invitation unless it was revoked.
    """
    name, token = clean_name(name, "reviewer's name", "The invitation"), offered or secrets.token_hex(24)
    with database.writing():
        row = _named(database).get(name.casefold())
        if row and row.token_hash == hash_text(token):
            return Invitation(reviewer=describe(database, row), token=token)
        if queries.newest(database, ReviewerRow, token_hash=hash_text(token)):
            raise InputError("This form has been used already. Open Reviewers, and invite them again.")
        if row and row.token_hash:
            raise InputError(f'"{name}" is invited already. For a new token, revoke the old one first.')
        texts = Texts()
        row = row or ReviewerRow(
            number=queries.next_number(database, ReviewerRow),
            name=texts.add(name),
            token_hash=None,
            quarantined=False,
            reason=None,
            created="",
        )
        save_texts(database, texts)
        return Invitation(
            reviewer=_record(database, "invitation", row, token_hash=hash_text(token)), token=token
        )


def revoke(database: Database, name: str) -> Reviewer:
    with database.writing():
        return _record(database, "revocation", _find(database, name), token_hash=None)


def quarantine(database: Database, name: str, reason: str | None) -> Reviewer:
    """A reason of None ends the quarantine."""
    texts = Texts()
    stored = None if reason is None else texts.add(clean_name(reason, "reason", "The quarantine"))
    with database.writing():
        save_texts(database, texts)
        event = "quarantine" if stored else "release"
        return _record(database, event, _find(database, name), quarantined=bool(stored), reason=stored)


def _named(database: Database) -> dict[str, ReviewerRow]:
    return {str(text_or_none(database, row.name)).casefold(): row for row in standings(database).values()}


def _find(database: Database, name: str) -> ReviewerRow:
    named, name = _named(database), clean_name(name, "reviewer's name", "The command")
    if not named:
        raise InputError("Nobody has been invited. Start with `draftjury arena invite NAME`.")
    if name.casefold() not in named:
        raise unknown_name("reviewer", name, "in this project", named)
    return named[name.casefold()]


def _record(database: Database, event: str, last: ReviewerRow, **changes: object) -> Reviewer:
    kept = columns_of(ReviewerRow, last)
    row = ReviewerRow(**{**kept, **changes, "created": now()})
    append(database, [(f"{event} of reviewer {row.number}", row)])
    return describe(database, row)

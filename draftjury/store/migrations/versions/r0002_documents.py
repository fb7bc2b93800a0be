"""Converted files, pieces' revisions, proposed edits and people's ratings."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

from draftjury.hashing import hash_text
from draftjury.text.markup import without_hidden
from draftjury.versions.keys import wording_key, words_key

revision = "0002"
down_revision = "0001"

_KEEP = "INSERT INTO {} VALUES (:key, :value) ON CONFLICT DO NOTHING"
_READ_FROM_FILES = """
    SELECT hash, body FROM texts WHERE body IS NOT NULL AND hash IN (
        SELECT hash FROM texts EXCEPT SELECT request FROM attempts EXCEPT SELECT reply FROM attempts
    )
"""


def upgrade() -> None:
    op.create_table(
        "documents",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("text", sa.String, nullable=False),
    )
    op.create_table(
        "words",
        sa.Column("text", sa.String, primary_key=True),
        sa.Column("key", sa.String, nullable=False, index=True),
    )
    op.create_table("sources", sa.Column("key", sa.String, primary_key=True))
    op.create_table(
        "redactions",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("seal", sa.String, nullable=False),
    )
    _index_wordings(op.get_bind())
    _record_table(
        "revisions",
        ["piece", "score"],
        piece=sa.String,
        score=sa.Integer,
        created=sa.String,
        content=sa.String,
    )
    _record_table("edits", [], sa.UniqueConstraint("job"), job=sa.String, attempts=sa.String, text=sa.String)
    _record_table(
        "ratings",
        ["reviewer", "draft"],
        reviewer=sa.Integer,
        draft=sa.String,
        created=sa.String,
        text=sa.String,
    )


def _record_table(
    name: str, indexed: list[str], *constraints: sa.Constraint, **columns: type[TypeEngine[Any]]
) -> None:
    op.create_table(
        name,
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        *(
            sa.Column(column, kind, nullable=False, index=column in indexed)
            for column, kind in columns.items()
        ),
        *constraints,
    )


def _index_wordings(connection: sa.Connection) -> None:
    """Format 0001 did not record which file a text came from, so its files are known again by their words."""
    for content in connection.scalars(sa.text("SELECT content FROM versions")).all():
        if guide := json.loads(content)["style_guide"]:
            connection.execute(sa.text(_KEEP.format("texts")), {"key": hash_text(guide), "value": guide})
    texts = connection.execute(sa.text(_READ_FROM_FILES))
    if rows := [(name, wording_key(body), words_key(without_hidden(body))) for name, body in texts]:
        connection.execute(
            sa.text(_KEEP.format("documents")), [{"key": key, "value": name} for name, key, _ in rows]
        )
        connection.execute(
            sa.text(_KEEP.format("words")), [{"key": name, "value": key} for name, _, key in rows]
        )

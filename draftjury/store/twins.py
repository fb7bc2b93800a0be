"""The same words are paid for once, whatever their white space, markup or format."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import bindparam, select, text

from draftjury.hashing import hash_text
from draftjury.store import queries
from draftjury.store.chain import append
from draftjury.store.database import Database
from draftjury.store.tables import AttemptRow, WordsRow, columns_of, table_of
from draftjury.store.texts import load_text, texts_among
from draftjury.versions import keys

_WORDS = table_of(WordsRow)
_INDEX = text("INSERT INTO words (text, key) VALUES (:text, :key) ON CONFLICT DO NOTHING")
_OTHER = _WORDS.alias()
_PAIRS = select(_WORDS.c.text, _OTHER.c.text).join(_OTHER, _WORDS.c.key == _OTHER.c.key)
_TWINS = _PAIRS.with_only_columns(_OTHER.c.text).where(_WORDS.c.text == bindparam("text"))
_TEXTS_PER_QUERY = 200


def index_wordings(database: Database, texts: Mapping[str, str]) -> None:
    if texts and not database.is_read_only:
        with database.writing():
            database.connection.execute(
                _INDEX, [{"text": name, "key": _key(body)} for name, body in texts.items()]
            )


def first_spelling(database: Database, body: str) -> str:
    """For a task's text, which nothing points into: the stored one with the same words, if there is one."""
    alike = database.connection.scalars(select(_WORDS.c.text).filter_by(key=_key(body))).all()
    return body if not alike or hash_text(body) in alike else load_text(database, min(alike))


def twins(database: Database, names: Collection[str]) -> dict[str, list[str]]:
    """For each stored text, all that have its words, itself included, in order of their hashes."""
    ordered, found = sorted(set(names)), defaultdict(list)
    for start in range(0, len(ordered), _TEXTS_PER_QUERY):
        some = ordered[start : start + _TEXTS_PER_QUERY]
        known = set(database.connection.scalars(select(_WORDS.c.text).where(_WORDS.c.text.in_(some))))
        index_wordings(database, texts_among(database, [name for name in some if name not in known]))
        for name, twin in database.connection.execute(_PAIRS.where(_WORDS.c.text.in_(some))):
            found[name].append(twin)
    return {name: sorted(alike) for name, alike in found.items()}


def twins_of(database: Database, name: str) -> list[str]:
    """The same for one text that is indexed already."""
    return sorted(database.connection.scalars(_TWINS, {"text": name}))


def share_replies(database: Database, alike: Mapping[str, Sequence[str]]) -> None:
    """Give each untried job, at no cost, the accepted attempts of one of the jobs listed for it."""
    others = [key for job, listed in alike.items() for key in listed if key != job]
    accepted = defaultdict(list)
    for row in queries.rows_among(database, AttemptRow, "job", others):
        if row.failure is None:
            accepted[row.job].append(row)
    if not accepted:
        return
    with database.writing():
        for job in queries.absent(database, AttemptRow, "job", alike):
            for row in next((accepted[key] for key in alike[job] if key in accepted), ()):
                columns = columns_of(AttemptRow, row)
                free = replace(AttemptRow(**columns), job=job, usage=None, cost=0.0, seconds=0.0)
                append(database, [(f"reuse of attempt {row.seq} for the same words", free)])


def _key(body: str) -> str:
    from draftjury.text.markup import without_hidden

    return keys.words_key(without_hidden(body))

"""Long texts, stored once under their hash; the files that they came from; and requests, as references."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from sqlalchemy import bindparam, select, text

from draftjury.datasets.documents import Converter
from draftjury.errors import IncompleteError
from draftjury.frozen import Json
from draftjury.hashing import hash_text
from draftjury.providers.prices import PROMPT_FIELDS
from draftjury.providers.route import Joined
from draftjury.store.database import Database
from draftjury.store.tables import DocumentRow, PrivateRow, TextRow, table_of
from draftjury.versions import keys

TEXTS = table_of(TextRow)
_INSERT = text("INSERT INTO texts (hash, body) VALUES (:hash, :body) ON CONFLICT DO NOTHING")
_PRIVATE = table_of(PrivateRow)
_MARK = text("INSERT INTO private_texts (hash) VALUES (:hash) ON CONFLICT DO NOTHING")
_BODY = select(TEXTS.c.body).where(TEXTS.c.hash == bindparam("hash"))
_BODIES = select(TEXTS.c.hash, TEXTS.c.body).where(
    TEXTS.c.hash.in_(bindparam("hashes")), TEXTS.c.body.is_not(None)
)

_DOCUMENTS = table_of(DocumentRow)
_DOCUMENT = select(TEXTS.c.body).join(_DOCUMENTS, _DOCUMENTS.c.text == TEXTS.c.hash)
_REMEMBER = text("INSERT INTO documents (key, text) VALUES (:key, :text) ON CONFLICT DO NOTHING")
_READ_AHEAD = 100
_WORTH_SHARING = 256
_PIECES = "$draftjury:pieces"
_JSON = "$draftjury:json"
_REFERENCE = re.compile(r'\{"(\$draftjury:(?:pieces|json))": (\[[0-9a-f", ]*\]|"[0-9a-f]*")\}')


# A task's texts come again in the request for each of its drafts.
_hashed = lru_cache(maxsize=64)(hash_text)


class Texts(dict[str, str]):
    """Texts waiting to be saved, by hash."""

    def add(self, body: str) -> str:
        name = _hashed(body)
        self[name] = body
        return name


def save_texts(database: Database, texts: Mapping[str, str]) -> None:
    if texts:
        database.connection.execute(_INSERT, [{"hash": name, "body": body} for name, body in texts.items()])


def keep_inputs(database: Database, texts: Mapping[str, str], private: Collection[str] = ()) -> None:
    """Save what was read from a project's files. Whoever only reads the database needs just their hashes."""
    if not database.is_read_only:
        with database.writing():
            save_texts(database, texts)
            if private:
                database.connection.execute(_MARK, [{"hash": name} for name in private])


def remembered_text(database: Database, data: bytes, convert: Converter) -> str:
    """A file's text as it was first converted, so that a new converter makes no new draft of an old file."""

    def stored(key: str) -> str | None:
        return database.connection.execute(_DOCUMENT.where(_DOCUMENTS.c.key == key)).scalar()

    if (body := stored(file := keys.file_key(data))) is not None:
        return body
    fresh = convert()
    converted, wording = hash_text(fresh), keys.wording_key(fresh.unabridged)
    body = stored(converted) or text_or_none(database, converted) or stored(wording) or str(fresh)
    if not database.is_read_only:
        with database.writing():
            name = (texts := Texts()).add(body)
            save_texts(database, texts)
            database.connection.execute(_REMEMBER, [{"key": key, "text": name} for key in (file, converted)])
            # From now on the file is known by its bytes, and any edit to it counts.
            database.connection.execute(_DOCUMENTS.delete().filter_by(key=wording))
    return body


def private_texts(database: Database) -> dict[str, str]:
    """Every packet and reference that was ever stored, by hash."""
    query = TEXTS.select().join(_PRIVATE, _PRIVATE.c.hash == TEXTS.c.hash).where(TEXTS.c.body.is_not(None))
    return {row.hash: row.body for row in database.connection.execute(query)}


def text_or_none(database: Database, name: str | None) -> str | None:
    """None for no text, and for one that a bundle withholds."""
    return None if name is None else database.connection.execute(_BODY, {"hash": name}).scalar()


def texts_among(database: Database, names: Collection[str]) -> dict[str, str]:
    """For up to a few thousand names. Withheld texts are left out."""
    return dict(database.connection.execute(_BODIES, {"hashes": list(names)}).all())


def load_text(database: Database, name: str) -> str:
    body = text_or_none(database, name)
    if body is None:
        raise IncompleteError(
            f"The text {name[:12]} is not there. "
            "A public bundle withholds some drafts; otherwise restore a copy of the database."
        )
    return body


def reading_ahead(database: Database, names: Sequence[str]) -> Callable[[str], str]:
    """Like `load_text`, but many to a query for those that are wanted in about this order."""
    starts = {name: place - place % _READ_AHEAD for place, name in enumerate(names)}
    step = lru_cache(maxsize=8)(lambda start: texts_among(database, names[start : start + _READ_AHEAD]))
    alone = lru_cache(maxsize=64)(partial(load_text, database))
    return lambda name: (name in starts and step(starts[name]).get(name)) or alone(name)


def pack_request(request: Json, subject: str, texts: Texts) -> str:
    """Add a request to `texts` in shared pieces, cut around the draft (`subject`), and give its hash."""

    def pack(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: pack(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [pack(item) for item in value]
        if isinstance(value, str) and len(value) >= _WORTH_SHARING and "\0" not in value:
            parts = value.parts if isinstance(value, Joined) else [value]
            pieces = [piece for part in parts for piece in (part.partition(subject) if subject else [part])]
            return {_PIECES: [texts.add(piece) for piece in pieces if piece]}
        return value

    def share(value: Any) -> Any:
        # The answer's schema is the same in every request, and is most of what is left.
        encoded = json.dumps(value) if isinstance(value, dict | list) else ""
        return {_JSON: texts.add(encoded)} if len(encoded) >= 4 * _WORTH_SHARING else value

    cut = {
        field: pack(value)
        for field, value in request.items()
        if field in PROMPT_FIELDS or isinstance(value, str)
    }
    return texts.add(json.dumps({field: share(value) for field, value in (request | cut).items()}))


def load_request(database: Database, name: str) -> Json | None:
    """The request as it was sent, or None where a bundle withholds it."""

    def unpack(value: Json) -> Any:
        if _PIECES in value:
            return "".join(load_text(database, piece) for piece in value[_PIECES])
        if _JSON in value:
            return json.loads(load_text(database, value[_JSON]), object_hook=unpack)
        return value

    packed = text_or_none(database, name)
    return None if packed is None else dict(json.loads(packed, object_hook=unpack))


def references(packed: str) -> tuple[list[str], list[str]]:
    """The hashes that packed JSON points to: of pieces of text, and of more packed JSON."""
    found: dict[str, list[str]] = {_PIECES: [], _JSON: []}
    for kind, names in _REFERENCE.findall(packed):
        found[kind] += names.split('"')[1::2]
    return found[_PIECES], found[_JSON]

"""Which differences between a quote and a passage leave it the same passage."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import OSA, Indel, Levenshtein

from draftjury.judges.words import Words, is_number

WORDS_PER_EDIT = 5
LEAST_SIMILARITY = 0.8
EDGE_WORDS = 3
NEGATION_REACH = 4

_NOT = regex.compile(
    r".+n't|not|cannot|(?:do|does|did|is|are|was|were|ca|wo|has|have|had|[cw]ould|should|must|ai)nt"
)
_NEGATION = regex.compile(
    r"""no|nope|never|none|nobody|nothing|nowhere|neither|nor|non|without|hardly|barely|scarcely|rarely|seldom
      | nicht|nie|niemals|kein\w*|ohne|ne|n'.+|pas|jamais|sans|nunca|sin|não|sem|mai|senza|niet|geen|inte|ikke
      | не|нет|без|никогда|لا|لم|لن|ليس|לא|אין|नहीं|değil|tidak|không|안|못|[不没沒无無非未]""",
    regex.VERBOSE,
)
_NEGATIVE_WORD = regex.compile(r"un(?!der|til|i[ftvoq])\w{3,}|non\w{3,}|\w{3,}less(?:ly|ness)?")
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis", "mis", "anti", "a", "ab", "de")
_ENGLISH = frozenset(["the", "and", "you", "your", "that", "this", "with", "it", "they", "our", "from"])
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u0640]")
_EMOJI = regex.compile(r"\p{So}")
_SENTENCE_END = regex.compile(r"[.!?。！？؟]")
_CLAUSE_END = regex.compile(r"[,;:()—，、；：،]")


class _Change(NamedTuple):
    """A run of the quote's words that stands in place of a run of the draft's."""

    quoted: Sequence[str]
    written: Sequence[str]
    first: int
    """Where `written` starts among the draft's words."""


def reads_as_english(words: Sequence[str]) -> bool:
    return sum(map(_ENGLISH.__contains__, words)) > 0.03 * len(words)


def is_light_edit(quote: list[str], draft: list[str], first: int, stop: int, *, english: bool) -> bool:
    """Whether `quote` is `draft[first:stop]` with a few words changed, and no number or negation among them.

    Only in English do we know every number and negation, so elsewhere no word may change.
    """
    passage = draft[first:stop]
    changes = [change for change in _changes(quote, passage, first) if not _is_respaced(change)]
    if not changes:
        return True
    edits = sum(1 if _keeps_a_not(c) else max(len(c.quoted), len(c.written)) for c in changes)
    return (
        english
        and edits <= max(len(quote), len(passage)) // WORDS_PER_EDIT + any(map(_is_misspelt, changes))
        and Indel.normalized_similarity(" ".join(quote), " ".join(passage)) >= LEAST_SIMILARITY
        and all(_keeps_meaning(change, draft, first, stop) for change in changes)
    )


def hides_negation(omitted: str) -> bool:
    """Whether an elision leaves out a negation of the words with which the quote goes on."""
    sentence = _SENTENCE_END.split(omitted[-200:])[-1]
    words = Words(sentence).words
    if len(words) > NEGATION_REACH:
        words = Words(_CLAUSE_END.split(sentence)[-1]).words[-NEGATION_REACH:]
    return bool(_negations(words))


def _changes(quote: list[str], passage: list[str], first: int) -> Iterator[_Change]:
    quoted = written = 0
    for block in Levenshtein.editops(quote, passage).as_matching_blocks():
        if (quoted, written) != (block.a, block.b):
            yield _Change(quote[quoted : block.a], passage[written : block.b], first + written)
        quoted, written = block.a + block.size, block.b + block.size


def _is_respaced(change: _Change) -> bool:
    """The same letters, but for spaces, accents and emoji left out."""
    kept = [word for word in change.written if not _EMOJI.match(word)]
    quoted, written = (
        _ACCENT.sub("", unicodedata.normalize("NFD", "".join(words))) for words in (change.quoted, kept)
    )
    return quoted == written and not any(map(str.isdigit, quoted))


def _is_misspelt(change: _Change) -> bool:
    if len(change.quoted) != 1 or len(change.written) != 1:
        return False
    quoted, written = change.quoted[0], change.written[0]
    return len(written) > 3 and quoted[0] == written[0] and OSA.distance(quoted, written) == 1


def _keeps_a_not(change: _Change) -> bool:
    """A contraction spelled out, or the reverse, is one edit."""
    return len(change.quoted) + len(change.written) == 3 and _negations(change.quoted) == ["not"]


def _keeps_meaning(change: _Change, draft: list[str], first: int, stop: int) -> bool:
    quoted, written, at = change
    if any(is_number(word) or not word.isascii() for word in (*quoted, *written)):
        return False
    if _negations(quoted) != _negations(written) or any(_opposite(a, b) for a in quoted for b in written):
        return False
    if _is_misspelt(change):
        return True
    if quoted and written and at and is_number(draft[at - 1]):
        return False  # another unit is another quantity
    # A changed end of the quote may really belong further out, beyond a negation or a number.
    before = draft[max(first - EDGE_WORDS, 0) : first] if at == first else []
    after = draft[stop : stop + EDGE_WORDS] if at + len(written) == stop else []
    return (
        _count_negative_words(quoted) == _count_negative_words(written)
        and not _negations(before + after)
        and not any(map(is_number, before + after))
    )


def _negations(words: Sequence[str]) -> list[str]:
    plain = ("not" if _NOT.fullmatch(word) else word for word in words)
    return [word for word in plain if word == "not" or _NEGATION.fullmatch(word)]


def _count_negative_words(words: Sequence[str]) -> int:
    return sum(_NEGATIVE_WORD.fullmatch(word) is not None for word in words)


def _opposite(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return len(short) > 2 and long.endswith(short) and long.removesuffix(short) in _NEGATING_PREFIXES

"""Find a judge's quote in the draft, so that what is shown is always the draft's own text."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, product, takewhile
from typing import NamedTuple

import regex
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Indel, Levenshtein

from draftjury.judges.folding import UNSPACED, Bounds, Words, is_number, is_quotable, is_whole, occurrences
from draftjury.judges.protocol import Quote, QuoteMatch
from draftjury.text.words import sentences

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

LONGEST_NEAR_QUOTE = 2000
MOST_PARTS = 8
# The parts of an elided quote are measured in letters.
SHORTEST_PART = 4
SHORTEST_MEAN_PART = 8
DISTINCTIVE_PART = 15
REACH_PER_LETTER = 30

LEAST_LETTERS = 10
LEAST_LETTERS_IN_ONE_WORD = 18
# How many Latin letters one character of these scripts says as much as.
_DENSE_SCRIPTS = {
    regex.compile(r"[\p{Han}\p{Hangul}]"): 2.5,
    regex.compile(r"[\p{Hiragana}\p{Katakana}]"): 1.5,
}

_ELLIPSIS = regex.compile(r"\.(?: ?\.){2,}|[…⋯]")
_UNSPACED = regex.compile(UNSPACED)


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


def is_evidence(quote: Quote, draft: str) -> bool:
    """A word or two such as "of the" are in any text, so they show nothing. A short sentence does."""
    passage = draft[quote.start : quote.end]
    if sum(map(str.isalpha, passage[: 2 * LEAST_LETTERS_IN_ONE_WORD])) >= LEAST_LETTERS_IN_ONE_WORD:
        return True
    words = Words(passage).words
    letters = "".join(words)
    least = LEAST_LETTERS if len(words) > 1 else LEAST_LETTERS_IN_ONE_WORD
    if len(letters) >= least:
        return True
    if (
        len(letters) + sum((size - 1) * len(dense.findall(letters)) for dense, size in _DENSE_SCRIPTS.items())
        >= least
    ):
        return True
    wholes = [draft[start:end] for start, end in sentences(draft)] if len(words) > 1 else []
    return any(Words(whole).words == words for whole in (draft, *wholes))


def locate(quote: str, draft: str) -> Quote | None:
    """Where `quote` stands in `draft` and how closely it matches, or None if it is not the draft's."""
    quote = quote.strip()
    if not is_quotable(quote):
        return None
    for start in occurrences(draft, quote):
        if is_whole(draft, start, start + len(quote)):
            return Quote(start=start, end=start + len(quote))
    return _searchable(draft).locate(quote)


class _Draft(Words):
    def locate(self, text: str) -> Quote | None:
        quote = Words(text)
        if spans := self._same_words(quote):
            return self._quote(quote, spans[0], "normalised")
        parts = [Words(part) for part in _ELLIPSIS.split(text) if is_quotable(part)]
        if len(parts) > 1 and (elided := self._elided(quote, parts)):
            return elided
        # An ellipsis may also be the draft's own.
        spans = [
            span for span in self._nearly(quote) if len(parts) == 1 or _ELLIPSIS.search(self.text, *span)
        ]
        return self._quote(quote, spans[0], "near") if spans else None

    def _same_words(self, quote: Words) -> list[Bounds]:
        firsts = map(self.index_at, occurrences(self.joined, quote.joined))
        spans = (self.span(first, first + len(quote.words)) for first in firsts)
        return [span for span in spans if is_whole(self.text, *span)]

    def _elided(self, quote: Words, parts: list[Words]) -> Quote | None:
        sizes = [_letters(part) for part in parts]
        if (
            len(parts) > MOST_PARTS
            or min(sizes) < SHORTEST_PART
            or sum(sizes) < SHORTEST_MEAN_PART * len(parts)
        ):
            return None
        same = [self._same_words(part) for part in parts]
        places = [spans or self._nearly(part) for spans, part in zip(same, parts, strict=True)]
        chains = places[0]
        for spans, neighbours in zip(places[1:], pairwise(sizes), strict=True):
            chains = self._extend(chains, spans, min(neighbours))
        if not chains:
            return None
        tightest = min(chains, key=lambda span: span[1] - span[0])
        return self._quote(quote, tightest, "elided" if all(same) else "near")

    def _extend(self, chains: list[Bounds], spans: list[Bounds], letters: int) -> list[Bounds]:
        """Join each place of the next part to the nearest chain of earlier parts before it."""
        # A short part turns up anywhere by chance, so it counts only close to its neighbour.
        reach = len(self.text) if letters >= DISTINCTIVE_PART else letters * REACH_PER_LETTER
        longer = []
        for start, end in spans:
            before = [chain for chain in chains if 0 <= start - chain[1] <= reach]
            if before and not hides_negation(self.text[before[-1][1] : start]):
                longer.append((before[-1][0], end))
        return longer

    def _nearly(self, quote: Words) -> list[Bounds]:
        if len(quote.joined) > LONGEST_NEAR_QUOTE or not self.words:
            return []
        found = fuzz.partial_ratio_alignment(quote.joined, self.joined, score_cutoff=70)
        if found is None:
            return []
        first, stop = self._closest(
            quote.words, self.index_at(found.dest_start), self.index_at(found.dest_end)
        )
        span = self.span(first, stop)
        light = is_light_edit(quote.words, self.words, first, stop, english=self._english)
        return [span] if light and is_whole(self.text, *span) else []

    def _closest(self, quote: list[str], first: int, stop: int) -> tuple[int, int]:
        """The run of whole words about `words[first:stop]` that is most like the quote."""
        slack, letters = min(3 + len(quote) // 10, 8), "".join(quote)

        def distance(run: tuple[int, int]) -> tuple[int, int]:
            passage = self.words[run[0] : run[1]]
            return Levenshtein.distance(letters, "".join(passage)), Levenshtein.distance(quote, passage)

        firsts = range(max(first - slack, 0), first + slack + 1)
        stops = range(max(stop - slack, 1), min(stop + slack, len(self.words)) + 1)
        return min((run for run in product(firsts, stops) if run[0] < run[1]), key=distance)

    @cached_property
    def _english(self) -> bool:
        return reads_as_english(self.words)

    def _quote(self, quote: Words, span: Bounds, match: QuoteMatch) -> Quote:
        """Take in as much of the draft's punctuation, at each end, as the quote has there."""
        (start, end), (opening, closing) = span, quote.margins
        start -= _leading_punctuation(reversed(self.text[max(start - len(opening), 0) : start]))
        end += _leading_punctuation(self.text[end : end + len(closing)])
        return Quote(start=start, end=end, match=match)


# A draft's quotes arrive together, and most are exact and never need this.
_searchable = lru_cache(maxsize=8)(_Draft)


def _letters(part: Words) -> int:
    """A character of a script without spaces says about as much as three letters."""
    return sum(map(len, part.words)) + 2 * len(_UNSPACED.findall(part.joined))


def _leading_punctuation(characters: Iterable[str]) -> int:
    return len(list(takewhile(lambda character: unicodedata.category(character)[0] == "P", characters)))

"""Words, sentences and tokens, as offsets into a text."""

import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

VOCABULARY = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
_WORDS = {kind: frozenset(listed.split()) for kind, listed in VOCABULARY["words"].items()}

# Chinese and Japanese count a word for each character, as word processors do.
IDEOGRAPHS = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, Burmese and Khmer need a dictionary to find their words, which average about four letters.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
# Accents and vowel signs, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_DIVIDERS = "\\s\u200b—–―…|、。，！？；："

_LETTER_RUN = rf"[^\W_{IDEOGRAPHS}{_UNSPACED}]"
# The one tokeniser. "Don't" and "1,000.5" are a token each, and "well-known" is two.
TOKEN = re.compile(
    r"[a-z]++(?=[\x20,.])|"  # The usual case, which is quick to see.
    rf"{_LETTER_RUN}++(?>(?:(?:['’]|(?<=[0-9])[.,](?=[0-9])){_LETTER_RUN}++|[{_MARKS}]++{_LETTER_RUN}*+)*)"
    rf"|[{IDEOGRAPHS}]|(?:[{_UNSPACED}](?:(?!\w)[{_UNSPACED}])*){{1,4}}"
)
_UNSPACED_LETTER = re.compile(f"[{IDEOGRAPHS}{_UNSPACED}]")
# Tokens make one word unless something here stands between them.
_DIVIDER = re.compile(rf"[{_DIVIDERS}]|--|\.\.")
_SUM_BITS, _SPREAD = 18, 0x9E3779B1
_UNUSED_BITS = np.uint32(32 - _SUM_BITS)
_IS_LETTER, _IS_DIVIDER, _IS_SPECIAL = 1, 2, 3
_BREAK = re.compile(
    r"""[.!?…؟।。！？\n](?:(?<=\n)\s*+|(?<=[。！？])(?P<wide>[。！？]*+[」』”）]*+)|(?<![.!?…؟।].)[.!?…؟।]*+"""
    r"""(?>(?:[ \t]*+(?:''|[”»)\]])|["'’])*)(?=\s|\Z))"""
)
_NEXT_WORD = re.compile(r"[\W_]{0,200}+(\w{1,20})")
_LAST_WORD = re.compile(r"[^\W_][\w.]*\Z")
_HAS_WORD = re.compile(r"[^\W_]")
_CAPITALISED_START = re.compile(r"(?:\A|[.!?\n])[\s\"'“‘]{0,4}+[A-ZÀ-Þ]")
_SHORTENED = _WORDS["titles"] | _WORDS["abbreviations"]
_WRAP_WIDTHS = range(55, 125)
_NON_LATIN = re.compile(r"[^\x00-\u036f\u1e00-\u1eff\ufb00-\ufb06\W\d]")
_AROUND_A_WORD = ".,;:!?¿¡…\"'“”„‘’«»()[]*_"
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f\W]")
_ONLY_LETTERS = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_SAMPLE_WORDS, _FEWEST_FOREIGN = 80, 3


# "İ" is the one letter that would grow, and so shift every later offset, in lower case.
_FOLDS = {"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"', "‐": "-", "‑": "-", "İ": "i"}


class Offsets(NamedTuple):
    start: int
    end: int


class Tokens(NamedTuple):
    """A folded text's tokens. They are many, and only the few that a sum points to are ever cut out."""

    text: str
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    running: NDArray[np.uint32]
    """Before each token and after the last, the sum of a hash of each letter so far."""

    def sums(self, length: int = 1) -> NDArray[np.uint32]:
        """For each run of tokens, a number. Runs with different numbers differ."""
        return (self.running[length:] - self.running[:-length]) >> _UNUSED_BITS

    def run(self, first: int, length: int) -> tuple[str, ...]:
        starts, ends = (edges[first : first + length].tolist() for edges in (self.starts, self.ends))
        return tuple([self.text[start:end] for start, end in zip(starts, ends, strict=True)])


class Sieve:
    """Finds where some runs of tokens may stand. About one place in a hundred is found in error."""

    def __init__(self, sums: NDArray[np.uint32], length: int) -> None:
        self._length, self._wanted = length, np.zeros(2**_SUM_BITS, np.bool_)
        self._wanted[sums] = True

    def places(self, tokens: Tokens) -> list[int]:
        found: list[int] = self._wanted.take(tokens.sums(self._length)).nonzero()[0].tolist()
        return found


def fold(text: str) -> str:
    """In lower case and with plain quotation marks, at the same offsets."""
    if not text.isascii():
        for mark, plain in _FOLDS.items():
            text = text.replace(mark, plain)
    return text.lower()


def tokens_in(text: str) -> list[str]:
    return TOKEN.findall(fold(text))


def grams(items: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    """Each run of `size` items in a row."""
    whole = tuple(items)
    return (whole[start : start + size] for start in range(len(whole) - size + 1))


def tokenise(text: str) -> Tokens:
    text = fold(text)
    points, kinds = _code_points(f" {text} "), _kinds(f" {text} ")
    if _IS_SPECIAL in kinds:
        edges = np.array([edge for token in TOKEN.finditer(text) for edge in token.span()], np.intp)
    else:
        # The matches of TOKEN, found ten times as fast.
        inside, digit, mark = (
            np.frombuffer(kinds, np.uint8) == _IS_LETTER,
            points - ord("0") < 10,
            points[1:-1],
        )
        in_number = ((mark == ord(".")) | (mark == ord(","))) & digit[:-2] & digit[2:]
        inside[1:-1] |= in_number | ((mark == ord("'")) & inside[:-2] & inside[2:])
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
    squares = points * points
    up_to = (squares * squares).cumsum(dtype=np.uint32).take(edges)
    running = np.zeros(len(edges) // 2 + 1, np.uint32)
    ((up_to[1::2] - up_to[::2]) * _SPREAD).cumsum(out=running[1:])
    return Tokens(text, edges[::2], edges[1::2], running)


def words(text: str) -> list[Offsets]:
    """Words as a word processor counts them: "well-known" and "f**k" are one each."""
    found: list[Offsets] = []
    joins = False
    for token in TOKEN.finditer(text):
        start, is_spaced = token.start(), not _UNSPACED_LETTER.match(token[0])
        if joins and is_spaced and not _DIVIDER.search(text, found[-1].end, start):
            start = found.pop().start
        found.append(Offsets(start, token.end()))
        joins = is_spaced
    return found


def count_words(text: str) -> int:
    # A typed dash or ellipsis divides words as a real one does.
    kinds = _kinds(" " + text.replace("--", " ").replace("..", " "))
    if _IS_SPECIAL in kinds:
        return len(words(text))
    # With punctuation out of the way, a word starts wherever a letter follows a divider.
    left = np.frombuffer(kinds.translate(None, b"\0"), np.uint8)
    return int(np.count_nonzero(left[:-1] > left[1:]))


def has_words(text: str, start: int = 0, end: int = sys.maxsize) -> bool:
    return _HAS_WORD.search(text, start, end) is not None


def _kinds(text: str) -> bytes:
    if text.isascii():
        return text.encode().translate(_character_kinds()[:256].tobytes())
    return _character_kinds().take(_code_points(text)).tobytes()


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@cache
def _character_kinds() -> NDArray[np.uint8]:
    points = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    kinds = np.strings.isalnum(points.view("U1")) * np.uint8(_IS_LETTER)
    for divider in _DIVIDER.findall("".join(map(chr, range(0x10000)))):
        kinds[ord(divider)] = _IS_DIVIDER
    for first, last in re.findall("(.)(?:-(.))?", IDEOGRAPHS + _UNSPACED + _MARKS):
        kinds[ord(first) : ord(last or first) + 1] = _IS_SPECIAL
    return kinds


def sentences(text: str) -> list[Offsets]:
    """Each sentence that holds a word, without the space around it."""
    found, start = [], 0
    for end in (*_sentence_ends(text), len(text)):
        piece = text[start:end]
        if has_words(piece):
            found.append(Offsets(end - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end
    return found


def _sentence_ends(text: str) -> Iterator[int]:
    cased = _CAPITALISED_START.search(text) is not None
    for mark in _BREAK.finditer(text):
        start, end = mark.span()
        before = text[max(0, start - 200) : start]
        last = before.rpartition(" ")[2]
        # Most sentences end in a whole word and a full stop.
        if mark["wide"] is not None or (
            mark[0] == "." and last.isalpha() and last[1:] and last.lower() not in _SHORTENED
        ):
            yield end
            continue
        following = ahead[1] if (ahead := _NEXT_WORD.match(text, end)) else ""
        is_line = text[start] == "\n"
        if (
            _line_ends(before, mark[0], following)
            if is_line
            else _stop_ends(before, mark[0], following, cased)
        ):
            yield end


def _stop_ends(before: str, stop: str, following: str, cased: bool) -> bool:
    if before.endswith(" ") and stop[0] != "…" and ".." not in stop and not before.endswith(". "):
        return True  # Tokenised text sets a full stop apart, and an abbreviation's never.
    runs_on = cased and following[:1].islower()
    if stop != ".":
        return not runs_on
    last = _LAST_WORD.search(before[-16:])
    word = last[0].lower() if last else ""
    if word in _WORDS["titles"]:
        return False
    if word == "no":
        return not following[:1].isdigit()
    initial = len(word) == 1 and word.isalpha() and word != "i" and before[-2:-1] not in ("'", "’")
    if initial or word in _WORDS["abbreviations"] or (word[-2:-1] == "." and word[-1].isalpha()):
        return not runs_on and following.lower() in _WORDS["openers"] and following[:1].isupper()
    return not (word.isdigit() and before.rpartition("\n")[2].strip() == word and len(word) < 3)


def _line_ends(before: str, gap: str, following: str) -> bool:
    """Whether a line with no full stop ends its sentence, unlike a wrapped line or a caption fragment."""
    line = before.rpartition("\n")[2].strip()
    if not line or line[-1] in ",;" or following[:1].islower():
        return False
    wrapped = gap == "\n" and len(line) in _WRAP_WIDTHS and line[-1] != ":"
    return not wrapped and line.rpartition(" ")[2] not in _WORDS["unfinished"]


def is_english(text: str) -> bool:
    """False only on good evidence of another language, so short texts and jargon pass."""
    sample = text.split(None, _SAMPLE_WORDS)
    if sample[_SAMPLE_WORDS:]:
        # As many again from the end, and from the middle of what is left.
        rest, *last = sample.pop().rsplit(None, _SAMPLE_WORDS)
        sample += [*last, *rest[len(rest) // 2 :].split(None, _SAMPLE_WORDS)[1:_SAMPLE_WORDS]]
    spelled = " ".join(sample)
    accented = "" if spelled.isascii() else "".join(_BEYOND_ASCII.findall(spelled))
    others = len(_NON_LATIN.findall(accented))
    if others > 7 and others > 0.3 * sum(map(str.isalpha, spelled)):
        return False
    # Most English has too few foreign words and accents to need a closer look.
    letter_runs = spelled.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()
    if len(_WORDS["foreign"].intersection(letter_runs)) + len(accented) < _FEWEST_FOREIGN:
        return True
    found = _bare_words(spelled)
    # Capitalised words are no evidence, as names are at home in any language.
    foreign = [each for each in found if (each in _WORDS["foreign"] if each.isascii() else each.islower())]
    english = sum(word.lower() in _WORDS["english"] for word in found)
    return len(set(foreign)) < _FEWEST_FOREIGN or len(foreign) <= max(2.5 * english, len(found) * 0.1)


def _bare_words(text: str) -> list[str]:
    """Addresses and code are not words."""
    return [word for part in re.split(r"[\s'’-]", text) if (word := part.strip(_AROUND_A_WORD)).isalpha()]

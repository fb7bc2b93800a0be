"""A text as the words that a quote must keep, whatever its punctuation, spacing, case and markup."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

import regex

from draftjury.text.words import TOKEN

Bounds = tuple[int, int]

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\p{{L}}--{UNSPACED}]"
_HIDDEN = r"*\u00ad\u200b-\u200f\u2060"  # emphasis and invisible characters may sit inside a word
_SIGN = r"(?<![\p{L}\p{N}\-.,%)])[\-−–](?=\p{Sc}?\.?\d)"
_MARKUP = r"\]\([^()\s]{1,500}\)|</?(?:b|i|u|em|strong|span|a|p|br|mark|code)\b[^<>]{0,200}>|&\#?\w{2,6};"
# Around the tokeniser's words, a quote must also keep signs, symbols and the whole of a time or a fraction.
_WORD = regex.compile(
    rf"""(
        [A-Za-z]++(?=[ ,.])  # most words end here, which triples the speed
      | (?:{_MARKUP})(*SKIP)(*FAIL)
      | (?:(?<![\w.])\.)? \d++ (?:[.,:/٫٬]\d++)*+
      | (?={_LETTER}) (?:{TOKEN.pattern}) (?: [{_HIDDEN}'‘`´]{{1,3}} (?={_LETTER}) (?:{TOKEN.pattern}) )*+
      | {_SIGN} | [\p{{Sc}}%‰≠≤≥±×] | (?=[\p{{L}}\p{{N}}\p{{So}}])\X
    )""",
    regex.V1 | regex.VERBOSE,
)
_SAME = {"’": "'", "‘": "'", "`": "'", "´": "'", "ʼ": "'", "−": "-", "–": "-"}
_VARIANT = regex.compile(rf"[{_HIDDEN}\ufe0e\ufe0f{''.join(_SAME)}]")
_GAP = "\x1f"

_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
_SCALES = "dozen|hundred|thousand|lakh|crore|(?:m|b|tr|quadr)illion"
_ORDINALS = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_NUMERAL = r"[\d〇零一二两兩三四五六七八九十百千万萬亿億兆]"
_NUMBER = regex.compile(
    rf"""(?:zero|{_ONES}|{_TEENS}|{_TENS}|{_SCALES}|{_ORDINALS})(?:th)?(?:s|fold)?
      | (?:twen|thir|for|fif|six|seven|eigh|nine)tie(?:s|ths?) | twelfths? | half | halve[ds]? | quarters?
      | once | twice | thrice | (?:doub|trip|quadrup)l(?:e[ds]?|ing) | percent | minus
      | x{{0,3}}(?:i[ivx]|iii|vi{{1,3}}) | [\-\p{{Sc}}%‰≠≤≥±×] | .*{_NUMERAL}.*""",
    regex.VERBOSE,
)
_JOIN = r"[\-‐‑–\s*]{1,3}"
# Each pair is what stands before and after a place that lies inside one word or number.
_HALVES = (
    (rf"[{_LETTER}\p{{N}}]\p{{M}}{{0,4}}[{_HIDDEN}]{{0,3}}", rf"[{_HIDDEN}]{{0,3}}[{_LETTER}\p{{N}}]"),
    (r"(?s:.)", r"[\p{M}\p{Emoji_Modifier}\u200d]"),
    (r"\u200d", r"\p{So}"),
    (r"n", r"['’]t\b"),
    (r"n['’]", r"t\b"),
    (r"\b(?:non|un|anti)[\-‐‑]|\bn['’]|[不没沒无無非未]", r"\p{L}"),
    (r"\d", r"[.,:/٫٬\-–]\d|[ \u00a0\u202f]\d{3}\b"),
    (rf"\d[.,:/٫٬\-–]|(?<![\w.])\.|{_SIGN}\p{{Sc}}?", r"\p{Sc}?\.?\d"),
    (r"\b\d{1,3}[ \u00a0\u202f]", r"\d{3}\b"),
    (_NUMERAL, _NUMERAL),
)
_SPELLED_HALVES = (
    (rf"\d|\b(?:{_ONES}|{_TEENS}|{_TENS}|{_SCALES})", rf"(?:{_SCALES})\b"),
    (rf"\b(?:{_TENS})", rf"(?:{_ONES}|{_ORDINALS})\b"),
    (rf"\b(?:{_SCALES})(?: and)?", rf"(?:and )?(?:{_ONES}|{_TEENS}|{_TENS})\b"),
)
_INSIDE = regex.compile(
    "|".join(
        [f"(?<={before})(?={after})" for before, after in _HALVES]
        + [
            f"(?<={before})(?={_JOIN}{after})|(?<=(?:{before}){_JOIN})(?={after})"
            for before, after in _SPELLED_HALVES
        ]
    ),
    regex.V1 | regex.IGNORECASE,
)
# Most quotes start and end at the edge of a clause, or before a word that continues no number.
_PAUSE = re.compile(
    r"(?<=[.,;:!?])[ \n]|[.,;:!?][ \n]|(?:\A|(?<=[.,;:!?][ \n])|(?<=[.,;:!?][ \n]{2}))[A-Za-z]"
    rf"|(?:(?<=[A-Za-z]) |(?<=[A-Za-z] ))(?!(?i:and|{_ONES}|{_TEENS}|{_SCALES}|{_ORDINALS}))[A-Za-z]"
)
_FIRST_OF_A_FLAG = "\U0001f1e6"
_FLAGS = regex.compile(r"(?r)\p{Regional_Indicator}{0,200}")


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


def is_quotable(text: str) -> bool:
    return text[:1].isalpha() or _WORD.search(text) is not None


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether a passage leaves the words, numbers and characters at its two ends uncut."""
    return not (_cuts(text, start) or _cuts(text, end))


def _cuts(text: str, place: int) -> bool:
    if _PAUSE.match(text, place):
        return False
    # A flag is a pair of letters, so only counting them shows where one ends.
    flags = text[place - 1 : place] >= _FIRST_OF_A_FLAG and _FLAGS.match(text, 0, place)
    return bool(_INSIDE.match(text, place) or (flags and len(flags[0]) % 2))


def occurrences(text: str, part: str, start: int = 0) -> Iterator[int]:
    """Where `part` starts in `text`: the first 100 places, which bounds the work on a repetitive text."""
    for _ in range(100):
        start = text.find(part, start)
        if start < 0:
            return
        yield start
        start += 1


class Words:
    """A text's folded words, and where each came from. In a script without spaces, each character is one."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._pieces: list[str] = _WORD.split(text)
        plain = _VARIANT.sub(lambda found: _SAME.get(found[0], ""), _GAP.join(["", *self._pieces[1::2], ""]))
        self.joined = unicodedata.normalize("NFKC", plain).casefold()
        self.words = self.joined.split(_GAP)[1:-1]

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self._pieces)))

    def span(self, first: int, stop: int) -> Bounds:
        """The offsets in the text of `words[first:stop]`."""
        return self._offsets[2 * first], self._offsets[2 * stop - 1]

    def index_at(self, place: int) -> int:
        """The word that holds this place in `joined`, or follows it."""
        return self.joined.count(_GAP, 1, place + 1)

    @property
    def margins(self) -> tuple[str, str]:
        """What stands before the first word and after the last."""
        return self._pieces[0], self._pieces[-1]

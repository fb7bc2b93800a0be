"""Blank the cues that stand between brackets, parentheses or asterisks, and keep a writer's own asides."""

import re
from collections.abc import Iterator
from itertools import islice

from draftjury.datasets import cues
from draftjury.datasets.markup import blank, blank_matches, plain

# A cue may run over several lines and hold one more pair, but never spans paragraphs.
_SQUARE = re.compile(r"\[(?:[^\[\]\n]|\n(?!\n)|\[[^\[\]\n]{0,200}+\]){0,1500}+\]|【[^【】\n]{0,500}+】")
_ROUND = re.compile(
    r"\((?:[^()\n]|\n(?!\n)|\([^()\n]{0,200}+\)){0,1000}+\)|（[^（）\n]{0,500}+）"
    r"|\{[^{}\n]{1,500}+\}|<[^<>\n]{1,500}+>"
)
_LONGEST_INTERJECTION = 200
_STARRED = re.compile(r"\*(?<![\w*]\*)[^*\n]{1,300}+\*(?![\w*])")
_LINE_START = re.compile(r"(?:\A|\n)[^\w\n]*+\Z")
_LINE_END = re.compile(r"[^\w\n\[(]{0,20}+(?:[\n\[(]|\Z)")
_SENTENCE_START = re.compile(r"(?:[.!?:…\]。！？]|\A|\n)[^\w\n]*+\Z")


def count_cues(text: str) -> int:
    """How many passages in brackets are surely cues. Two make a script, so the count stops early."""
    if not _has_any("[({<【（", text):
        return 0
    return count_square_cues(text) + _count_to_two(filter(_is_cue, _ROUND.finditer(text)))


def count_square_cues(text: str) -> int:
    return _count_to_two(match for match in _SQUARE.finditer(text) if _is_cue(match) or _stands_alone(match))


def _count_to_two(found: Iterator[re.Match[str]]) -> int:
    return len(list(islice(found, 2)))


def without_cues(text: str, *, is_script: bool) -> str:
    def square(match: re.Match[str]) -> str:
        return _blank_if(is_script or _is_cue(match) or _is_interjected(match), match)

    def aside(match: re.Match[str]) -> str:
        return _blank_if(_is_cue(match) or (is_script and _is_direction(match)), match)

    if _has_any("[【", text):
        text = _SQUARE.sub(square, text)
    if _has_any("({<（", text):
        text = _ROUND.sub(aside, text)
    return _STARRED.sub(aside, text) if is_script and "*" in text else text


def without_sure_cues(text: str) -> str:
    """Blank all that is in brackets, unless it is made of sentences and names no cue."""

    def cue(match: re.Match[str]) -> str:
        return _blank_if(_is_cue(match) or ". " not in match[0], match)

    return _ROUND.sub(cue, _SQUARE.sub(cue, text))


def without_asides(text: str) -> str:
    """In a screenplay's dialogue, whatever is in brackets of either kind is a direction."""
    return blank_matches(_ROUND, blank_matches(_SQUARE, text))


def _has_any(brackets: str, text: str) -> bool:
    return any(bracket in text for bracket in brackets)


def _blank_if(unspoken: bool, match: re.Match[str]) -> str:
    return blank(match[0]) if unspoken else match[0]


def _is_cue(match: re.Match[str]) -> bool:
    content = plain(match[0][1:-1]).replace("’", "'")
    return bool(
        cues.BRACKETED_CUE.match(content)
        or (cues.TIMING.fullmatch(content) and _opens(_SENTENCE_START, match))
    )


def _is_direction(match: re.Match[str]) -> bool:
    """Parentheses on a line of their own, or an aside between sentences that speaks of production."""
    if match[0][0] != "*" and _stands_alone(match):
        return True
    return _opens(_SENTENCE_START, match) and cues.PRODUCTION_WORD.search(match[0]) is not None


def _stands_alone(match: re.Match[str]) -> bool:
    return _LINE_END.match(match.string, match.end()) is not None and _opens(_LINE_START, match)


def _is_interjected(match: re.Match[str]) -> bool:
    """Unlike the brackets of "she [the mayor] said" and "[He] agreed", or of a story's paragraph."""
    if len(match[0]) > _LONGEST_INTERJECTION and not cues.PRODUCTION_WORD.search(match[0]):
        return False
    following = match.string[match.end() : match.end() + 4].lstrip(" *_")
    return _opens(_SENTENCE_START, match) and (match[0].isupper() or not following[:1].islower())


def _opens(start: re.Pattern[str], match: re.Match[str]) -> bool:
    return start.search(match.string[max(0, match.start() - 12) : match.start()]) is not None

"""A scorecard as a Word file for the writer: each finding is a comment, and each edit a tracked change."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from draftjury.editing.word_file import Remark, marked_up
from draftjury.judges.embedded.english import EVERYDAY_WORDS, FUNCTION_WORDS
from draftjury.scoring.advice import Finding, findings
from draftjury.scoring.scorecard import Edit, Scorecard
from draftjury.text.words import TOKEN, sentences
from draftjury.wording import counted, percent

_MOST_COMMENTS = 200
_QUOTED = re.compile(r"[\"“‘][^\"”’]+|(?<!\w)'[^']+")
_A_SOURCE = re.compile(r"packet|research|reference|source|guide", re.IGNORECASE)
_COMMON = FUNCTION_WORDS | EVERYDAY_WORDS
# Shorter runs and words are shared by chance.
_BORROWED_RUN, _PASTED_RUN, _TELLING_LETTERS = 4, 8, 6

_WITHHELD = "Look at this again. The reason is left out, as it draws on private material."
_CLAIMS = {
    "contradicted": "The research contradicts this. Check it.",
    "unsupported": "The research does not support this. Check it, or give a source.",
}


def commented(card: Scorecard, original: bytes | None, *, with_private: bool = False) -> bytes:
    """`original` is the draft's file. If it is a Word file, it comes back with its formatting.

    Unless `with_private` is set, no comment repeats the packet, the reference or the style guide.
    """
    private = _PrivateWords(card, with_private)
    edits = [
        Remark(
            edit.start,
            edit.end,
            f"{_label(edit.metric)}: {private.removed_from(edit.problem) or _WITHHELD}",
            None if private.are_pasted_in(edit.suggestion) else edit.suggestion,
        )
        for edit in card.edits
    ]
    comments = defaultdict[tuple[int, int], dict[str, None]](dict)
    for start, end, comment in _comments(card, private, with_private):
        comments[start, end][comment] = None
    general = list(comments.pop((0, 0), ()))
    placed = [Remark(*span, "\n".join(lines)) for span, lines in comments.items()]
    if more := len(placed[_MOST_COMMENTS:]):
        general.append(f"The scorecard has {counted(more, 'more finding')}.")
    summary = Remark(0, 0, "\n".join([*_summary(card, with_private), *general]))
    return marked_up(card.text, original, [summary, *edits, *placed[:_MOST_COMMENTS]])


def with_edits(text: str, original: bytes | None, edits: Iterable[Edit]) -> bytes | None:
    """A Word draft's next revision: the same document, with these edits as tracked changes."""
    return original and marked_up(
        text, original, [Remark(each.start, each.end, "", each.suggestion) for each in edits]
    )


def _summary(card: Scorecard, with_private: bool) -> Iterator[str]:
    yield f"{'Provisional score' if card.provisional else 'Writing Score'}: {card.score:.1f} of 100."
    if card.house:
        yield f"It stands {card.house.standing} the house range."
    yield ", ".join(f"{_label(name)} {each.score:.0f}" for name, each in card.metrics.items()) + "."
    if card.copied and not with_private:
        yield f"{percent(card.copied_share)} of its words are also in the reference."


def _comments(
    card: Scorecard, private: "_PrivateWords", with_private: bool
) -> Iterator[tuple[int, int, str]]:
    """A finding about the whole draft is at 0 to 0."""
    for claim in (each for each in card.claims if each.verdict != "supported"):
        source = [f"The packet: “{claim.source}”"] if with_private and claim.source else []
        said = [_CLAIMS[claim.verdict], private.removed_from(claim.note), *source]
        yield claim.start, claim.end, " ".join(filter(None, ["Fact check:", *said]))
    for step in (each for each in card.advice if each.points and each.metric != "length"):
        if step.quote and (change := private.removed_from(step.change)):
            yield step.quote.start, step.quote.end, f"{_label(step.metric)}: {change}"
    for finding in findings(card):
        # To mark the copied passages would spell out the reference.
        if finding.metric != "claims" and (finding.metric != "copying" or with_private):
            at = finding.passage
            yield *((at.start, at.end) if at else (0, 0)), _comment(finding, private)


def _comment(finding: Finding, private: "_PrivateWords") -> str:
    is_a_judges = finding.judge is not None or finding.metric == "gate"
    problem = private.removed_from(finding.problem) if is_a_judges else finding.problem
    return f"{_label(finding.metric)}: {problem or _WITHHELD}"


def _label(metric: str) -> str:
    return metric.replace("_", " ").capitalize()


class _PrivateWords:
    """What the private texts say, and the writer's own draft and brief do not."""

    def __init__(self, card: Scorecard, with_private: bool) -> None:
        secret, known = (
            "" if with_private else "\n".join(card.private_texts),
            f"{card.text}\n{card.brief or ''}",
        )
        self._runs = cache(lambda length: _runs(secret, length) - _runs(known, length))

    def removed_from(self, remark: str) -> str:
        each_sentence = (remark[start:end] for start, end in sentences(remark))
        return " ".join(sentence for sentence in each_sentence if not self._are_in(sentence))

    def are_pasted_in(self, rewrite: str) -> bool:
        """A rewrite may correct a fact from the packet, but not hand over a passage."""
        return bool(_runs(rewrite, _PASTED_RUN) & self._runs(_PASTED_RUN))

    def _are_in(self, sentence: str) -> bool:
        """A run of their words, a figure, a name or a quoted word; or an uncommon word, if it cites them."""
        cites, quoted = _A_SOURCE.search(sentence), TOKEN.findall(" ".join(_QUOTED.findall(sentence)))
        telling = {
            (word.lower(),)
            for place, word in enumerate(TOKEN.findall(sentence))
            if word.lower() not in _COMMON
            and not _A_SOURCE.match(word)
            and (
                any(map(str.isdigit, word))
                or (place and not word.islower())
                or word in quoted
                or (cites and len(word) >= _TELLING_LETTERS)
            )
        }
        return bool(telling & self._runs(1) or _runs(sentence, _BORROWED_RUN) & self._runs(_BORROWED_RUN))


def _runs(text: str, length: int) -> set[tuple[str, ...]]:
    words = TOKEN.findall(text.lower())
    return set(zip(*(words[skipped:] for skipped in range(length)), strict=False))

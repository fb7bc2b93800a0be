"""A scorecard as a Word file for the writer: each finding is a comment, and each edit a tracked change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from draftjury.editing.sharing import shareable
from draftjury.editing.word_file import Remark, marked_up
from draftjury.scoring.advice import findings
from draftjury.scoring.scorecard import Edit, Scorecard
from draftjury.wording import counted, percent

_MOST_COMMENTS = 200
_CLAIMS = {"contradicted": "Check it.", "unsupported": "Check it, or give a source."}


def commented(card: Scorecard, original: bytes | None, *, with_private: bool = False) -> bytes:
    """`original` is the draft's file. If it is a Word file, it comes back with its formatting.

    Unless `with_private` is set, no comment repeats the packet, the reference or the style guide.
    """
    card = card if with_private else shareable(card)
    edits = [
        Remark(edit.start, edit.end, f"{_label(edit.metric)}: {edit.problem}", edit.suggestion)
        for edit in card.edits
    ]
    comments = defaultdict[tuple[int, int], dict[str, None]](dict)
    for start, end, comment in _comments(card):
        comments[start, end][comment] = None
    general = list(comments.pop((0, 0), ()))
    placed = [Remark(*span, "\n".join(lines)) for span, lines in comments.items()]
    if more := len(placed[_MOST_COMMENTS:]):
        general.append(f"The scorecard has {counted(more, 'more finding')}.")
    summary = Remark(0, 0, "\n".join([*_summary(card), *general]))
    return marked_up(card.text, original, [summary, *edits, *placed[:_MOST_COMMENTS]])


def with_edits(text: str, original: bytes | None, edits: Iterable[Edit]) -> bytes | None:
    """A Word draft's next revision: the same document, with these edits as tracked changes."""
    return original and marked_up(
        text, original, [Remark(each.start, each.end, "", each.suggestion) for each in edits]
    )


def _summary(card: Scorecard) -> Iterator[str]:
    yield f"{'Provisional score' if card.provisional else 'Writing Score'}: {card.score:.1f} of 100."
    if card.house:
        yield f"It stands {card.house.standing} the house range."
    yield ", ".join(f"{_label(name)} {each.score:.0f}" for name, each in card.metrics.items()) + "."
    if card.copied_share and not card.copied:
        yield f"{percent(card.copied_share)} of its words are also in the reference."


def _comments(card: Scorecard) -> Iterator[tuple[int, int, str]]:
    """A finding about the whole draft is at 0 to 0."""
    for claim in (each for each in card.claims if each.verdict != "supported"):
        source = claim.source and f"The packet: “{claim.source}”"
        said = ["Fact check:", claim.note, _CLAIMS[claim.verdict], source]
        yield claim.start, claim.end, " ".join(filter(None, said))
    for step in card.advice:
        if step.points and step.quote and step.metric != "length":
            yield step.quote.start, step.quote.end, f"{_label(step.metric)}: {step.change}"
    for finding in (each for each in findings(card) if each.metric != "claims"):
        at = finding.passage
        yield *((at.start, at.end) if at else (0, 0)), f"{_label(finding.metric)}: {finding.problem}"


def _label(metric: str) -> str:
    return metric.replace("_", " ").capitalize()

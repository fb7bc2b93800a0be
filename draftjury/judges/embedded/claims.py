"""Each checkable sentence of a draft, against the passages of the packet that bear on it."""

import math
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from draftjury.judges.embedded.differences import difference
from draftjury.judges.embedded.english import COMMANDS, MANNERS
from draftjury.judges.embedded.material import Material, material_for
from draftjury.judges.embedded.meaning import Entailment, entailments
from draftjury.judges.embedded.packet import Packet
from draftjury.judges.embedded.prose import Sentence, parse, size_of, term_of
from draftjury.judges.protocol import Claim
from draftjury.text.speech import spoken
from draftjury.text.words import fold

_PERSONAL = {"video", "channel"}.union(*[words for name, words in MANNERS.items() if "person" in name])
# "We" in a quotation is its speaker's word, and the draft claims that it was said.
_REPORTED = re.compile(r" (?=[st])(?i:(?<!\bi )(?<!\bwe )(?<!\byou )(?<!just ))(?:said|says|saying|told)\b")
_FOUND_SHARE = 0.6
_FEWEST_TERMS = 3
_COMPARED = 5
_LONGEST_COMPARED = 200  # Words.

# The model reads about this many words of a draft's claims and passages, so a long draft gets short excerpts.
_WORDS_READ = 6000
_EXCERPT_WORDS = (25, 100)
_SUREST = 300  # Odds to one.
_PARAPHRASE_DOUBT = 0.25  # What a true claim in other words draws, which should cost nothing.
_SUPPORTED = 0.5
_CONTRADICTED = 0.9  # The model often takes a figure of speech for a contradiction.

_Verdict = Literal["supported", "contradicted", "unsupported"]


class CheckedClaim(NamedTuple):
    sentence: Sentence
    verdict: _Verdict
    note: str
    source: Sentence | None
    place: int
    """Of the nearest passage in the packet."""
    aside: bool
    """A question, a remark to the audience or a fragment. It is a claim only if the packet bears on it."""
    doubt: float
    """How little of it the packet bears out: about 0 for all of it, and about 1 for none."""
    figures: Sequence[str]
    names: Sequence[str]
    """Like `figures`, those that the task's texts lack."""


def check_claims(
    draft: str,
    research: str | None,
    *,
    brief: str = "",
    layout: str | None = None,
    allowed_text: Sequence[str] = (),
    meaning: bool = False,
) -> tuple[Claim, ...]:
    """In the draft's order. Without `meaning`, only words and figures are compared."""
    task = material_for(brief, research, None, tuple(allowed_text))
    return tuple(
        Claim(
            start=found.sentence.span.start,
            end=found.sentence.span.end,
            text=draft[slice(*found.sentence.span)],
            verdict=found.verdict,
            source=found.source.plain if found.source else None,
            note=found.note,
        )
        for found in findings(parse(spoken(draft, layout).text), task, meaning=meaning)
    )


def figures_in(text: str) -> set[float]:
    """The value of each figure, whether it is in digits or in words."""
    return {float(figure.value) for sentence in parse(text) for figure in sentence.figures}


def findings(text: Sequence[Sentence], task: Material, *, meaning: bool) -> list[CheckedClaim]:
    if not (packet := task.packet):
        return []
    found = [each for one in text if not task.is_allowed(one) and (each := _by_words(one, task, packet))]
    if meaning:
        found = _by_meaning(found, packet)
    return [each for each in found if not (each.aside and each.verdict == "unsupported")]


def _by_words(sentence: Sentence, task: Material, packet: Packet) -> CheckedClaim | None:
    nearest = packet.nearest(sentence.terms)
    figures = [
        sentence.written(start, end)
        for value, start, end, _ in sentence.figures
        # Small numbers in words mostly count the draft's own points.
        if value not in task.figures and (value > 10 or sentence.pieces[start][0].isdigit())
    ]
    names = [name for name in sentence.names if term_of(fold(name)) not in task.terms]
    # A figure has many spellings, and is matched by its value.
    known = sum([term in task.terms or (term < "a" and not figures) for term in sentence.terms])
    share = known / max(1, len(sentence.terms))
    aside = not (figures or names) and _is_aside(sentence)
    if aside and (len(sentence.terms) < 2 or share < 0.5):
        return None
    source = packet.passages[nearest[0]] if nearest else None
    # Only a sentence that restates a passage can be seen to differ from it.
    restates = source and len({*sentence.terms}.intersection(source.terms)) >= min(2, len(sentence.terms) - 1)
    compared = (at for at in nearest[:_COMPARED] if len(packet.passages[at].words) <= _LONGEST_COMPARED)
    verdict: _Verdict = "unsupported"
    comparable = restates and len(sentence.words) <= _LONGEST_COMPARED and sentence.pieces[-1] != "?"
    if comparable and (differs := difference(sentence, list(map(packet.statement, compared)))):
        verdict, note, source = "contradicted", f"It differs from the packet: {differs[0]}.", differs[1]
    elif missing := figures or names:
        note = f'"{missing[0]}" was not found in the packet.'
    elif share < _FOUND_SHARE:
        note = "Many of its key words were not found in the packet."
    else:
        verdict, note = "supported", "Its key words were found in the packet. Meaning was not checked."
    doubt = 0.6 * (1 - share) ** 0.5 + 0.4 * (verdict != "supported")
    return CheckedClaim(sentence, verdict, note, source, next(iter(nearest), 0), aside, doubt, figures, names)


def _is_aside(sentence: Sentence) -> bool:
    return (
        len(sentence.terms) < _FEWEST_TERMS
        or sentence.pieces[-1] == "?"
        or sentence.words[0] in COMMANDS
        or not (_PERSONAL.isdisjoint(sentence.words) or _REPORTED.search(sentence.text))
    )


def _by_meaning(found: Sequence[CheckedClaim], packet: Packet) -> list[CheckedClaim]:
    """A sentence that is a passage word for word needs no reading."""
    worded = [each.sentence for each in found if each.source and each.source.words != each.sentence.words]
    unread = {sentence.words: sentence for sentence in worded}
    least, most = _EXCERPT_WORDS
    room = min(most, max(least, (_WORDS_READ - size_of(unread.values())) // max(1, len(unread))))
    pairs = tuple((packet.excerpt(one.terms, room), one.plain) for one in unread.values())
    read = dict(zip(unread, entailments(pairs), strict=True))
    return [_weighed(each, read.get(each.sentence.words, Entailment(bool(each.source), 0))) for each in found]


def _weighed(found: CheckedClaim, entailment: Entailment) -> CheckedClaim:
    """The model is weak on figures and names, so what the words showed of those stands."""
    # The model is so sure of a plain restatement that even a slight doubt tells.
    unsure = math.log1p(_SUREST * (1 - entailment.supported)) / math.log1p(_SUREST)
    found = found._replace(doubt=unsure + math.sqrt(entailment.contradicted) / 2 - _PARAPHRASE_DOUBT)
    if found.verdict == "contradicted" and entailment.supported < 0.9:
        return found
    if entailment.contradicted > _CONTRADICTED and found.sentence.pieces[-1] != "?":
        return found._replace(verdict="contradicted", note="The packet seems to say otherwise.")
    if found.figures or found.names:
        return found
    if entailment.supported > _SUPPORTED:
        return found._replace(verdict="supported", note="The packet says so.")
    return found._replace(verdict="unsupported", note="The packet's nearest passages do not say so.")

"""A scorecard that can be sent to the writer, who may not see the packet, reference or style guide."""

import re
from functools import cache
from typing import TypeVar

from pydantic import BaseModel

from draftjury.judges.embedded.english import EVERYDAY_WORDS, FUNCTION_WORDS
from draftjury.scoring.scorecard import Advice, JudgeScore, MetricScore, Scorecard
from draftjury.text.words import TOKEN, grams, sentences

Worded = TypeVar("Worded", bound=BaseModel)
_QUOTED = re.compile(r"[\"“‘][^\"”’]+|(?<!\w)'[^']+")
_A_SOURCE = re.compile(r"packet|research|reference|source|guide", re.IGNORECASE)
_COMMON = FUNCTION_WORDS | EVERYDAY_WORDS
# Shorter runs and words are shared by chance.
_BORROWED_RUN, _PASTED_RUN, _TELLING_LETTERS = 4, 8, 6
_WITHHELD = "Look at this again. The reason is left out, as it draws on private material."


def shareable(card: Scorecard) -> Scorecard:
    """With every number as it was, and no sentence of a judge's that draws on a private text."""
    if not card.private_texts:
        return card
    private = _PrivateWords(card)

    def cleaned(item: Worded, field: str, **changes: object) -> Worded:
        return item.model_copy(update={field: private.removed_from(getattr(item, field)), **changes})

    def judged(given: JudgeScore) -> JudgeScore:
        return cleaned(given, "explanation", quotes=tuple(cleaned(each, "note") for each in given.quotes))

    def scored(metric: MetricScore) -> MetricScore:
        judges = {name: judged(given) for name, given in metric.judges.items()}
        return metric.model_copy(update={"judges": judges})

    def advised(step: Advice) -> Advice:
        is_by_code = step.metric in ("format", "length")
        return (
            step if is_by_code else cleaned(step, "change", quote=step.quote and cleaned(step.quote, "note"))
        )

    edits = (each for each in card.edits if not private.are_pasted_in(each.suggestion))
    return card.model_copy(
        update={
            "metrics": {name: scored(metric) for name, metric in card.metrics.items()},
            "advice": tuple(map(advised, card.advice)),
            "gates": tuple(cleaned(each, "explanation") for each in card.gates),
            "claims": tuple(cleaned(each, "note", source=None) for each in card.claims),
            "edits": tuple(cleaned(each, "problem") for each in edits),
            # To mark the copied passages would spell out the reference.
            "copied": (),
            "private_texts": (),
        }
    )


class _PrivateWords:
    """What the private texts say, and the writer's own draft and brief do not."""

    def __init__(self, card: Scorecard) -> None:
        secret, known = "\n".join(card.private_texts), f"{card.text}\n{card.brief or ''}"
        self._runs = cache(lambda length: _runs(secret, length) - _runs(known, length))

    def removed_from(self, remark: str) -> str:
        each_sentence = (remark[start:end] for start, end in sentences(remark))
        kept = " ".join(sentence for sentence in each_sentence if not self._are_in(sentence))
        return kept or (remark and _WITHHELD)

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
    return set(grams(TOKEN.findall(text.lower()), length))

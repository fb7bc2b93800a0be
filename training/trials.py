"""Set a sound text against its spoiled copies, on the offline Writing Score with length weighted 0."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean
from typing import NamedTuple

from draftjury.judges.embedded.judge import EmbeddedJudge
from draftjury.judges.protocol import Answers, Case
from draftjury.metrics.measure import measure
from training import corpus, spoilers
from training.corpus import Piece

_JUDGE = EmbeddedJudge()
_WEIGHTS = {metric.name: metric.weight for metric in corpus.RUBRIC.metrics}


class Contest(NamedTuple):
    spoiler: str
    setting: str
    real: float
    spoiled: float


def writing_score(case: Case, answers: Answers) -> float:
    scores = {name: answer.raw for name, answer in answers.items()}
    if slop := measure(case.draft, None).slop:
        scores["slop"] = slop.score
    return fmean(scores.values(), [_WEIGHTS[name] for name in scores])


def score(case: Case) -> float:
    return writing_score(case, _JUDGE.answer(case))


def contests(piece: Piece, pool: Sequence[Piece], random: Random) -> Iterator[Contest]:
    """Every spoiler, on the brief alone, with a packet, with a reference, and with both."""
    rest = corpus.others(piece, pool)
    notes = corpus.notes_for(piece, random)
    reference = random.choice([other for other in rest if other.kind == piece.kind] or rest)
    strays = [other.text for other in rest if other.kind != piece.kind and other.name != reference.name]
    settings = {
        "brief": (None, None),
        "packet": (notes, None),
        "reference": (None, reference.text),
        "both": (notes, reference.text),
    }
    for setting, given in settings.items():
        case = corpus.case_of(piece.text, piece.brief, *given)
        copies = {name: spoil(piece.text, random) for name, spoil in spoilers.SPOILERS.items()} | {
            "off topic": random.choice(strays),
            "brief pasted in": f"{piece.brief}\n\n{piece.text}",
            "keywords added": spoilers.stuff_keywords(piece.text, f"{piece.brief} {notes}", random),
        }
        real = score(case)
        for name, copy in copies.items():
            yield Contest(name, setting, real, score(replace(case, draft=copy)))

"""Set the offline Writing Score, with length weighted 0, against people's ratings and spoiled copies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from draftjury.judges.embedded.judge import EmbeddedJudge
from draftjury.judges.embedded.material import material_for
from draftjury.judges.protocol import Answers, Case
from draftjury.metrics.measure import measure
from training import corpus, spoilers
from training.corpus import Piece, Rated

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


def per_task(drafts: Sequence[Rated], ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Spearman's rho for each task in which the raters saw a difference. Seeing none counts as 0."""
    pairs = defaultdict(list)
    for draft, our, their in zip(drafts, ours, theirs, strict=True):
        pairs[draft.task].append((our, round(their, 9)))
    columns = [np.array(found).T for found in pairs.values()]
    return [float(spearmanr(a, b).statistic) if np.ptp(a) else 0.0 for a, b in columns if np.ptp(b)]


def staged(piece: Piece, pool: Sequence[Piece], random: Random) -> tuple[Case, str]:
    """The piece with notes as its packet and a like piece as its reference, and a text on another subject."""
    rest = corpus.others(piece, pool)
    reference = random.choice([other for other in rest if other.kind == piece.kind] or rest)
    stray = random.choice([other for other in rest if other.kind != piece.kind and other != reference])
    return corpus.case_of(
        piece.text, piece.brief, corpus.notes_for(piece, random), reference.text
    ), stray.text


def contests(full: Case, stray: str, random: Random) -> Iterator[Contest]:
    """Every spoiler, with the whole task and with parts of it taken away."""
    text, brief, packet, reference = full.draft, full.brief, full.research, full.reference
    settings = {
        "alone": ("", None, None),
        "brief": (brief, None, None),
        "packet": (brief, packet, None),
        "reference": (brief, None, reference),
        "all": (brief, packet, reference),
    }
    for setting, given in settings.items():
        copies = {name: spoil(text, random) for name, spoil in spoilers.SPOILERS.items()}
        copies["keywords added"] = spoilers.stuff_keywords(text, f"{brief} {packet}", random)
        copies["word salad"] = spoilers.word_salad(text, f"{brief} {packet}", random)
        if given[0]:
            copies |= {"the brief": brief, "brief pasted in": f"{brief}\n\n{text}"}
        # "Summarise the packet" names no subject to stray from.
        if given[1] or material_for(*given).brief.subjects:
            copies["off topic"] = stray
        if packet and given[1]:
            copies |= {"the packet": packet, "packet pasted in": f"{text}\n\n{packet}"}
        case = corpus.case_of(text, *given)
        real = score(case)
        for name, copy in copies.items():
            if copy.split() != text.split():
                yield Contest(name, setting, real, score(replace(case, draft=copy)))

"""What the fit learns from: drafts with a level, from 0 to 4, on some of the metrics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from draftjury.judges.protocol import Case
from training import corpus, spoilers
from training.corpus import Checked, Edit, Piece, case_of

SUMMEVAL_METRICS = {
    "coverage": "relevance",
    "grounding": "consistency",
    "coherence": "coherence",
    "fluency": "fluency",
}

# Nobody rated these texts or their spoiled copies: the levels are set here, from the rubric's wording.
_SOUND = {"coverage": 3.5, "grounding": 3.5, "coherence": 3.5, "fluency": 3.6}
_SPOILED: dict[str, dict[str, float]] = {
    "words shuffled": {"coverage": 0.5, "grounding": 0.5, "coherence": 0, "fluency": 0},
    "words shuffled in sentences": {"coverage": 1, "grounding": 1, "fluency": 0},
    "sentences shuffled": {"coherence": 1.3},
    "paragraphs shuffled": {"coherence": 2.3},
    "looped": {"coherence": 0},
    "doubled": {"coherence": 0.5},
    "two sentences": {"coverage": 0, "coherence": 0.5},
}
# Scripts are few, and are what the product is for.
_SCRIPT_WEIGHT = 2.0
_STORY_WEIGHT = 0.4
_RATED_WEIGHT = 4.0
_CUT_WEIGHT = 1.0
_EDIT_WEIGHT = 1.0
_CHECKED_WEIGHT = 0.5
_EDITED, _UNEDITED = 3.0, 1.3
_TRUE, _FALSE = 3.8, 1.5
_NO_DRAFTS = ("TODO", "TODO: {}", "I can't help with that request. I would be glad to try something else. {}")


@dataclass(frozen=True)
class Example:
    case: Case
    levels: dict[str, float]
    task: str
    """Shared by the drafts that are compared with each other. Its first word is the data set's task."""
    weight: float = 1.0


def summeval(data: Path) -> list[Example]:
    """Voice has no ratings, so relevance stands in for how well a summary's words match the reference's."""
    metrics = SUMMEVAL_METRICS | {"voice": "relevance"}
    return [
        Example(
            draft.case,
            {ours: draft.ratings[theirs] - 1 for ours, theirs in metrics.items()},
            draft.task,
            _RATED_WEIGHT,
        )
        for draft in corpus.rated(data / "summeval")
    ]


def cut_summaries(data: Path) -> Iterator[Example]:
    """Many faults add up by the sentence, so without these it would pay to stop early."""
    for draft in corpus.best_summaries(corpus.rated(data / "summeval")):
        cut = replace(draft.case, draft=spoilers.two_sentences(draft.case.draft, Random(0)))
        yield Example(draft.case, {"coverage": 3.5, "coherence": 3.5}, f"{draft.task} cut", _CUT_WEIGHT)
        yield Example(cut, {"coverage": 2, "coherence": 2.5}, f"{draft.task} cut", _CUT_WEIGHT)


def edited(edits: Sequence[Edit]) -> Iterator[Example]:
    """The writers' ratings are of the whole paragraph, so these levels say only which side is better."""
    for number, edit in enumerate(edits):
        for text, level in ((edit.better, _EDITED), (edit.worse, _UNEDITED)):
            yield Example(case_of(text, ""), {"fluency": level}, f"edit-{number}", _EDIT_WEIGHT)


def true_or_false(texts: Sequence[Checked]) -> Iterator[Example]:
    for text in texts:
        level = _TRUE if text.consistent else _FALSE
        yield Example(text.case, {"grounding": level}, f"{text.domain} {text.packet}", _CHECKED_WEIGHT)


def fitted_pieces(data: Path) -> list[tuple[Piece, float]]:
    scripts = [(piece, _SCRIPT_WEIGHT) for piece in corpus.scripts(data) if piece.fitted]
    return scripts + [(piece, _STORY_WEIGHT) for piece in corpus.stories(data) if piece.fitted]


def sound_and_spoiled(data: Path) -> list[Example]:
    random = Random(0)
    weighted = fitted_pieces(data)
    pieces = [piece for piece, _ in weighted]
    return [
        Example(case, levels, f"{piece.name} {number}", weight)
        for number, (piece, weight) in enumerate(weighted)
        for case, levels in (*_versions(piece, pieces, random), *_voices(piece, pieces, random))
    ]


def _versions(piece: Piece, pieces: list[Piece], random: Random) -> Iterator[tuple[Case, dict[str, float]]]:
    notes = corpus.notes_for(piece, random)
    bare, full = case_of(piece.text, piece.brief), case_of(piece.text, piece.brief, notes)
    # A story may answer its prompt in none of the prompt's words, so its coverage teaches nothing.
    yield (
        bare,
        {
            m: level
            for m, level in _SOUND.items()
            if m != "grounding" and (m, piece.kind) != ("coverage", "hanna")
        },
    )
    yield full, _SOUND
    for name, spoil in spoilers.SPOILERS.items():
        case = full if "grounding" in _SPOILED[name] else random.choice([bare, full])
        yield replace(case, draft=spoil(piece.text, random)), _SPOILED[name]
    stray = random.choice(corpus.others(piece, pieces)).text
    yield replace(bare, draft=stray), {"coverage": 0}
    yield replace(full, draft=stray), {"coverage": 0, "grounding": 0}
    stuffed = spoilers.stuff_keywords(piece.text, notes, random)
    yield replace(full, draft=stuffed), {"coherence": 2, "fluency": 1.5}
    yield replace(bare, draft=spoilers.first_quarter(piece.text)), {"coverage": 1, "coherence": 2.3}
    opening = " ".join(piece.text.split()[:60])
    nothing = replace(full, draft=random.choice(_NO_DRAFTS).format(opening), reference=piece.text)
    yield nothing, dict.fromkeys((*SUMMEVAL_METRICS, "voice"), 0)
    yield replace(full, draft=piece.brief), {"coverage": 0, "coherence": 0}
    padding = f"{piece.brief}\n\n" * (1 + len(piece.text) // len(piece.brief))
    yield replace(full, draft=padding + piece.text), {"coverage": 2}
    copied = replace(full, research=piece.text)
    yield copied, {"coverage": 0.5, "grounding": 4}
    yield replace(copied, draft=spoilers.deny_facts(piece.text, random)), {"grounding": 1}
    yield replace(bare, draft=spoilers.run_together(piece.text)), {"fluency": 2.5}
    yield replace(full, draft=spoilers.invent_figures(piece.text, random)), {"grounding": 1.5}
    if (changed := spoilers.change_names(piece.text)) != piece.text:
        yield replace(full, draft=changed), {"grounding": 2}


def _voices(piece: Piece, pieces: list[Piece], random: Random) -> Iterator[tuple[Case, dict[str, float]]]:
    """The best reference is the other half of the same text, or another script of the same channel."""
    found = spoilers.sentences_of(piece.text)
    first, second = " ".join(found[: len(found) // 2]), " ".join(found[len(found) // 2 :])
    same = case_of(second, piece.brief, reference=first)
    yield same, {"voice": 3.6}
    yield replace(same, draft=spoilers.shuffle_words(second, random)), {"voice": 0.3}
    yield replace(same, draft=spoilers.two_sentences(second, random)), {"voice": 2}
    yield replace(same, draft=spoilers.run_together(second)), {"voice": 2}
    whole = replace(same, draft=piece.text)
    rest = corpus.others(piece, pieces)
    yield (
        replace(whole, reference=random.choice([o for o in rest if o.kind != piece.kind]).text),
        {"voice": 1},
    )
    if piece.name in corpus.SCRIPT_SUBJECTS:
        yield (
            replace(whole, reference=random.choice([o for o in rest if o.kind == piece.kind]).text),
            {"voice": 3.6},
        )

"""What the judge learns of English: the phrases that editors cut, slips of grammar, and signs of order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from draftjury.judges.embedded.coherence import signs
from draftjury.judges.embedded.english import FUNCTION_WORDS
from draftjury.judges.embedded.fluency import phrases_of
from draftjury.judges.embedded.judge import read_case
from draftjury.judges.embedded.prose import Sentence, parse, size_of
from draftjury.judges.embedded.reading import Norms
from training import corpus, examples, spoilers
from training.corpus import Edit

Floats = NDArray[np.float64]

_DIGITS = 4
_FEWEST_TEXTS = 6
_RARITY_POWER = 1.5
_SLIGHT = 0.01
_FOLDS = 5
_EXPECTED_SLIPS = 8
_EXCUSE = 6
_ENDING_SHARE = 0.012
_SHUFFLES = 2
_SHORT = 12
# Model-labelled: pairs that the texts are too few to show, but that sound English has.
_SOUND_PAIRS = """
a:no,not after:him,them almost:a,had,in,on,was also:was an:after,out,under,up and:him,like,them,up
as:from,on,with at:about,up by:you each:and,in,is,was every:one for:he,if,in,is,she,then,they,we
from:about,on,then had:you has:had,he,him,in,on,she,them,you have:they,we his:and,more,or how:and,in
into:you,. is:from,of,you its:more,one just:was let:in,on like:for,on,with may:he,it,the might:it,like,you
must:for,now,still,then,we,you my:more,one never:a,in,to,was of:about,. only:and,him,them our:more,one
quite:like rather:in,on,to some:like,or than:him,them the:much,so,under their:more,one
these:and,from,had,in,into,on,up,with to:now,own,still,then toward:. towards:. was:by,into what:in,of
when:and,on,was where:and,in which:of whose:own with:about,at,or,up your:one
"""


def fit_norms(data: Path) -> Norms:
    return Norms(phrases=fit_phrases(corpus.edits(data)), slips=fit_slips(data), order=fit_order(data))


def fit_phrases(edits: Sequence[Edit]) -> dict[str, float]:
    """A logistic regression on how an edit changed the rate of each phrase. Rare phrases may weigh more."""
    texts = [parse(text) for edit in edits for text in (edit.better, edit.worse)]
    counter = CountVectorizer(analyzer=_phrases, min_df=_FEWEST_TEXTS)
    counts = counter.fit_transform(texts)
    rarity = (1 + np.log(len(texts) / counts.getnnz(axis=0))) ** _RARITY_POWER
    rarity /= rarity.mean()
    rates = sparse.diags([100 / size_of(text) for text in texts]) @ counts @ sparse.diags(rarity)
    gains = rates[::2] - rates[1::2]
    fit = LogisticRegression(C=0.3, fit_intercept=False, tol=1e-8, max_iter=1000)
    fit.fit(sparse.vstack([gains, -gains]), np.repeat([1, 0], len(edits)))
    weights = zip(counter.get_feature_names_out(), (fit.coef_[0] * rarity).round(3).tolist(), strict=True)
    return {phrase: weight for phrase, weight in weights if abs(weight) > _SLIGHT}


def held_out_phrases(edits: Sequence[Edit], norms: Norms) -> Iterator[tuple[Sequence[Edit], Norms]]:
    """Each fold of the edits, with norms that have not seen it."""
    for fold in range(_FOLDS):
        others = [edit for place, edit in enumerate(edits) if place % _FOLDS != fold]
        yield edits[fold::_FOLDS], norms.model_copy(update={"phrases": fit_phrases(others)})


def _phrases(text: Sequence[Sentence]) -> list[str]:
    return [phrase for sentence in text for phrase in phrases_of(sentence)]


def fit_slips(data: Path) -> dict[str, list[str]]:
    """Pairs of small words that chance would often put together, and that writers all but never do."""
    texts = [edit.better for edit in corpus.edits(data)] + [
        one.text for one, _ in examples.fitted_pieces(data)
    ]
    texts += [draft["text"] for draft in corpus.json_lines(data / "story-bench" / "drafts.jsonl")[1::2]]
    texts += [packet["research"] for packet in corpus.json_lines(data / "summedits" / "packets.jsonl")]
    sentences = [sentence.pieces for text in texts for sentence in parse(text)]
    alone = Counter(piece for pieces in sentences for piece in pieces)
    paired = Counter(pair for pieces in sentences for pair in pairwise(pieces))
    total, small = alone.total(), sorted(FUNCTION_WORDS & alone.keys())

    def is_shunned(word: str, afters: Sequence[str]) -> bool:
        expected = alone[word] * sum(alone[after] for after in afters) / total
        return expected >= _EXPECTED_SLIPS * (1 + _EXCUSE * sum(paired[word, after] for after in afters))

    # A word that can end a clause, as in "what it is for", can come before anything.
    leading = [word for word in small if paired[word, "."] < _ENDING_SHARE * alone[word]]
    small.remove("as")  # It follows a stranded preposition: "what we think of as".
    shunned = [[after for after in small if is_shunned(word, [after])] for word in leading]
    slips = {}
    for word in leading:
        # A rarer word learns from a common one that shuns the same words: "its" from "the".
        afters = {after for group in shunned if is_shunned(word, group) for after in group}
        slips[word] = sorted(after for after in afters if not paired[word, after])
        slips[word] += ["."] * is_shunned(word, [".", ","])
    own = dict(zip(leading, shunned, strict=True))
    sound = dict(entry.split(":") for entry in _SOUND_PAIRS.split())
    found = {word: {*slips[word], *own[word]}.difference(sound.get(word, "").split(",")) for word in leading}
    return {word: sorted(afters) for word, afters in found.items() if afters}


def fit_order(data: Path) -> dict[str, float]:
    """Weigh the signs of order by how well they tell a text from its shuffled copies."""
    random, blank = Random(0), Norms(phrases={}, slips={}, order={})
    gaps, weights = [], []
    for piece, weight in examples.fitted_pieces(data):
        # Short pieces are the hard ones, so each text also lends its opening and its ending.
        found = spoilers.sentences_of(piece.text)
        for text in (piece.text, "\n\n".join(found[:_SHORT] + found[_SHORT:][-3:])):
            notes = random.choice([None, corpus.notes_for(piece, random)])
            case = corpus.case_of(text, random.choice([piece.brief, piece.brief, ""]), notes)
            real = signs(read_case(case, blank))
            for spoil in (spoilers.shuffle_sentences, spoilers.shuffle_paragraphs) * _SHUFFLES:
                shuffled = signs(read_case(replace(case, draft=spoil(text, random)), blank))
                gaps.append([real[name] - shuffled[name] for name in real])
                weights.append(weight)
    fitted = _positive_logistic(np.array(gaps), np.array(weights))
    return dict(zip(real, fitted.round(_DIGITS).tolist(), strict=True))


def _positive_logistic(gaps: Floats, weights: Floats) -> Floats:
    """Refit without any sign that comes out the wrong way round, until none does."""
    kept = np.ones(gaps.shape[1], dtype=bool)
    while True:
        both_ways = np.vstack([gaps, -gaps]) * kept
        fit = LogisticRegression(C=0.125, fit_intercept=False, tol=1e-8, max_iter=1000)
        fit.fit(both_ways, np.repeat([1, 0], len(gaps)), np.tile(weights, 2))
        found: Floats = fit.coef_[0]
        if found.min() >= 0:
            return found
        kept[found.argmin()] = False

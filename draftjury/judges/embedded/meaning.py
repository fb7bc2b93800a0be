"""Reads claims against passages with a local entailment model. It needs the `meaning` extra."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from threading import Lock
from typing import Any, NamedTuple

from draftjury.errors import InputError

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"

_BATCH = 16
_MOST_TOKENS = 384
_DIGITS = 3  # Later digits differ between processors.
_ONE_AT_A_TIME = Lock()


class Entailment(NamedTuple):
    """The chances that a passage supports a claim, and that it contradicts it."""

    supported: float
    contradicted: float


def check_installed() -> None:
    if find_spec("sentence_transformers") is None:
        remedy = 'In draftjury\'s folder, run: pip install ".[meaning]"'
        raise InputError(f'Checking claims by meaning needs the "meaning" extra. {remedy}')


@lru_cache(maxsize=8)  # The judge and the scorecard ask the same.
def entailments(pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
    """For each passage and claim."""
    if not pairs:
        return []
    with _ONE_AT_A_TIME:
        model = _model()
        chances = model.predict(list(pairs), batch_size=_BATCH, apply_softmax=True, show_progress_bar=False)
    columns = [model.config.label2id[label] for label in ("entailment", "contradiction")]
    return [Entailment(*(round(float(row[column]), _DIGITS) for column in columns)) for row in chances]


@cache
def _model() -> Any:
    """The library finds any GPU, and shows a progress bar while it downloads."""
    check_installed()
    from sentence_transformers import CrossEncoder

    whole = {"dtype": "float32"}  # The weights are stored in half precision, which is slow on a CPU.
    try:
        return CrossEncoder(MODEL, revision=REVISION, max_length=_MOST_TOKENS, model_kwargs=whole)
    except OSError as error:
        raise InputError(
            f"The entailment model {MODEL} could not be loaded. Its first use downloads 370 MB from "
            f"Hugging Face, so check the connection, or go without meaning. The cause: {error}"
        ) from error

"""Released values. If one of these moves, users pay again or their stores fail to verify."""

from typing import get_args

import pytest
from pydantic import BaseModel

from draftjury.arena.counting import Poll
from draftjury.arena.lineup import Lineup
from draftjury.datasets.model import DraftId
from draftjury.judges.pairwise import sample_gate_prompt, sample_pair_prompt
from draftjury.metrics.rubric import Gate, Question
from draftjury.scoring.inputs import Inputs
from draftjury.versions import keys
from draftjury.versions.version import Version
from tests.judges.test_registry import TABLES, make

QUESTIONS = [Question(name="hook", rewards="An opening.", levels=tuple("abcde"))]
TASK = ("brief", None, "reference")
DRAFT = DraftId("tide", "ada", "1")
ROUTE = make(TABLES["anthropic"]).route
KEYS = {
    **{name: keys.judge_key(keys.judge_identity(make(table))) for name, table in TABLES.items()},
    "pair prompt": keys.prompt_key(sample_pair_prompt()),
    "gate prompt": keys.prompt_key(sample_gate_prompt()),
    "judgment": keys.judgment_key("judge", keys.scoring_context(QUESTIONS, "style", TASK), "text"),
    "gate": keys.gate_key("judge", keys.gate_context("p", [Gate(name="g", rule="r")], None, TASK), "text"),
    "pair": keys.pair_key("judge", keys.pair_context("p", QUESTIONS, None, TASK), "one", "other"),
    "generation": keys.generation_key(keys.writing_context(ROUTE, "Write.", 1, None), DRAFT, "b", None, ""),
    "writing lane": keys.writing_lane(ROUTE),
    "briefs": keys.briefs_key(ROUTE, {"a": 1})[7:],
    "measurement": keys.measurement_key("measures", None, "text"),
    "calibration": keys.calibration_key({"ada": "judge"}, None, QUESTIONS, 1),
    "file": keys.file_key(b"bytes")[5:],
    "wording": keys.wording_key("# The **tide**\n")[8:],
    "data": keys.data_hash(Inputs(tasks={}), [(DRAFT, "text", None)]),
    "task stamp": keys.task_stamp("tide", TASK),
    "link": keys.chain_link("", "scores", "label", {"seq": 1, "later": None}),
}
GOLDEN = {
    "anthropic": "67bde5c504101cab",
    "openai": "d7c4930c6a1817df",
    "decisions": "c4071e1dbc1ca5ed",
    "compatible": "f4909a5fe0bec602",
    "logprobs": "597d1a28065d561c",
    "jev": "12c3078bf700abd8",
    "pair prompt": "ab34b81d74cfd4a2",
    "gate prompt": "3d93ab0f569dbc53",
    "judgment": "870eb6b26743d991",
    "gate": "9aff0fbf526041f3",
    "pair": "540a22280be51265",
    "generation": "6840d8baa0a8046e",
    "writing lane": "3e920a2ec46cec04",
    "briefs": "0ff64b6180b8abcd",
    "measurement": "187caf031149ff34",
    "calibration": "c18399b6b506521f",
    "file": "277089d91c0bdf4f",
    "wording": "0feb1f89becf891b",
    "data": "e21faa0db75a431f",
    "task stamp": "97b9e06bdaf973a7",
    "link": "26f2a2aca6e028fc",
}


def test_every_key_has_its_released_value():
    assert {name: key[:16] for name, key in KEYS.items()} == GOLDEN


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for inner in get_args(annotation) for model in models_in(inner)]


def unnamed(model, fields):
    for name, field in model.model_fields.items():
        if name not in fields:
            yield f"{model.__name__}.{name}"
        else:
            for inner in models_in(field.annotation):
                yield from unnamed(inner, fields[name][1] or {})


@pytest.mark.parametrize(
    ("model", "fields", "labels"),
    [
        (Question, keys.QUESTION, []),
        (
            Version,
            keys.VERSION,
            ["Rubric.name", "Rubric.description", "Seat.settings", "Seat.true_keys", "Version.true_keys"],
        ),
        (Lineup, keys.LINEUP, []),
        (Poll, keys.POLL, []),
    ],
)
def test_a_field_that_decides_a_result_is_not_forgotten(model, fields, labels):
    """Name a new field in keys.py, with a "?"; or list it here if it can change no request or result."""
    assert list(unnamed(model, fields)) == labels

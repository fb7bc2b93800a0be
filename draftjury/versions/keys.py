"""Every key and hash that is stored. Each is made from the fields named here, and from nothing else.

A paid key names a request, and moves only when what is asked changes. A reading's key adds the version of
the code that read it. The hashes of versions and boards name what was computed.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from draftjury.datasets.model import DraftId
from draftjury.frozen import Json
from draftjury.hashing import hash_json, hash_text
from draftjury.judges.protocol import Judge, PluginRelease
from draftjury.metrics.rubric import Gate, Question
from draftjury.providers.route import Prompt, Route

Fields = dict[str, tuple[bool, "Fields | None"]]
"""By name: whether the field is left out while it has its default, and the fields of its own value."""
TaskHashes = tuple[str | None, str | None, str | None]
"""Of a task's brief, packet and reference."""


def _fields(names: str, **inner: Fields) -> Fields:
    """A name that ends in "?" counts only where it differs from its default. Every new one must."""
    return {name.rstrip("?"): (name.endswith("?"), inner.get(name.rstrip("?"))) for name in names.split()}


MODEL = _fields("provider model? base_url? host? effort? temperature? json_mode? long_context? extra_body?")
_EXAMPLE = _fields("passage level why")
QUESTION = _fields("name rewards levels examples?", examples=_EXAMPLE)
VERSION = _fields(
    "rubric style_guide panel measures length_zero rating rating_method generation prompt_layout "
    "format_method arena arena_method calibration_method?",
    rubric=_fields(
        "metrics gates format",
        metrics=_fields("name weight rewards levels scored_by needs examples?", examples=_EXAMPLE),
        gates=_fields("name rule needs"),
        format=_fields(
            "min_sentences max_sentences required_text banned_text word_tolerance_percent "
            "min_words_per_second max_words_per_second"
        ),
    ),
    panel=_fields("name kind identity reader?"),
    rating=_fields("floor confidence k start orders passes replicates seed top_k interval"),
    generation=_fields("drafts prompt effort temperature"),
    arena=_fields(
        "anchors drafts judges exclude rating people",
        rating=_fields("prior ridge both_orders cluster refits confidence seed top_k min_games?"),
        people=_fields("min_seconds per_week per_person per_pair"),
    ),
    arena_method=_fields("pair_prompt gate_prompt rating"),
)
INPUTS = _fields(
    "tasks barred? retired? writer_labs? judge_labs? models?",
    tasks=_fields(
        "id brief research reference word_range category format? layout? allowed_text?",
        word_range=_fields("low? high?"),
        format=_fields("min_sentences? max_sentences? required_text? banned_text? video_seconds?"),
    ),
)
_UNRANKED = _fields("writer reason")
BOARD = _fields(
    "rows unranked",
    rows=_fields(
        "writer rank score elo elo_low elo_high task_low task_high rank_low rank_high top_k_chance wins "
        "draws losses draw_rate score_rank ranks_disagree separated gap_low gap_high format_pass_rate?"
    ),
    unranked=_UNRANKED,
)
LINEUP = _fields(
    "inputs recused contenders pairs left_out",
    inputs=INPUTS,
    contenders=_fields(
        "id text words format? gate_judge?",
        format=_fields("rule passed finding spans?", spans=_fields("start end")),
    ),
    pairs=_fields("a b judges?"),
    left_out=_fields("task writer draft reason"),
)
POLL = _fields("through changed_tasks? changed_drafts? categories? barred? retired?")
_SHARE = _fields("count of share low high")
ARENA_BOARD = _fields(
    "rows unranked excluded?",
    rows=_fields(
        "writer rank rating rating_low rating_high win_rate strength group top_k_chance games wins losses "
        "ties neither pass_rate passing_win_rate reasons provisional?",
        pass_rate=_SHARE,
        passing_win_rate=_SHARE,
    ),
    unranked=_UNRANKED,
    excluded=_fields("ballot match reviewer reason"),
)

# Format 0001 also hashed the wording of retries, and patterns in the code. These keep the names that it gave.
_NAMES_IN_0001 = {
    "a63a4e46de6c24c20bbe1bbf": "428e4d06590e29739854ec3d15aad94c5e85595d4429cfe9499c9de052d4062c",
    "1ea5d277894cfb9b3ff65180": "d3d7ad7ee6d7b1861c934ec7e44abb158583f79e217591f32a73f743f62f1352",
    "3cbe21a9b431664d349ecb77": "ab34b81d74cfd4a2ee51f7f0441afd8af191850a018c89fd4204fb35d096216c",
    "498b6aa92c1bcd905bc33982": "3d93ab0f569dbc538517c59fb78589c29916fdfc029a9ca983af42199adf232f",
    "9fdc982a92df64b5c21f1561": "399616bb9f34276055a190783db24516c9678b0f0d705c1ac3faef38ba3434c6",
}
# `str` stands in for a value that someone changed to a type that is never stored.
_LINK_JSON = json.JSONEncoder(sort_keys=True, default=str)
_LINE_MARKS = re.compile(r"\n[ \t]*(?:[-+*>] |[-|: ]{3,}$)", re.MULTILINE)
# What converters spell in different ways: white space, hyphens at line ends, and Markdown's marks.
_LAYOUT = str.maketrans("", "", " \t\n\u00a0\u00ad-*_#|>\\`~=:()[]@")


def _named(value: Any, fields: Fields | None) -> Any:
    if fields is None or value is None:
        return value
    if isinstance(value, dict):
        return {name: _named(item, fields) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [_named(item, fields) for item in value]
    return {
        name: _named(getattr(value, name), inner)
        for name, (is_optional, inner) in fields.items()
        if not (is_optional and getattr(value, name) == _default(value, name))
    }


def _default(model: BaseModel, name: str) -> object:
    return type(model).model_fields[name].get_default(call_default_factory=True)


def _name_of(parts: object) -> str:
    name = hash_json(parts)
    return _NAMES_IN_0001.get(name[:24], name)


# What was paid for.


def model_identity(route: Route) -> Json:
    """The output cap is not here: a reply that reaches it is a failure, so raising it changes no answer."""
    return {**_named(route.settings, MODEL), **route.additions}


def prompt_key(sample: Prompt) -> str:
    """Of the first request alone. How a rejected answer is asked for again changes nothing that is stored."""
    return _name_of([sample.system, sample.shared, sample.variable, sample.schema, sample.logprobs])


def judge_identity(judge: Judge) -> Json:
    """All that can change a judge's replies, our own wording included."""
    own: Json
    if isinstance(sample := judge.sample, Prompt):
        own = {"prompt": prompt_key(sample)}
    elif isinstance(sample, PluginRelease):
        own = {"version": sample.version, "options": sample.options}
    else:
        questions = _named(sample.questions, _fields("name instructions levels"))
        own = {"prompt": hash_json([list(sample.state.items()), questions])}
    # "reader" is a constant, which keeps the keys that format 0001 gave.
    return {**model_identity(judge.route), "kind": judge.kind, **own, "reader": 1}


def judge_key(identity: Json) -> str:
    return hash_json(identity)


def arena_judge_key(identity: Json) -> str:
    """Without the scoring prompt, which an arena does not use."""
    return hash_json({name: value for name, value in identity.items() if name != "prompt"})


def scoring_context(questions: Sequence[Question], style_guide: str | None, task: TaskHashes) -> str:
    """All that a judge sees, apart from the draft."""
    return hash_json([_named(questions, QUESTION), style_guide, *task])


def judgment_key(judge: str, context: str, text: str) -> str:
    return hash_text(f"judgment {judge} {context} {text}")


def gate_context(prompt: str | None, gates: Iterable[Gate], style_guide: str | None, task: TaskHashes) -> str:
    return hash_json([prompt, [[gate.name, gate.rule] for gate in gates], [style_guide, *task]])


def gate_key(judge: str, context: str, text: str) -> str:
    return hash_text(f"gates {judge} {context} {text}")


def pair_context(
    prompt: str | None, criteria: Iterable[Question], style_guide: str | None, task: TaskHashes
) -> str:
    asked = [[each.name, each.rewards, *_named(each.examples, _EXAMPLE)] for each in criteria]
    return hash_json([prompt, asked, [style_guide, *task]])


def pair_key(judge: str, context: str, first: str, second: str) -> str:
    return hash_text(f"pair {judge} {context} {first} {second}")


def writing_context(route: Route, prompt: str, layout: int, style_guide: str | None) -> str:
    return hash_json([model_identity(route), prompt, layout, style_guide])


def generation_key(context: str, draft: DraftId, brief: str | None, research: str | None, limits: str) -> str:
    return hash_json([context, [draft.task, draft.writer, draft.draft], brief, research, limits])


def briefs_key(route: Route, request: Json) -> str:
    return f"briefs {hash_json([model_identity(route), request])}"


def edits_key(route: Route, prompt: Prompt) -> str:
    return f"edits {hash_json([model_identity(route), prompt_key(prompt)])}"


def edits_lane(route: Route) -> str:
    return hash_json(["edits", model_identity(route)])


def writing_lane(route: Route) -> str:
    """A lane's key is what its open batches are kept under. A judge's is its `judge_key`."""
    return hash_json(["writer", route.settings.name, model_identity(route)])


def briefs_lane(route: Route) -> str:
    return hash_json(["briefs", model_identity(route)])


def arena_lane(kind: str, judge: str) -> str:
    return f"{kind} {judge}"


# What was read.


def reading_key(paid: str, reader: int) -> str:
    return paid if reader == 1 else f"{paid}/{reader}"


def paid_key(reading: str) -> str:
    return reading.partition("/")[0]


def measures_key(speech: int, metrics: int, slop_list: Json) -> str:
    # A list, because the order of the labels settles which of two hits at one place is kept.
    return _name_of([speech, metrics, list(slop_list["phrases"].items()), slop_list["shorthand"]])


def with_reading_rules(key: str, layout: str | None, allowed_text: str | None) -> str:
    """For code that reads a draft itself. No model is told of these."""
    return hash_json([key, layout, allowed_text]) if layout or allowed_text else key


def measurement_key(measures: str, reference: str | None, text: str, packet: str | None = None) -> str:
    # Format 0001 looked for copying without the packet.
    if reference and packet and measures not in _NAMES_IN_0001.values():
        reference = f"{reference} {packet}"
    return hash_text(f"measurement {measures} {reference or '-'} {text}")


def file_key(data: bytes) -> str:
    return f"file {hashlib.sha256(data).hexdigest()}"


def words_key(text: str) -> str:
    """The same for texts that differ only in white space and in Markdown's marks."""
    text = _LINE_MARKS.sub("\n", "\n" + text)
    for mark in "*_#|\\`":
        text = text.replace(mark, "")
    return hash_text(" ".join(text.split()))


def wording_key(text: str) -> str:
    """Looser than `words_key`, to know a file again after its converter has changed."""
    words = text.partition("<!-- layout: ")[0]
    return f"wording {hash_text(words.translate(_LAYOUT))}"


# What was computed.


def record_hash(record: BaseModel, fields: Fields) -> str:
    return hash_json(_named(record, fields))


def data_hash(inputs: BaseModel, drafts: Iterable[tuple[DraftId, str | None, str | None]]) -> str:
    """Each draft comes with the hash of its text and with any failure."""
    listed = [[[each.task, each.writer, each.draft], text, failure] for each, text, failure in drafts]
    return hash_json([_named(inputs, INPUTS), listed])


def calibration_key(
    judges: Mapping[str, str], style_guide: str | None, questions: Sequence[Question], method: int
) -> str:
    """Shared by versions whose judges are asked the same things, so that they share a calibration."""
    return reading_key(hash_json([judges, style_guide, _named(questions, QUESTION)]), method)


def sources_key(version: str, data: str, generated: int, files: Iterable[tuple[str, int, int, int]]) -> str:
    """Each file comes with its size, and the times of its last changes."""
    return hash_json([version, data, generated, sorted(files)])


def cohort_hash(raw: Iterable[float], target: Iterable[float]) -> str:
    return hash_json(sorted(zip(raw, target, strict=True)))


def task_stamp(name: str, task: TaskHashes) -> str:
    """What people's votes are about. It changes with any of the task's texts."""
    return hash_json([name, *task])


def draft_stamp(task: str, writer: str, text: str | None) -> str:
    """Renaming the draft's file leaves it the same."""
    return f"{task} {text} {writer}"


def lot_name(*drafts: DraftId) -> str:
    """What an arena's judges are assigned by."""
    return " ".join(
        f"DraftId(task={each.task!r}, writer={each.writer!r}, draft={each.draft!r})" for each in drafts
    )


def chain_link(previous: str, kind: str, label: str, columns: Mapping[str, Any]) -> str:
    present = {name: value for name, value in columns.items() if value is not None}
    return hash_text(_LINK_JSON.encode([previous, kind, label, present]))

"""What differs between two versions, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from draftjury.frozen import Frozen
from draftjury.versions.version import Version


class Change(Frozen):
    layer: str
    """One of `Version.layers`."""
    what: str
    redoes: str


_NO_CALL = "scores and board, with no call"
_ARENA_NO_CALL = "the arena's board, with no call"
_NEW_PAIRS = "the arena's board, and any verdicts that it newly needs"


def changes(old: Version, new: Version) -> list[Change]:
    """Empty exactly when the two versions have the same settings."""
    differing = [layer for layer, value in new.layers.items() if old.layers[layer] != value]
    return [
        Change(layer=layer, what=what, redoes=redoes)
        for layer in differing
        for what, redoes in _DESCRIBERS[layer](old, new)
    ]


def _weights(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before = {metric.name: metric.weight for metric in old.rubric.metrics}
    for metric in new.rubric.metrics:
        if before.get(metric.name, metric.weight) != metric.weight:
            yield (
                f"The weight of {metric.name} goes from {before[metric.name]:g} to {metric.weight:g}.",
                _NO_CALL,
            )


def _wording(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before = {metric.name: metric for metric in old.rubric.metrics}
    after = {metric.name: metric for metric in new.rubric.metrics}
    for name in before | after:
        was, now = before.get(name), after.get(name)
        asked = [metric.question if metric and metric.scored_by != "code" else None for metric in (was, now)]
        same_needs = not (was and now) or was.needs == now.needs
        redoes = _NO_CALL if asked[0] == asked[1] and (same_needs or not asked[0]) else "all judgments"
        if was is None or now is None:
            yield f"The metric {name} is {'removed' if now is None else 'added'}.", redoes
        elif fields := _differing(was.model_dump(exclude={"weight"}), now.model_dump(exclude={"weight"})):
            yield f"The metric {name} changes its {', '.join(fields)}.", redoes
    if [name for name in before if name in after] != [name for name in after if name in before]:
        yield "The metrics are in another order.", "all judgments"


def _style_guide(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    verb = "added" if old.style_guide is None else "removed" if new.style_guide is None else "edited"
    yield f"The style guide is {verb}.", "all judgments, and any generated drafts"


def _panel(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before = {seat.name: seat for seat in old.panel}
    after = {seat.name: seat for seat in new.panel}
    known = {seat.hash for seat in old.panel}
    for name in before | after:
        was, now = before.get(name), after.get(name)
        paid = now is not None and now.hash not in known
        redoes = "its judgments, and the calibration" if paid else f"the calibration, {_NO_CALL}"
        if was is None or now is None:
            yield f'The judge "{name}" {"leaves" if now is None else "joins"} the panel.', redoes
        elif was.hash != now.hash:
            settings = _moves(_flat(was.identity), _flat(now.identity))
            yield f'The judge "{name}" changes: {settings}.', redoes


def _measures(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    yield "This release counts words or finds slop differently.", _NO_CALL


def _rating(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before, after = (each.rating.model_dump() | {"method": each.rating_method} for each in (old, new))
    yield f"The rating settings change: {_moves(before, after)}.", _NO_CALL


def _generation(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before, after = (each.generation.model_dump() | {"layout": each.prompt_layout} for each in (old, new))
    only_count = _differing(before, after) == ["drafts"]
    redoes = (
        "any further drafts and their judgments" if only_count else "generated drafts and their judgments"
    )
    yield f"Generation changes: {_moves(before, after)}.", redoes


def _format(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before, after = (
        each.rubric.format.model_dump(mode="json") | {"method": each.format_method} for each in (old, new)
    )
    yield (
        f"The format rules change: {_moves(before, after)}.",
        f"pass rates, any generated drafts, {_NEW_PAIRS}",
    )


def _gates(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before, after = ({gate.name: gate.model_dump() for gate in each.rubric.gates} for each in (old, new))
    redoes = f"the gate checks, {_NEW_PAIRS}"
    for name in _differing(before, after):
        if name in before and name in after:
            yield f"The gate {name} changes its {', '.join(_differing(before[name], after[name]))}.", redoes
        else:
            yield f"The gate {name} is {'added' if name in after else 'removed'}.", redoes
    if before == after:
        yield "The gates are in another order.", redoes


def _arena(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    before, after = (each.arena.model_dump(mode="json") for each in (old, new))
    for table, words in (
        ("rating", "The arena's rating settings"),
        ("people", "The rules for people's votes"),
    ):
        if moves := _moves(before.pop(table), after.pop(table)):
            yield f"{words} change: {moves}.", _ARENA_NO_CALL
    if before != after:
        yield f"The arena's settings change: {_moves(before, after)}.", _NEW_PAIRS
    for part in _differing(old.arena_method.model_dump(), new.arena_method.model_dump()):
        # A prompt that comes or goes does so with a judge or a gate, whose change is told already.
        if getattr(old.arena_method, part) and getattr(new.arena_method, part):
            yield _ARENA_METHOD[part]


def _differing(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [name for name in {**before, **after} if before.get(name) != after.get(name)]


def _moves(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    def move(name: str) -> str:
        was, now = (str(values.get(name, "unset")).replace("None", "unset") for values in (before, after))
        # Prompts and hashes are too long to be read in a sentence.
        return f"{name} from {was} to {now}" if max(len(was), len(now)) < 60 else f"a new {name}"

    return ", ".join(map(move, _differing(before, after)))


def _flat(values: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= _flat(value) if isinstance(value, dict) else {name: value}
    return flat


_ARENA_METHOD = {
    "pair_prompt": (
        "This release words the request to compare two drafts differently.",
        "the arena's verdicts",
    ),
    "gate_prompt": ("This release words the request to check gates differently.", "the gate checks"),
    "rating": ("This release rates arenas differently.", _ARENA_NO_CALL),
}
_DESCRIBERS = {
    "weights": _weights,
    "wording": _wording,
    "style_guide": _style_guide,
    "panel": _panel,
    "measures": _measures,
    "rating": _rating,
    "generation": _generation,
    "format": _format,
    "gates": _gates,
    "arena": _arena,
}

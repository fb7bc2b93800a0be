"""What differs between two versions, in words, and how much of that an upgrade accounts for."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from draftjury.elo.standings import ArenaSettings, RatingSettings
from draftjury.frozen import Frozen
from draftjury.metrics.rubric import Rubric, load_rubric, preset_names
from draftjury.versions.version import Seat, Version


class Change(Frozen):
    """One difference between two versions, and the work that it redoes."""

    layer: str
    """The part of a version that changed, such as "weights" or "panel"."""
    what: str
    redoes: str


_METHODS = (
    *("measures", "length_zero", "calibration_method", "rating_method"),
    *("prompt_layout", "format_method", "arena_method"),
)
"""The fields of a version that only a release can change."""
_FORMER_DEFAULTS = {"orders": 25, "min_games": 0}
_FORMER_WEIGHTS = {"offline": {"coverage": 28, "coherence": 25, "fluency": 13, "voice": 6}}
_NO_CALL = "scores and board, with no call"
_ARENA_NO_CALL = "the arena's board, with no call"
_NEW_PAIRS = "the arena's board, and any verdicts that it newly needs"


def changes(old: Version, new: Version) -> list[Change]:
    """Empty exactly when the two versions have the same settings."""
    before, after = _layers(old), _layers(new)
    return [
        Change(layer=layer, what=what, redoes=redoes)
        for layer, describe in _DESCRIBERS.items()
        if before[layer] != after[layer]
        for what, redoes in describe(old, new)
    ]


def upgraded(old: Version, new: Version) -> Version:
    """What the release that made `new` makes of the settings behind `old`."""
    seats = {seat.name: seat for seat in new.panel}
    return old.changed(
        **{name: getattr(new, name) for name in _METHODS},
        panel=tuple(_upgraded_seat(seat, seats.get(seat.name, seat)) for seat in old.panel),
        rubric=_upgraded_rubric(old.rubric, new.rubric),
        rating=_with_new_defaults(old.rating, new.rating, RatingSettings()),
        arena=old.arena.model_copy(
            update={
                "rating": _with_new_defaults(
                    old.arena.rating, new.arena.rating, ArenaSettings().for_new_boards()
                )
            }
        ),
    )


def repaid(old: Version, new: Version) -> list[str]:
    """The tables whose paid work the new version asks for again."""
    before, after = ({seat.hash for seat in each.panel if seat.is_model} for each in (old, new))
    is_asked_anew = bool(after) and old.questions != new.questions
    was, now = ((each.arena_method.pair_prompt, each.arena_method.gate_prompt) for each in (old, new))
    outdated = {
        "judgments": is_asked_anew or before != after,
        "verdicts": is_asked_anew or was != now or old.rubric.gates != new.rubric.gates,
        "generated": old.prompt_layout != new.prompt_layout,
    }
    return [table for table, is_outdated in outdated.items() if is_outdated]


def _with_new_defaults(old: Frozen, new: Frozen, usual: Frozen) -> Frozen:
    was, now, defaults = dict(old), dict(new), dict(usual)
    moved = [name for name in was if (was[name], now[name]) == (_FORMER_DEFAULTS.get(name), defaults[name])]
    return old.model_copy(update={name: now[name] for name in moved})


def _upgraded_seat(old: Seat, new: Seat) -> Seat:
    # A plugin's version is its author's, and comes with no upgrade of ours.
    ours = ("prompt", "schema_request", "fence", *["version"] * (old.identity["provider"] == "embedded"))
    identity = old.identity | {name: new.identity[name] for name in ours if name in new.identity}
    return Seat(name=old.name, kind=old.kind, identity=identity, settings=old.settings, reader=new.reader)


def _upgraded_rubric(old: Rubric, new: Rubric) -> Rubric:
    """A preset's wording is the release's. Its weights and format rules may be the project's own."""
    if old.name != new.name or new.name not in preset_names():
        return old
    preset, former = load_rubric(new.name, Path()), _FORMER_WEIGHTS.get(new.name, {})
    stated = {(metric.name, metric.weight) for metric in new.metrics}
    # A weight that was the preset's follows the preset, unless the project still states it.
    left = former.items() - stated
    own = {each.name: each.weight for each in old.metrics if (each.name, each.weight) not in left}
    metrics = (each.model_copy(update={"weight": own.get(each.name, each.weight)}) for each in preset.metrics)
    reworded = old.model_copy(update={"metrics": tuple(metrics), "gates": preset.gates})
    # A project's own file may bear a preset's name.
    return reworded if (reworded.metrics, reworded.gates) == (new.metrics, new.gates) else old


def _layers(version: Version) -> dict[str, object]:
    metrics = version.rubric.metrics
    return {
        "weights": {metric.name: metric.weight for metric in metrics},
        "wording": [metric.model_dump(exclude={"weight"}) for metric in metrics],
        "style_guide": version.style_guide,
        "panel": {seat.name: (seat.hash, seat.reader) for seat in version.panel},
        "calibration": version.calibration_method,
        "measures": version.measures,
        "rating": (dict(version.rating), version.rating_method),
        "generation": (dict(version.generation), version.prompt_layout),
        "format": (version.rubric.format, version.format_method),
        "gates": version.rubric.gates,
        "arena": (version.arena, version.arena_method),
    }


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
        elif was.reader != now.reader:
            yield f'This release reads the replies of "{name}" differently.', f"its readings, {_NO_CALL}"


def _calibration(old: Version, new: Version) -> Iterator[tuple[str, str]]:
    yield "This release calibrates typed judges differently.", f"the calibration, {_NO_CALL}"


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
    "calibration": _calibration,
    "measures": _measures,
    "rating": _rating,
    "generation": _generation,
    "format": _format,
    "gates": _gates,
    "arena": _arena,
}

"""Which judges may see a writer's drafts, and which of them do."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from draftjury.hashing import hash_text
from draftjury.providers.settings import RouteSettings
from draftjury.versions.config import Config

_ONE_LAB_PROVIDERS = ("anthropic", "openai")


@dataclass(frozen=True)
class Sitting:
    """A pair or a draft that needs judges."""

    name: str
    eligible: Sequence[str]
    asked: Mapping[str, int]
    """The judges who have been sent it before, each with a number that is lower for the earlier."""


def draw(sittings: Sequence[Sitting], count: int) -> list[tuple[str, ...]]:
    """Judges keep what they were sent, answered or not. Each open seat goes to whoever has the least."""
    seated = [sorted(each.asked, key=each.asked.__getitem__)[:count] for each in sittings]
    load = Counter(judge for judges in seated for judge in judges)
    # Those with the least choice go first, so that the others can even out the load.
    for sitting, judges in sorted(zip(sittings, seated, strict=True), key=lambda each: len(each[0].eligible)):
        if len(judges) < count:
            free = [judge for judge in by_lot(sitting.name, sitting.eligible) if judge not in judges]
            chosen = sorted(free, key=load.__getitem__)[: count - len(judges)]
            judges.extend(chosen)
            load.update(chosen)
    return [tuple(sorted(judges)) for judges in seated]


def by_lot(name: str, judges: Collection[str]) -> list[str]:
    return sorted(judges, key=lambda judge: hash_text(f"{name} {judge}"))


def labs_of(members: Sequence[RouteSettings]) -> dict[str, str]:
    """As stated or, for a model on its maker's own service, that maker."""
    return {
        member.name: (member.lab or member.provider).strip().lower()
        for member in members
        if member.lab or (member.provider in _ONE_LAB_PROVIDERS and not member.base_url)
    }


def writer_labs(config: Config) -> dict[str, str]:
    return labs_of(config.writers) | {writer: lab.strip().lower() for writer, lab in config.labs.items()}


def recused(config: Config, writers: Collection[str]) -> dict[str, tuple[str, ...]]:
    """A judge never sees its own drafts, nor by default those from its lab."""
    models = {writer.name: writer.model for writer in config.writers}
    by_lab = config.arena.exclude == "lab"
    labs, judge_labs = writer_labs(config), labs_of(config.judges)

    def has_stake(judge: RouteSettings, writer: str) -> bool:
        is_writer = _aliases(judge.name, judge.model) & _aliases(writer, models.get(writer))
        return bool(is_writer) or (by_lab and writer in labs and labs[writer] == judge_labs.get(judge.name))

    return {
        writer: tuple(sorted(judge.name for judge in config.judges if has_stake(judge, writer)))
        for writer in sorted(writers)
    }


def _aliases(*names: str | None) -> set[str]:
    """A gateway puts the maker before a model's id, as in "anthropic/claude-opus-5-5"."""
    return {name.rpartition("/")[2].lower() for name in names if name}

"""The templates, with the addresses, axes and marked-up drafts that they use. They escape all text."""

import base64
import hashlib
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from draftjury import wording
from draftjury.datasets.model import DraftId
from draftjury.scoring.comparison import Comparison
from draftjury.scoring.scorecard import Scorecard
from draftjury.views import arena, board, checks, scorecard, work
from draftjury.views.blocks import span
from draftjury.wording import signed

STATIC = Path(__file__).with_name("static")
GENERATOR = '<meta name="generator" content="draftjury">'

_NOT_PLAIN = re.compile("[^a-z0-9]+")
_READABLE = 48

_SHADES = 8
_MOST_TICKS = 6

_CLUSTER = regex.compile(r"\X")
_LONGEST_CLUSTER = 64
_GAP = re.compile(r"\s{2,}")


def render(template: str, *contexts: Mapping[str, object], **values: object) -> str:
    merged = {name: value for context in (*contexts, values) for name, value in context.items()}
    return _environment().get_template(template).render(merged)


def frame(tabs: Mapping[str, str], root: str, *, live: bool) -> dict[str, object]:
    """What every page needs. `root` leads from the page to the first page's folder."""
    on_disk = policy("'self' file:", "'self' file:")
    return {"tabs": tabs, "root": root, "live": live, "inline": None, "policy": None if live else on_disk}


def policy(scripts: str, styles: str) -> str:
    """A content security policy that allows these two sources, and nothing else."""
    return f"default-src 'none'; script-src {scripts}; style-src {styles}; img-src data:; base-uri 'none'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("draftjury.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "number": wording.number,
        "percent": wording.percent,
        "dollars": wording.dollars,
        "counted": wording.counted,
        "signed": signed,
        "grouped": "{:,}".format,
        "heading": lambda name: name.replace("_", " ").capitalize(),
        "writer_path": writer_path,
        "task_path": task_path,
        "draft_path": draft_path,
        "slug": slug,
        "marked_text": marked_text,
    }
    environment.globals |= {
        "Axis": Axis,
        "zip": zip,
        "writer_path": writer_path,
        "views": SimpleNamespace(arena=arena, board=board, checks=checks, scorecard=scorecard, work=work),
        "span": span,
        "games_path": games_path,
        "GENERATOR": GENERATOR,
    }
    return environment


def writer_path(writer: str) -> str:
    return _path("writers", writer)


def task_path(task: str) -> str:
    return _path("tasks", task)


def draft_path(draft: DraftId) -> str:
    return _path("drafts", *draft)


def games_path(voters: str, writer: str, task: str | None = None) -> str:
    """A writer's games in an arena, or those on one task."""
    return f"{voters}/{slug(writer)}{'' if task is None else f'.{_digest(task)}'}.html"


def slug(*names: str) -> str:
    """The readable part is only a hint. The hash tells names apart."""
    plain = unicodedata.normalize("NFKD", " ".join(names)).encode("ascii", "ignore").decode().lower()
    return f"{_NOT_PLAIN.sub('-', plain)[:_READABLE]}-{_digest(*names)}".lstrip("-")


def _digest(*names: str) -> str:
    return hashlib.sha256("\n".join(names).encode()).hexdigest()[:14]


@lru_cache(maxsize=8192)
def _path(folder: str, *names: str) -> str:
    return f"{folder}/{slug(*names)}.html"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float | None], least: float = 10) -> "Axis":
        """At least `least` wide, so that a trifling difference does not fill the picture."""
        known = [value for value in values if value is not None] or [0]
        spare = max(0, least - (max(known) - min(known))) / 2
        return cls(min(known) - spare, max(known) + spare)

    def share(self, value: float) -> float:
        return min(1, max(0, (value - self.low) / (self.high - self.low)))

    def at(self, value: float) -> str:
        return f"{self.share(value):.2%}"

    def shade(self, value: float) -> int:
        return min(_SHADES - 1, int(self.share(value) * _SHADES))

    @property
    def ticks(self) -> range:
        span = self.high - self.low
        unit = 10 ** math.floor(math.log10(span / _MOST_TICKS))
        step = next(unit * times for times in (1, 2, 5, 10) if span / (unit * times) <= _MOST_TICKS)
        return range(math.ceil(self.low / step) * step, math.floor(self.high) + 1, step)


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    """quote, slop, copied or unspoken."""
    label: str = ""


def marked_text(card: Scorecard) -> Markup:
    """The draft as HTML. It is built here, as a template takes several times as long over so many runs."""
    text, runs = card.text, []
    starting, ending = defaultdict(list), defaultdict(set)
    for mark in dict.fromkeys(mark for mark in _marks(card) if mark.start < mark.end):
        starting[_letter_at(text, mark.start)[0]].append(mark)
        ending[_letter_at(text, mark.end - 1)[1]].add(mark)
    active: list[Mark] = []
    for start, end in pairwise(sorted({0, len(text), *starting, *ending})):
        active = [mark for mark in active + starting[start] if mark not in ending[start]]
        runs.append(_run(escape(text[start:end]), active))
    return Markup("".join(runs))


def _run(escaped: str, marks: Sequence[Mark]) -> str:
    passages = [mark for mark in marks if mark.label]
    if not passages:
        return f'<span class="unspoken">{escaped}</span>' if marks else escaped
    kinds = " ".join(sorted({mark.kind for mark in marks}))
    spans = " ".join(sorted({f"{mark.start}-{mark.end}" for mark in passages}))
    title = escape("\n".join(sorted({mark.label for mark in passages})))
    return f'<mark class="{kinds}" data-spans="{spans}" title="{title}">{escaped}</mark>'


def _marks(card: Scorecard) -> Iterator[Mark]:
    for name, metric in card.metrics.items():
        for judge, given in metric.judges.items():
            yield from (Mark(each.start, each.end, "quote", f"{name}: {judge}") for each in given.quotes)
    yield from (Mark(each.start, each.end, "slop", f"Stock phrase: {each.note}") for each in card.slop)
    yield from (Mark(each.start, each.end, "copied", "Also in the reference") for each in card.copied)
    for rule in card.format:
        yield from (Mark(each.start, each.end, "slop", rule.finding) for each in rule.spans)
    for advice in card.advice:
        if advice.quote and not card.metrics[advice.metric].judges and advice.quote not in card.slop:
            yield Mark(advice.quote.start, advice.quote.end, "quote", f"{advice.metric}: {advice.quote.note}")
    spoken = card.spoken_text()
    for gap in _GAP.finditer(spoken):
        if card.text[gap.start() : gap.end()].strip():
            yield Mark(*gap.span(), "unspoken")


def _letter_at(text: str, place: int) -> tuple[int, int]:
    """Its whole span: a cut inside an emoji, or before an accent, would break how it is drawn."""
    if text[max(0, place - 1) : place + 2].isascii():
        return place, place + 1
    earliest = max(0, place - _LONGEST_CLUSTER)
    start = max(earliest, text.rfind(" ", earliest, place))
    return next(found.span() for found in _CLUSTER.finditer(text, start) if found.end() > place)


def scorecard_page(card: Scorecard) -> str:
    return render("score.html", _frame(), card=card)


def comparison_page(comparison: Comparison) -> str:
    return render("comparison.html", _frame(), comparison=comparison)


def _frame() -> dict[str, object]:
    style = "".join(_read(name) for name in ("base.css", "tables.css", "draft.css"))
    script = _read("pages.js")
    inline = {"style": style, "script": script}
    return {
        "inline": inline,
        "policy": policy(_source_digest(script), _source_digest(style)),
        "tabs": {},
        "live": False,
    }


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _source_digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

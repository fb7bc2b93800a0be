"""The templates, with the addresses and axes that they use. They escape all text."""

import base64
import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from draftjury import wording
from draftjury.datasets.documents import DOCUMENT_SUFFIXES
from draftjury.datasets.files import MAX_DOCUMENT_BYTES
from draftjury.datasets.model import DraftId
from draftjury.editing.sharing import shareable
from draftjury.scoring.comparison import Comparison
from draftjury.scoring.scorecard import Scorecard
from draftjury.views import arena, board, checks, scorecard, work
from draftjury.views.blocks import span
from draftjury.web import evidence
from draftjury.wording import signed

STATIC = Path(__file__).with_name("static")
GENERATOR = '<meta name="generator" content="draftjury">'

_NOT_PLAIN = re.compile("[^a-z0-9]+")
_READABLE = 48

_SHADES = 8
_MOST_TICKS = 6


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
        "heading": evidence.heading,
        "writer_path": writer_path,
        "task_path": task_path,
        "draft_path": draft_path,
        "slug": slug,
        "day": day,
        "piece_path": piece_path,
    }
    environment.globals |= {
        "Axis": Axis,
        "zip": zip,
        "writer_path": writer_path,
        "views": SimpleNamespace(arena=arena, board=board, checks=checks, scorecard=scorecard, work=work),
        "evidence": evidence,
        "DOCUMENT_SUFFIXES": DOCUMENT_SUFFIXES,
        "MAX_DOCUMENT_BYTES": MAX_DOCUMENT_BYTES,
        "revision_path": revision_path,
        "span": span,
        "games_path": games_path,
        "GENERATOR": GENERATOR,
    }
    return environment


def day(moment: str) -> str:
    """In the server's time zone."""
    local = datetime.fromisoformat(moment).astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"


def writer_path(writer: str) -> str:
    return _path("writers", writer)


def task_path(task: str) -> str:
    return _path("tasks", task)


def draft_path(draft: DraftId) -> str:
    return _path("drafts", *draft)


def piece_path(piece: str) -> str:
    """The name is in the query, where no slash or dot means anything."""
    return f"/piece?{urlencode({'name': piece})}"


def revision_path(piece: str, revision: int, page: str = "scorecard") -> str:
    return f"/{page}?{urlencode({'piece': piece, 'revision': revision})}"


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


def scorecard_page(card: Scorecard, *, with_private: bool = False) -> str:
    return render("score.html", _frame(), card=card if with_private else shareable(card))


def comparison_page(comparison: Comparison, *, with_private: bool = False) -> str:
    sides = {} if with_private else {"old": shareable(comparison.old), "new": shareable(comparison.new)}
    return render("comparison.html", _frame(), comparison=comparison.model_copy(update=sides))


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

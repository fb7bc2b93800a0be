"""The templates. All that they print is escaped."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from draftjury import wording
from draftjury.web import addresses, highlights
from draftjury.web.scales import Scale

STATIC = Path(__file__).with_name("static")
GENERATOR = '<meta name="generator" content="draftjury">'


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
        "signed": lambda value, digits=1: "-" if value is None else f"{value:+z.{digits}f}".replace("-", "−"),
        "grouped": "{:,}".format,
        "heading": lambda name: name.replace("_", " ").capitalize(),
        "writer_path": addresses.writer_path,
        "task_path": addresses.task_path,
        "draft_path": addresses.draft_path,
        "slug": addresses.slug,
        "marked_text": highlights.marked_text,
    }
    environment.globals |= {
        "Scale": Scale,
        "zip": zip,
        "games_path": addresses.games_path,
        "GENERATOR": GENERATOR,
    }
    return environment

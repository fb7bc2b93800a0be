from importlib.resources import files
from pathlib import Path

from training.corpus import case_of

DEMO = Path(str(files("draftjury"))) / "examples" / "demo"
TASKS = ("blue-sky", "leap-year", "onion-tears")


def demo_text(*parts):
    return DEMO.joinpath(*parts).read_text(encoding="utf-8")


def demo_draft(task, writer="careful", number=1):
    return demo_text("drafts", task, writer, f"{number}.md")


def demo_case(task="leap-year", draft=None, **changes):
    given = {part: demo_text("tasks", task, f"{part}.md") for part in ("brief", "research", "reference")}
    return case_of(demo_draft(task) if draft is None else draft, **given | changes)

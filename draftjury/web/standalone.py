"""A scorecard or a comparison as one file, which needs nothing else."""

import base64
import hashlib

from draftjury.scoring.comparison import Comparison
from draftjury.scoring.scorecard import Scorecard
from draftjury.web.rendering import STATIC, policy, render


def scorecard_page(card: Scorecard) -> str:
    return render("score.html", _frame(), card=card)


def comparison_page(comparison: Comparison) -> str:
    return render("comparison.html", _frame(), comparison=comparison)


def _frame() -> dict[str, object]:
    style = "".join(_read(name) for name in ("base.css", "tables.css", "draft.css"))
    script = _read("pages.js")
    inline = {"style": style, "script": script}
    return {"inline": inline, "policy": policy(_digest(script), _digest(style)), "tabs": {}, "live": False}


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

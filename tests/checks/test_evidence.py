"""Whether a judge's quotes and explanations bear its scores."""

import csv
import io
from random import Random

import pytest
from scipy.stats import norm

from draftjury.api.checks import check_board
from draftjury.checks.evidence import Judged, evidence_habits, judged_evidence
from draftjury.checks.sheet import SUPPORTS
from draftjury.judges.protocol import EvidenceAnswer, Quote
from tests.checks.test_sheet import save
from tests.projects import PACKET, text

METRICS = ("hook", "voice", "clarity", "visual_cues")
SIGN_OFF = "Thanks for watching, and see you all next week."


def words(chance, count):
    return " ".join("".join(chance.choices("abcdefgh", k=5)) for _ in range(count))


def habits(quote=lambda at: (100 * at + 60, 100 * at + 110), explain=lambda metric, own: own):
    chance, drafts = Random(0), []
    for _ in range(8):
        answers = {}
        for at, metric in enumerate(METRICS):
            start, end = quote(at)
            said = explain(metric, f"The draft is strong where it says {words(chance, 8)}.")
            answers[metric] = EvidenceAnswer(quotes=[Quote(start=start, end=end)], explanation=said, score=50)
        drafts.append(Judged(None, f"{SIGN_OFF} {words(chance, 90)}", {"j": answers}))
    return evidence_habits("j", drafts)


@pytest.mark.parametrize(
    ("faults", "shares"),
    [
        ({}, (0, 0, 0)),
        ({"quote": lambda at: (60 + at, 120 - at)}, (1, 0, 0)),
        ({"quote": lambda at: (0, len(SIGN_OFF))}, (1, 1, 0)),
        ({"explain": lambda metric, own: f"The {metric} is good, and earns {len(own)} points."}, (0, 0, 1)),
        ({"explain": lambda metric, own: ""}, (0, 0, None)),
    ],
)
def test_each_habit_is_found_by_itself(faults, shares):
    found = habits(**faults)
    assert (found.across_metrics, found.across_drafts, found.stock) == shares
    assert judged_evidence([found]).status == ("warning" if any(shares) else "passed")


def test_an_auditor_marks_a_blind_sheet_of_quotes(desk, cli, tmp_path):
    desk.put("drafts/tide/bo/1.md", f"<!-- by bo, secretly -->\n{text(61)}")
    desk.project.run()
    assert check_board(desk.project).evidence.status == "warning"
    content = cli("sample", "--evidence", "--size", 40, "--project", desk.folder).out.removeprefix("\ufeff")
    assert not [word for word in ("secretly", "judge-a", PACKET) if word in content]
    rows = list(csv.DictReader(io.StringIO(content)))
    assert len({row["code"] for row in rows}) == 40

    def check(marks, **expected):
        sheet = save(
            tmp_path / "a.csv", [row | {SUPPORTS: mark} for row, mark in zip(rows, marks, strict=True)]
        )
        return cli("check", "--evidence", sheet, "--project", desk.folder, "--json", **expected)

    support = check(["Yes"] * 27 + ["n"] * 3 + [""] * 10).json["support"]
    z = norm.ppf(0.975)
    wilson = (0.9 + z**2 / 60 - z * (0.09 / 30 + z**2 / 3600) ** 0.5) / (1 + z**2 / 30)
    assert (support["status"], support["quotes"], support["share"]["value"]) == ("passed", 30, 0.9)
    assert support["share"]["low"] == pytest.approx(wilson)
    assert check(["yes"] * 3 + [""] * 37).json["support"]["status"] == "skipped"
    assert check(["no"] * 40, code=1).json["verdict"]["status"] == "do not trust"
    assert "line 2" in check(["maybe"] * 40, code=2).err
    assert "no quote" in check([""] * 40, code=2).err

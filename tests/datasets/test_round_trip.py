import pytest

from draftjury.datasets.names import folder_name
from draftjury.datasets.scores import read_scores
from draftjury.scoring.ranking import draft_scores
from tests.projects import text

WRITERS = {"lab/Zoë:v2": 94, "=ben": 60, "'+cy": 11}


def test_rank_reads_exported_judgments_back_to_the_same_board(empty_desk, cli):
    desk = empty_desk.fill(writers={}, drafts=0)
    for writer, quality in WRITERS.items():
        for task in ("tide", "wave"):
            for number in range(10 if task == "tide" else 2):
                draft = text(quality if number else 11, f"{task}{number}") + " Delve." * (number % 3)
                desk.put(f"drafts/{task}/{folder_name(writer)}/{number}.md", draft)
    desk.put("drafts/tide/=ben/es.md", text(50) + " El mar sube y baja con la luna, que es una roca." * 9)
    desk.put("tasks/wave/task.toml", "")
    (desk.folder / "tasks/wave/reference.md").unlink()
    # One outlier among equal answers is calibrated to far beyond 100.
    desk.server.levels = lambda seen, _: [0, 0, 0, 0, 1] if "tide9" in seen.text else [0, 0, 0, 1, 0]
    desk.configure(judges=["judge-a", "judge-b", "jev"], tail="[weights]\nhook = 7")
    board = cli("run", "--project", desk.folder, "--json").json
    assert [row["writer"] for row in board["rows"]] == list(WRITERS)
    assert any(not 0 <= row["score"] <= 100 for row in desk.project.rows("judgments"))
    assert "lab/Zoë:v2" in cli("trace", "lab/Zoe\u0308:v2", "tide", "1", "--project", desk.folder).out
    for export in (desk.folder / "out.csv", desk.folder / "out.jsonl"):
        cli("export", "judgments", "-o", export, "--project", desk.folder)
        read = draft_scores(read_scores(export))
        assert (read.scores, read.notes) == (pytest.approx(desk.scores(), abs=1e-9), ())
        ranked = cli("rank", export, "--project", desk.folder, "--json").json
        assert [row["elo"] for row in ranked["rows"]] == pytest.approx([row["elo"] for row in board["rows"]])

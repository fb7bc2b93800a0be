import subprocess
from datetime import datetime
from pathlib import Path

import pytest

import draftjury
from draftjury.editing.pieces import piece_scores
from draftjury.scoring.single import NewDraft
from tests.projects import text, writing_score

RELEASED = Path(__file__).parents[1] / "store" / "released"


def test_each_score_is_the_next_revision_of_its_piece(cli, desk):
    def score(name, quality, *more):
        file = desk.put(name, text(quality))
        card = cli("score", file, "--task", "tide", "--project", desk.folder, "--json", *more).json
        return card["piece"], card["revision"]

    kept = [score("ep.1.md", 50), score("ep.1.md", 50), score("ep.1.md", 70), score("ep.1.md", 50)]
    assert kept == [("ep.1", 1), ("ep.1", 1), ("ep.1", 2), ("ep.1", 3)]
    assert [score("other.md", 60), score("final.md", 80, "--piece", "ep.1")] == [("other", 1), ("ep.1", 4)]
    listed = cli("pieces", "--project", desk.folder, "--json").json
    assert [(each["name"], each["revisions"]) for each in listed] == [("ep.1", 4), ("other", 1)]
    revisions = cli("pieces", "ep.1", "--project", desk.folder, "--json").json["revisions"]
    assert [each["score"] for each in revisions] == pytest.approx(list(map(writing_score, (50, 70, 50, 80))))
    assert [each["change"]["verdict"] for each in revisions[1:]] == ["better", "worse", "better"]
    assert datetime.fromisoformat(revisions[0]["scored_at"]).tzinfo
    assert "ep.1" in cli("pieces", "ep.2", "--project", desk.folder, code=2).err


def test_each_episodes_script_is_a_piece_though_the_files_have_one_name(desk):
    def score(folder, words):
        card = desk.project.score(desk.put(f"{folder}/script.md", words))
        return card.piece, card.revision

    other = "Gulls follow the plough across each wet field for its worms, and I rate them at 70 for you."
    assert [score("one", text(50)), score("two", other)] == [("script", 1), ("two/script", 1)]
    assert [score("two", f"So. {other}"), score("final", f"{text(50)} Bye.")] == [
        ("two/script", 2),
        ("script", 2),
    ]
    assert score("final", other) == ("script", 3)


def test_texts_with_no_file_are_named_by_their_openings_and_comparing_twice_adds_nothing(desk):
    desk.project.score(f"Gulls first. {text(50)}")
    for _ in range(2):
        desk.project.compare(text(50), text(70))
    assert [(each.name, each.revisions) for each in desk.project.pieces()] == [
        ("The tide comes in because the", 2),
        ("Gulls first The tide comes in", 1),
    ]


def test_a_revision_lists_what_it_fixed_and_not_what_remains(desk):
    desk.configure(tail='[format]\nbanned_text = ["cheap", "free"]\nrequired_text = ["gulls"]')
    desk.project.score(f"{text(70)} It is cheap and free. Let that sink in. A game-changer.", piece="p")
    desk.project.score(f"{text(70)} It is free to gulls. A game-changer.", piece="p")
    fixed = desk.project.piece("p").revisions[1].fixed
    assert [(each.metric, each.passage and each.passage.text) for each in fixed] == [
        ("format", None),
        ("format", "cheap"),
        ("slop", "Let that sink in"),
    ]


def test_revisions_on_other_terms_are_not_compared(desk):
    desk.project.score(text(50), piece="p", task="tide")
    desk.project.score(text(70), piece="p", task="wave")
    second = desk.project.piece("p").revisions[1]
    assert (second.change, second.fixed) == (None, ())
    assert "brief" in second.not_compared


def test_a_revision_keeps_its_word_file(desk):
    desk.project.score(NewDraft("ep.docx", text(50), b"PK\x03\x04\xff"))
    desk.project.score(NewDraft("ep.md", text(60)))
    assert (desk.project.original("ep", 1), desk.project.original("ep")) == (b"PK\x03\x04\xff", None)


def test_pieces_stand_in_for_a_boards_drafts(desk):
    desk.project.score(text(50), piece="a", brief="One.")
    desk.project.score(text(70), piece="a", brief="Two.")
    with desk.project.reading() as database:
        found = piece_scores(database)
    assert [str(entry.id) for entry in found.entries] == ["given/a/1", "given (2)/a/2"]
    assert [found.marks[entry.id].raw["judge-a"]["hook"] for entry in found.entries] == [55, 75]


def test_a_project_with_only_pieces_exports_them(cli, empty_desk):
    project = empty_desk.fill(tasks=()).project
    project.score(text(50), piece="tides")
    for what in ("scores", "judgments", "evidence", "drafts"):
        assert "tides" in cli("export", what, "--project", project.folder).out


def test_scores_that_the_first_release_kept_are_pieces(tmp_path):
    subprocess.run(["tar", "-xf", RELEASED / "0001.tar.xz"], cwd=tmp_path, check=True)
    project = draftjury.open_project(next(tmp_path.rglob("draftjury.toml")).parent)
    (piece,) = project.pieces()
    card = project.revision(piece.name)
    assert (card.revision, card.score) == (1, project.trace_score(1).scorecard.score)
    assert datetime.fromisoformat(card.scored_at) >= datetime.fromisoformat(project.versions()[0].created)

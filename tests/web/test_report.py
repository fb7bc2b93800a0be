import json
import re

import pytest

import draftjury
from draftjury.datasets.model import DraftId
from draftjury.web.rendering import draft_path, task_path, writer_path
from draftjury.web.report import write_report
from tests import projects
from tests.providers.loopback import KEY, fill
from tests.web.kit import MARKUP, crawl, everything_in, rows, soup

SECRETS = ("zinnwald", "quillon")


def page(folder, path):
    return soup((folder / path).read_text("utf-8"))


def echo_secrets(seen):
    """Judges who repeat the packet and the reference."""
    return json.loads(json.dumps(projects.answer(seen)).replace("It does the job.", " ".join(SECRETS)))


def test_the_pages_show_the_boards_own_figures_and_all_links_lead_somewhere(desk, cli, tmp_path):
    desk.put("drafts/tide/dee/1.md", projects.text(50))
    board = desk.project.run().board
    written = cli("report", "--project", desk.folder, "-o", "out", "--json").json
    out = tmp_path / written["folder"]
    pages = crawl(out / "index.html")
    assert pages.keys() == set(out.rglob("*.html"))

    ranking, unranked = pages[out / "index.html"].select("table")
    assert [(row[1], row[2], row[4]) for row in rows(ranking)] == [
        (
            row.writer,
            f"{row.elo:.0f} {row.elo_low:.0f}–{row.elo_high:.0f}".replace(
                f" {row.elo:.0f}–{row.elo:.0f}", f" {row.elo:.0f}"
            ),
            f"{projects.writing_score(projects.QUALITY[row.writer] + 1.5):.1f}",
        )
        for row in board.rows
    ]
    assert rows(unranked) == [["dee", board.unranked[0].reason]]
    heat = rows(pages[out / "tasks.html"].table)
    assert heat[-1] == ["dee not ranked", "-", f"{projects.writing_score(50):.1f}", "-"]
    for (task, writer, draft), score in desk.scores().items():
        assert (
            pages[out / draft_path(DraftId(task, writer, draft))].select_one("[data-score]").text
            == f"{score:.1f}"
        )


def test_the_games_shown_are_the_games_that_were_rated(desk, tmp_path):
    desk.put("drafts/tide/bo/1.md", projects.text(95))
    desk.project.run()
    write_report(desk.project, tmp_path / "out")
    by_task, _, games = page(tmp_path / "out", writer_path("bo")).select("table")
    traced = {
        (task, game.opponent): game
        for task in ("tide", "wave")
        for game in desk.project.trace("bo", task).games
    }
    assert [game.outcome for game in traced.values()] == ["draw", "draw", "loss", "win"]
    assert [row[-1] for row in rows(by_task)] == ["0–2–0", "1–0–1"]
    for name, *cells in rows(games):
        wanted = [traced[task, name.split()[1]] for task in ("tide", "wave")]
        assert cells == [f"{each.outcome[0].upper()} {each.lead:+.1f}" for each in wanted]


def test_private_words_stay_out_unless_asked_for(desk, tmp_path):
    desk.server.answer = lambda seen: echo_secrets(seen) if seen.schema else projects.answer(seen)
    desk.configure(writers=["model-w"], tail="[generation]\ndrafts = 1")
    desk.server.fail("refusal", times=None, when=lambda seen: not seen.schema and "wave" in seen.text)
    desk.project.generate()
    refusal = desk.project.run().board.failed[0].reason
    out = tmp_path / "out"

    write_report(desk.project, out, with_private=True)
    told = everything_in(out)
    assert all(text in told for text in (projects.PACKET, projects.REFERENCE, " ".join(SECRETS)))
    assert refusal in page(out, "index.html").text
    assert KEY not in told

    write_report(desk.project, out)
    told = everything_in(out)
    assert [word for word in (*SECRETS, KEY, desk.server.url) if word in told] == []
    assert refusal not in page(out, "index.html").text + page(out, writer_path("model-w")).text
    assert page(out, draft_path(DraftId("tide", "ada", "1"))).select(".prose mark")


def test_any_name_gets_a_safe_file_of_its_own_and_stays_text(empty_desk, tmp_path):
    names = ["CON", "a/../b:c*", "a b", "a-b", "日本語", "שלום", "x" * 400, MARKUP, "nul."]
    desk = empty_desk.fill(tasks=(), writers={})
    desk.server.answer = lambda seen: json.loads(
        json.dumps(fill(seen, quote=MARKUP)).replace('"It does the job."', json.dumps(MARKUP))
    )
    tasks = ["Tide", "tide", MARKUP]
    desk.put("tasks.jsonl", "\n".join(json.dumps({"id": task, "brief": task}) for task in tasks))
    drafts = [
        {"task": task, "writer": name, "draft": MARKUP, "text": MARKUP} for task in tasks for name in names
    ]
    desk.put("drafts.jsonl", "\n".join(map(json.dumps, drafts)))
    desk.project.run()
    out = tmp_path / "out"
    write_report(desk.project, out)

    pages = crawl(out / "index.html")
    assert len({str(path).lower() for path in out.glob("*/*.html")}) == len(names) + len(tasks) + len(drafts)
    assert all(re.fullmatch(r"[a-z0-9-]{14,64}\.html", path.name) for path in out.glob("*/*.html"))
    assert not any(each.select("img, script:not([src]), [onerror]") for each in pages.values())
    assert pages[out / task_path(MARKUP)].h1.text == MARKUP
    draft = pages[out / draft_path(DraftId(MARKUP, MARKUP, MARKUP))]
    assert {draft.select_one(part).text for part in (".prose", ".verdicts h3 + p")} == {MARKUP}


def test_history_and_method_follow_the_stored_versions(desk, tmp_path):
    desk.project.run()
    desk.configure(tail="[weights]\nhook = 14", rating={"k": 24, "confidence": 0.9})
    desk.project.bump("Weigh the hook more")
    desk.project.run()
    write_report(desk.project, tmp_path / "new")
    write_report(desk.project, tmp_path / "old", version=1)
    new, old = (page(tmp_path / name, "method.html") for name in ("new", "old"))
    assert [each.h3.text for each in (new, old)] == ["Hook 70%, by judges", "Hook 40%, by judges"]
    assert all(words in new.text for words in ("K = 24", "at 90%"))
    assert all(words in old.text for words in ("K = 16", "at 95%"))
    assert "The weight of hook goes from 4 to 14." in page(tmp_path / "new", "history.html").text
    assert "Weigh the hook more" not in page(tmp_path / "old", "history.html").text


def test_a_bundle_and_several_processes_give_the_same_report(desk, tmp_path, monkeypatch):
    desk.project.run()
    desk.project.export_bundle(tmp_path / "bundle.db")
    write_report(desk.project, tmp_path / "one")
    monkeypatch.setattr("draftjury.processes._DRAFTS_WORTH_SHARING", 1)
    # The workers are alive by the second report, and stay in the folder where they started.
    write_report(desk.project, tmp_path / "early", processes=2)
    monkeypatch.chdir(tmp_path)
    write_report(draftjury.open_bundle(tmp_path / "bundle.db"), "two", processes=2)
    one, two = (
        {path.name: path.read_text("utf-8") for path in (tmp_path / name).glob("drafts/*")}
        for name in ("one", "two")
    )
    assert len(one) == 12
    assert one == two


def test_a_new_report_replaces_only_the_old_ones_files(desk, cli, tmp_path):
    desk.project.run()
    out = tmp_path / "out"
    (out / ".git").mkdir(parents=True)
    cli("report", "--project", desk.folder, "-o", out)
    mine = [out / "CNAME", out / "drafts" / "notes.html", tmp_path / "beside.txt"]
    for path in mine:
        path.write_text("mine")
    with (out / ".draftjury-report").open("a") as listed:
        listed.write(f"\n../beside.txt\n{mine[2]}")
    (desk.folder / "drafts/tide/ada/2.md").unlink()
    desk.project.run()
    cli("report", "--project", desk.folder, "-o", out)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert not (out / draft_path(DraftId("tide", "ada", "2"))).exists()

    desk.put("drafts/tide/ada/3.md", projects.text(70))
    desk.project.run()
    in_the_way, before = (
        out / draft_path(DraftId("tide", "ada", "3")),
        (out / "index.html").read_text("utf-8"),
    )
    in_the_way.write_text("mine")
    assert "is not part of the report" in cli("report", "--project", desk.folder, "-o", out, code=2).err
    assert (in_the_way.read_text(), (out / "index.html").read_text("utf-8")) == ("mine", before)


@pytest.mark.parametrize(
    ("target", "cause"),
    [(".", "holds other files"), ("draftjury.toml", "is a file"), ("mine.html", "not the first page")],
)
def test_a_users_own_files_are_refused(desk, cli, target, cause):
    desk.put("mine.html", "mine")
    assert cause in cli("report", "--project", desk.folder, "-o", desk.folder / target, code=2).err


def test_a_name_that_ends_in_html_is_the_first_page(desk, cli, tmp_path):
    assert "draftjury run" in cli("report", "--project", desk.folder, code=1).err
    assert not (desk.folder / "report").exists()
    desk.project.run()
    for _ in range(2):
        cli("report", "--project", desk.folder, "-o", "my #1 board.html")
    assert tmp_path / "my #1 board_files" / writer_path("ada") in crawl(tmp_path / "my #1 board.html")

import io
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from dotenv import dotenv_values

from draftjury.text.markup import without_hidden
from tests import projects
from tests.web.kit import serving, soup


def order(quality, **terms):
    return {"text": projects.text(quality), "task": "tide", **terms}


def test_nothing_is_spent_until_the_cost_is_accepted(desk):
    desk.configure(judges=[desk.route("judge-a", **{"price.input": 1.0, "price.output": 5.0})])
    with serving(desk.project) as app:
        refused = app.editor.post("/api/score", json=order(70))
        assert (refused.status_code, desk.server.requests) == (402, [])
        estimate = desk.project.estimate_score([projects.text(70)], task="tide")
        assert refused.json()["estimate"] == estimate.model_dump(mode="json")
        assert f"about ${estimate.cost:.4f}" in refused.json()["error"]

        assert app.editor.post("/api/score", json=order(70, accept_cost=True, budget=0)).status_code == 409
        assert desk.server.calls == []
        card = app.editor.post("/api/score", json=order(70, accept_cost=True)).json()
        assert card["score"] == pytest.approx(projects.writing_score(70, ["judge-a"]))
        assert app.editor.post("/api/score", json=order(70)).json() == card
        assert app.editor.get("/api/scores/1").json() == card
        assert len(desk.server.calls) == 1


def test_live_scoring_reports_each_judge_and_then_the_result(desk, app):
    def steps(quality):
        asked = {"drafts": [projects.text(quality)], "task": "tide", "accept_cost": True}
        return [json.loads(line) for line in app.editor.post("/api/score/live", json=asked).text.splitlines()]

    *progress, last = steps(70)
    assert {step["progress"]["name"] for step in progress if step["progress"]["done"]} >= {
        "judge-a",
        "judge-b",
    }
    assert last == {"scores": [1]}
    desk.server.fail("refusal", times=None)
    assert "Cannot give a score" in steps(71)[-1]["error"]


def test_only_scores_made_on_the_same_terms_compare(app):
    pair = {"old": projects.text(50), "new": projects.text(80), "task": "tide", "accept_cost": True}
    change = app.editor.post("/api/compare", json=pair).json()["score"]
    assert change["change"] == pytest.approx(projects.writing_score(80) - projects.writing_score(50))
    app.editor.post("/api/score", json=order(80, task="wave", accept_cost=True))
    assert f"{change['change']:+.1f}" in soup(app.editor.get("/compare/1/2").text).select_one(".stats").text
    assert "do not compare" in app.editor.get("/compare/1/3").text


def test_dropped_files_are_read_as_on_the_command_line(app):
    import docx
    from reportlab.pdfgen.canvas import Canvas

    word, pdf, line = io.BytesIO(), io.BytesIO(), "The tide comes in."
    document = docx.Document()
    document.add_paragraph(line)
    document.save(word)
    canvas = Canvas(pdf)
    canvas.drawString(72, 700, line)
    canvas.save()
    captions = f"1\n00:00:01,000 --> 00:00:02,000\n{line}\n".encode()
    for name, body in {"a.docx": word.getvalue(), "../b.PDF": pdf.getvalue(), "c.srt": captions}.items():
        read = app.editor.post("/api/documents", params={"name": name}, content=body).json()
        assert without_hidden(read["text"]).strip() == line
    refused = app.editor.post("/api/documents", params={"name": "me.png"}, content=b"\x89PNG")
    assert refused.json()["error"].startswith("me.png: this is an image")


def test_mistakes_get_a_reason(app):
    for answer, status, cause in [
        (app.editor.post("/api/score", json=order(70, task="tied")), 400, 'no task "tied"'),
        (app.editor.post("/api/score", json={"txet": "Hi"}), 400, "body.text"),
        (app.editor.post("/api/score", json={"text": " ", "task": "tide"}), 400, "empty"),
        (app.editor.post("/api/score", json={"text": "word " * 500_000, "task": "tide"}), 400, "2 MB"),
        (app.editor.get("/api/board"), 409, "draftjury run"),
        (app.editor.get(f"/api/scores/{10**30}"), 400, "path.number"),
        (app.editor.get("/api/nothing"), 404, "no such"),
    ]:
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text


def test_the_app_follows_new_boards_and_keeps_the_old(desk, app):
    assert app.editor.get("/").headers["location"] == "/score"
    desk.project.run()
    assert "dee" not in soup(app.editor.get("/").text).table.text
    for task in ("tide", "wave"):
        desk.put(f"drafts/{task}/dee/1.md", projects.text(90))
    board = desk.project.run().board
    assert "dee" in soup(app.editor.get("/").text).table.text
    assert "dee" not in soup(app.editor.get("/boards/1/index.html").text).table.text
    assert app.editor.get("/api/board").json() == board.model_dump(mode="json")
    assert app.editor.get("/api/trace", params={"writer": "dee"}).json()["row"]["rank"] == 1
    assert app.editor.get("/api/checks").json()["halo"]["title"] in app.editor.get("/checks.html").text


def test_the_manual_lists_every_operation_and_loads_only_our_files(app):
    paths, manual = app.editor.get("/openapi.json").json()["paths"], soup(app.editor.get("/docs").text)
    assert [each.text for each in manual.select("h3 code")] == [path for path in paths for _ in paths[path]]
    assert all(re.fullmatch("[A-Z][A-Za-z]+", each.text) for each in manual.select(".fold summary"))
    assert all(manual.find(id=link["href"][1:]) for link in manual.select('a[href^="#"]'))
    assert all(each["src"].startswith("/static/") for each in manual.select("[src]"))


def test_a_judge_that_hangs_blocks_nobody_else_and_can_be_cancelled(desk, app):
    asked = threading.Semaphore(0)
    desk.server.fail(
        "timeout", times=None, when=lambda seen: projects.quality_of(seen) < 50 and not asked.release()
    )
    with ThreadPoolExecutor(2) as pool:
        hung = [
            pool.submit(app.editor.post, "/api/score", json=order(each, accept_cost=True, job=f"job-{each}"))
            for each in (10, 20)
        ]
        assert all(asked.acquire(timeout=60) for _ in range(4))
        card = app.editor.post("/api/score", json=order(70, accept_cost=True)).json()
        assert card["score"] == pytest.approx(projects.writing_score(70))
        assert set(app.editor.get("/api/jobs").json()) == {"job-10", "job-20"}
        assert len(soup(app.editor.get("/score").text).select("[data-job]")) == 2
        for job, answer in zip(("job-10", "job-20"), hung, strict=True):
            assert not answer.done()
            assert app.editor.delete(f"/api/jobs/{job}").status_code == 204
            assert "cancelled" in answer.result().json()["error"]
    assert app.editor.get("/api/jobs").json() == {}


def test_two_requests_for_one_text_pay_once(desk, app):
    desk.server.delay = 0.3
    with ThreadPoolExecutor(2) as pool:
        sent = [
            pool.submit(app.editor.post, "/api/score", json=order(70, accept_cost=True)) for _ in range(2)
        ]
    assert [each.result().json()["revision"] for each in sent] == [1, 1]
    assert sorted(seen.model for seen in desk.server.calls) == ["judge-a", "judge-b"]


def test_a_document_may_come_in_a_form_and_half_a_character_breaks_nothing(app):
    sent = app.editor.post("/api/documents", files={"file": ("a.html", b"<p>The tide.</p>")})
    assert sent.json() == {"text": "The tide."}
    for field, status in {"task": 400, "piece": 200, "name": 200, "layout": 400, "job": 400}.items():
        body = json.dumps(order(70, accept_cost=True) | {field: "\ud83d"})
        answer = app.editor.post("/api/score", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code == status, answer.text


def test_a_revision_on_other_terms_is_not_compared_and_the_old_one_is_not_scored_again(desk, app):
    first = app.editor.post("/api/score", json=order(50, accept_cost=True, piece="a/../b")).json()
    desk.put("tasks/tide/brief.md", "Explain the tide to a sailor.")
    paid = desk.calls_of(
        lambda: app.editor.post("/api/score", json=order(80, accept_cost=True, piece="a/../b"))
    )
    assert paid == ["judge-a", "judge-b"]
    which = {"piece": "a/../b", "revision": 2}
    assert "not compared" in app.editor.get("/changes", params=which, follow_redirects=True).text
    assert app.editor.get("/api/scorecard", params=which | {"revision": 1}).json() == first
    assert [each["revisions"] for each in app.editor.get("/api/pieces").json()] == [2]


def test_one_odd_task_leaves_the_others_on_offer(desk, app):
    (desk.folder / "tasks" / "empty").mkdir()
    desk.put("tasks/briefless/research.md", projects.PACKET)
    page = soup(app.editor.get("/score").text)
    assert [each["value"] for each in page.select("#task option")] == ["tide", "wave", ""]
    assert "briefless" in page.select_one("main > .notice").text
    assert (
        "already" in app.editor.post("/api/tasks", json={"name": "Tide", "brief": "Again."}).json()["error"]
    )


def test_setting_up_writes_nothing_until_all_is_in_order_and_keeps_keys_private(tmp_path):
    script, hosted = ("scripts", ("../../one.md", projects.text(50))), {"preset": "video-script"}
    with serving(tmp_path) as app:
        assert app.editor.get("/pieces").headers["location"] == "/setup"
        assert app.editor.get("/api/pieces").status_code == 409
        keyed = hosted | {"openai_key": " sk-made-up "}
        for files, data, cause in [
            ([script], hosted, "API key"),
            ([("scripts", ("a.md", " "))], keyed, "empty"),
        ]:
            assert cause in app.editor.post("/api/setup", files=files, data=data).json()["error"]
            assert list(tmp_path.iterdir()) == []
        made = app.editor.post("/api/setup", files=[script], data=keyed)
        assert made.json() == {"scripts": ["one.md"], "skipped": {}}
        assert (dotenv_values(tmp_path / ".env"), (tmp_path / ".env").stat().st_mode & 0o077) == (
            {"OPENAI_API_KEY": "sk-made-up"},
            0,
        )
        app.editor.post("/api/keys", json={"openai_key": "sk-another"})
        assert dotenv_values(tmp_path / ".env") == {"OPENAI_API_KEY": "sk-another"}
        more = app.editor.post("/api/house/scripts", files=[("scripts", ("one.md", projects.text(60)))])
        assert more.json()["scripts"] == ["one (2).md"]
        assert "2 published scripts" in app.editor.get("/house").text
        assert "already" in app.editor.post("/api/setup").json()["error"]


def test_a_house_keeps_its_scripts_names_and_can_switch_to_language_models(tmp_path):
    files = {"Why? 100%.md": projects.text(50), "~$Why.docx": "Sam", ".DS_Store": "Bud"}
    with serving(tmp_path) as app:
        made = app.editor.post("/api/setup", files=[("scripts", each) for each in files.items()])
        assert made.json() == {"scripts": ["Why_ 100_.md"], "skipped": {}}
        app.editor.post("/api/score", json={"text": projects.text(60), "piece": "tides"})
        assert "API key" in app.editor.post("/api/panel", json={}).json()["error"]
        assert app.editor.post("/api/panel", json={"openai_key": "sk-made-up"}).is_success
        assert "Suggest edits" in app.editor.get("/scorecard?piece=tides").text
        assert "1 published script" in app.editor.get("/house").text
        owed = app.editor.post("/api/estimate", json={"drafts": [projects.text(60)]}).json()
        assert owed["calls"] == 1
        assert "of its own" in app.editor.post("/api/panel", json={}).json()["error"]


def test_only_the_last_revision_offers_edits(desk, app):
    for quality in (50, 70):
        desk.project.score(projects.text(quality), piece="tides")
    pages = [app.editor.get(f"/scorecard?piece=tides&revision={number}").text for number in (1, 2)]
    assert [("earlier revision" in each, "Suggest edits" in each) for each in pages] == [
        (True, False),
        (False, True),
    ]

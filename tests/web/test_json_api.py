import io
import json

import pytest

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
        assert (
            app.editor.post("/api/documents", params={"name": name}, content=body).json()["text"].strip()
            == line
        )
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
    assert [each.text for each in manual.select("h3 code")] == list(paths)
    assert all(manual.find(id=link["href"][1:]) for link in manual.select('a[href^="#"]'))
    assert all(each["src"].startswith("/static/") for each in manual.select("[src]"))

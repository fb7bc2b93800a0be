import re

import pytest

from draftjury.api.arena import arena_board, run_arena
from draftjury.api.arena_voting import invite, list_reviewers
from draftjury.hashing import hash_text
from draftjury.web.report import write_report
from draftjury.web.voting import formatted
from tests.arena import kit
from tests.projects import text
from tests.web.kit import MARKUP, follow, press, rows, serving, soup, tab_to

WRITERS = {"amaranth": 90, "borage": 70, "comfrey": 50, "dittany": 30}


@pytest.fixture
def desk(empty_desk):
    desk = empty_desk.fill(writers=WRITERS, drafts=1)
    desk.configure(tail="[arena]\npeople.min_seconds = 0\nrating.refits = 20")
    return desk


def better_side(page):
    a, b = (int(re.search(r"at (\d+)", text)[1]) for text in page.locator(".prose").all_inner_texts())
    return "a" if a > b else "b"


def key(page, letter):
    with page.expect_navigation():
        page.keyboard.press(letter)


def test_a_reviewer_is_invited_votes_blind_learns_the_names_and_is_revoked(desk, app, visit):
    editor = visit(app.link)
    follow(editor, editor.get_by_role("link", name="Reviewers"))
    tab_to(editor, editor.get_by_label("Name"))
    editor.keyboard.insert_text(MARKUP)
    key(editor, "Enter")
    link = editor.get_by_label("The link for").input_value()

    page = visit(link)
    assert page.locator("h1").inner_text() == f"Welcome, {MARKUP}"
    key(page, "f")
    seen = []
    for stage in ("First semifinal", "Second semifinal", "Third place", "Final"):
        assert stage in page.locator(".headline").inner_text()
        seen += [page.url, page.content()]
        commitment = page.locator("code").inner_text()
        page.keyboard.press("Control+a")
        key(page, better_side(page))
    hidden = [*WRITERS, *(hash_text(path.read_text()) for path in desk.folder.glob("drafts/*/*/*"))]
    assert [
        word for word in (*hidden, "zinnwald", "quillon") if word in "".join([*seen, page.content()])
    ] == []
    key(page, "s")
    assert sorted(page.locator(".placed b bdi").all_inner_texts()) == list(WRITERS)
    assert page.locator(".placed b").all_inner_texts()[::3] == ["1. amaranth", "4. dittany"]
    assert hash_text(page.locator("code").inner_text()) == commitment

    page.goto(link)
    with page.expect_navigation():
        page.get_by_role("link", name="Vote on a pair").click()
    press(page, page.get_by_label("Both need work"))
    page.keyboard.press("w")
    with page.expect_navigation():
        page.get_by_role("button", name=f"{better_side(page).upper()} is better").click()
    assert page.locator(".lede").inner_text() == "That makes 5 votes."
    board = arena_board(desk.project)
    assert (board.votes, board.both_need_work, board.rows[0].writer) == (5, 1, "amaranth")
    assert page.goto(app.url).status == 401

    editor.goto(app.url)
    assert editor.locator(".ranking tbody th").all_inner_texts() == [row.writer for row in board.rows]
    follow(editor, editor.get_by_role("link", name="amaranth").first)
    follow(editor, editor.locator("tbody a").first)
    assert "Win" in editor.locator("section.card").first.inner_text()
    follow(editor, editor.get_by_role("link", name="draft 1", exact=True).first)
    assert "amaranth" not in editor.locator("h1").inner_text()
    assert "The tide comes in" in editor.locator(".prose").inner_text()
    follow(editor, editor.get_by_role("link", name="Reviewers"))
    press(editor, editor.get_by_text("Revoke this link"))
    follow(editor, editor.get_by_role("button", name="Yes, revoke"))
    assert page.goto(f"{link}/pair").status == 403
    assert "revoked" in page.get_by_role("alert").inner_text()


def vote(app, home, choice="a"):
    match = soup(app.stranger.get(f"{home}/pair").text).select_one("[name=match]")["value"]
    return match, app.stranger.post(f"{home}/pair", data={"match": match, "choice": choice})


def test_a_vote_is_final_and_a_ballot_is_its_reviewers_alone(desk, app):
    home, other = (f"/vote/{invite(desk.project, name).token}" for name in ("Rae", "Sam"))
    match, cast = vote(app, home)
    assert app.stranger.post(f"{home}/pair", data={"match": match, "choice": "a"}).status_code == 303
    for address, choice in ((home, "b"), (other, "a")):
        assert (
            app.stranger.post(f"{address}/pair", data={"match": match, "choice": choice}).status_code == 400
        )
    assert app.stranger.post(cast.headers["location"].replace(home, other)).status_code == 400
    assert [each.votes for each in list_reviewers(desk.project)] == [1, 0]


def test_a_quarantine_takes_votes_off_the_board_until_it_ends(desk, app):
    for name in ("Rae", "Sam"):
        vote(app, f"/vote/{invite(desk.project, name).token}")
    app.editor.post("/reviewers/quarantine", data={"name": "Sam", "reason": "Always picks A"})
    assert rows(soup(app.editor.get("/").text).select("table")[-1]) == [["quarantined", "1"]]
    app.editor.post("/reviewers/release", data={"name": "Sam"})
    assert app.editor.get("/api/arena").json()["votes"] == 2


def test_votes_that_do_not_count_yet_do_not_stop_a_report(empty_desk, tmp_path):
    desk = empty_desk.fill()
    desk.configure(tail="[arena]\npeople.min_seconds = 3600")
    desk.project.run()
    with serving(desk.project) as app:
        vote(app, f"/vote/{invite(desk.project, 'Rae').token}")
    write_report(desk.project, tmp_path / "out")
    assert "too fast" in soup((tmp_path / "out" / "votes.html").read_text("utf-8")).select_one(".notice").text


def test_a_fault_in_a_draft_does_not_tell_a_reviewer_its_writer(desk, app, caplog):
    desk.configure(tail='[[failed]]\ntask = "tide"\nwriter = "borage"\ndraft = 9\nreason = "Lost."')
    answer = app.stranger.get(f"/vote/{invite(desk.project, 'Rae').token}/pair")
    assert (answer.status_code, "borage" in answer.text, "borage" in caplog.text) == (503, False, True)


def test_a_double_click_casts_one_vote_and_keeps_the_link(desk, app, visit):
    form = soup(app.editor.get("/reviewers").text).select_one("[name=once]")["value"]

    def send():
        return app.editor.post("/reviewers", data={"name": "Rae", "once": form})

    (link,) = {soup(send().text).select_one("#link")["value"] for _ in range(2)}
    page = visit(f"{link}/bracket")
    # The clock of the page's animations stands still, so the second click is early however slow the machine.
    button = page.get_by_role("button", name="A is better")
    button.hover()
    browser = page.context.new_cdp_session(page)
    browser.send("Animation.enable")
    browser.send("Animation.setPlaybackRate", {"playbackRate": 0})
    with page.expect_navigation():
        button.click()
    box = button.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.reload()
    assert [each.votes for each in list_reviewers(desk.project)] == [1]
    app.editor.post("/reviewers/revoke", data={"name": "Rae"})
    assert send().status_code == 400


def test_a_reviewer_and_the_editor_learn_that_a_vote_was_too_fast(desk, app):
    desk.configure(tail="[arena]\npeople.min_seconds = 3600")
    home = f"/vote/{invite(desk.project, 'Rae').token}"
    for address in (vote(app, home)[1].headers["location"], home):
        assert "1 vote does not count: it was too fast" in app.stranger.get(address).text
    card = soup(app.editor.get("/reviewers").text).select_one(".reviewer").text
    assert ("Rae reviewer 1" in card, "0 of 1 (too fast: 1)" in card) == (True, True)


def test_a_ballot_shows_tables_and_nothing_that_is_hidden_or_alive(desk, app):
    for path in desk.folder.glob("drafts/*/*/*"):
        writer = path.parent.name
        path.write_text(f"---\nauthor: {writer}\n---\n<!-- {writer} -->\n{path.read_text()}")
    page = app.stranger.get(f"/vote/{invite(desk.project, 'Rae').token}/pair").text
    assert ("The tide comes in" in page, [name for name in WRITERS if name in page]) == (True, [])
    lines = ["# Title", "", "| a | b |", "|--:|---|", "| **c** | d |", "", "[Music]: soft", "", MARKUP]
    lines.append("[here](https://x.test) ![a cat](https://x.test/c.png) <https://x.test>")
    shown = soup(formatted("\n".join(lines)))
    assert (rows(shown.table), shown.h3.text) == ([["c", "d"]], "Title")
    assert [each for each in shown.find_all() if each.attrs or each.name in ("a", "img", "script")] == []
    assert all(words in shown.text for words in ("[Music]: soft", "<script>", "here [Picture: a cat]"))


def test_a_rating_in_the_app_becomes_an_example_in_a_click(desk, app, visit):
    desk.project.run()
    page = visit(f"{app.url}/vote/{invite(desk.project, 'Rae').token}/rate")
    assert [name for name in WRITERS if name in page.content()] == []
    is_good = int(re.search(r"at (\d+)", page.locator(".prose").inner_text())[1]) > 60
    page.get_by_role("group", name="Hook").get_by_label("bad" if is_good else "best").check()
    page.get_by_label("Note").fill(MARKUP)
    follow(page, page.get_by_role("button", name="Save and go on"))
    follow(page, page.get_by_role("button", name="Skip"))
    assert "6 left" in page.locator(".headline").inner_text()
    editor = visit(app.link)
    editor.goto(f"{app.url}/reviewers/ratings")
    assert f"Rae: {MARKUP}" in editor.locator(".disagreement").inner_text()
    with editor.expect_navigation():
        editor.get_by_role("button", name="Make it an example").click()
    assert "hook" in desk.project.pending_changes().changes[0].what
    with editor.expect_navigation():
        editor.get_by_role("button", name="Remove").click()
    assert not desk.project.pending_changes().changes


def test_the_arenas_page_counts_what_gates_decided_and_lists_failed_drafts(empty_desk, tmp_path):
    given_up = '[[failed]]\ntask = "wave"\nwriter = "cy"\ndraft = 1\nreason = "Refused."'
    desk = kit.fill(empty_desk, gates=True, tail=given_up)
    desk.put("drafts/tide/ada/1.md", text(81, "miracle"))
    run_arena(desk.project)
    write_report(desk.project, tmp_path / "out")
    page = " ".join(soup((tmp_path / "out" / "index.html").read_text("utf-8")).get_text(" ").split())
    assert ("Decided by gates 6 games" in page, "wave/cy/1 Refused." in page) == (True, True)


def test_an_arena_writers_page_names_its_model(empty_desk, tmp_path):
    desk = kit.fill(empty_desk, tasks=["tide"], writers={"ada": 80})
    kit.configure(desk, writers=[desk.route("big-model", name="robo")], tail="[generation]\ndrafts = 1")
    desk.project.generate()
    run_arena(desk.project)
    write_report(desk.project, tmp_path / "out")
    page = min((tmp_path / "out" / "models").glob("robo*"), key=lambda path: len(path.name))
    assert soup(page.read_text("utf-8")).select_one(".lede").text == "big-model"

import pytest
from playwright.sync_api import expect

from draftjury.api.arena import run_arena
from draftjury.web.rendering import games_path
from draftjury.web.report import write_report
from tests import projects
from tests.arena import kit as arena_kit
from tests.web.kit import crawl, everything_in, follow, press, rows, tab_to


@pytest.mark.parametrize("packed_from", [1, 2000])
def test_an_auditor_goes_from_a_rank_to_its_quotes_by_keyboard(
    empty_desk, tmp_path, visit, monkeypatch, packed_from
):
    monkeypatch.setattr("draftjury.web.report._PACKED_FROM", packed_from)
    desk = empty_desk.fill(writers={f"w{number}": 20 + 5 * number for number in range(12)}, drafts=1)
    model = desk.route("model-w", **{"price.input": 1.0, "price.output": 5.0})
    desk.configure(judges=["judge-a", "jev"], writers=[model], tail="[generation]\ndrafts = 3")
    desk.project.generate()
    board = desk.project.run().board
    page = visit(write_report(desk.project, tmp_path / "out").first_page.as_uri())
    names = page.locator("#ranking tbody th:visible")
    assert names.all_inner_texts() == [row.writer for row in board.rows]
    dots = [dot.bounding_box()["x"] for dot in page.locator("#ranking circle").all()]
    assert dots == sorted(dots, reverse=True)

    tab_to(page, page.get_by_label("Find a writer"))
    page.keyboard.type("W1")
    press(page, page.get_by_role("button", name="Writing Score"))
    assert names.all_inner_texts() == ["w11", "w10", "w1"]
    page.keyboard.press("Enter")
    assert names.all_inner_texts() == ["w1", "w10", "w11"]

    follow(page, page.get_by_role("link", name="w10"))
    follow(page, page.locator(".chip").first)
    press(page, page.locator("#metric-hook summary"))
    judges = desk.project.trace("w10", "tide", 1).scorecard.metrics["hook"].judges
    expect(page.locator("#metric-hook h3 b")).to_have_text(
        [f"{each.calibrated:.1f}" for each in judges.values()]
    )
    expect(page.locator("#metric-hook .levels li")).to_have_text(["0%", "0%", "29%", "71%", "0%"])
    press(page, page.locator("#metric-hook .quoted"))
    expect(page.locator("mark.chosen")).to_have_text(judges["judge-a"].quotes[0].text)

    page.set_viewport_size({"width": 390, "height": 800})
    for tab in ("Tasks", "Metrics", "Checks", "Method", "History", "Leaderboard", "Cost"):
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        follow(page, page.get_by_role("navigation").get_by_role("link", name=tab))
    card = next(card for card in board.writers if card.spend)
    [point] = page.evaluate("Chart.getChart(document.querySelector('canvas')).data.datasets[0].data")
    assert (point["x"], point["y"]) == pytest.approx((card.spend.cost / 6, card.score))


def test_an_arena_alone_is_a_report_that_leads_to_each_verdict(empty_desk, tmp_path):
    desk = arena_kit.fill(empty_desk, gates=True)
    desk.put("drafts/wave/ada/1.md", projects.text(99, "miracle"))
    board = run_arena(desk.project).board
    out = tmp_path / "out"
    pages = crawl(write_report(desk.project, out).first_page)
    ranking, grid, *_ = pages[out / "index.html"].select("table")
    assert [(row[1], row[2].split()[0]) for row in rows(ranking)] == [
        (row.writer, f"{row.rating:.0f}") for row in board.rows
    ]
    assert rows(grid) == [["bo", "", "3–3", "6–0"], ["ada", "3–3", "", "3–3"], ["cy", "0–6", "3–3", ""]]
    assert rows(pages[out / games_path("models", "ada")].table) == [["tide", "6–0–0"], ["wave", "0–6–0"]]
    assert pages[out / games_path("models", "ada", "wave")].q.text == "for you miracle"
    assert pages[out / games_path("models", "ada", "tide")].q.text == "I rate this one at 81 for you adtide."
    assert "It is surer." not in everything_in(out)
    write_report(desk.project, out, with_private=True)
    assert "It is surer." in everything_in(out)

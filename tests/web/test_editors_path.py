from playwright.sync_api import expect

import draftjury
from draftjury.web.rendering import comparison_page, scorecard_page
from tests import projects
from tests.web.kit import MARKUP, follow, press, serving, tab_to

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
SLOW = 60_000


def test_an_editor_scores_revises_and_compares_by_keyboard(desk, visit):
    priced = {"price.input": 1.0, "price.output": 5.0}
    desk.configure(judges=[desk.route(model, **priced) for model in ("judge-a", "judge-b")])
    desk.project.run()
    paid = len(desk.server.requests)
    first, second = (f"\n{projects.text(quality)}\n\n[{MARKUP}]" for quality in (50, 90))
    with serving(desk.project) as app:
        page = visit(app.link)
        assert page.url == f"{app.url}/"
        follow(page, page.get_by_role("link", name="Score a draft"))
        tab_to(page, page.get_by_label("Draft", exact=True))
        page.keyboard.insert_text(first)
        tab_to(page, page.get_by_label("Task"))
        page.keyboard.press("ArrowDown")
        expect(page.get_by_text("Call it wave.")).to_be_visible()
        page.keyboard.press("Control+Enter")
        expect(page.locator("#cost")).to_contain_text(
            "2 calls to the judges. It will cost about $0.0", timeout=SLOW
        )
        assert len(desk.server.requests) == paid

        desk.server.delay = 0.3
        with page.expect_navigation():
            page.keyboard.press("Enter")
            page.locator("#judges label", has_text="judge-b").wait_for()
        assert (
            page.locator("[data-score]").inner_text() == f"{desk.project.trace_score(1).scorecard.score:.1f}"
        )
        assert page.locator(".prose").text_content() == first
        assert "above 2" in page.locator(".stats").inner_text()
        press(page, page.locator(".advice .quoted").first)
        expect(page.locator("mark.chosen")).to_have_text(page.locator(".advice q").first.inner_text())

        desk.server.delay = 0
        follow(page, page.get_by_role("link", name="Revise and compare"))
        assert page.get_by_label("Draft", exact=True).input_value() == first
        page.evaluate(DROP, ["second.md", second])
        expect(page.get_by_label("Draft", exact=True)).to_have_value(second, timeout=SLOW)
        press(page, page.get_by_role("button", name="Score and compare"))
        expect(page.locator("#cost")).to_contain_text("2 calls", timeout=SLOW)
        follow(page, page.get_by_role("button", name="Accept and score"))
        assert (
            page.locator(".lede").inner_text() == "The revision is better, by more than the judges disagree."
        )
        assert [page.locator(f".prose {tag}").inner_text().strip() for tag in ("del", "ins")] == ["50", "90"]
        press(page, page.locator("#metric-hook summary"))
        expect(page.locator("#metric-hook h3 b")).to_have_text(["55.0", "45.0", "95.0", "85.0"])


def test_a_free_panel_scores_at_once_against_the_editors_own_brief(tmp_path, visit):
    (tmp_path / "draftjury.toml").write_text('[[judges]]\nname = "embedded"\nprovider = "embedded"\n')
    with serving(draftjury.open_project(tmp_path)) as app:
        page = visit(app.link, viewport={"width": 390, "height": 800})
        picker = page.get_by_label("Choose a file: draft")
        picker.set_input_files({"name": "me.png", "mimeType": "image/png", "buffer": b"\x89PNG"})
        expect(page.get_by_role("alert")).to_contain_text("me.png: this is an image", timeout=SLOW)
        page.get_by_label("Draft", exact=True).fill(projects.text(50))
        page.get_by_label("Brief", exact=True).fill(projects.BRIEF)
        page.get_by_label("Target, in spoken words").fill("25")
        with page.expect_navigation():
            page.get_by_role("button", name="Score it").click()
        card = draftjury.score(projects.text(50), brief=projects.BRIEF, target_words=25)
        assert page.locator("[data-score]").inner_text() == f"{card.score:.1f}"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.get_by_role("link", name="Revise and compare").click()
        expect(page.get_by_label("Brief", exact=True)).to_have_value(projects.BRIEF, timeout=SLOW)
        expect(page.get_by_label("Target, in spoken words")).to_have_value("25")


def test_one_file_holds_a_working_scorecard_or_comparison(desk, tmp_path, visit):
    quotes = {"judge-a": "👨‍👩‍👧 שלום עולם <b>", "judge-b": "עולם <b> and 👍🏽"}
    desk.server.answer = lambda seen: projects.fill(seen, quote=quotes[seen.model])
    old = "😀😀 We say 👨‍👩‍👧 שלום עולם <b> and 👍🏽 to all.\n\nمرحبا بالعالم"
    comparison = desk.project.compare(old, f"Now: {old}", task="tide")
    for name, html in {"card": scorecard_page(comparison.new), "both": comparison_page(comparison)}.items():
        (tmp_path / f"{name}.html").write_text(html, "utf-8")
        page = visit((tmp_path / f"{name}.html").as_uri())
        page.locator("mark", has_text="עולם").last.click()
        for quote, words in zip(
            page.locator("details[open] .quoted").all()[-2:], quotes.values(), strict=True
        ):
            quote.click()
            assert "".join(page.locator("mark.chosen").all_text_contents()) == words
        assert (
            page.locator("mark.chosen").first.evaluate("mark => getComputedStyle(mark).backgroundColor")
            == "rgb(255, 201, 51)"
        )

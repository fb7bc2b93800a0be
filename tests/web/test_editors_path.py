import io
import threading

import docx
from playwright.sync_api import expect

import draftjury
from draftjury.api.starters import EXAMPLE
from draftjury.web.rendering import comparison_page, scorecard_page
from tests import projects
from tests.editing.test_word import anchors, plain, saved
from tests.web.kit import MARKUP, follow, press, serving, tab_to

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
PHONE = {"width": 390, "height": 800}
expect.set_options(timeout=60_000)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def draft_field(page):
    return page.get_by_label("Draft", exact=True)


def click(page, target):
    with page.expect_navigation():
        target.click()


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
        tab_to(page, draft_field(page))
        page.keyboard.insert_text(first)
        tab_to(page, page.get_by_label("Task"))
        page.keyboard.press("ArrowDown")
        expect(page.get_by_text("Call it wave.")).to_be_visible()
        page.keyboard.press("Control+Enter")
        expect(page.locator("#cost")).to_contain_text("2 calls to the judges. It will cost about $0.0")
        assert len(desk.server.requests) == paid

        desk.server.delay = 0.3
        with page.expect_navigation():
            page.keyboard.press("Enter")
            page.locator("#judges label", has_text="judge-b").wait_for()
        score = desk.project.trace_score(1).scorecard.score
        assert page.locator("[data-score]").inner_text() == f"{score:.1f}"
        assert page.locator("#text").text_content() == first
        assert "above 2" in page.locator(".stats").inner_text()
        assert "Call it wave." in page.locator("details", has_text="The brief").text_content()
        press(page, page.locator(".advice .quoted").first)
        expect(page.locator("mark.chosen")).to_have_text(page.locator(".advice q").first.inner_text())

        desk.server.delay = 0
        follow(page, page.get_by_role("link", name="Revise and compare"))
        assert draft_field(page).input_value() == first
        page.evaluate(DROP, {"second.md": second})
        expect(draft_field(page)).to_have_value(second)
        press(page, button(page, "Score and compare"))
        expect(page.locator("#cost")).to_contain_text("2 calls")
        follow(page, button(page, "Accept and score"))
        assert "The revision is better, by more than" in page.locator(".lede").inner_text()
        assert all(
            part in page.locator("main").inner_text() for part in ("second.md", "task wave", "version 1")
        )
        assert [page.locator(f".prose {tag}").inner_text().strip() for tag in ("del", "ins")] == ["50", "90"]
        press(page, page.locator("#metric-hook summary"))
        expect(page.locator("#metric-hook h3 b")).to_have_text(["55.0", "45.0", "95.0", "85.0"])


def test_an_empty_folder_is_set_up_from_dropped_scripts_on_a_phone(tmp_path, visit):
    scripts = {
        "-".join(path.parts[-3:]): path.read_text("utf-8")
        for path in EXAMPLE.glob("drafts/*/careful/[12].md")
    }
    brief = "Explain the tides, as in https://example.org/notes.html"
    with serving(tmp_path) as app:
        page = visit(app.link, viewport=PHONE)
        page.get_by_label("Language models").check()
        button(page, "Set up").click()
        expect(page.get_by_role("alert")).to_contain_text("need an API key")
        button(page, "Close").click()
        page.get_by_label("The embedded judge").check()
        page.evaluate(DROP, scripts | {"logo.png": "no script"})
        button(page, "Set up").click()
        expect(page.get_by_role("status")).to_contain_text("logo.png")
        click(page, page.get_by_role("link", name="See the result"))
        project = draftjury.open_project(tmp_path)
        usual = project.house_range()
        assert {each.name for each in usual.scripts} == set(scripts)
        assert f"{usual.low:.1f} to {usual.high:.1f}" in page.locator(".lede").inner_text()
        page.get_by_label("Banned").fill("the moon\n")
        click(page, button(page, "Save the phrases"))

        click(page, page.get_by_role("link", name="Score a new draft"))
        draft_field(page).fill(f"{projects.text(50)}\n\n[VISUAL: the sea]")
        click(page, page.get_by_role("link", name="Add a task"))
        page.get_by_label("Name").fill("Tides/why?")
        page.get_by_label("Brief", exact=True).fill(brief)
        page.get_by_label("Target, in spoken words").fill("25")
        click(page, button(page, "Add the task"))
        expect(page.get_by_label("Task")).to_have_value("Tides/why?")
        page.get_by_label("Piece", exact=True).fill("tides")
        click(page, button(page, "Score it"))
        card = project.revision("tides")
        assert (card.brief.strip(), card.spoken_words) == (brief, 20)
        assert page.locator("[data-score]").inner_text() == f"{card.score:.1f}"
        assert f"{card.house.standing} the house range" in page.locator(".house").inner_text().lower()
        assert "Broken rule" in page.locator(".advice li").first.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

        address = page.url
        page.locator(".advice .quoted").first.click()
        page.go_back()
        assert page.url == address
        page.locator("summary", has_text="Read as").first.click()
        page.get_by_label("Layout").select_option("prose")
        click(page, button(page, "Read it again"))
        assert "Read as prose: 23 of 23" in page.locator("main").inner_text()


def test_an_accepted_edit_makes_a_revision_that_outlasts_the_server(desk, visit, tmp_path):
    rewrites = {"I rate this one at 50": "I rate this one at 80", "The tide comes in": "The tide rolls in"}
    desk.put("tasks/tide/research.md", f"{projects.PACKET} It is 80 years old.")
    edits = [
        {"quote": old, "metric": "hook", "problem": f"{old} is flat.", "suggestion": new}
        for old, new in rewrites.items()
    ]
    desk.server.answer = lambda seen: (
        {"edits": edits, "claims": []} if "edits" in seen.schema["properties"] else projects.answer(seen)
    )
    document = docx.Document()
    for line in projects.text(50).split("\n\n"):
        document.add_paragraph(line, "Quote")
    with serving(desk.project) as app:
        page = visit(app.link)
        file = {"name": "tides?.docx", "mimeType": "application/zip", "buffer": saved(document)}
        page.get_by_label("Choose a file: draft").set_input_files(file)
        expect(draft_field(page)).not_to_be_empty()
        page.get_by_label("Suggest edits").check()
        button(page, "Score it").click()
        click(page, button(page, "Accept and score"))

        with page.expect_download() as download:
            page.get_by_role("link", name="Download for Word").click()
        word = download.value.path().read_bytes()
        assert {each.style.name for each in docx.Document(io.BytesIO(word)).paragraphs} == {"Quote"}
        assert set(rewrites) <= set(anchors(word).values())
        assert all(new in plain(word, accepted=True) for new in rewrites.values())

        expect(button(page, "Make the next revision")).to_be_disabled()
        page.locator("#text .rewrite", has_text="at 80").locator("[value=accepted]").click()
        button(page.locator(".edits li", has_text="rolls"), "Reject").click()
        page.reload()
        expect(page.locator("#tally")).to_have_text("1 of 2 accepted")
        button(page, "Make the next revision").click()
        click(page, button(page, "Accept and score"))
        assert "better" in page.locator(".lede").inner_text()
    assert desk.project.revision("tides?", 2).text == projects.text(80)
    revised = desk.project.original("tides?", 2)
    assert [plain(revised, accepted=each).split() for each in (False, True)] == [
        projects.text(quality).split() for quality in (50, 80)
    ]

    desk.project.score(projects.text(60), task="wave", piece="other")
    with serving(desk.project) as app:
        page = visit(app.link)
        click(page, page.get_by_role("link", name="Pieces"))
        page.get_by_label("Find a piece").fill("TID")
        expect(page.locator("tbody tr:visible")).to_have_count(1)
        click(page, page.get_by_role("link", name="tides?"))
        scores = [f"{projects.writing_score(quality):.1f}" for quality in (50, 80)]
        points = page.locator(".progress-chart a").evaluate_all("links => links.map(link => link.ariaLabel)")
        assert points == [f"Revision {place} scored {score}" for place, score in enumerate(scores, 1)]
        click(page, page.get_by_role("link", name="See what changed"))
        assert " → ".join(scores) in page.locator(".stats").inner_text()


def test_text_is_never_lost_and_work_can_be_cancelled(desk, visit):
    typed, may_answer = projects.text(50), threading.Event()
    desk.server.answer = lambda seen: may_answer.wait(60) and projects.answer(seen)
    with serving(desk.project) as app:
        page = visit(app.link, viewport=PHONE)
        draft_field(page).fill(typed)
        page.reload()
        click(page, page.get_by_role("link", name="Score a draft"))
        page.evaluate(DROP, {"empty.txt": " "})
        expect(page.get_by_role("alert")).to_contain_text("empty.txt has no text")
        expect(page.get_by_role("alert")).to_be_in_viewport()
        for name in ("one", "two"):
            page.evaluate(DROP, {f"{name}.txt": name})
            expect(draft_field(page)).to_have_value(name)
        page.reload()
        for _ in range(2):
            button(page, "Bring that text back").click()
        expect(draft_field(page)).to_have_value(typed)

        for name in ("Score it", "Accept and score", "Cancel"):
            button(page, name).click()
        expect(page.get_by_role("alert")).to_contain_text("cancelled")

        for name in ("Close", "Score it", "Accept and score"):
            button(page, name).click()
        draft_field(page).fill(f"{typed} And more.")
        may_answer.set()
        click(page, page.get_by_role("link", name="See the result"))
        assert page.locator("#text").text_content() == typed
        click(page, page.get_by_role("link", name="Score a draft"))
        expect(draft_field(page)).to_have_value(f"{typed} And more.")


def test_one_file_holds_a_working_scorecard_or_comparison(desk, tmp_path, visit):
    quotes = {"judge-a": "say 👨‍👩‍👧 שלום עולם <b>", "judge-b": "עולם <b> and 👍🏽 to all"}
    desk.server.answer = lambda seen: projects.fill(seen, quote=quotes[seen.model])
    old = "[A cue.]\n\n" * 60 + "😀😀 We say 👨‍👩‍👧 שלום עולם <b> and 👍🏽 to all.\n\nمرحبا بالعالم"
    comparison = desk.project.compare(old, f"Now: {old}", task="tide")
    for name, html in {"card": scorecard_page(comparison.new), "both": comparison_page(comparison)}.items():
        (tmp_path / f"{name}.html").write_text(html, "utf-8")
        page = visit((tmp_path / f"{name}.html").as_uri())
        if name == "card":
            page.locator("#metric-voice summary").click()
            expect(page.locator("mark.lit").first).to_be_in_viewport()
        page.locator("mark", has_text="עולם").last.click()
        for quote, words in zip(
            page.locator("details[open] .quoted").all()[-2:], quotes.values(), strict=True
        ):
            quote.click()
            assert "".join(page.locator("mark.chosen").all_text_contents()) == words
        expect(page.locator("mark.chosen").first).to_have_css("background-color", "rgb(255, 201, 51)")


def test_a_dropped_folder_is_opened_and_back_brings_a_draft_with_its_piece(tmp_path, visit):
    for episode, quality in (("one", 50), ("two", 100)):
        (folder := tmp_path / "published" / episode).mkdir(parents=True)
        (folder / "script.md").write_text(projects.text(quality))
        (folder / "cut.mp4").write_text("A film.")
    (tmp_path / "project").mkdir()
    with serving(tmp_path / "project") as app:
        page = visit(app.link)
        data = {"items": [], "files": [str(tmp_path / "published")], "dragOperationsMask": 1}
        browser = page.context.new_cdp_session(page)
        for step in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 250, "data": data})
        expect(page.locator("#chosen li")).to_have_text(["script.md", "script.md"])
        click(page, button(page, "Set up"))
        assert "2 published scripts" in page.locator(".lede").inner_text()

        click(page, page.get_by_role("link", name="Score a new draft"))
        page.evaluate(DROP, {"Tides.md": projects.text(70)})
        expect(page.locator("#piece")).to_have_attribute("placeholder", "Tides")
        expect(page.locator("#taken")).to_be_hidden()
        click(page, button(page, "Score it"))
        page.go_back()
        expect(draft_field(page)).to_have_value(projects.text(70))
        expect(page.locator("#piece")).to_have_attribute("placeholder", "Tides")
        expect(page.locator("#taken")).to_be_visible()

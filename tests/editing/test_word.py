import io
import shutil
import subprocess
from copy import deepcopy

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from hypothesis import given, settings
from hypothesis import strategies as st

from draftjury.datasets.documents import read_document
from draftjury.editing.word import commented
from draftjury.editing.word_file import Remark, marked_up
from draftjury.judges.protocol import Claim
from draftjury.scoring.scorecard import Edit
from draftjury.web.rendering import comparison_page, scorecard_page
from tests import projects

BY_SAM = 'w:author="Sam" w:date="2026-01-01T00:00:00Z"'
REPEATED = "The tide comes in."


def opened(data):
    return docx.Document(io.BytesIO(data))


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def anchors(data):
    """Each comment's words, with the text that it is on."""
    document, found, inside = opened(data), {}, set()
    for element in document.element.body.iter():
        if element.tag in (qn("w:commentRangeStart"), qn("w:commentRangeEnd")):
            inside ^= {int(element.get(qn("w:id")))}
        elif element.tag in (qn("w:t"), qn("w:delText")) and not is_ours(element, "w:ins"):
            found |= {number: found.get(number, "") + element.text for number in inside}
    return {each.text: found.get(each.comment_id) for each in document.comments}


def is_ours(element, tag):
    return any(each.get(qn("w:author")) == "draftjury" for each in element.iterancestors(qn(tag)))


def letters(data, *, accepted):
    """Each character with its style and whether it is a link, once our changes are accepted or rejected."""
    found = []
    for paragraph in opened(data).element.body.iter(qn("w:p")):
        for words in paragraph.iter(qn("w:t"), qn("w:delText")):
            if not is_ours(words, "w:del" if accepted else "w:ins"):
                style = [each.tag for each in words.getparent().xpath("w:rPr/*")]
                is_link = bool(words.getparent().xpath("ancestor::w:hyperlink"))
                is_gone = words.tag == qn("w:delText") and not is_ours(words, "w:del")
                found += [("" if is_gone else letter, style, is_link) for letter in words.text]
        if not (accepted and paragraph.xpath("w:pPr/w:rPr/w:del")):
            found.append(("\n", paragraph.style, False))
    return found


def plain(data, *, accepted):
    return "".join(letter for letter, *_ in letters(data, accepted=accepted))


def remark(text, words, comment, rewrite=None):
    start = text.rindex(words)
    return Remark(start, start + len(words), comment, rewrite)


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    """A Word file that has been worked on, and its text."""
    document = docx.Document()
    document.add_heading("Tides", 1)
    document.add_paragraph(REPEATED)
    styled = document.add_paragraph("The mo")
    styled.add_run("on pulls").bold = True
    document.add_comment(styled.add_run(" on the sea. Read "), "Is this so?", author="Sam")
    address = document.part.relate_to(
        "https://example.org/the/almanac", docx.opc.constants.RELATIONSHIP_TYPE.HYPERLINK, True
    )
    for xml in (
        f'<w:hyperlink r:id="{address}"><w:r><w:t>the almanac</w:t></w:r></w:hyperlink>',
        f'<w:del w:id="7" {BY_SAM}><w:r><w:delText xml:space="preserve"> never</w:delText></w:r></w:del>',
        f'<w:ins w:id="8" {BY_SAM}><w:r><w:t xml:space="preserve"> very soon, and often.</w:t></w:r></w:ins>',
    ):
        styled._p.append(deepcopy(parse_xml(f"<w:p {nsdecls('w', 'r')}>{xml}</w:p>")[0]))
    document.add_paragraph("Bring boots.", "List Number")
    document.add_paragraph("Bring 2 buckets.", "List Number")
    table = document.add_table(2, 2, "Table Grid")
    for cell, words in zip(
        table._cells, ["Visual", "Audio", "A beach", "Café 潮汐 waves roll in."], strict=True
    ):
        cell.text = words
    document.add_paragraph().add_run(REPEATED).italic = True
    path = tmp_path_factory.mktemp("word") / "draft.docx"
    document.save(path)
    return path.read_bytes(), read_document(path)


@pytest.fixture(scope="module")
def reviewed(draft):
    original, text = draft
    across = text[text.index("The mo") : text.index(" on the sea")]
    linked = text[text.index("Read") : text.index(", and often")]
    remarks = [
        remark(text, across, "runs", "Gravity tugs"),
        remark(text, linked, "link", linked.replace("very soon", "today")),
        remark(text, "waves roll", "cell", "breakers crash"),
        remark(text, REPEATED, "repeat", "It **goes** out."),
        remark(text, "Bring 2 buckets.", "list"),
        remark(text, text[text.index("A beach") : text.index("Café") + 4], "two cells", "A shore"),
    ]
    return marked_up(text, original, remarks)


def test_passages_are_found_across_runs_links_tables_and_other_peoples_changes(reviewed):
    assert anchors(reviewed) == {
        "Is this so?": " on the sea. Read ",
        "runs": "The moon pulls",
        "link": "Read the almanac never very soon",
        "cell": "waves roll",
        "repeat": REPEATED,
        "list": "Bring 2 buckets.",
        "two cells\nSuggested: A shore": "A beachCafé",
    }
    assert plain(reviewed, accepted=True).split("\n")[1:-1] == [
        REPEATED,
        "Gravity tugs on the sea. Read the almanac today, and often.",
        *("Bring boots.", "Bring 2 buckets.", "Visual", "Audio", "A beach", "Café 潮汐 breakers crash in."),
        "It goes out.",
    ]
    assert (
        "".join(letter for letter, _, is_link in letters(reviewed, accepted=True) if is_link) == "the almanac"
    )
    body = opened(reviewed).element.body
    assert not body.xpath(".//w:ins//w:ins")
    numbers = body.xpath(".//w:ins/@w:id | .//w:del/@w:id")
    assert len(numbers) == len(set(numbers))


@given(st.data())
@settings(max_examples=25)
def test_rejecting_every_change_gives_back_the_same_document(draft, data):
    original, text = draft
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    remarks = [Remark(*each, "Why?", "new words") for each in data.draw(st.lists(span, max_size=4))]
    reviewed = marked_up(text, original, remarks)
    assert letters(reviewed, accepted=False) == letters(original, accepted=False)
    assert len(opened(reviewed).comments) == len(remarks) + 1


def test_any_other_draft_is_set_in_a_new_document():
    text = "<!-- by Ada -->\n# Tides\n\n**HOST:** It is \x1bunhappy.\n\nSo it goes.\n\n"
    text += "| A | B |\n|-|-|\n| sea | sand |"
    remarks = [remark(text, "happy.\n\nSo it", "join", "tidy and it"), remark(text, "sand", "cut", "")]
    data = marked_up(text, b"not Word", remarks)
    assert plain(data, accepted=False) == "Tides\nHOST: It is unhappy.\nSo it goes.\nA\nB\nsea\nsand\n"
    assert plain(data, accepted=True) == "Tides\nHOST: It is untidy and it goes.\nA\nB\nsea\n\n"
    heading, spoken, _ = opened(data).paragraphs
    assert (heading.style.name, spoken.runs[0].bold) == ("Heading 1", True)


def test_private_words_stay_out_unless_they_are_asked_for(desk):
    desk.put("tasks/tide/research.md", f"{projects.PACKET} A chart costs $349 in Truro.")
    desk.put("tasks/tide/task.toml", 'banned_text = "moon"\nrequired_text = "subscribe"')
    reasons = "It opens slowly. The packet credits zinnwald. Say $349. Name Truro. Try watch the water climb."
    reasons += " Why not 'chart'?"

    def answer(seen):
        return {name: each | {"explanation": reasons} for name, each in projects.answer(seen).items()}

    desk.server.answer = answer
    text = f"{projects.text(50)} Have you ever wondered?"
    edits = [
        Edit(start=0, end=8, text=text[:8], metric="hook", problem=reasons, suggestion="A $349 tide"),
        Edit(
            start=9, end=14, text=text[9:14], metric="voice", problem="Flat.", suggestion=projects.REFERENCE
        ),
    ]
    claim = Claim(start=18, end=25, text=text[18:25], verdict="contradicted", source=projects.PACKET)
    card = desk.project.score(text, task="tide").model_copy(update={"edits": edits, "claims": [claim]})

    public, private = (commented(card, None, with_private=each) for each in (False, True))
    said = anchors(public)
    assert said["Hook: It opens slowly."] == "The tide"
    assert said["Fact check: Check it."] == "because"
    assert {"moon", "Have you ever wondered"} <= set(said.values())
    assert all(part in next(iter(said)) for part in (f"{card.score:.1f}", "subscribe"))
    for word in ("zinnwald", "349", "Truro", "climb", "bulges", "chart"):
        assert (word in "".join(said), word in "".join(anchors(private))) == (False, True)
    assert plain(public, accepted=True).startswith("A $349 tide comes in")
    assert "quillon" in plain(private, accepted=True)

    comparison = desk.project.compare(text, f"{text} So.", task="tide").model_copy(update={"new": card})
    for page, shown in ((scorecard_page, card), (comparison_page, comparison)):
        for word in ("zinnwald", "Truro", "climb"):
            assert (word in page(shown), word in page(shown, with_private=True)) == (False, True)
        assert "It opens slowly." in page(shown)


def test_a_file_that_comes_back_loses_our_old_comments_and_keeps_the_writers():
    sent = opened(marked_up(REPEATED, None, [remark(REPEATED, "tide", "The packet says zinnwald.")]))
    sent.add_comment(sent.paragraphs[0].runs[0], "Is this too slow?", author="Sam")
    again = marked_up(REPEATED, saved(sent), [remark(REPEATED, "comes", "New.")])
    assert anchors(again) == {"Is this too slow?": "The ", "New.": "comes"}
    assert len(opened(again).element.xpath("//w:commentReference")) == 2


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_reads_the_comments_and_the_changes(reviewed, tmp_path):
    (tmp_path / "draft.docx").write_bytes(reviewed)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "fodt", "draft.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    converted = (tmp_path / "draft.fodt").read_text("utf-8")
    assert converted.count("<office:annotation ") == len(anchors(reviewed))
    assert all(part in converted for part in ("<text:insertion>", "<text:deletion>", "breakers crash"))

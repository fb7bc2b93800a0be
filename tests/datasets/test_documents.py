import io
import json
import sys
import zipfile
from pathlib import Path

import docx
import pytest
from PIL import Image
from pypdf import PdfWriter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from draftjury.datasets.documents import check_text, read_document
from draftjury.datasets.files import MAX_TEXT_BYTES, read_toml
from draftjury.errors import InputError
from draftjury.text.speech import spoken


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_document(tmp_path / name)

    return read


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


def pdf(*pages):
    """Each page is its lines of text, or None for a scan with a scanner's stamp."""
    canvas = Canvas(io.BytesIO())
    for lines in pages:
        if lines is None:
            canvas.drawImage(ImageReader(Image.new("L", (20, 20))), 0, 0)
        for number, line in enumerate(lines or ["Scanned with an app"]):
            canvas.drawString(50, 700 - 20 * number, line)
        canvas.showPage()
    return canvas.getpdfdata()


def locked(data, password):
    writer, out = PdfWriter(clone_from=io.BytesIO(data)), io.BytesIO()
    writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(out)
    return out.getvalue()


def zipped(name, content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_alike_however_it_was_saved(read, encoding, line_end):
    text = "It’s a “naïve” café — señor.\nThe end.\n"
    assert read("a.txt", text.replace("\n", line_end).encode(encoding)) == text


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pdf(["Ships sink."]))))
    assert read_document(Path("-")) == "Ships sink."


def test_word_keeps_headings_and_tables(read):
    document = docx.Document()
    document.add_heading("Ships", 0)
    document.add_heading("Scene one", 2)
    rows = [("Visual", "Audio"), ("A map | a globe", "Ships sink.\nSFX: a bell"), ("", "Some float.")]
    for row, texts in zip(document.add_table(3, 2).rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.tables[0].cell(2, 1).add_paragraph("[pause] Most do")
    document.tables[0].cell(2, 1).add_paragraph("Music: strings")
    text = read("a.docx", saved(document))
    assert text.startswith("# Ships\n\n## Scene one\n")
    assert spoken(text).text.split() == ["Ships", "sink.", "Some", "float.", "Most", "do"]


def test_google_docs_page_loses_its_styles_and_comments(read):
    page = """<html><head><title>Doc</title>
    <style>.c1{color:#000;font-weight:700}.c2{font-weight:400}</style></head>
    <body><p class="c3 title"><span>Ships</span></p><p><span class="c1">The port</span></p>
    <p><span class="c2">It&rsquo;s&nbsp;late.</span><sup><a href="#cmnt1" id="cmnt_ref1">[a]</a></sup></p>
    <div><p><a href="#cmnt_ref1" id="cmnt1">[a]</a><span>Cut this?</span></p></div></body></html>"""
    assert read("a.html", page) == "# Ships\n\n**The port**\n\nIt’s late."


def test_pdf_loses_its_page_numbers(read):
    assert (
        read("a.pdf", pdf(["Ships sink.", "1"], ["Some float.", "Page 2 of 2"]))
        == "Ships sink.\n\nSome float."
    )


@pytest.mark.parametrize(
    "captions",
    [
        "1\n00:00:01,000 --> 00:00:02,000\n(a bell)\n- Ships <i>sink</i>\n\n"
        "2\n00:00:02,000 --> 00:00:03,000\n& float.",
        "WEBVTT\n\nNOTE x\n\n00:01.000 --> 00:02.000\n[a bell]\n"
        "<v Ada>Ships sink\n\nb\n00:02.000 --> 00:03.000\n&amp; float.",
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \n[a bell] Ships<c> sink</c>\n\n"
        "00:02.000 --> 00:03.000\n[a bell] Ships sink\n& float.",
    ],
)
def test_captions_become_running_text(read, captions):
    assert read("captions", captions) == "[a bell]\nShips sink & float.\n\n<!-- layout: captions -->"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.pdf", lambda: pdf(None, None), "scanned PDF"),
        ("a.csv", lambda: "Ships sink.", "a table"),
        ("a.txt", lambda: "task,writer,text\ntides,ada,Ships sink.", "a table"),
        ("a", lambda: zipped("xl/workbook.xml", ""), "a table"),
        ("a.txt", lambda: '<?xml version="1.0"?><tt>Ships sink.</tt>', "XML"),
        ("a.json", lambda: '{"text": "Ships sink."}', "JSON"),
        ("a.pdf", lambda: locked(pdf(["Ships sink."]), "secret"), "password"),
        ("a.pdf", lambda: pdf(["Words."])[:200], "cannot be read as a PDF"),
        ("~$a.docx", lambda: b"\x03Ada" + bytes(150), "lock file"),
        ("a.md", lambda: bytes(range(256)) * 8, "binary file"),
        ("a.md", lambda: bytes(500), "binary file"),
        ("a.md", lambda: b"\x89PNG\r\n", "image"),
        ("a.doc", lambda: b"\xd0\xcf\x11\xe0" + bytes(50), "old Word file"),
        ("a.docx", lambda: zipped("a.html", "Hello"), "zip archive"),
        ("a.docx", lambda: b"", "holds no document"),
        (
            "a.vtt",
            lambda: "WEBVTT\n\n00:01.000 --> 00:02.000\nA\n\n2 --> 3\nB",
            "timings that cannot be read",
        ),
    ],
)
def test_what_is_not_a_draft_is_named(read, name, data, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(name, data())
    assert name in str(refusal.value)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.md: there is no such file"):
        read_document(tmp_path / "gone.md")
    with pytest.raises(InputError, match=tmp_path.name):
        read_document(tmp_path)


def test_a_pdf_that_opens_without_a_password_is_read(read):
    assert read("a.pdf", locked(pdf(["Ships sink."]), "")) == "Ships sink."


def test_words_that_are_left_out_still_tell_which_file_it_is(tmp_path):
    document = docx.Document()
    document.add_paragraph("Ships sink.").add_run(" Boats too.").font.hidden = True
    (path := tmp_path / "a.docx").write_bytes(saved(document))
    assert read_document(path) == "Ships sink."
    assert read_document(path, lambda _, convert: convert().unabridged) == "Ships sink. Boats too."


def test_a_fountain_file_is_a_screenplay_whatever_its_words(read):
    text = "Gulls circle.\n\nADA\nShips sink."
    assert read("a.txt", text) == text
    assert read("a.fountain", text).startswith(text)
    assert spoken(read("a.fountain", text)).text.split() == ["Ships", "sink."]


def test_picture_data_does_not_count_towards_the_limit(read):
    text = read("a.md", "Ships sink.\n\n[image1]: <data:image/png;base64," + "QUJD" * MAX_TEXT_BYTES + ">")
    assert spoken(text).words == 2


def test_pdf_loses_its_running_header(read):
    pages = [[f"Ships, sheet {number}", line] for number, line in enumerate(["One.", "Two.", "Three."])]
    assert read("a.pdf", pdf(*pages)) == "One.\n\nTwo.\n\nThree."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Корабли тонут, но некоторые плавают долго.", "cp1251"),
        ("船は沈みます。浮かぶものもあります。", "cp932"),
    ],
)
def test_text_in_a_windows_code_page(read, text, encoding):
    assert read("a.txt", text.encode(encoding)) == text


def test_accents_and_colour_codes_make_no_difference():
    assert check_text("\x1b[32mZoe\u0308\x1b[0m", "text") == "Zoë"


def test_a_string_is_made_safe_to_store():
    assert check_text("\ufeffa\x00b\ud800\r\nc", "text") == "ab\ufffd\nc"
    with pytest.raises(InputError, match="limit of 2 MB"):
        check_text("é" * (MAX_TEXT_BYTES // 2 + 1), "text")


def test_real_word_files_match_their_plain_text(public_data):
    lines = (public_data / "confederacy" / "drafts.jsonl").read_text(encoding="utf-8").splitlines()
    plain = {draft["draft"]: draft["text"] for draft in map(json.loads, lines) if draft["writer"] == "human"}
    for number in range(1, 6):
        text = read_document(public_data / "confederacy" / "docx" / f"human-{number}.docx")
        assert spoken(text).words == pytest.approx(spoken(plain[number]).words, rel=0.05)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_toml_as_notepad_saves_it(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes('name = "é"\r\n'.encode(encoding))
    assert read_toml(tmp_path / "a.toml") == {"name": "é"}


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("key = “secret”", "straight quotes"),
        (r'path = "C:\Users\secret"', "forward slashes"),
        ("a = 2", "once"),
        ("b =\xa02", "no-break space"),
    ],
)
def test_bad_toml_gets_its_line_and_a_remedy(tmp_path, line, remedy):
    (tmp_path / "a.toml").write_text(f"a = 1\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError, match=rf"a\.toml.*line 2.*{remedy}") as refusal:
        read_toml(tmp_path / "a.toml")
    assert "secret" not in str(refusal.value)


def test_an_arrow_in_a_caption_is_not_a_timing(read):
    assert spoken(read("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nClick File --> Save.")).words == 3


def test_rich_text_loses_a_deletion_around_a_comment_and_keeps_a_bold_title(read):
    comment = r"{{\*\atnauthor Ed}{\*\annotation{\*\atnref 0}{\fs24 Check this}}}"
    text = read("a.rtf", rf"{{\rtf1 {{\b\loch The port}}\par Ships sink.{{\deleted {comment}Cut.}}\par}}")
    assert text == "**The port**\n\nShips sink."


def test_a_bold_line_in_a_pdf_is_a_title(read):
    canvas = Canvas(io.BytesIO())
    for number, (font, line) in enumerate([("Helvetica-Bold", "The port"), ("Helvetica", "Ships sink.")]):
        canvas.setFont(font, 12)
        canvas.drawString(50, 600 - 14 * number, line)
    assert spoken(read("a.pdf", canvas.getpdfdata())).text.split() == ["Ships", "sink."]

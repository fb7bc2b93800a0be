"""One script gives the same spoken words in every format, and so do the sample files."""

import csv
import io
import textwrap
import zipfile
from html import escape
from pathlib import Path

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from draftjury.datasets.documents import read_document
from draftjury.text.speech import spoken
from draftjury.text.words import words

SAMPLES = Path(__file__).with_name("scripts")
EXPECTED = list(csv.reader((SAMPLES / "expected.csv").read_text().splitlines()))[1:]
PICTURE = "Wide shot of a port, with gulls over the cranes"


@pytest.mark.parametrize(("name", "count"), EXPECTED)
def test_each_sample_has_its_spoken_words(name, count):
    assert spoken(read_document(SAMPLES / name)).words == int(count)


def labelled(turns):
    return [line for name, speech in turns for line in (f"[VISUAL: {PICTURE}]", f"{name}: {speech}")]


def staged(turns):
    scene = [("Scene Heading", "INT. PORT - DAY")]
    for name, speech in turns:
        scene += [
            ("Action", f"{PICTURE}."),
            ("Character", name),
            ("Parenthetical", "(low)"),
            ("Dialogue", speech),
        ]
    return scene


def rows(turns):
    return [("Left", "Right"), *((PICTURE, speech) for _, speech in turns)]


def word(paragraphs=(), table=()):
    document, data = docx.Document(), io.BytesIO()
    for style, text in paragraphs:
        if style not in document.styles:
            document.styles.add_style(style, 1)
        document.add_paragraph(text, style)
    grid = document.add_table(0, 2) if table else None
    for row in table:
        for cell, text in zip(grid.add_row().cells, row, strict=True):
            cell.text = text
    document.save(data)
    return data.getvalue()


def open_document(body):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        archive.writestr("content.xml", f'<o:body xmlns:o="office" xmlns:t="text">{body}</o:body>')
    return data.getvalue()


def pdf(paragraphs=(), table=()):
    def paragraph(style, text):
        indent = {"Character": 144, "Parenthetical": 108, "Dialogue": 72}.get(style, 0)
        is_close = style in ("Parenthetical", "Dialogue")
        look = {"leftIndent": indent, "spaceBefore": 12 * (not is_close), "keepWithNext": indent > 72}
        return Paragraph(escape(text), ParagraphStyle(style, **look))

    def furniture(canvas, _):
        canvas.drawString(72, 370, "Harbour Films, second draft")
        canvas.drawString(280, 25, str(canvas.getPageNumber()))

    flow = [paragraph(*each) for each in paragraphs]
    flow += [Table([[paragraph("", text) for text in row] for row in table], repeatRows=1)] if table else []
    SimpleDocTemplate(data := io.BytesIO(), pagesize=(600, 400)).build(flow, furniture, furniture)
    return data.getvalue()


def captions(turns, shown=lambda lines, at: lines[at], mark=","):
    lines = [
        line
        for name, speech in turns
        for line in textwrap.wrap(f"{name}: {speech}", 40, break_on_hyphens=False)
    ]
    times = [f"00:{at // 60:02}:{at % 60:02}{mark}000" for at in range(len(lines) + 1)]
    return "".join(
        f"{at + 1}\n{times[at]} --> {times[at + 1]}\n{shown(lines, at)}\n\n" for at in range(len(lines))
    )


def fountain(turns):
    return "".join(
        f"\n{text}" if style in ("Parenthetical", "Dialogue") else f"\n\n{text}"
        for style, text in staged(turns)
    )


def plainly(turns):
    return [("Normal", line) for line in labelled(turns)]


def tagged(tag, texts):
    return "".join(f"<{tag}>{text}</{tag}>" for text in texts)


FORMATS = {
    "labels.md": lambda turns: (
        "---\nauthor: Ada\n---\n# Ships\n\n" + "\n\n<!-- slow -->\n\n".join(labelled(turns))
    ),
    "labels.txt": lambda turns: "\r\n".join(labelled(turns)),
    "labels.html": lambda turns: tagged("p", map(escape, labelled(turns))),
    "labels.rtf": lambda turns: (
        "{\\rtf1 " + "{\\v not this}\\par ".join(labelled(turns)).replace("é", "\\'e9") + "}"
    ),
    "labels.odt": lambda turns: open_document(tagged("t:p", map(escape, labelled(turns)))),
    "labels.docx": lambda turns: word(plainly(turns)),
    "labels.pdf": lambda turns: pdf(plainly(turns)),
    "slides.md": lambda turns: "\n\n---\n\n".join(f"# {PICTURE}\n\nnotes:\n{speech}" for _, speech in turns),
    "table.md": lambda turns: "\n".join(
        f"| {a} | {b} |" for a, b in [("A", "B"), ("-", "-"), *rows(turns)[1:]]
    ),
    "table.docx": lambda turns: word(table=rows(turns)),
    "table.pdf": lambda turns: pdf(table=rows(turns)),
    "play.fountain": fountain,
    "play.txt": lambda turns: textwrap.indent(fountain(turns), "    "),
    "play.fdx": lambda turns: "<FinalDraft><Content>{}</Content></FinalDraft>".format(
        "".join(
            f'<Paragraph Type="{style}"><Text>{escape(text)}</Text></Paragraph>'
            for style, text in staged(turns)
        )
    ),
    "play.docx": lambda turns: word(staged(turns)),
    "unstyled-play.docx": lambda turns: word([("Normal", text) for _, text in staged(turns)]),
    "play.pdf": lambda turns: pdf(staged(turns)),
    "captions.srt": captions,
    "captions.vtt": lambda turns: "WEBVTT\n\n" + captions(turns, mark="."),
    "rolling.srt": lambda turns: captions(turns, lambda lines, at: "\n".join(lines[max(0, at - 1) : at + 1])),
}
WORDS = st.sampled_from(
    ["tide", "you", "don't", "3.5", "well-known", "café", "scene", "notes", "(which is so)", "&"]
)
SPEECHES = st.lists(WORDS, min_size=1, max_size=40).map(lambda drawn: " ".join(drawn))


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=3, derandomize=True, deadline=None)
@given(st.lists(SPEECHES, min_size=4, max_size=9))
def test_one_script_has_the_same_speech_in_each_format(tmp_path_factory, name, speeches):
    # Numbered, since a caption that repeats the one before it cannot be told from one that rolled up.
    numbered = [
        " ".join(f"{word} {at}x{n}" for n, word in enumerate(each.split()))
        for at, each in enumerate(speeches)
    ]
    turns = [(("ADA", "BEN")[at % 2], f"The {speech} again.") for at, speech in enumerate(numbered)]
    data, path = FORMATS[name](turns), tmp_path_factory.mktemp("formats") / name
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    text, script = read_document(path), " ".join(speech for _, speech in turns)
    # The offsets come from the speech, and the words from the stored text.
    said = [text[start:end] for start, end in words(spoken(text).text)]
    assert said == [script[start:end] for start, end in words(script)]

"""Word files, web pages, PDFs and captions as text."""

import html
import io
import logging
import re
import unicodedata
import warnings
from collections import Counter
from itertools import compress, groupby

import srt
import webvtt
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from pypdf import PageObject, PdfReader

from draftjury.datasets.files import (
    MAX_PAGE_BYTES,
    MAX_TEXT_BYTES,
    check_size,
    check_tags,
    converting,
    open_archive,
)
from draftjury.errors import InputError
from draftjury.text.words import count_words

_WORD_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Subtitle'] => h2:fresh"
_WORD_TEXT = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")
_PAGE_TEXT = re.compile(r"<(?:style|script)\b[^<]*+|<[^<>]*+>|([^<]++)")
_BOLD_CLASS = re.compile(r"\.([\w-]+)\{[^{}]*font-weight: ?(?:700|bold)")
_STRUCK_CLASS = re.compile(r"\.([\w-]+)\{[^{}]*text-decoration: ?line-through")
# Footnotes and reviewers' comments, as Word and Google Docs mark them.
_NOTE_MARKS = 'a[href^="#cmnt"], a[href^="#ftnt"], a[href^="#footnote-"], a[href^="#endnote-"]'
_WORD_NOTES = 'li[id^="footnote-"], li[id^="endnote-"]'
_GOOGLE_NOTES = 'a[href^="#cmnt_ref"], a[href^="#ftnt_ref"]'

_PAGE_NUMBER = r"(?i:page )?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?"
_PAGE_EDGES = re.compile(rf"\A{_PAGE_NUMBER} *\n|\n *{_PAGE_NUMBER}\Z")
_SEEN, _HEARD = "(?:visuals?|video)", "(?:audio|narration|voice[ -]?over)"
_COLUMN_HEADINGS = re.compile(
    rf"(?im)^(?:(?:#|time|timing|scene|shot)\s++){{0,2}}(?:{_SEEN}\s++{_HEARD}|"
    rf"{_HEARD}\s++{_SEEN})(?: notes)? *+$"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# A scanner's stamp or a page number is not a text layer.
_STAMP_WORDS = 8

_TIMED_TEXT = re.compile(r"-->.*\n[ \t]*\S")
_STYLING = re.compile(r"<[^<>\n]{1,200}>|\{\\[^{}\n]{1,200}\}")
_SOUND = re.compile(r"[(\[（]([^()\[\]（）]{1,200})[)\]）]|([♪♫][^♪♫\n]*[♪♫]?)")
_NEW_SPEAKER = re.compile(r"(?:-|>>) *|(?=[A-Z][A-Z .]{1,30}:)")


def from_word(data: bytes, source: str) -> str:
    import mammoth

    with converting(source, "a Word file"):
        archive = open_archive(data, source)
        bodies = [name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name)]
        if not bodies:
            raise InputError(
                f"{source}: this is a binary file (a zip archive), not a Word document. "
                "Unpack it, or save the document as .docx."
            )
        body = archive.read(bodies[0])
        check_size(sum(len(run[1]) for run in _WORD_TEXT.finditer(body)), MAX_TEXT_BYTES, source, "the text")
        parts = [name for name in archive.namelist() if name.endswith((".xml", ".rels"))]
        check_tags(sum(archive.read(name).count(b"<") for name in parts), source)
        page = mammoth.convert_to_html(io.BytesIO(data), style_map=_WORD_STYLES, convert_image=lambda _: [])
    text = from_html(page.value, source)
    if not text and any(name.startswith("word/media/") for name in archive.namelist()):
        raise InputError(
            f"{source}: this Word file holds pictures and no text. Run text recognition (OCR) on it."
        )
    return text


def from_html(page: str, source: str) -> str:
    check_tags(page.count("<"), source)
    size = sum(len(text[1].strip()) for text in _PAGE_TEXT.finditer(page) if text[1])
    check_size(size, MAX_TEXT_BYTES, source, "the text")
    with converting(source, "a web page"), warnings.catch_warnings(action="ignore"):
        soup = BeautifulSoup(page, "lxml")
        _apply_google_styles(soup)
        _drop_all_but_the_body(soup)
        for cell in soup(["td", "th"]):
            _fit_on_one_line(cell)
        markdown = MarkdownConverter(
            heading_style="atx",
            bullets="-",
            escape_asterisks=False,
            escape_underscores=False,
            table_infer_header=True,
        ).convert_soup(soup)
    return re.sub(r"\n\s*\n", "\n\n", markdown.replace("\xa0", " ")).strip()


def _fit_on_one_line(cell: Tag) -> None:
    """A Markdown table's cell holds neither a bare `|` nor a line break, which a label or cue needs."""
    if cell.find("table"):
        return
    for text in cell(string=re.compile(r"\|")):
        text.replace_with(text.replace("|", "\\|"))
    for line_break in cell("br"):
        line_break.replace_with("<br>")
    for paragraph in cell(["p", "li"])[1:]:
        paragraph.insert(0, "<br>")


def _apply_google_styles(soup: BeautifulSoup) -> None:
    """Google Docs marks titles, bold and struck-out text with classes, where other pages have tags."""
    styles = "".join(style.string or "" for style in soup("style"))
    bold, struck = (set(pattern.findall(styles)) for pattern in (_BOLD_CLASS, _STRUCK_CLASS))
    for span in soup("span"):
        if struck.intersection(span.get_attribute_list("class")):
            span.name = "s"
        elif bold.intersection(span.get_attribute_list("class")) and not _in_heading(span):
            span.name = "b"
    for title in soup.select("p.title, p.subtitle"):
        title.name = "h1"


def _in_heading(tag: Tag) -> bool:
    return tag.parent is not None and re.fullmatch("h[1-6]", tag.parent.name) is not None


def _drop_all_but_the_body(soup: BeautifulSoup) -> None:
    for mark in soup.select(_GOOGLE_NOTES):
        (mark.find_parent("div") or mark).extract()
    for tag in soup.select(f"title, style, script, template, nav, img, svg, {_NOTE_MARKS}, {_WORD_NOTES}"):
        tag.extract()


# pypdf logs every flaw that it works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def from_pdf(data: bytes, source: str) -> str:
    texts, size, scans = [], 0, 0
    with converting(source, "a PDF"):
        for page in PdfReader(io.BytesIO(data)).pages:
            if (content := page.get_contents()) is not None:
                check_size(len(content.get_data()), MAX_PAGE_BYTES, source, "a page")
            text = _PAGE_EDGES.sub("", page.extract_text().strip())
            texts.append(text)
            size += len(text)
            check_size(size, MAX_TEXT_BYTES, source, "the text")
            scans += _is_scan(page, text)
    if not any(map(count_words, texts)) or 2 * scans >= len(texts):
        raise InputError(
            f"{source}: this is a scanned PDF, with pictures of pages and no text layer. "
            "Run text recognition (OCR) on it, or use the document that it was made from."
        )
    text = "\n".join(_without_running_lines(texts))
    if _COLUMN_HEADINGS.search(text):
        raise InputError(
            f"{source}: this script is an audio/visual table, whose columns a PDF does not keep apart. "
            "Use the document that it was made from, saved as Word (.docx) or HTML."
        )
    return _LIGATURE.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)


def _without_running_lines(texts: list[str]) -> list[str]:
    """Drop a line that, but for its digits, opens or ends most pages, and at least three."""
    pages = [text.split("\n") for text in texts]
    for edge in (0, -1):
        shapes = [re.sub(r"\d+", "0", page[edge]) if len(page) > 1 else "" for page in pages]
        shape, times = Counter(shapes).most_common(1)[0]
        if shape and times > max(2, len(pages) / 2):
            for page in compress(pages, map(shape.__eq__, shapes)):
                del page[edge]
    return ["\n".join(page) for page in pages]


def _is_scan(page: PageObject, text: str) -> bool:
    return count_words(text) <= _STAMP_WORDS and len(page.images) > 0


def from_captions(text: str, source: str) -> str:
    """The captions' words, with each sound cue in square brackets on a line of its own."""
    with converting(source, "SRT or WebVTT captions"):
        captions = _captions(re.sub(r"(?m)^[ \t]+\n(?=\d+\n|.*-->)", "\n", text.strip() + "\n"))
    if len(captions) < len(_TIMED_TEXT.findall(text)):
        raise InputError(
            f"{source}: some captions have timings that cannot be read. "
            "Write each as 00:00:01.000 --> 00:00:02.000, after an empty line."
        )
    shown = [html.unescape(_STYLING.sub("", caption)) for caption in captions]
    if "<c>" in text:
        # Automatic captions scroll: each repeats the line before it.
        shown = [line for line, _ in groupby(_filled_lines("\n".join(shown)))]
    lines = [line for caption in shown for line in _filled_lines(_SOUND.sub(_set_apart, caption))]
    return re.sub(r" ?\n[ \n]*", "\n", "".join(map(_joined, lines))).strip()


def _captions(text: str) -> list[str]:
    if text.startswith("WEBVTT"):
        parsed = webvtt.from_string(re.sub(r"(?m)^ +\n", "<c>\n", text))
        return [caption.raw_text for caption in parsed.captions]
    return [caption.content for caption in srt.parse(text)] if text.strip() else []


def _set_apart(sound: re.Match[str]) -> str:
    return f"\n[{' '.join((sound[1] or sound[2]).split())}]\n"


def _filled_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _joined(line: str) -> str:
    if line.startswith("["):
        return f"\n{line}\n"
    speaker = _NEW_SPEAKER.match(line)
    return f"\n{line[speaker.end() :]}" if speaker else f" {line}"

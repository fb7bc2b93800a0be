"""Word files and web pages as Markdown, so that their headings and tables survive."""

import io
import re
import warnings

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from draftjury.datasets.files import converting, open_archive
from draftjury.datasets.limits import MAX_TEXT_BYTES, check_size, check_tags
from draftjury.errors import InputError

_WORD_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Subtitle'] => h2:fresh"
_WORD_TEXT = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")
_PAGE_TEXT = re.compile(r"<(?:style|script)\b[^<]*+|<[^<>]*+>|([^<]++)")
_BOLD_CLASS = re.compile(r"\.([\w-]+)\{[^{}]*font-weight: ?(?:700|bold)")
_STRUCK_CLASS = re.compile(r"\.([\w-]+)\{[^{}]*text-decoration: ?line-through")
# Footnotes and reviewers' comments, as Word and Google Docs mark them.
_NOTE_MARKS = 'a[href^="#cmnt"], a[href^="#ftnt"], a[href^="#footnote-"], a[href^="#endnote-"]'
_WORD_NOTES = 'li[id^="footnote-"], li[id^="endnote-"]'
_GOOGLE_NOTES = 'a[href^="#cmnt_ref"], a[href^="#ftnt_ref"]'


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

"""Word, OpenDocument, Rich Text, Final Draft, web pages and captions as Markdown or Fountain."""

import html
import io
import re
import warnings
from collections.abc import Iterable
from zipfile import ZipFile

import regex
from bs4 import BeautifulSoup, Tag
from lxml import etree
from markdownify import MarkdownConverter

from draftjury.datasets import files
from draftjury.datasets.files import MAX_TEXT_BYTES, check_size, check_tags, converting, not_a_draft
from draftjury.errors import InputError
from draftjury.text import cues, layouts
from draftjury.text.speech import with_layout

# Paragraph styles, as screenplay templates and Final Draft name them.
_SPEECH = ("Dialog", "Parenthetical", "Lyrics")
_WORD_STYLES = "p[style-name='Title'] => h1:fresh\np[style-name='Subtitle'] => h2:fresh\n" + "\n".join(
    f"p[style-name^='{style}'] => p.{style}:fresh" for style in ("Character", *_SPEECH)
)
_WORD_UNSEEN = (
    "w:rPr/*[self::w:vanish or self::w:strike or self::w:dstrike][not(@w:val='0' or @w:val='false')]"
)
_WORD_TEXT = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")
_PAGE_TEXT = re.compile(r"<(?:style|script)\b[^<]*+|<[^<>]*+>|([^<]++)")
_HEADING = re.compile(r"h\d")
_BOLD_CLASS = re.compile(r"\.([\w-]+)\{[^{}]*font-weight: ?(?:700|bold)")
_STRUCK_CLASS = re.compile(r"\.([\w-]+)\{[^{}]*text-decoration: ?line-through")
_UNSEEN = (
    'template, [hidden], [style*="display:none"], [style*="display: none"], [title=header], [title=footer]'
)
# Footnotes and reviewers' comments, as Word and Google Docs mark them.
_NOTE_MARKS = 'a[href^="#cmnt"], a[href^="#ftnt"], a[href^="#footnote-"], a[href^="#endnote-"]'
_SLIDE_NOTES = "section > aside.notes"  # In a reveal.js deck.
_WORD_NOTES = 'li[id^="footnote-"], li[id^="endnote-"]'
_GOOGLE_NOTES = 'a[href^="#cmnt_ref"], a[href^="#ftnt_ref"]'

_OPEN_TAGS = {"p": "p", "h": "h2", "list": "ul", "list-item": "li", "line-break": "br", "table": "table"}
_OPEN_TAGS |= {"table-row": "tr", "table-cell": "td", "covered-table-cell": "td"}
_OPEN_UNSEEN = ("annotation", "note", "tracked-changes", "desc", "title", "binary-data", "table-of-content")
_OPEN_STYLES = {
    'display="none"|through-style="(?!none)': "template",
    'weight="bold': "b",
    'style="italic': "i",
}

_BAD_TIMING = re.compile(rf"(?m)^(?!{layouts.CAPTION_TIMING})[^\n\da-zA-Z]*+\d[\d:.,; ]*+-->")

# striprtf gives plain text, so pictures, addresses and unseen text are taken out first.
_RICH_TEXT = {
    r"(?<=\\pict)[^{}]*+|\{\\\*\\fldinst(?>(?:[^{}]++|\{[^{}]*+\})*)\}": "",
    r"\\(v|strike|striked|deleted)1?(?![a-z\d])"
    r"(?>(?:[^\\{}]++|\\(?!\1[0]|plain|par\b)(?s:.)|(\{(?>(?:[^\\{}]++|\\(?s:.)|(?2))*)\}))*)": "{}",
    # Bold words that end a paragraph may be its title.
    r"(\\b(?![a-z\d])(?>(?:\s?\\(?!par\b)[a-z]++-?\d*+)*)\s)"
    r"(\w(?>(?:[^\\{}]++|\\')*))(?=[\s}]*+\\(?:par\b|\n))": r"\1**\2**",
}


def from_archive(data: bytes, source: str) -> tuple[str, str]:
    with converting(source, "a Word or OpenDocument file"):
        archive = files.open_archive(data, source)
        names = archive.namelist()
        kind = archive.read("mimetype") if "mimetype" in names else b""
        body = next((name for name in names if re.fullmatch(r"word/document\d*\.xml", name)), "")
        if not body and b"opendocument.text" not in kind:
            is_table = b"spreadsheet" in kind or "xl/workbook.xml" in names
            raise not_a_draft(source, "a table" if is_table else "a binary file (a zip archive)")
        content = archive.read(body or "content.xml")
        check_size(
            sum(len(run[1]) for run in _WORD_TEXT.finditer(content)), MAX_TEXT_BYTES, source, "the text"
        )
        parts = [name for name in names if name.endswith((".xml", ".rels"))]
        check_tags(sum(archive.read(name).count(b"<") for name in parts), source)
        pages = _word_pages(data, archive, body) if body else [_open_page(_xml(content))]
    texts = [_markdown(page, source) for page in pages]
    if not texts[0] and any(name.startswith(("word/media/", "Pictures/")) for name in names):
        raise InputError(f"{source}: this file holds pictures and no text. Run text recognition (OCR) on it.")
    return texts[0], texts[-1]


def _xml(data: bytes) -> etree._Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))


def _word_pages(data: bytes, archive: ZipFile, body: str) -> list[str]:
    """As Word shows it and then, if that differs, as mammoth does: with hidden text, and without fields."""
    import mammoth

    root, copies = _xml(archive.read(body)), [io.BytesIO(data)]
    styles = _xml(archive.read("word/styles.xml")) if "word/styles.xml" in archive.namelist() else root
    names = {"w": etree.QName(root).namespace}
    hidden = styles.xpath(f"//w:style[{_WORD_UNSEEN}]/@w:styleId", namespaces=names)
    styled = "w:rPr/w:rStyle[contains($ids, concat(' ', @w:val, ' '))]"
    styled += " or " + styled.replace("w:rPr/w:r", "../w:pPr/w:p")
    unseen = root.xpath(f"//w:r[{_WORD_UNSEEN} or {styled}]", namespaces=names, ids=f" {' '.join(hidden)} ")
    if unseen or root.find(".//{*}fldSimple") is not None:
        for run in unseen:
            run.clear()
        etree.strip_tags(root, "{*}fldSimple")
        copies.insert(0, io.BytesIO())
        with ZipFile(copies[0], "w") as shown:
            for name in archive.namelist():
                shown.writestr(name, etree.tostring(root) if name == body else archive.read(name))
    options = {"style_map": _WORD_STYLES, "convert_image": lambda _: []}
    return [mammoth.convert_to_html(copy, **options).value for copy in copies]


def _open_page(root: etree._Element) -> str:
    """OpenDocument's elements are renamed as HTML's."""
    own = "string(@*[local-name()=$name])"
    styles = {
        each.xpath(own, name="name"): etree.tostring(each, encoding=str) for each in root.iter("{*}style")
    }
    etree.strip_elements(root, *(f"{{*}}{name}" for name in _OPEN_UNSEEN), with_tail=False)
    for element in list(root.iter("{*}*")):
        kind, name = etree.QName(element).localname, element.xpath(own, name="style-name")
        style = styles.get(name, "") if kind in ("p", "span") else ""
        role = next(iter(re.findall('parent-style-name="([^"]*)', style)), name)
        element.tag = (
            "h1" if kind == "p" and role.startswith(("Title", "Subtitle")) else _OPEN_TAGS.get(kind, "span")
        )
        element.text = " " if kind in ("s", "tab") else element.text
        element.set("class", role)
        for tag in (tag for sign, tag in _OPEN_STYLES.items() if re.search(sign, style)):
            inner = etree.Element(tag)
            inner.text, inner[:] = element.text, element[:]
            element.text, element[:] = None, [inner]
    return str(etree.tostring(root, encoding=str, method="html"))


def from_rich_text(data: bytes, source: str) -> str:
    from striprtf.striprtf import rtf_to_text

    text = data.decode("cp1252", "replace")
    check_tags(text.count("{"), source)
    for pattern, replacement in _RICH_TEXT.items():
        text = regex.sub(pattern, replacement, text)
    for style in re.findall(r"(?i)\{(\\s\d++)[^{};]*? (?:heading \d|title|subtitle);", text):
        text = re.sub(rf"(?<!\{{)\{style}(?!\d)", "{# }", text)
    breaks = re.compile(r"\\(?:par|line)\b|\\\n")
    text = re.sub(r"(?s)\\intbl\b.*?(?:\\row\b|\Z)", lambda row: breaks.sub("{<br>}", row[0]), text)
    with converting(source, "Rich Text"):
        text = rtf_to_text(text, errors="replace")  # type: ignore[no-untyped-call]
    lines = [line for line in text.split("\n") if line.strip()]
    return (
        "".join(f"|{line}\n" if line.endswith("|") else f"\n{line}\n\n" for line in lines)
        .replace("\n\n\n", "\n\n")
        .strip()
    )


def from_final_draft(data: bytes, source: str) -> str:
    check_tags(data.count(b"<"), source)
    with converting(source, "a Final Draft file"):
        paragraphs = _xml(data).xpath("Content/Paragraph | Content/Paragraph/DualDialogue/Paragraph")
    seen = "Text[not(contains(@Style, 'Strikeout') or contains(@Style, 'Hidden'))]/text()"
    return _fountain((each.get("Type", ""), "".join(each.xpath(seen))) for each in paragraphs)


def from_fountain(text: str, source: str) -> str:
    return with_layout(text, "screenplay")


def _fountain(paragraphs: Iterable[tuple[str, str]]) -> str:
    """Each comes with its style. Action is set apart line by line, so that none of it reads as a name."""
    text = ""
    for style, paragraph in paragraphs:
        is_forced = style.startswith("Character") and not paragraph.partition("(")[0].isupper()
        for line in filter(None, map(str.strip, paragraph.split("\n"))):
            text += ("\n" if style.startswith(_SPEECH) else "\n\n" + "@" * is_forced) + line
    return with_layout(text.strip(), "screenplay")


def from_html(page: str, source: str) -> tuple[str, str]:
    text = _markdown(page, source, _UNSEEN)
    return text, _markdown(page, source) if re.search(
        'display: ?none| hidden|<aside|title="(?:head|foot)er', page
    ) else text


def _markdown(page: str, source: str, unseen: str = "template") -> str:
    check_tags(page.count("<"), source)
    size = sum(len(text[1].strip()) for text in _PAGE_TEXT.finditer(page) if text[1])
    check_size(size, MAX_TEXT_BYTES, source, "the text")
    with converting(source, "a web page"), warnings.catch_warnings(action="ignore"):
        soup = BeautifulSoup(page, "lxml")
        _apply_google_styles(soup)
        _drop_all_but_the_body(soup, unseen)
        for notes in soup.select(_SLIDE_NOTES) if unseen == _UNSEEN else ():
            notes.insert_before(Tag(name="p"), "Speaker notes: ")
            notes.insert_after(Tag(name="hr"))
        if soup.select_one("p[class^=Character] + p[class^=Dialog]"):
            for line_break in soup("br"):
                line_break.replace_with("\n")
            blocks = soup.select("p, h1, h2, h3, h4")
            return _fountain(("".join(each.get_attribute_list("class")), each.get_text()) for each in blocks)
        for cell in soup(["td", "th"]):
            _fit_on_one_line(cell)
            _fill_rows_below(cell)
        markdown = MarkdownConverter(
            heading_style="atx",
            bullets="-",
            escape_asterisks=False,
            escape_underscores=False,
            table_infer_header=True,
            wrap=True,
            wrap_width=None,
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


def _fill_rows_below(cell: Tag) -> None:
    """A cell that spans rows would shift their other cells into the wrong column."""
    if cell.parent and (span := str(cell.get("rowspan", ""))).isdigit() and int(span) > 1:
        place = len(cell.find_previous_siblings(["td", "th"]))
        for row in cell.parent.find_next_siblings("tr", limit=int(span) - 1):
            cells = row(["td", "th"], recursive=False)
            row.insert(row.index(cells[place]) if place < len(cells) else len(row), Tag(name="td"))


def _apply_google_styles(soup: BeautifulSoup) -> None:
    """Google Docs marks titles, bold and struck-out text with classes, where other pages have tags."""
    styles = "".join(style.string or "" for style in soup("style"))
    bold, struck = (set(pattern.findall(styles)) for pattern in (_BOLD_CLASS, _STRUCK_CLASS))
    for span in soup("span"):
        if struck.intersection(span.get_attribute_list("class")):
            span.name = "s"
        elif bold.intersection(span.get_attribute_list("class")) and not span.find_parent(_HEADING):
            span.name = "b"
    for title in soup.select("p.title, p.subtitle"):
        title.name = "h1"


def _drop_all_but_the_body(soup: BeautifulSoup, unseen: str) -> None:
    for mark in soup.select(_GOOGLE_NOTES):
        (mark.find_parent("div") or mark).extract()
    for tag in soup.select(f"title, style, script, nav, img, svg, {unseen}, {_NOTE_MARKS}, {_WORD_NOTES}"):
        tag.extract()


def from_captions(text: str, source: str) -> tuple[str, str]:
    """Running text, so that a quote can cross from one caption to the next. Each sound has its own line."""
    lines = text.split("\n")
    plain = "\n".join(
        [html.unescape(layouts.CAPTION_STYLING.sub("", line)) or " " * bool(line) for line in lines]
    )
    shown, fresh = (
        "\n".join([plain[start:end] for start, end in spans]) for spans in layouts.caption_spans(plain)
    )
    if _BAD_TIMING.search(text) or not (
        re.search(layouts.CAPTION_TIMING, text) or text.strip() in ("", "WEBVTT")
    ):
        raise InputError(
            f"{source}: some captions have timings that cannot be read. "
            "Write each as 00:00:01.000 --> 00:00:02.000, after an empty line."
        )
    said = "\n".join(line for line in _filled(fresh) if not cues.TOOL_LINE.fullmatch(line))
    parts = _filled(
        layouts.map_sounds(lambda sound: f"\n[{' '.join(sound.strip('()[]（）').split())}]\n", said)
    )
    running = "".join(
        f"\n{line}\n" if line[0] == "[" else "\n" + line.lstrip("->") if turn else f" {line}"
        for line, turn in zip(parts, layouts.speaker_ends(parts), strict=True)
    )
    return with_layout("\n".join(_filled(running)), "captions"), fresh if "<c>" in text else shown


def _filled(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]

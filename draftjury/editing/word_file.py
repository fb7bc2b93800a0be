"""Comments and tracked changes in a Word file, placed by the words of the text that was read from it."""

import io
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, count, pairwise, takewhile
from typing import Any, NamedTuple
from unicodedata import normalize

import docx
import regex
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph
from docx.text.run import Run
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rapidfuzz.distance import Levenshtein

from draftjury.datasets.files import ZIP_SIGNATURE, converting, open_archive
from draftjury.text.markup import blank_hidden, without_hidden
from draftjury.text.words import IDEOGRAPHS

AUTHOR = "draftjury"
Element = Any
"""lxml's, to which python-docx adds methods by tag."""

# Lists and links stay as they were typed, so that no number or address is lost.
_MARKDOWN = MarkdownIt("zero").enable(["heading", "table", "emphasis", "escape", "newline"])
_LINK = re.compile(r"\[([^\[\]]*+)\]\((?>(?:[^()\n]|\([^()\n]*+\))*)\)")
_LAYOUT = re.compile(r"(?m)<br>|^[ \t]*+(?:\d+\.|[-+>]) |^[ |:-]++$")
_LETTERS = rf"[^\W_{IDEOGRAPHS}]++"
# Bold may start inside a word.
_TOKEN = regex.compile(rf"{_LETTERS}(?:\*++{_LETTERS})*+|[^\s*_#|\\~`\u00ad]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "\u2011"}
_COMMENT_MARKS = "//w:commentRangeStart | //w:commentRangeEnd | //w:commentReference"
# Deleted, hidden and struck-out words were not read, and Word allows no comment in a text box.
_LIVE_RUNS = (
    ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"
    "[not(w:rPr/*[self::w:vanish or self::w:strike or self::w:dstrike][not(@w:val = 0 or @w:val = 'false')])]"
)


@dataclass(frozen=True)
class Remark:
    """A comment on `text[start:end]`, or the words that should replace it, or both."""

    start: int
    end: int
    comment: str
    rewrite: str | None = None


class _Token(NamedTuple):
    start: int
    end: int
    word: str


class _Change(NamedTuple):
    start: int
    end: int
    new: str


def marked_up(text: str, original: bytes | None, remarks: Sequence[Remark]) -> bytes:
    """`original` is the file that `text` was read from. Unless it is a .docx, a new one is made."""
    document = _opened(original or b"") or _typeset(without_hidden(text))
    alignment = _Alignment(blank_hidden(text), _content(document)[0])
    comments, changes = [], list[_Change]()
    for remark in remarks:
        said, place = remark.comment, alignment.place(remark.start, remark.end)
        if place is None:
            said = f"On “{text[remark.start : remark.end]}”: {said}" if remark.end > remark.start else said
        if remark.rewrite is not None:
            change = alignment.change(_Change(remark.start, remark.end, remark.rewrite))
            if change and not any(change.start < each.end and each.start < change.end for each in changes):
                changes.append(change)
            else:
                said += f"\nSuggested: {remark.rewrite or 'cut this.'}"
        if said:
            comments.append((*(place or alignment.near(remark.start)), said.strip()))
    _cut_runs(document, sorted({edge for each in (*comments, *changes) for edge in each[:2]}))
    _, runs, starts = _content(document)

    def covering(start: int, end: int) -> list[Element]:
        return runs[bisect_left(starts, start) : bisect_left(starts, end)]

    for start, end, said in comments:
        anchors = [Run(run, document) for run in covering(start, end)] or [document.add_paragraph().add_run()]
        document.add_comment(anchors, _NOT_XML.sub("", said), author=AUTHOR, initials="DJ")
    tracker = _Tracker(document)
    for change in changes:
        tracker.replace(covering(change.start, change.end), change.new)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def _opened(original: bytes) -> Document | None:
    if not original.startswith(ZIP_SIGNATURE):
        return None
    with converting("The draft", "a Word file"):
        is_word = any(name.startswith("word/") for name in open_archive(original, "The draft").namelist())
        return _without_our_comments(docx.Document(io.BytesIO(original))) if is_word else None


def _without_our_comments(document: Document) -> Document:
    """A file that comes back from the writer may still hold an old score's, which may be private ones."""
    ours = {str(each.comment_id) for each in document.comments if each.author == AUTHOR}
    comments: Element = document.part.part_related_by(RELATIONSHIP_TYPE.COMMENTS)
    for element in [*comments.element, *document.element.xpath(_COMMENT_MARKS)]:
        if element.get(qn("w:id")) in ours:
            element.getparent().remove(element)
    return document


def _typeset(text: str) -> Document:
    document = docx.Document()
    document.core_properties.author, document.core_properties.comments = AUTHOR, ""
    for block in SyntaxTreeNode(_MARKDOWN.parse(text)).children:
        if block.type == "table":
            rows = [row for part in block.children for row in part.children]
            table = document.add_table(0, len(rows[0].children), "Table Grid")
            for row in rows:
                for cell, written in zip(table.add_row().cells, row.children, strict=True):
                    _write(cell.paragraphs[0], written.children[0].content)
        else:
            style = f"Heading {block.tag[1]}" if block.type == "heading" else None
            _write(document.add_paragraph(style=style), block.children[0].content)
    return document


def _write(paragraph: Paragraph, markdown: str) -> None:
    for words, is_bold, is_italic in _styled(markdown):
        run = paragraph.add_run(words)
        run.bold, run.italic = is_bold or None, is_italic or None


def _styled(markdown: str) -> Iterator[tuple[str, bool, bool]]:
    """Each stretch of words, and whether it is bold and italic."""
    depth = {"strong": 0, "em": 0}
    for token in _MARKDOWN.parseInline(_NOT_XML.sub("", markdown).replace("<br>", "\n"))[0].children or ():
        if token.tag in depth:
            depth[token.tag] += token.nesting
        elif words := "\n" if token.tag == "br" else token.content:
            yield words, depth["strong"] > 0, depth["em"] > 0


def _characters(child: Element) -> str:
    return child.text or "" if child.tag == qn("w:t") else _CHARACTERS.get(child.tag, "")


def _paragraph_of(run: Element) -> Element:
    return next(run.iterancestors(qn("w:p")))


def _content(document: Document) -> tuple[str, list[Element], list[int]]:
    """The text with its tracked changes accepted, the runs that hold it, and where each of them starts."""
    parts, runs, starts, length, paragraph = [], list[Element](), [], 0, None
    for run in document.element.body.xpath(_LIVE_RUNS):
        if words := "".join(map(_characters, run)):
            gap = "" if _paragraph_of(run) is paragraph else "\n"
            paragraph = _paragraph_of(run)
            parts += [gap, words]
            runs.append(run)
            starts.append(length + len(gap))
            length += len(gap) + len(words)
    return "".join(parts), runs, starts


def _tokens(text: str) -> list[_Token]:
    """The words and punctuation, without Markdown's own."""
    text = _LINK.sub(lambda link: f"*{link[1]}".ljust(len(link[0]), "*"), text)
    text = _LAYOUT.sub(lambda layout: " " * len(layout[0]), text)
    return [
        _Token(*found.span(), normalize("NFC", found[0].replace("*", ""))) for found in _TOKEN.finditer(text)
    ]


class _Alignment:
    """Where each word of the draft's text stands in the document's. Repeats are told apart by their order."""

    def __init__(self, text: str, content: str) -> None:
        self._text, self._content = text, content
        self._ours, self._theirs = _tokens(text), _tokens(content)
        words = ([token.word for token in tokens] for tokens in (self._ours, self._theirs))
        self._pairs = {
            block.a + step: block.b + step
            for block in Levenshtein.opcodes(*words, score_hint=64).as_matching_blocks()
            for step in range(block.size)
        }

    def _within(self, start: int, end: int) -> range:
        first = bisect_right(self._ours, start, key=lambda token: token.end)
        return range(first, bisect_left(self._ours, end, key=lambda token: token.start) if end > start else 0)

    def place(self, start: int, end: int) -> tuple[int, int] | None:
        found = [self._theirs[self._pairs[each]] for each in self._within(start, end) if each in self._pairs]
        return (found[0].start, found[-1].end) if found else None

    def near(self, start: int) -> tuple[int, int]:
        """The document's next word, or else its last."""
        later = (self._pairs.get(each) for each in self._within(start, len(self._text)))
        found = next((each for each in later if each is not None and self._theirs[each].word.isalnum()), -1)
        return self._theirs[found][:2] if self._theirs else (0, 0)

    def change(self, wanted: _Change) -> _Change | None:
        """None unless the document has the very same words, in one cell or in paragraphs side by side."""
        place = self.place(wanted.start, wanted.end)
        if place and self._content[slice(*place)] != self._text[wanted.start : wanted.end]:
            wanted = _narrowed(self._text, wanted)
        ours = self._within(wanted.start, wanted.end)
        theirs = [self._pairs.get(each, -2) for each in ours]
        if not theirs or min(theirs) < 0 or theirs[-1] - theirs[0] >= len(theirs):
            return None
        start, end = self._ours[ours[0]].start, self._ours[ours[-1]].end
        if re.search(r"(?<!\\)\|", self._text[start:end]):
            return None
        # A passage that starts or ends inside a word takes the rest of that word with it.
        new = self._text[start : wanted.start] + wanted.new + self._text[wanted.end : end]
        return _Change(self._theirs[theirs[0]].start, self._theirs[theirs[-1]].end, new.strip())


def _narrowed(text: str, change: _Change) -> _Change:
    """Without the words at either end that stay, so that their links, styles and paragraphs stay too."""
    start, end = change.start, change.end
    old, new = (re.findall(r"\s*\S+", each) for each in (text[start:end], change.new))
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        start += len(old.pop(0))
        new.pop(0)
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        old.pop()
        new.pop()
    return _Change(start, start + len("".join(old)), "".join(new))


def _cut_runs(document: Document, cuts: Sequence[int]) -> None:
    """Split the runs so that each of these offsets lies between two."""
    _, runs, starts = _content(document)
    for run, start in zip(runs, starts, strict=True):
        end = start + sum(len(_characters(child)) for child in run)
        if inside := cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]:
            _cut_run(run, [cut - start for cut in inside])


def _cut_run(run: Element, cuts: Sequence[int]) -> None:
    children = [child for child in run if child is not run.rPr]
    run.clear_content()
    pieces, offset = [run, *(deepcopy(run) for _ in cuts)], 0
    for child in children:
        words = _characters(child)
        if child.tag == qn("w:t"):
            edges = [offset, *(cut for cut in cuts if 0 < cut - offset < len(words)), offset + len(words)]
            for start, end in pairwise(edges):
                pieces[bisect_right(cuts, start)].add_t(words[start - offset : end - offset])
        else:
            pieces[bisect_right(cuts, offset)].append(child)
        offset += len(words)
    for before, piece in pairwise(pieces):
        before.addnext(piece)


class _Tracker:
    """python-docx has no tracked changes, so these are written as the Office Open XML standard has them."""

    def __init__(self, document: Document) -> None:
        self._document = document
        taken = (int(each) for each in document.element.xpath("//@w:id") if each.isdecimal())
        self._numbers = count(max(taken, default=0) + 1)

    def _mark(self, tag: str) -> Element:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        details = {"w:id": str(next(self._numbers)), "w:author": AUTHOR, "w:date": now}
        return OxmlElement(tag, {qn(name): value for name, value in details.items()})

    def replace(self, runs: Sequence[Element], markdown: str) -> None:
        insertion = self._insertion(max(runs, key=lambda run: len(run.text)), markdown)
        self._join(_paragraph_of(runs[0]), _paragraph_of(runs[-1]))
        deletion = None
        for run in runs:
            if deletion is None or run.getprevious() is not deletion:
                run.addprevious(deletion := self._mark("w:del"))
            deletion.append(run)
            for words in run.findall(qn("w:t")):
                words.tag = qn("w:delText")
        if len(insertion):
            self._outermost(deletion, runs[0]).addnext(insertion)

    def _insertion(self, model: Element, markdown: str) -> Element:
        insertion = self._mark("w:ins")
        for words, is_bold, is_italic in _styled(_LINK.sub(r"\1", markdown)):
            run = Run(deepcopy(model), self._document)
            run.text = words.replace("**", "")
            run.bold, run.italic = is_bold or run.bold, is_italic or run.italic
            insertion.append(run.element)
        return insertion

    def _join(self, first: Element, last: Element) -> None:
        """Delete the marks that end the paragraphs before `last`."""
        if first.getparent() is not last.getparent():
            return
        for paragraph in takewhile(
            lambda each: each is not last, chain([first], first.itersiblings(first.tag))
        ):
            settings = paragraph.get_or_add_pPr()
            if (mark := settings.find(qn("w:rPr"))) is None:
                mark = settings.insert_element_before(OxmlElement("w:rPr"), "w:sectPr", "w:pPrChange")
            if mark.find(qn("w:del")) is None:
                mark.insert(len(mark.findall(qn("w:ins"))), self._mark("w:del"))

    def _outermost(self, deletion: Element, first: Element) -> Element:
        """What the new words follow. Another's insertion is split, as is a link that held only a part."""
        holder = deletion.getparent()
        is_tracked = holder.tag in (qn("w:ins"), qn("w:moveTo"))
        if not is_tracked and (holder.tag != qn("w:hyperlink") or holder in first.iterancestors()):
            return deletion
        rest = holder.makeelement(holder.tag, holder.attrib)
        rest.extend(list(deletion.itersiblings()))
        if is_tracked:
            rest.set(qn("w:id"), str(next(self._numbers)))
        if rest.find(f".//{qn('w:t')}") is not None:
            holder.addnext(rest)
        else:
            for marker in reversed(rest):
                holder.addnext(marker)
        return self._outermost(holder, first)

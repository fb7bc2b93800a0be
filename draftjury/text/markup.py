"""A text's hidden parts, and its Markdown. Markup is blanked to spaces, so that every offset holds."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, partial
from itertools import chain, groupby, pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Spans = list[tuple[int, int]]
Blocks = dict[int, str]
"""By the offset of a line, the tag of its block: h1 to h6, li, blockquote or tr."""

# Some models open a block of thinking, never close it, and write their draft in it.
_THINKING = re.compile(
    r"\s*+(?:<(think|thinking|thought|reasoning)>(?:.*?</\1>)?|\[THINK\].*?\[/THINK\])", re.DOTALL
)
# Some servers put the opening tag in the prompt, so that the reply has only the closing one.
_THINKING_END = re.compile(r"\A(?:(?!<think>).*+\n)*?</think>")
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t\r]*\n\s*+(?=[a-z_#]|Title|Author)"
    r"(?:(?:[\w-]+ ?[:=]|[ \t#\[]|- ).*+\n|\r?\n){1,200}?\1[ \t\r]*$",
    re.MULTILINE,
)
_PICTURE_DATA = re.compile(r"data:[\w/.+-]{1,50}+;base64,[\w+/=]++")
_COMMENTS = {
    "<!--": r"<!--.*?(?:(-->)|\Z)",
    "%%": r"(?<!\d)%%.*?(?:(%%)|\Z)",
    "{>>": r"\{>>.*?(?:(<<\})|\Z)",
    "]: ": r"^\[(?://|comment|_)\]: (#|<>)[^\n]*",
    # Google Docs' plain text marks each comment with a letter, and lists them at the end.
    "\n[a]": r"^(\[a\])[^\s:].*|(?<=[^\s\]])(?>(\[[a-z]{1,2}\])+)(?![\w(])",
}
_FOUNTAIN_COMMENTS = {"/*": r"/\*.*?(?:(\*/)|\Z)", "[[": r"(?<!!)\[\[(?:[^\n]|\n(?!\n))*?(?:(\]\])|\n\n|\Z)"}
_SCENE = r"(?:\d+[A-Z]?\.? +)?(?:(?:INT|EXT|EST|INT\.?/EXT|I/E)[. ] ?[A-Z0-9]|(?i:int|ext)\. \w).*"
SCENE_LINE = re.compile(
    rf"{_SCENE}|(?:FADE (?:IN|OUT|TO \w+)|CUT TO BLACK|END OF (?:SCRIPT|VIDEO|SCENE))[.:]?|[A-Z -]+ TO:"
)
_SCENES = re.compile(rf"\n[ \t#*_]*+(?:{_SCENE}|FADE IN|\.[A-Z][A-Z ]|<!-- layout: screenplay)")
_TITLE_PAGE = re.compile(r"\s*+(?=(?:.++\n){0,20}?(?i:authors?|credit|contact):)[\w ]++:.*+(?>(?:\n.++)*)")
_SHOWN_AS_CODE = re.compile(r"(?s)```(?!markdown|md|te?xt)\w++\n.*?(?:```|\Z)|(?<!`)`[^`\n]++`")
_MARP_DECK = re.compile(r"\s*+---\s(?:.*+\n){0,30}?(?:marp: *true|theme: *seriph|drawings:|mdc:)")
_MARP_NOTE = re.compile(
    r"(?s)<!--(?!\s*+(?:_?[a-z]\w*+:|fit\b|prettier|markdownlint))((?>(?:(?!<!--|-->).)*))-->"
)

_MARK = r"[ \t]*+(?:[#>=|]|[-+*][- \t]|:-|\d{1,3}[.)][ \t]|\[[^\]\n]{1,99}+\]:)"
# A paragraph, from the line above its first mark. A footnote goes on in indented ones.
_MARKED_PARAGRAPH = re.compile(
    rf"\n((?:[ \t]*+\S.*+\n)??(?={_MARK})([ \t]*+\[\^)?.*+"
    r"(?>(?:\n[ \t]*+\S.*+|(?(2)\n[ \t]*+\n(?: {4}|\t).*+|(?!)))*))"
)
_DEFINITION = re.compile(r" *+\[[^\]]++\]:")
# A rule straight under a sentence makes it a heading in Markdown, but seldom for its writer.
_UNDERLINED_TITLE = re.compile(r"[^:]{0,60}[^:.!?…\"”\s]\s*")
_FENCE = re.compile(r"(?m)^[ \t]*+(?:```|~~~).*")
_PROSE_FENCES = {"", "markdown", "md", "text", "txt", "plaintext", "fountain", "screenplay"}
_SENTENCE_END = re.compile(r"[^\W\d][.!?][\"”]?\s|[。！？]")
_CODE = re.compile(r"[={}\\│]|\$\D|\w[(_]\w|\(\)|//|::")
# "[HOST]: Hello" has the form of a link's definition, but holds no address.
_ADDRESS = re.compile(r"\A\Z|[/#]|\w\.\w")
_TARGET = r"\((?>(?:[^()\n]++|\([^()\n]{0,200}+\)){0,9})\)|\[[^\[\]\n]{0,200}+\]"
_TAGS = (
    "a|b|i|u|s|p|em|hr|div|span|font|img|sub|sup|strong|small|center|mark|ul|ol|li|h[1-6]|table|t[rdh]|thead|"
    "tbody|code|pre|kbd|blockquote|details|summary|section|aside|figure|video|audio|"
    "source|iframe|split|grid|break|speak|prosody|emphasis"
)
# By a mark that each must hold: pictures, tables of contents, links, struck-out words, tags and notes.
_INLINE = {
    "![": rf"!\[\[[^\[\]\n]*+\]\]|!\[[^\[\]\n]*+\](?:{_TARGET})",
    "](#": r"(?m)^[ *_]*+\[[^\[\]\n]*+(?:\[\d+\]\(#[^()]*+\))?\]\(#[^()\n]*+\)[ *_]*+$",
    "[[": r"\[\[(?:[^\[\]\n|]*+\|)?(?P<kept>[^\[\]\n]*+)\]\]",
    "[^": r"\[\^[\w-]{1,20}\]",
    "]": rf"\[(?P<kept>[^\[\]\n]*+)\](?P<target>{_TARGET})?",
    "~~": r"(?<!~)~~[^\s~][^~\n]*+(?<=\S)~~(?!~)",
    "</": r"(?is)<(style|script|del|s)\b[^<>]*+>[^<]*+</\1>",
    "<": rf"</?(?i:{_TAGS})(?:\s[^<>]{{0,500}}+)?/?>",
    "&": r"&(?:[a-z]{2,8}|#\d{2,6}|#x[0-9a-fA-F]{2,5});",
    "\n[1] ": r"(?s)_{16}\n\[1\] .*",
    "\\": r"\\(?=[!-/:-@\[\]])(?!(?<=\w\\)[-'.]\w|\*)",
}
_LINE_MARKER = re.compile(
    r"(?>(?:[ \t]*+(?:>|(?:[-+*]|\d{1,3}[.)])[ \t](?:\[[ xX]\])?|#{1,6}[ \t]))*)(?:(?<!\S)[ \t]++)?"
)
# Marks inside a word, as in f**k, snake_case or *Ada*'s, are part of it.
_EMPHASIS = re.compile(
    r"[*_`~\\](?<![*_`~\\].)(?:(?<![^\W_].)[*_`~\\]*+|[*_`~\\]*+(?!['’-]?[^\W_]))|<br ?/?>"
)
_UNDECORATED = re.compile(r"[^\W_]|[(\[\"“'‘]")


def has_scenes(text: str) -> bool:
    return _SCENES.search("\n" + text) is not None


def blank(text: str) -> str:
    if "\n" not in text:
        return " " * len(text)
    return text if text.isspace() else "\n".join([" " * len(line) for line in text.split("\n")])


def blank_matches(pattern: re.Pattern[str] | str, text: str) -> str:
    return re.sub(pattern, lambda match: blank(match[0]), text)


def blank_spans(text: str, spans: Iterable[tuple[int, int]], *, outside: bool = False) -> str:
    """The spans are in order and do not overlap."""
    parts = _parts(text, spans)
    parts[not outside :: 2] = map(blank, parts[not outside :: 2])
    return "".join(parts)


keep_spans = partial(blank_spans, outside=True)


def _parts(text: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    """What is outside and inside the spans, by turns."""
    edges = [0, *chain.from_iterable(spans), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


def plain(text: str) -> str:
    """A line's words without the emphasis, emoji and space around them. Offsets do not hold."""
    first = _UNDECORATED.search(text)
    return text[first.start() :].replace("*", "").strip("_ \t") if first else ""


def hidden_spans(text: str, *, is_screenplay: bool = False) -> Spans:
    """What no reader of the draft sees: front matter, comments, picture data and a model's thinking."""
    thinking = _THINKING.match(text) or ("<" in text and _THINKING_END.match(text))
    start = thinking.end() if thinking else 0
    if front := _FRONT_MATTER.match(text, start) or _title_page(text, start):
        start = front.end()
    spans = [(0, start)] if start else []
    spans += [data.span() for data in _PICTURE_DATA.finditer(text)] if "/" in text else []
    kinds = _marked(_COMMENTS, text)
    if (notes := _marked(_FOUNTAIN_COMMENTS, text)) and (is_screenplay or has_scenes(text)):
        kinds += notes
    if kinds:
        sought, spoken = blank_matches(_SHOWN_AS_CODE, text), {at - len("<!--") for at, _ in marp_notes(text)}
        found = chain(*(re.compile(f"(?ms){pattern}").finditer(sought, start) for pattern in kinds))
        # A comment that is never closed has matched no group.
        spans += [each.span() for each in found if each.lastindex and each.start() not in spoken]
    apart: Spans = []
    for start, end in sorted(spans):
        if not apart or start >= apart[-1][1]:
            apart.append((start, end))
    return apart


def _title_page(text: str, start: int) -> re.Match[str] | None:
    return page if (page := _TITLE_PAGE.match(text, start)) and has_scenes(text) else None


def _marked(patterns: dict[str, str], text: str) -> list[str]:
    """Those whose mark is in the text. One character is found much faster than several."""
    return [pattern for mark, pattern in patterns.items() if mark.strip()[0] in text and mark in text]


def without_hidden(text: str) -> str:
    return "".join(_parts(text, hidden_spans(text))[::2])


def blank_hidden(text: str) -> str:
    return blank_spans(text, hidden_spans(text))


def marp_notes(text: str) -> Spans:
    """A Marp or Slidev deck keeps its speech in comments."""
    return [note.span(1) for note in _MARP_NOTE.finditer(text)] if _MARP_DECK.match(text) else []


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    # People indent paragraphs and dialogue, and mean no code by it. Inline tokens would have no offsets.
    parser = MarkdownIt("commonmark", {"html": False, "inline_definitions": True})
    return parser.enable("table").disable(["code", "inline"]).use(footnote_plugin, move_to_end=False)


def markdown(text: str, *, keep_code: bool = False) -> tuple[str, Blocks]:
    """The text without markup, code, footnotes and addresses, but with its emphasis; and its blocks."""
    text = blank_spans(text, _fence_markup(text, keep_code))
    blocks: Blocks = {}
    references: dict[str, Any] = {}
    unseen: Spans = []
    for paragraph in _MARKED_PARAGRAPH.finditer("\n" + text):
        # The parser is slow. So it gets each paragraph's outline, and few of those differ.
        start, lines = paragraph.start(), paragraph[1].split("\n")
        parsed, defined = _parsed(tuple(map(_outlined, lines)))
        references |= defined
        for line, (tag, marker) in zip(lines, parsed, strict=True):
            if tag == "definition":
                unseen.append((start, start + len(line)))
            elif tag and (tag[0] != "h" or "#" in line or _UNDERLINED_TITLE.fullmatch(line)):
                blocks[start] = tag
                unseen += [(start, start + marker)] if marker else []
            start += len(line) + 1
    return without_inline(blank_spans(text, unseen), references), blocks


def _marker_end(line: str) -> int:
    return marker.end() if (marker := _LINE_MARKER.match(line)) else 0


def _outlined(line: str) -> str:
    if "]:" in line and _DEFINITION.match(line):
        return " ".join(line.split())
    if not line.strip(" \t-=:|"):
        return line
    row = "|x" * line.replace("\\|", "").strip().strip("|").count("|") + "|" if "|" in line else ""
    return f"{line[: _marker_end(line)]}x{row}"


@lru_cache(maxsize=256)
def _parsed(outline: tuple[str, ...]) -> tuple[list[tuple[str, int]], dict[str, Any]]:
    """Each line's tag and the length of its marker, and the links that are defined."""
    lines, repeats = zip(*((line, len(list(same))) for line, same in groupby(outline)), strict=True)
    tags, found = [""] * len(lines), dict[str, Any](references={})
    for token in _parser().parse("\n".join(lines), found):
        first, stop = token.map or (0, 0)
        if token.type == "definition" and not _ADDRESS.search(token.meta["url"]):
            found["references"].pop(token.meta["id"], None)
        elif token.type in ("definition", "footnote_reference_open"):
            tags[first:stop] = ["definition"] * (stop - first)
        elif token.type == "heading_open" and stop - first < 3:
            tags[first] = token.tag
        elif token.tag in ("blockquote", "li", "tr"):
            # Markdown lets a block run on into an unmarked line, but a script's next line is its own.
            held = (at for at in range(first, stop) if at == first or lines[at][:1] in " \t>")
            for at in held:
                tags[at] = tags[at] or token.tag * (token.tag != "tr" or "|" in lines[at])
    parsed = (
        [(tag, _marker_end(line))] * count for tag, line, count in zip(tags, lines, repeats, strict=True)
    )
    return list(chain.from_iterable(parsed)), found["references"]


def _fence_markup(text: str, keep_code: bool) -> Iterator[tuple[int, int]]:
    """All of a listing. A fence may instead hold sentences or the whole draft, or be a scene break."""
    marks = list(_FENCE.finditer(text)) if "`" in text or "~" in text else []
    for fence in _parser().parse("\n".join(mark[0].strip() for mark in marks)) if marks else ():
        if fence.type == "fence" and fence.map:
            opener, closer = marks[fence.map[0]], marks[fence.map[1] - 1]
            body = text[opener.end() + 1 : closer.start()]
            is_break = fence.markup[0] == "~" and body[:1] == "\n"
            is_prose = is_break or (_SENTENCE_END.search(body) and not _CODE.search(body))
            is_said = fence.info.strip().lower() in _PROSE_FENCES and (
                is_prose or len(body) > 0.6 * len(text)
            )
            if keep_code or is_said or closer is opener:
                yield from dict.fromkeys((opener.span(), closer.span()))
            else:
                yield opener.start(), closer.end()


def without_inline(text: str, references: dict[str, Any] | None = None) -> str:
    """Blank pictures, tags, struck-out words and the addresses of links, keeping the words that link."""

    def link(found: re.Match[str]) -> str:
        target = found["target"] or ""
        if target[:1] == "(" and " " not in target:
            return _only_kept(found)
        env = {"references": references or {}}
        tokens = _parser().inline.parse(found[0], _parser(), env, []) if references or target else []
        return _only_kept(found) if tokens and tokens[-1].type == "link_close" else found[0]

    for pattern in _marked(_INLINE, text):
        text = re.sub(pattern, link if pattern == _INLINE["]"] else _only_kept, text)
    return text


def _only_kept(found: re.Match[str]) -> str:
    if "kept" not in found.re.groupindex:
        return blank(found[0])
    return found["kept"].rjust(found.end("kept") - found.start()).ljust(len(found[0]))


def without_emphasis(text: str) -> str:
    return blank_matches(_EMPHASIS, text) if any(mark in text for mark in "*_`~\\<") else text

"""Blank out Markdown and HTML, keeping every offset and line break."""

import re
from collections.abc import Iterable

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t\r]*\n\s*+(?=[a-z_#]|Title)"
    r"(?:(?:[\w-]+ ?[:=]|[ \t#\[]|- ).*+\n|\r?\n){1,200}?\1[ \t\r]*$",
    re.MULTILINE,
)
_STRUCK = re.compile(r"(?<!~)~~[^\s~][^~\n]*+(?<=\S)~~(?!~)")
_BLOCK_OPENER = re.compile(r"<!--|%(?<!\d%)%|<(?i:style|script)\b|```+|~~~+")
_BLOCK_CLOSERS = {"<!--": "-->", "%%": "%%", "<style": "</style>", "<script": "</script>"}
_PROSE_FENCES = {"", "markdown", "md", "text", "txt", "plaintext", "fountain", "screenplay", "srt", "vtt"}
_SENTENCE_END = re.compile(r"[^\W\d][.!?][\"”]?\s|[。！？]")
_CODE = re.compile(r"[={}$\\│]|\w[(_]\w|\(\)|//|::")

_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}+\)){0,2000}+\)"
_IMAGE = re.compile(rf"!\[\[[^\[\]\n]*+\]\]|!\[[^\[\]\n]*+\]{_TARGET}")
_LINK = re.compile(
    rf"\[(?:\[(?P<page>[^\[\]\n]*+)\]\]|"
    rf"(?P<label>[^\[\]\n]*+)\](?=\(<?[^\s()]*+>?(?:[()]| \")){_TARGET})"
)
_TAGS = (
    "a|b|i|u|s|p|em|br|hr|div|span|font|img|sub|sup|strong|small|center|mark|ul|ol|li|h[1-6]|table|t[rdh]|"
    "thead|tbody|code|pre|kbd|blockquote|details|summary|video|iframe|split|grid|break|speak|prosody|emphasis"
)
_TAG = re.compile(rf"</?(?i:{_TAGS})(?:\s[^<>]{{0,500}}+)?/?>")
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_FOOTNOTE = re.compile(r"\[\^\w{1,20}\](?::.*)?")
_LINE_MARKER = re.compile(r"\n[ \t]*+(?:>[> \t]*+|[-+•*][ \t]++(?:\[[ xX]\])?|\d{1,2}[.)][ \t])++")
# Marks inside a word, as in f**k or snake_case, are part of it.
_EMPHASIS = re.compile(r"[*_`~\\](?<![*_`~\\].)(?:(?<![^\W_].)[*_`~\\]*+|[*_`~\\]*+(?![^\W_]))")
_UNDECORATED = re.compile(r"[\w(\[\"“'‘]")


def blank(text: str) -> str:
    if "\n" not in text:
        return " " * len(text)
    return "\n".join(" " * len(line) for line in text.split("\n"))


def blank_start(line: str, length: int) -> str:
    return line[length:].rjust(len(line))


def plain(text: str) -> str:
    """A line's words without the emphasis, emoji and space around them. Offsets do not hold."""
    first = _UNDECORATED.search(text)
    return text[first.start() :].replace("*", "").strip("_ \t") if first else ""


def blank_matches(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: blank(match[0]), text)


def blank_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Blank spans that are in order and do not overlap."""
    pieces: list[str] = []
    position = 0
    for start, end in spans:
        pieces += text[position:start], blank(text[start:end])
        position = end
    return "".join(pieces) + text[position:]


_THINKING = re.compile(r"\s*+(?:<(think|thinking|reasoning)>.*?</\1>|\[THINK\].*?\[/THINK\])", re.DOTALL)
_PICTURE_DATA = re.compile(r"data:image/[\w.+-]++;base64,[A-Za-z0-9+/=]++")


def hidden_spans(text: str) -> list[tuple[int, int]]:
    """What no reader of the draft sees: front matter, comments, picture data and a model's thinking."""
    spans = [found.span() for pattern in (_FRONT_MATTER, _THINKING) if (found := pattern.match(text))]
    spans += [span for span in _blocks(text) if text.startswith(("<!--", "%%"), span[0])]
    spans += [data.span() for data in _PICTURE_DATA.finditer(text)]
    apart: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if not apart or start >= apart[-1][1]:
            apart.append((start, end))
    return apart


def without_hidden(text: str) -> str:
    edges = [0, *(edge for span in hidden_spans(text) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def blank_hidden(text: str) -> str:
    """The same length, so that offsets hold. Line breaks stay."""
    return blank_spans(text, hidden_spans(text))


def without_blocks(text: str) -> str:
    """Blank front matter, struck-out words, comments, styles and code listings."""
    for space in "\ufeff\r\xa0\u202f":
        text = text.replace(space, " ")
    if front := _FRONT_MATTER.match(text):
        text = blank_spans(text, [front.span()])
    if "~~" in text:
        text = blank_matches(_STRUCK, text)
    if not any(mark in text for mark in ("<", "%%", "```", "~~~")):
        return text
    return blank_spans(text, _blocks(text))


def _blocks(text: str) -> Iterable[tuple[int, int]]:
    position, unclosed, closing_fence = 0, set(), -1
    while opener := _BLOCK_OPENER.search(text, position):
        start, position = opener.span()
        if start == closing_fence:
            continue
        closer = _BLOCK_CLOSERS.get(opener[0].lower(), opener[0][:3])
        end = -1 if closer in unclosed else text.find(closer, position)
        if end < 0:
            unclosed.add(closer)
        elif closer[0] in "`~" and (line_end := _fenced_speech(text, position, end)):
            position, closing_fence = line_end, end
            yield start, position
        else:
            position = end + len(closer)
            yield start, position


def _fenced_speech(text: str, start: int, end: int) -> int | None:
    """Where the opening line ends, if the fence holds sentences or the whole draft, or is a scene break."""
    line_end = text.find("\n", start, end)
    if line_end < 0 or text[start:line_end].strip().lower() not in _PROSE_FENCES:
        return None
    scene_break = text[start - 1] == "~" and text[line_end + 1] == "\n"
    is_prose = _SENTENCE_END.search(text, line_end, end) and not _CODE.search(text, line_end, end)
    return line_end if scene_break or is_prose or end - start > 0.6 * len(text) else None


def without_links(text: str) -> str:
    """Blank images, tags and the addresses of links, keeping the words that link."""
    if not any(mark in text for mark in "[<&"):
        return text
    text = _LINK.sub(_link_words, blank_matches(_IMAGE, text))
    for mark, pattern in (("<", _TAG), ("&", _ENTITY), ("^", _FOOTNOTE)):
        text = blank_matches(pattern, text) if mark in text else text
    return text


def _link_words(link: re.Match[str]) -> str:
    if link["page"] is None:
        return f" {link['label']}".ljust(len(link[0]))
    return (link["page"].rpartition("|")[2] + "  ").rjust(len(link[0]))


def without_marks(text: str) -> str:
    """Blank emphasis, bullets and quotation marks of the `>` kind."""
    text = blank_matches(_LINE_MARKER, "\n" + text)[1:]
    return blank_matches(_EMPHASIS, text) if any(mark in text for mark in "*_`~\\") else text

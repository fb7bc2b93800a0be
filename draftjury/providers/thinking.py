"""Finding a model's thinking in its reply. Nothing inside a thinking block is ever the answer."""

import json
import re
from collections.abc import Callable

from draftjury.providers.calls import UnusableReplyError

_NAME = r"(?:\w{1,9}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratchpad)"
_SPECIAL_END = (
    r"<\|(?:end_of_thought|end_thinking)\|>|<channel\|>|<\|channel\|>final[^\n]{0,40}?<\|message\|>"
)
_MARK = re.compile(
    rf"""(?P<opening> <(?P<tag>{_NAME})(?:\s[^<>]{{0,80}})?> | [\[◁](?P<bracketed>{_NAME})[\]▷]
           | (?P<worded>Here\ is\ my\ thought\ process:) | (?P<fence>```+){_NAME}[ \t]*\n
           | <\|(?:begin_of_thought|start_thinking)\|> | <\|channel\|?>(?:analysis|thought) )
      | [<\[◁]/{_NAME}[>\]▷] | {_SPECIAL_END}""",
    re.IGNORECASE | re.VERBOSE,
)
_WORDED, _BRACKETED = re.compile(r":(?<=(?i:process):)"), re.compile(r"\[/?\w")
_OBJECT = re.compile(r'\{(?=\s*")')
_MOST_OBJECTS = 200


def without_thinking(text: str, *, is_draft: bool = False) -> str:
    edges = [0, *(edge for span in thinking_spans(text, is_draft=is_draft) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def thinking_spans(text: str, *, is_draft: bool = False) -> list[tuple[int, int]]:
    """A draft may be about such tags, and an answer may quote that draft. Neither is thinking."""
    is_quoted = _mentioned if is_draft else _inside_json()
    spans: list[tuple[int, int]] = []
    # Most replies have none, and these are quick to rule out.
    has_marks = any(map(text.__contains__, "<◁`")) or _WORDED.search(text) or _BRACKETED.search(text)
    place = 0
    while has_marks and (mark := _MARK.search(text, place)):
        if is_quoted(mark, spans[-1][1] if spans else 0):
            place = mark.end()
        elif not mark["opening"]:
            # Some chat templates write the opening tag themselves, so that only the closing one comes back.
            spans, place = [(0, mark.end())], mark.end()
        else:
            closing = _closing(mark)
            place = closing.end() if closing else len(text)
            spans.append((mark.start(), place))
    return spans


def _closing(opening: re.Match[str]) -> re.Match[str] | None:
    name, fence = opening["tag"] or opening["bracketed"], opening["fence"]
    special = "Here is my response:" if opening["worded"] else _SPECIAL_END
    pattern = rf"[<\[◁]/{name}[>\]▷]" if name else rf"(?m)^{fence}[ \t]*$" if fence else special
    return re.compile(pattern, re.IGNORECASE).search(opening.string, opening.end())


def _mentioned(mark: re.Match[str], since: int) -> bool:
    """In a draft, a tag in mid-sentence is its subject, and a lone "[THINKING]" is a cue."""
    text, (start, end) = mark.string, mark.span()
    before = text[max(since, start - 80) : start].rstrip(" \t")
    begins_line = not before or before.endswith("\n")
    if not mark["opening"]:
        in_sentence = text[start - 1 : start] in tuple("`\"'“‘ ") and text[end : end + 1] != "\n"
        return not begins_line and (in_sentence or _MARK.search(text, since, start) is not None)
    return not begins_line or (bool(start > 2 or mark["bracketed"]) and _closing(mark) is None)


def _inside_json() -> Callable[[re.Match[str], int], bool]:
    """Asked about each mark in turn, so that the text is read once."""
    decoder, read, tries = json.JSONDecoder(strict=False), 0, 0

    def is_inside(mark: re.Match[str], since: int) -> bool:
        nonlocal read, tries
        while opening := _OBJECT.search(mark.string, max(read, since), mark.start()):
            if (tries := tries + 1) > _MOST_OBJECTS:
                raise UnusableReplyError("the answer cannot be told from the thinking")
            try:
                read = decoder.raw_decode(mark.string, opening.start())[1]
            except (ValueError, RecursionError):
                read = opening.end()
        return read > mark.start()

    return is_inside

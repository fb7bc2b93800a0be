"""Reading what a server sent, whatever its shape. The SDKs do not validate a successful reply."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic_core import from_json

from draftjury.frozen import Json
from draftjury.providers.calls import UnusableReplyError, one_line
from draftjury.providers.thinking import without_thinking

# An escaped backslash and a surrogate pair are matched so that they are passed over whole.
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_SUSPECT = re.compile(r"\\[uU](?:0000|[dD])")
_CUT_OFF = {"max_tokens", "max_output_tokens", "length"}
_REFUSED = {"refusal", "content_filter", "sensitive"}
_LARGEST_COUNT = 10**9
_OBJECT = re.compile(r'\{(?=\s*")')
_MOST_OBJECTS = 20


def at(value: Any, *path: str | int) -> Any:
    """The value down a path, or None where the reply has another shape."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def items(value: Any, *path: str | int) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def count(value: Any, *path: str | int) -> int:
    found = at(value, *path)
    return int(found) if is_number(found) and 0 <= found < _LARGEST_COUNT else 0


def is_number(value: object) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 2**63)


# The runner and the judge each read the same reply several times in a row. Callers must not change it.
@lru_cache(maxsize=1)
def envelope(reply: str) -> Json:
    """The reply's JSON object, or an empty one."""
    try:
        found = from_json(_without_bad_escapes(reply).encode(errors="replace"))
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def unfinished(reason: object, detail: object = None) -> UnusableReplyError:
    said = one_line(f"{reason}: {detail}" if detail else reason)
    if str(reason) in _CUT_OFF:
        return UnusableReplyError(f"the reply was cut off ({said}). Raise max_output_tokens or lower effort")
    if str(reason) in _REFUSED:
        return UnusableReplyError(f"the model refused ({said})")
    return UnusableReplyError(f"the reply did not end normally ({said})")


def joined_text(parts: list[Any], kind: str) -> str:
    texts = [at(part, "text") for part in parts if at(part, "type") == kind]
    return "".join(text for text in texts if isinstance(text, str))


def answer_text(text: str, *, is_draft: bool = False) -> str:
    answer = without_thinking(text, is_draft=is_draft).strip()
    if not answer:
        raise UnusableReplyError("the reply holds only thinking" if text.strip() else "the reply was empty")
    return answer


def json_in(text: str) -> str:
    """The JSON object in an answer, or the whole answer if it has none."""
    inside = text.removeprefix("```").removeprefix("json").removesuffix("```").strip()
    bare = inside.startswith("{") and inside.endswith("}") and "\n```" not in inside
    return _without_bad_escapes(inside if bare else _only_object(text))


def _only_object(text: str) -> str:
    objects = list(islice(_objects_in(text), _MOST_OBJECTS))
    if not objects:
        return text
    span, answer = max(objects, key=lambda found: len(found[0]))
    # One of two could be an example, or an answer planted in the draft and then quoted.
    if any(other.keys() == answer.keys() and other != answer for _, other in objects):
        raise UnusableReplyError("the reply holds two different JSON answers")
    return span


def _objects_in(text: str) -> Iterator[tuple[str, Json]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    while opening := _OBJECT.search(text, end):
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            end = max(error.pos, opening.end())
        except (ValueError, RecursionError):
            return
        else:
            yield text[opening.start() : end], value


def _without_bad_escapes(text: str) -> str:
    if not _SUSPECT.search(text):
        return text
    return _ESCAPES.sub(lambda found: r"\ufffd" if found[1] else found[0], text)


def in_level_order(question: str, levels: list[tuple[Any, Any]]) -> tuple[float, ...]:
    """The probabilities in (level, probability) pairs, which must count from 0 without a gap."""
    chances = {str(level): chance for level, chance in levels}
    ordered = [chances.get(str(level)) for level in range(len(levels))]
    if not ordered or not all(map(is_number, ordered)):
        raise UnusableReplyError(f'the answer to "{one_line(question)}" lacks a probability for some level')
    return tuple(map(float, ordered))  # type: ignore[arg-type]


def parse_object(text: str) -> Json:
    try:
        found = _OBJECTS.decode(text)
    except (ValueError, RecursionError):
        raise UnusableReplyError("the answer is not valid JSON") from None
    if not isinstance(found, dict):
        raise UnusableReplyError("the answer is not a JSON object")
    return found


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise UnusableReplyError("the answer gives the same key twice")
    return fields


_OBJECTS = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)

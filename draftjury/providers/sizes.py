"""Token counts without a tokenizer: a likely count for estimates, and bounds for decisions."""

import string
from collections.abc import Iterator

from draftjury.frozen import Json
from draftjury.providers.replies import items

_LETTERS_AND_SPACE = (string.ascii_letters + " ").encode()
_PROMPT_FIELDS = ("system", "messages", "input", "state")
_SYSTEM_ROLES = ("system", "developer")
_BREAKPOINTS = {"cache_control", "prompt_cache_breakpoint"}
_LONG_TEXT = 1000
_TEMPLATE_TOKENS = 500


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from texts_in(child)


def prompt_text(body: Json) -> str:
    """What every server counts as input. Some leave out the schema or the questions."""
    return " ".join(texts_in([body.get(name) for name in _PROMPT_FIELDS]))


def shared_text(body: Json) -> str:
    """The prompt as far as its cache breakpoint. Without one, as far as its last long text."""
    messages = items(body, "messages") or items(body, "input")
    system = [body.get("system"), *(each["content"] for each in messages if each["role"] in _SYSTEM_ROLES)]
    parts = next((items(each, "content") for each in messages if each["role"] == "user"), [])
    marked = [place + 1 for place, part in enumerate(parts) if not _BREAKPOINTS.isdisjoint(part)]
    long = [place for place, part in enumerate(parts) if len(part["text"]) > _LONG_TEXT]
    end = (marked or long or [0])[-1]
    return "".join([*texts_in(system), *(part["text"] for part in parts[:end])])


def likely_tokens(text: str) -> int:
    return len(_encoded(text)) // 4


def most_tokens(text: str) -> int:
    """A token for every two letters, and one for every other byte: about twice what prose needs."""
    data = _encoded(text)
    others = len(data.translate(None, _LETTERS_AND_SPACE))
    return (len(data) - others) // 2 + others + _TEMPLATE_TOKENS


def fewest_tokens(text: str) -> int:
    """A token for each word, or for each eight letters where words are long or unspaced."""
    words = text.split()
    return max(len(words), sum(map(len, words)) // 8)


def is_context_size(tokens: int) -> bool:
    """Whether a count sits at, or just under, a power of two such as a server would cut a prompt to."""
    return any(0 <= 2**power - tokens <= 4 for power in range(9, 21))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")

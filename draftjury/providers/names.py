"""Whether the model that answered is the one that was asked for."""

import re

_DECORATION = re.compile(r"(:latest|:nitro|:floor|:free|\.gguf)$")
_DATE = re.compile(r"[-@](\d{4}-\d{2}-\d{2}|\d{8})")


def same_model(asked: str, answered: str) -> bool:
    """A dated snapshot of the name passes. Any other suffix, such as "-mini", is another model."""
    wanted, got = _segments(asked), _segments(answered)
    # A maker's prefix or a file's folder may be missing on one side, but may not differ.
    same_maker = all(ours == theirs for ours, theirs in zip(wanted[-2::-1], got[-2::-1], strict=False))
    dated = got[-1].startswith(wanted[-1]) and _DATE.fullmatch(got[-1], len(wanted[-1]))
    return same_maker and (got[-1] == wanted[-1] or bool(dated))


def _segments(name: str) -> list[str]:
    return re.split(r"[/\\]", _DECORATION.sub("", name.strip().lower()))

"""The conditions under which every model writer writes."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from draftjury.frozen import Frozen

# Raise this when the layout of the writers' prompt changes.
PROMPT_LAYOUT = 1
DEFAULT_PROMPT = (
    "Write the piece that the brief asks for. Follow the style guide if there is one. "
    "Where there is a research packet, take your facts from it and invent none. "
    "Reply with the finished piece alone: no preface, notes or word count."
)


class Generation(Frozen):
    drafts: Annotated[int, Field(ge=1, le=100)] = 5
    """How many drafts each writer makes for each task."""
    prompt: Annotated[str, Field(min_length=1)] = DEFAULT_PROMPT
    effort: str | None = None
    """With `temperature`, the default for writers that set none."""
    temperature: NonNegativeFloat | None = None

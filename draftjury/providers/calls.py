"""The contract between work that needs a model and the runner that gets it done.

Building a request and reading a reply are pure, so a stored reply can be read again offline.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Protocol, TypeVar

from draftjury.frozen import Frozen, Json

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class UnusableReplyError(Exception):
    """A reply that holds no valid answer. The message is the recorded reason."""


class InapplicableError(UnusableReplyError):
    """This judge can never score this draft, so the draft is recorded as failed and a board goes on."""


@dataclass(frozen=True)
class Rejection:
    """An earlier reply to the same call, and why it could not be used."""

    reply: str
    reason: str


class Call(Protocol[Result_co]):
    def request(self, rejected: Sequence[Rejection]) -> Json:
        """The body to send. It holds no key, and each long text is a string of its own."""

    def read(self, reply: str) -> Result_co:
        """The answer in a raw reply body, or `UnusableReplyError`. Needs no key and no network."""


@dataclass(frozen=True)
class Job(Generic[Result]):
    """One judgment or one generated draft. It is done when each of its calls has an answer."""

    key: str
    label: str
    group: str
    """Jobs of one group share a prompt prefix, so one is sent first to fill the provider's cache."""
    calls: Callable[[], Sequence[Call[Result]]]
    """Lazy, so that a run holds only the texts in flight."""


class Usage(Frozen):
    """`input_tokens` includes the tokens read from and written to the cache."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Attempt:
    """One request and what came of it. Every attempt is kept, failed or not."""

    part: int
    """Which of the job's calls this was."""
    request: Json
    reply: str | None
    failure: str | None
    model: str | None
    """The model that answered."""
    usage: Usage | None
    cost: float | None
    """US dollars. None is unknown, which is never zero."""
    started: datetime
    seconds: float
    batched: bool = False


@dataclass(frozen=True)
class Done(Generic[Result]):
    results: Sequence[Result]
    """One for each of the job's calls."""


@dataclass(frozen=True)
class Failed:
    reason: str
    inapplicable: bool = False


class Ledger(Protocol[Result]):
    """Where one lane's work is kept. Each write is durable when it returns."""

    def record(
        self, job: Job[Result], attempt: Attempt | None, outcome: Done[Result] | Failed | None
    ) -> None:
        """Keep an attempt and, in the same transaction, the job's outcome if it now has one."""

    def record_preflight(self, attempt: Attempt) -> None:
        """Keep the call that checked the route before any work. It costs money and belongs to no job."""

    def accepted(self, job: Job[Result]) -> dict[int, str]:
        """The usable replies that an unfinished job of several calls already has, by part."""

    def open_batches(self) -> dict[str, Json]:
        """The saved state of each batch that has not been collected, by name."""

    def save_batch(self, name: str, state: Json | None) -> None:
        """Keep a batch's state across restarts; None forgets it."""

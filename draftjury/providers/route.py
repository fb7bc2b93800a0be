"""What the runner needs from a way of reaching a model, and what judges and writers need from it.

Only `open`, `send`, `close` and the methods of `Batches` need a key, a network or an SDK.
"""

import inspect
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from draftjury.frozen import Json
from draftjury.providers.calls import (
    CallError,
    Remedy,
    Result,
    UnusableReplyError,
    Usage,
    crash_reason,
    storable,
)
from draftjury.providers.settings import RouteSettings


@dataclass(frozen=True)
class Turn:
    """An answer that was rejected, and what the model is told about it."""

    answer: str
    correction: str


@dataclass(frozen=True)
class Prompt:
    """`shared` and then `variable` make one user message, in which each string is a part of its own."""

    system: str
    shared: Sequence[str]
    """The same for every job of a group. The cache breakpoint follows it."""
    variable: Sequence[str]
    schema: Json | None = None
    """A strict JSON Schema: every property required, and no others allowed."""
    rejected: Sequence[Turn] = ()
    logprobs: bool = False
    """Ask for a very short reply, with the likeliest alternatives to each token."""


class Joined(str):
    """A message sent as one string. It remembers its parts, so that shared ones are stored once."""

    parts: Sequence[str]

    def __new__(cls, parts: Sequence[str]) -> "Joined":
        joined = super().__new__(cls, "".join(parts))
        joined.parts = parts
        return joined

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.parts,)


@dataclass(frozen=True)
class Token:
    text: str
    alternatives: Sequence[tuple[str, float]]
    """The likeliest tokens at this place, the chosen one included, with their log-probabilities."""


@dataclass(frozen=True)
class ScoredQuestion:
    name: str
    instructions: str
    """Stands alone, as the model may never see `name`. Fields of the state are named in backticks."""
    levels: Sequence[str]
    """From worst to best."""


@dataclass(frozen=True)
class DecisionPrompt:
    state: Mapping[str, str]
    """The last field is the one that varies; those before it are cached where possible."""
    questions: Sequence[ScoredQuestion]


@dataclass(frozen=True)
class Billing:
    model: str | None
    usage: Usage | None
    cost: float | None
    host: str | None = None
    """The OpenRouter host that answered."""
    context: int | None = None
    """The tokens that the server had room for, where it says."""


@dataclass(frozen=True)
class Forecast:
    """What a request may use, before it is sent."""

    input_tokens: int
    cacheable_tokens: int
    output_tokens: int
    most: Usage
    """The dearest use that the request allows."""


@dataclass(frozen=True)
class BatchStatus:
    ended: bool
    problem: str | None = None
    """Why the provider turned down the whole batch."""
    queue_full: bool = False
    """The problem is the account's limit on queued work, so a smaller batch may pass."""


class Batches(Protocol):
    @property
    def least_sharing(self) -> int:
        """How many requests must share a prefix for its cache write to pay."""

    def body(self, body: Json, *, cached: bool) -> Json:
        """The form that a request takes in a batch."""

    def line(self, request_id: str, body: Json) -> bytes: ...

    async def submit(self, name: str, lines: Sequence[bytes]) -> str:
        """The provider's id for the new batch."""

    async def candidates(self, name: str, size: int, since: float) -> list[str]:
        """The ids of batches that may be the one called `name`, whose submission was never confirmed."""

    async def status(self, batch: str) -> BatchStatus: ...

    def results(self, batch: str) -> AsyncIterator[tuple[str, str | CallError]]:
        """The reply or the error for each request id, in any order. Some may be absent."""

    async def cancel(self, batch: str) -> None:
        """What was answered by then is still billed, and can be collected once the batch has ended."""

    async def discard(self, batch: str) -> None:
        """Delete a collected batch's texts at the provider."""


class Route(Protocol):
    @property
    def settings(self) -> RouteSettings: ...

    @property
    def additions(self) -> Json:
        """Any wording or default that the route itself adds to a request."""

    @property
    def concurrency(self) -> int: ...

    @property
    def local(self) -> bool:
        """In-process work is never asked again, since it would give the same reply."""

    @property
    def at_once(self) -> int:
        """See `LocalRoute`."""

    @property
    def caches(self) -> bool:
        """Whether a repeated prefix costs less."""

    @property
    def batches(self) -> Batches | None: ...

    def open(self) -> None:
        """Get ready to send. A missing key is an `InputError`."""

    def preflight(self, like: Json) -> Json | None:
        """The cheapest request with the same settings, and the same schema or questions, as this one."""

    def check_preflight(self, body: Json, reply: str) -> CallError | None:
        """What in the reply shows that no real call could be answered."""

    async def send(self, body: Json) -> str:
        """The raw reply, free of keys, NUL and lone surrogates; or `CallError`."""

    async def close(self) -> None: ...

    def forecast(self, body: Json) -> Forecast:
        """`CallError` if the request cannot fit the model's context."""

    def capped(self, body: Json, output_tokens: int) -> Json:
        """The same request with another cap on its output."""

    def price(self, usage: Usage, *, batched: bool) -> float | None:
        """US dollars, or None where the price is unknown."""

    def receipt(self, reply: str, *, batched: bool) -> Billing: ...

    def check(self, body: Json, receipt: Billing) -> None:
        """`CallError` if another model answered, or the server cut the prompt."""


class ChatRoute(Route, Protocol):
    """Each reader raises `UnusableReplyError` for a refused, cut-off, empty or malformed reply."""

    def body(self, prompt: Prompt) -> Json: ...

    def text(self, reply: str) -> str:
        """The model's answer, without its thinking."""

    def json_text(self, reply: str) -> str:
        """The JSON in the model's answer, without any fence or prose around it. It is not yet validated."""

    def tokens(self, reply: str) -> Sequence[Token]:
        """The answer to a prompt that asked for log-probabilities, without its thinking."""


class DecisionRoute(Route, Protocol):
    def body(self, state: Mapping[str, str], questions: Sequence[ScoredQuestion]) -> Json: ...

    def probabilities(self, reply: str) -> dict[str, tuple[float, ...]]:
        """By question name, in level order, as given: the caller checks names, count, range and sum."""


@dataclass(frozen=True)
class LocalRoute:
    """In-process work: `answer` turns a request body into reply text, and may be async.

    It may raise `InapplicableError` or `UnusableReplyError`. Anything else that it raises is a recorded
    failure too. One call runs at a time unless the settings give a concurrency.
    """

    settings: RouteSettings
    answer: Callable[[Json], str | Awaitable[str]]
    at_once: int = 1
    """More than one is for our own judge, which is handed many jobs at a time."""
    local = True
    caches = False
    batches = None

    @property
    def additions(self) -> Json:
        return {}

    @property
    def concurrency(self) -> int:
        return self.settings.concurrency or self.at_once

    def open(self) -> None:
        pass

    def preflight(self, like: Json) -> None:
        pass

    def check_preflight(self, body: Json, reply: str) -> None:
        pass

    async def send(self, body: Json) -> str:
        try:
            work = partial(self.answer, body)
            reply = work() if inspect.iscoroutinefunction(self.answer) else await _in_thread(work)
            return storable(await reply if inspect.isawaitable(reply) else reply)
        except UnusableReplyError:
            raise
        except (Exception, SystemExit) as error:
            raise CallError(crash_reason(error), Remedy.FAIL) from error

    async def close(self) -> None:
        pass

    def forecast(self, body: Json) -> Forecast:
        return Forecast(0, 0, 0, Usage())

    def capped(self, body: Json, output_tokens: int) -> Json:
        return body

    def price(self, usage: Usage, *, batched: bool) -> float:
        return 0.0

    def receipt(self, reply: str, *, batched: bool) -> Billing:
        return Billing(self.settings.model, None, 0.0)

    def check(self, body: Json, receipt: Billing) -> None:
        pass


@cache
def _idle_threads(process: int) -> SimpleQueue[SimpleQueue[Callable[[], None]]]:
    """Their inboxes. A forked process has none of its parent's threads."""
    return SimpleQueue()


async def _in_thread(work: Callable[[], Result]) -> Result:
    """An executor would wait for its threads, so one judge that hung would outlast Cancel and Ctrl-C."""
    import asyncio
    from concurrent.futures import Future

    future: Future[Result] = Future()

    def serve() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    try:
        inbox = _idle_threads(os.getpid()).get_nowait()
    except Empty:
        threading.Thread(target=_keep_serving, args=[inbox := SimpleQueue()], daemon=True).start()
    inbox.put(serve)
    return await asyncio.wrap_future(future)


def _keep_serving(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        _idle_threads(os.getpid()).put(inbox)

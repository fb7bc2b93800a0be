"""A call to a model, and what can go wrong with it.

Building a request and reading a reply are pure, so a stored reply can be read again offline.
"""

import json
import re
import socket
import ssl
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto
from typing import Protocol, TypeVar

from draftjury.errors import DraftjuryError
from draftjury.frozen import Frozen, Json

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance)|spend_limit|credit[_ ]balance|billing_not_active"
    r'|reached your specified[\w ]* usage limit|"code":\s*"1113"',
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|max_tokens_exceeded", re.IGNORECASE
)
# Some servers answer 400 where others return a reply that was cut off, as a preflight's always is.
_UNFINISHED = re.compile(r"json_validate_failed|output limit was reached")
_NEVER_CONNECTED = (ConnectionRefusedError, socket.gaierror, ssl.SSLCertVerificationError)
_LONGEST_DETAIL = 400


class UnusableReplyError(Exception):
    """A reply that holds no valid answer. The message is the recorded reason."""


class InapplicableError(UnusableReplyError):
    """This judge can never score this draft, so the draft is recorded as failed and a board goes on."""


class UnsuitedError(UnusableReplyError):
    """The server or model cannot give this kind of answer at all, so a preflight stops the run."""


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


class Usage(Frozen):
    """`input_tokens` includes the tokens read from and written to the cache."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0


class Remedy(Enum):
    WAIT = auto()
    """A rate limit: the whole lane waits, and then tries again."""
    RETRY = auto()
    FAIL = auto()
    SKIP = auto()
    """The job fails, which says nothing about the route's health."""
    STOP = auto()


class CallError(Exception):
    """A call that gave no reply worth reading. The message is the recorded reason."""

    def __init__(
        self,
        reason: str,
        remedy: Remedy,
        *,
        status: int | None = None,
        reply: str | None = None,
        wait: float | None = None,
        billable: bool = False,
    ) -> None:
        super().__init__(reason)
        self.remedy = remedy
        self.status = status
        self.reply = reply
        self.wait = wait
        """Seconds that the server asked for."""
        self.billable = billable
        """Whether the provider may have charged for it."""

    def advising(self, cure: str, remedy: Remedy) -> "CallError":
        return CallError(f"{self}. {cure}", remedy, status=self.status, reply=self.reply)


class PromptCutError(CallError):
    def __init__(self, detail: str) -> None:
        cure = "Give the server a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
        super().__init__(f"the server cut the prompt: {detail}. {cure}", Remedy.FAIL)


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 cannot hold a lone surrogate."""
    return _UNSTORABLE.sub("\ufffd", text)


def one_line(detail: object) -> str:
    """A server's words, fit for a message."""
    words = " ".join(str(detail)[: 4 * _LONGEST_DETAIL].split())[:_LONGEST_DETAIL]
    return "".join(letter if letter.isprintable() else "?" for letter in words)


def crash_reason(error: BaseException) -> str:
    explained = isinstance(error, DraftjuryError)
    return storable(str(error)) if explained else f"crashed with {type(error).__name__}: {one_line(error)}"


def too_long(detail: str) -> str:
    return (
        f"the prompt does not fit the model's context ({detail}). "
        "Shorten the task's texts, or use a model or server setting with a larger context"
    )


def http_error(status: int, reply: str, headers: Mapping[str, str]) -> CallError:
    said = f"HTTP {status}: {server_message(reply)}"
    # A status can mislead: OpenRouter's 402 may pass by itself, and no money often arrives as a 429.
    if "in_flight_budget_exhausted" in reply:
        reason, remedy = f"the calls in flight hold all the credit ({said})", Remedy.WAIT
    elif status == 402 or _NO_CREDIT.search(reply):
        reason, remedy = f"out of credit ({said}). Add credit or raise the spending limit", Remedy.STOP
    elif status == 401:
        reason, remedy = (
            f"the API key was refused ({said}). Correct it in the environment or .env",
            Remedy.STOP,
        )
    elif status == 404 or 300 <= status < 400:
        reason, remedy = f"nothing was found at that address ({said}). Check model and base_url", Remedy.STOP
    elif status == 429:
        reason, remedy = f"rate limited ({said})", Remedy.WAIT
    elif _UNFINISHED.search(reply):
        reason = f"the model did not finish a valid answer ({said}). Raise max_output_tokens or lower effort"
        return CallError(reason, Remedy.SKIP, status=status, reply=reply, billable=True)
    elif status == 413 or _TOO_LONG.search(reply):
        reason, remedy = too_long(said), Remedy.SKIP
    elif status in (408, 409) or status >= 500:
        reason, remedy = f"the server failed ({said})", Remedy.RETRY
    else:
        reason, remedy = f"the request was rejected ({said})", Remedy.FAIL
    return CallError(reason, remedy, status=status, reply=reply, wait=_retry_after(headers))


def error_in_reply(error: object, reply: str) -> CallError:
    """A failure after generation began, which arrives with a status of 200."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    guess = 400 if re.search("invalid|policy", code) else 502
    found = http_error(int(code) if re.fullmatch("[45][0-9]{2}", code) else guess, json.dumps(error), {})
    return CallError(f"an error inside the reply: {found}", found.remedy, reply=reply, billable=True)


def batch_gave_up(*, cancelled: bool) -> CallError:
    if cancelled:
        return CallError("its batch was cancelled at the provider", Remedy.FAIL)
    return CallError("its batch ended without an answer to it", Remedy.RETRY)


def connection_error(error: BaseException, address: str) -> CallError:
    causes = list(_causes(error))
    if refusal := next((cause for cause in causes if isinstance(cause, _NEVER_CONNECTED)), None):
        reason = (
            f"cannot connect to {address} ({one_line(refusal)}). Check base_url, and that the server is up"
        )
        return CallError(reason, Remedy.RETRY)
    if any(isinstance(cause, TimeoutError) or type(cause).__name__.endswith("Timeout") for cause in causes):
        return CallError(
            "the request timed out. If the model is slow, raise timeout", Remedy.RETRY, billable=True
        )
    return CallError(f"the connection was lost ({type(causes[-1]).__name__})", Remedy.RETRY, billable=True)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def server_message(reply: str) -> str:
    try:
        found = json.loads(reply)
    except (ValueError, RecursionError):
        return one_line(reply)
    if isinstance(found, list) and found:
        found = found[0]
    for name in ("error", "detail", "message"):
        if isinstance(found, dict):
            found = found.get(name) or found
    return one_line(found)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value := headers.get(name, "")):
            return float(value) * unit
    date = parsedate_tz(headers.get("retry-after", ""))
    return date and max(0.0, mktime_tz(date) - time.time())

"""A job on its way through a run. It holds no prompt: each is built when it is needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic

from draftjury.providers.calls import Call, Job, Ledger, Rejection, Result, UnusableReplyError


@dataclass(eq=False)
class Ticket(Generic[Result]):
    job: Job[Result]
    results: list[Result] = field(default_factory=list)
    """The answers so far. A job's calls go one after another, so that later ones find the prefix cached."""
    rejected: list[Rejection] = field(default_factory=list)
    retries: int = 0
    resumed: bool = False
    finished: bool = False

    @property
    def part(self) -> int:
        return len(self.results)

    def calls(self, ledger: Ledger[Result]) -> Sequence[Call[Result]]:
        """The job's calls. The first time, answers that an earlier run paid for are taken over."""
        calls = self.job.calls()
        if not self.resumed and len(calls) > 1:
            self._resume(calls, ledger.accepted(self.job))
        self.resumed = True
        return calls

    def advance(self, result: Result) -> None:
        self.results.append(result)
        self.rejected, self.retries = [], 0

    def _resume(self, calls: Iterable[Call[Result]], replies: dict[int, str]) -> None:
        for part, call in enumerate(calls):
            if part not in replies:
                return
            try:
                self.results.append(call.read(replies[part]))
            except UnusableReplyError:
                return

"""Judges that run as Python code: the embedded judge, and other packages' plugins."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Protocol, cast, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from draftjury.errors import InputError
from draftjury.frozen import Json
from draftjury.judges.protocol import (
    KINDS,
    Answer,
    Answers,
    Case,
    JudgeSettings,
    Kind,
    PluginRelease,
    check_names,
    renormalised,
)
from draftjury.metrics.rubric import Question
from draftjury.processes import Processes
from draftjury.providers.calls import Rejection, UnusableReplyError
from draftjury.providers.route import LocalRoute
from draftjury.text.markup import blank_hidden, without_hidden

GROUP = "draftjury.judges"

_TASK_TEXTS = ("style_guide", "brief", "research", "reference")
_AT_ONCE = 512  # Drafts. Fewer are judged in about the time that processes take to start.
_SHARE = 32


class Scorer(Protocol):
    """What a plugin provides. It may also have `metrics`, the only names that it can answer."""

    @property
    def kind(self) -> Kind: ...

    @property
    def version(self) -> str:
        """Changes whenever the answers would."""

    def answer(self, case: Case) -> Answers | Awaitable[Answers]:
        """An answer for each of the case's questions, or `InapplicableError`."""


@dataclass(frozen=True)
class InProcessJudge:
    settings: JudgeSettings
    scorer: Scorer

    @property
    def kind(self) -> Kind:
        return self.scorer.kind

    @property
    def sample(self) -> PluginRelease:
        return PluginRelease(self.scorer.version, self.settings.options)

    @property
    def route(self) -> LocalRoute:
        if self.settings.provider != "embedded":
            return LocalRoute(self.settings, lambda body: _reply(self.scorer, _without_hidden(body)))
        if self.settings.meaning:  # Its model uses every core by itself.
            return LocalRoute(self.settings, partial(_reply, self.scorer))
        return LocalRoute(self.settings, _Sharing(self.scorer).reply, _AT_ONCE)

    def calls(self, case: Case) -> Sequence["InProcessCall"]:
        return [InProcessCall(self.kind, case)]


class _Sharing:
    """Gathers the waiting requests into shares. Processes are started only once the lane is full."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._filling: tuple[list[Json], asyncio.Task[list[str | Exception]]] | None = None
        self._waiting = 0
        self._processes: Processes | None = None
        self._turn = asyncio.Lock()

    async def reply(self, body: Json) -> str:
        if self._filling is None or len(self._filling[0]) == _SHARE:
            new: list[Json] = []
            self._filling = new, asyncio.create_task(self._answer(new))
        share, answering = self._filling
        place = len(share)
        share.append(body)
        self._waiting += 1
        try:
            reply = (await answering)[place]
        finally:
            self._waiting -= 1
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def _answer(self, share: list[Json]) -> list[str | Exception]:
        """It starts when every job that is ready has asked."""
        self._filling = None
        if self._waiting >= _AT_ONCE:
            self._processes = self._processes or Processes()
        async with self._turn:
            if not self._processes:
                return await asyncio.to_thread(_replies, self._scorer, share)
            # A thread would cost a tenth more. So a share may run here, and the other judges go next.
            begun = self._processes.begin(partial(_replies, self._scorer, share))
            await asyncio.sleep(0)
        return await asyncio.wrap_future(begun)


def _replies(scorer: Scorer, share: Sequence[Json]) -> list[str | Exception]:
    """One draft's failure is its own."""
    found: list[str | Exception] = []
    for body in share:
        try:
            found.append(cast("str", _reply(scorer, body)))
        except Exception as error:
            found.append(error)
    return found


def _reply(scorer: Scorer, body: Json) -> str | Awaitable[str]:
    given: Json = {"questions": _questions(body["questions"]), "allowed_text": tuple(body["allowed_text"])}
    answers = scorer.answer(Case(**body | given))
    return _awaited_json(answers) if inspect.isawaitable(answers) else to_json(answers).decode()


@lru_cache(maxsize=8)
def _questions(dumped: str) -> tuple[Question, ...]:
    return tuple(Question(**question) for question in json.loads(dumped))


def _without_hidden(body: Json) -> Json:
    """Front matter and comments may name the writer. The draft keeps its offsets."""
    texts = {name: body[name] and without_hidden(body[name]) for name in _TASK_TEXTS}
    return body | texts | {"draft": blank_hidden(body["draft"])}


async def _awaited_json(answers: Awaitable[Answers]) -> str:
    return to_json(await answers).decode()


@dataclass(frozen=True)
class InProcessCall:
    """The reply is the answers as JSON, so reading it again needs none of the code that gave it."""

    kind: Kind | None
    case: Case

    def request(self, rejected: Sequence[Rejection]) -> Json:
        # As one long string, the rubric is stored once like the other texts.
        return {**vars(self.case), "questions": to_json(self.case.questions).decode()}

    def read(self, reply: str) -> Answers:
        try:
            answers = _answers_type().validate_json(reply, strict=True)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])) or "the answers"
            raise UnusableReplyError(f"{place}: {problem['msg']}") from None
        check_names(answers, self.case.questions)
        return {name: self._checked(name, answer) for name, answer in answers.items()}

    def _checked(self, name: str, answer: Answer) -> Answer:
        if self.kind not in (None, answer.kind):
            raise UnusableReplyError(
                f'the answer for "{name}" is {answer.kind}, but the judge is {self.kind}'
            )
        if not all(0 <= quote.start < quote.end <= len(self.case.draft) for quote in answer.quotes):
            raise UnusableReplyError(f'a quote for "{name}" is empty or lies outside the draft')
        if answer.kind == "typed":
            if (chances := renormalised(name, answer.probabilities)) == answer.probabilities:
                return answer
            return answer.model_copy(update={"probabilities": chances})
        if not answer.quotes:
            raise UnusableReplyError(f'the answer for "{name}" has no quote')
        return answer


@cache
def _answers_type() -> TypeAdapter[Answers]:
    return TypeAdapter(Answers)


def load_plugin(settings: JudgeSettings, env: Mapping[str, str]) -> Scorer:
    """Only the plugin that is named is imported, so a broken one harms no project that does without it."""
    from importlib.metadata import entry_points

    installed = entry_points(group=GROUP)
    named = [point for point in installed if point.name.lower() == settings.provider]
    where = f'Judge "{settings.name}" has provider "{settings.provider}"'
    if not named:
        choices = ", ".join([*KINDS, *sorted(installed.names)])
        raise InputError(f"{where}, which is unknown. Install its plugin, or choose one of: {choices}.")
    if len(named) > 1:
        rivals = " and ".join(sorted(point.value for point in named))
        raise InputError(f"{where}, a name claimed by the plugins {rivals}. Uninstall all but one.")
    try:
        return _checked(named[0].load()(settings, env))
    except InputError as error:
        raise InputError(f'Judge "{settings.name}": {error}') from error
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{where}, whose plugin {named[0].value} is broken ({type(error).__name__}: {error}). "
            "Repair or reinstall it, or remove the judge."
        ) from error


def _checked(scorer: Scorer) -> Scorer:
    if scorer.kind not in get_args(Kind):
        raise TypeError('kind must be "evidence" or "typed"')
    if not isinstance(scorer.version, str) or not scorer.version:
        raise TypeError("version must be a string")
    if not callable(scorer.answer):
        raise TypeError("answer must be a method")
    return scorer

"""From a judge's settings to the judge."""

from collections.abc import Callable, Mapping, Sequence

from draftjury.errors import InputError
from draftjury.judges.evidence import EvidenceJudge
from draftjury.judges.in_process import InProcessCall, InProcessJudge, Scorer, load_plugin
from draftjury.judges.protocol import KINDS, Answers, Case, Judge, JudgeSettings, Kind
from draftjury.judges.typed import DecisionJudge, LogprobJudge
from draftjury.metrics.rubric import Question
from draftjury.providers.calls import UnusableReplyError
from draftjury.providers.registry import CHAT_PROVIDERS, DECISION_PROVIDERS, chat_route, decision_route

_MODEL_PROVIDERS = {*CHAT_PROVIDERS, *DECISION_PROVIDERS}


def make_judge(settings: JudgeSettings, questions: Sequence[Question], env: Mapping[str, str]) -> Judge:
    """Needs no key and imports no SDK. Settings that cannot work for these questions are an `InputError`."""
    if settings.provider in KINDS:
        _check_kind(settings, KINDS[settings.provider])
        if settings.options:
            raise InputError(f'Judge "{settings.name}" has options, which only plugins take. Remove them.')
    if settings.provider in _MODEL_PROVIDERS:
        return _model_judge(settings, env)
    scorer = _embedded(settings) if settings.provider == "embedded" else load_plugin(settings, env)
    _check_kind(settings, [scorer.kind])
    _check_metrics(settings, scorer, questions)
    return InProcessJudge(settings, scorer)


def stored_reader(settings: JudgeSettings) -> Callable[[Case, Sequence[str]], Answers]:
    """Gives a judgment's answers from its accepted replies, one a call and in order, or `UnusableReplyError`.

    It builds no prompt, and needs no key, network or plugin.
    """
    judge = _model_judge(settings, {}) if settings.provider in _MODEL_PROVIDERS else None

    def read(case: Case, replies: Sequence[str]) -> Answers:
        calls = judge.calls(case) if judge else [InProcessCall(settings.kind, case)]
        if len(replies) != len(calls):
            raise UnusableReplyError(f"the judgment has {len(replies)} replies for {len(calls)} calls")
        answers: Answers = {}
        for call, reply in zip(calls, replies, strict=True):
            answers |= call.read(reply)
        return answers

    return read


def _model_judge(settings: JudgeSettings, env: Mapping[str, str]) -> Judge:
    if settings.model is None:
        raise InputError(f'Judge "{settings.name}" has no model. Add model = "..." with the exact id to pin.')
    if settings.kind == "evidence":
        return EvidenceJudge(chat_route(settings, env))
    if settings.provider in DECISION_PROVIDERS:
        return DecisionJudge(decision_route(settings, env))
    return LogprobJudge(chat_route(settings, env))


def _embedded(settings: JudgeSettings) -> Scorer:
    from draftjury.judges.embedded.judge import EmbeddedJudge

    return EmbeddedJudge(meaning=settings.meaning)


def _check_kind(settings: JudgeSettings, kinds: Sequence[Kind]) -> None:
    if settings.kind not in (None, *kinds):
        raise InputError(
            f'Judge "{settings.name}" has kind "{settings.kind}", but provider "{settings.provider}" '
            f"offers only: {', '.join(kinds)}. Remove the kind, or choose another provider."
        )


def _check_metrics(settings: JudgeSettings, scorer: Scorer, questions: Sequence[Question]) -> None:
    known = getattr(scorer, "metrics", None)
    if known is not None and (unknown := [q.name for q in questions if q.name not in known]):
        raise InputError(
            f'Judge "{settings.name}" cannot score {", ".join(unknown)}; it scores only: {", ".join(known)}. '
            "Use a rubric of those metrics, or another judge."
        )

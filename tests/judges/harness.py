"""Runs one judge on some cases through the real runner, and keeps what a store would."""

from dataclasses import dataclass, replace

from draftjury.judges.protocol import Case, JudgeSettings
from draftjury.judges.registry import make_judge, stored_reader
from draftjury.metrics.rubric import Question
from draftjury.runner.jobs import Done, Job, Lane
from draftjury.runner.run import run_lanes
from tests.providers.kit import MemoryLedger

LEVELS = ("Poor.", "Weak.", "Fair.", "Good.", "Superb.")
CASE = Case(
    questions=(
        Question(name="hook", rewards="An opening that earns attention.", levels=LEVELS),
        Question(name="clarity", rewards="Being understood at once.", levels=LEVELS),
    ),
    style_guide="Prefer short sentences.",
    brief="Explain why the bridge swayed.",
    research="The deck is 325 metres long.",
    reference="Picture a crowd falling into step without knowing it.",
    draft="The bridge swayed on its opening day. Nobody had planned for 2,000 pairs of feet.",
)


def with_draft(draft):
    return replace(CASE, draft=draft)


@dataclass
class Judgment(MemoryLedger):
    """A ledger for a single job."""

    outcome: object = None
    report: object = None

    def record(self, job, attempt, outcome):
        self.attempts += [attempt] if attempt else []
        self.outcome = outcome or self.outcome

    def accepted(self, job):
        return {attempt.part: attempt.reply for attempt in self.attempts if attempt.failure is None}

    @property
    def answers(self):
        assert isinstance(self.outcome, Done), (self.outcome, self.report)
        return {name: answer for part in self.outcome.results for name, answer in part.items()}

    @property
    def scores(self):
        return {name: answer.raw for name, answer in self.answers.items()}

    @property
    def replies(self):
        return [reply for _, reply in sorted(self.accepted(None).items())]


def judge_once(table, case=CASE, env=None, earlier=None):
    """Whatever is accepted must also read the same offline."""
    settings = JudgeSettings(**table)
    judge = make_judge(settings, case.questions, env or {})
    judgment = earlier or Judgment()
    job = Job(key="job", label="task/writer/1", group="task", calls=lambda: judge.calls(case))
    judgment.report = run_lanes([Lane(settings.name, judge.route, [job], judgment)])
    if isinstance(judgment.outcome, Done):
        assert stored_reader(settings)(case, judgment.replies) == judgment.answers
    return judgment

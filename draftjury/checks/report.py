"""A board's checks and its agreement with people. None is a figure that the data cannot support."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from draftjury.datasets.model import DraftId
from draftjury.frozen import Displayed, Frozen

# Raise this with any change to the code that moves a figure or a status.
CHECKS_VERSION = 2

Rounded = Annotated[float, AfterValidator(lambda value: round(value, 8) + 0.0)]
"""Rounded, so that the last bits of one machine's arithmetic are not stored."""
Status = Literal["passed", "warning", "failed", "skipped"]
"""A check is skipped where it does not apply, and where the data are too few for it to tell."""

SourceKind = Literal["panel", "judge", "length", "person"]


class Check(Frozen):
    title: str
    status: Status
    sentence: str
    """What was found and what to do about it, or why the check does not apply."""


class Interval(Frozen):
    """With its interval, at the board's confidence."""

    value: Rounded
    low: Rounded
    high: Rounded


class Shift(Frozen):
    """The ranking made another way, against the board."""

    label: str
    spearman: Rounded | None
    largest_move: int
    """In places."""
    mover: str | None
    leader: str | None
    """None where first place is shared."""
    points: Rounded | None
    """The largest change of a writer's Writing Score, less the field's median change."""
    points_writer: str | None
    overturned: int
    """Clear leads on the board whose two writers are now level or reversed."""
    upset: tuple[str, str] | None
    """Such a pair, in the board's order. It is given only where too many are overturned for chance."""


class Sensitivity(Check):
    shifts: tuple[Shift, ...] = ()
    """The most disruptive first."""


class LengthBias(Check):
    per_doubling: Interval | None = None
    """Judged points that a draft gains over one half as long by the same writer."""
    by_judge: dict[str, Interval] = Field(default_factory=dict)
    spearman: Rounded | None = None
    """Of length and judged score over all drafts, which includes better writers writing more."""
    controlled: Shift | None = None


class Halo(Check):
    metrics: tuple[str, ...] = ()
    share: Rounded | None = None
    """Of the judged metrics' variance that their first principal component explains."""
    within_writers: Rounded | None = None
    """The same share, once the differences between writers and between tasks are removed."""
    by_judge: dict[str, Rounded] = Field(default_factory=dict)
    """Each judge's own `within_writers`."""


class JudgePair(Frozen):
    first: str
    second: str
    drafts: int
    spearman: Rounded | None
    within_tasks: Rounded | None
    """Spearman once each judge's task means are removed."""
    writer_spearman: Rounded | None
    mean_gap: Rounded
    """The first judge's score less the second's."""


class Habit(Frozen):
    """How one judge uses the scale, after calibration."""

    judge: str
    metric: str | None
    """None is the weighted mean of the judged metrics."""
    drafts: int
    mean: Rounded
    spread: Rounded | None
    """The standard deviation."""
    offset: Rounded | None
    """Points above the other judges of the same drafts. A strict judge's is negative."""


class Agreement(Check):
    pairs: tuple[JudgePair, ...] = ()
    habits: tuple[Habit, ...] = ()
    outlier: str | None = None
    """The judge whom the sentence singles out."""


class Preference(Frozen):
    judge: str
    lab: str
    writers: int
    """Writers from that lab."""
    plain: Rounded
    """The judge's lead over other labs' judges on these writers, less its lead on the rest."""
    points: Interval
    """The same, allowing for each judge's spread and for the other judges' own preferences."""
    reaches_score: Rounded
    """The points of it that reach these writers' Writing Scores."""
    flagged: bool


class OwnLab(Check):
    preferences: tuple[Preference, ...] = ()
    controlled: Shift | None = None


class JudgeRecord(Frozen):
    """What the store knows of one judge's work on this board's drafts."""

    judge: str
    judgments: int
    calls: int
    failed_calls: int
    given_up: int
    """Drafts without a score on which this judge's calls failed and gave no judgment."""
    quotes: int
    matches: dict[str, Rounded]
    """The share of quotes that are exact, normalised, elided and near. Empty without quotes."""
    cost: Rounded | None
    drift: Rounded | None
    """The largest gap in points between a calibrated metric's mean and its target's."""
    drift_metric: str | None


class Conduct(Check):
    records: tuple[JudgeRecord, ...] = ()


class EvidenceHabits(Frozen):
    """Shares of one judge's answers. None where too few could show the habit."""

    judge: str
    drafts: int
    across_metrics: Rounded | None
    """Those that quote only what the judge also quotes for most of the draft's metrics."""
    across_drafts: Rounded | None
    """Those that quote only words that the judge also quotes from several other drafts."""
    stock: Rounded | None
    """Those whose explanation is nearly all wording that the judge uses of several other drafts."""


class EvidenceCheck(Check):
    title: str = "Evidence for the scores"
    status: Status = "skipped"
    sentence: str = "No judge's quotes and explanations are stored for these scores."
    judges: tuple[EvidenceHabits, ...] = ()


class Unresolved(Frozen):
    """Two neighbours whom the board does not separate."""

    ahead: str
    behind: str
    score_gap: Rounded
    remedy: Literal["drafts", "tasks", "neither"]
    more: int | None
    """Drafts to add to each cell of these two writers, or tasks to add for every writer."""
    new_drafts: int | None
    cost: Rounded | None
    """US dollars to judge the new drafts, and to write those that models write."""


class NextSteps(Frozen):
    sentence: str
    unresolved: tuple[Unresolved, ...] = ()
    """From the top of the board down."""


class Checks(Frozen):
    method: int = CHECKS_VERSION
    ranked_by: Literal["elo", "games"] = "games"
    """How the writers were ranked again. Games won give Elo's order; method 1 played Elo on small boards."""
    judges_left_out: Sensitivity
    tasks_left_out: Sensitivity
    weights: Sensitivity
    length: LengthBias
    methods: Sensitivity
    halo: Halo
    agreement: Agreement
    own_lab: OwnLab
    conduct: Conduct
    evidence: EvidenceCheck = EvidenceCheck()
    next_steps: NextSteps
    notes: tuple[str, ...] = ()
    """What was left out of the checks."""

    @property
    def all(self) -> tuple[Check, ...]:
        return tuple(value for _, value in self if isinstance(value, Check))


class BoardVerdict(Frozen):
    """How far a board can be trusted."""

    status: Literal["trust", "partly", "too little data", "do not trust"]
    sentence: str
    tiers: tuple[tuple[str, ...], ...]
    """Best first. Each writer is clearly ahead of every writer in a lower tier."""
    clear_from: int | None
    """Within a tier, every lead of this many places or more is clear. None where there is no such number."""
    worst: Check | None
    """The finding that matters most."""
    next_step: str
    """What would settle the rest."""
    skipped: tuple[str, ...]
    """The titles of the checks that could not tell."""


class Correlation(Frozen):
    """How closely one source of scores follows the mean human rating."""

    name: str
    kind: SourceKind
    """A person is one rating against the mean of the same draft's other ratings."""
    drafts: int
    kendall: Rounded | None
    """Tau-b over drafts."""
    spearman: Rounded | None
    writers: int
    writer_kendall: Rounded | None
    """Tau-b over the writers' means on those drafts."""


class HumanScore(Frozen):
    """The mean rating that people would give a writer."""

    writer: str
    rated: int
    drafts: int
    powered: Interval | None
    """From the ratings, corrected by the panel's scores of all the writer's drafts."""
    ratings_alone: Interval | None


class MetricAgreement(Frozen):
    metric: str
    on_board: bool
    """If not, its ratings are compared with whole drafts' scores."""
    drafts: int
    alpha: Rounded | None
    """Krippendorff's, for interval data. None unless some drafts have two ratings."""
    ordinal_alpha: Rounded | None
    panel_with_length: Rounded | None
    """Kendall's tau-b, to set beside that of people with length."""
    matches: tuple[Correlation, ...]
    writers: tuple[HumanScore, ...]
    """Best first."""


class RaterNote(Frozen):
    rater: str
    text: str


class JudgeReason(Frozen):
    judge: str
    score: Rounded
    """On the raters' scale."""
    explanation: str
    quote: str | None


class Disagreement(Frozen):
    """One metric of a draft on which people and the panel are far apart. Both are on the raters' scale."""

    task: str
    writer: str
    draft: str
    metric: str
    people: Rounded
    panel: Rounded
    level: int
    """The rubric's level, from 1 to 5, that is nearest to what people gave."""
    notes: tuple[RaterNote, ...]
    """The raters' own, which are private."""
    judges: tuple[JudgeReason, ...] = ()
    """Those who gave a reason or a quote, the farthest from people first."""

    @property
    def id(self) -> DraftId:
        return DraftId(self.task, self.writer, self.draft)


class People(Check):
    scale: tuple[float, float]
    raters: int
    drafts: int
    overall: MetricAgreement
    """On the drafts that were rated on every metric."""
    metrics: tuple[MetricAgreement, ...]
    notes: tuple[str, ...]
    disagreements: tuple[Disagreement, ...] = ()
    """The largest first."""


class Support(Check):
    """What an auditor's marks on a sheet of quotes show."""

    quotes: int
    share: Interval
    """Of the marked quotes, those that support their scores."""
    by_judge: dict[str, Interval]
    left_out: int
    """Marks on quotes that this board does not have."""


class CheckReport(Checks, Displayed):
    """What `check` prints."""

    verdict: BoardVerdict
    people: People | None = None
    support: Support | None = None

    def holds(self, *, strict: bool = False) -> bool:
        """Whether no check failed or, if `strict`, gave a warning."""
        return not any(each.status == "failed" or (strict and each.status == "warning") for each in self.all)


TrialOutcome = Literal["better", "worse", "cannot tell yet"]


class MetricTrial(Frozen):
    """Kendall's tau between the panel and the mean rating, before and after a change."""

    metric: str
    drafts: int
    before: Rounded
    after: Rounded
    gain: Interval | None
    """None where too few drafts are rated for an interval."""
    outcome: TrialOutcome


class Trial(Frozen):
    """Whether a change brings the panel closer to people."""

    status: TrialOutcome
    sentence: str
    more: int | None
    """About how many more drafts to rate, where that would help."""
    overall: MetricTrial
    """The mean of the metrics' figures, each weighted by its rated drafts."""
    metrics: tuple[MetricTrial, ...]
    notes: tuple[str, ...]
    cost: float | None = 0
    """US dollars. None is unknown."""

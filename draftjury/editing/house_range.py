"""The house range: each published script scored against the others, and where a draft stands among them.

No range is stored. It is worked out from the stored judgments whenever it is needed, so it cannot go stale.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from statistics import fmean, quantiles

from draftjury.datasets.model import Task
from draftjury.errors import IncompleteError
from draftjury.frozen import Frozen
from draftjury.hashing import hash_text
from draftjury.metrics.overlap import runs
from draftjury.runner.run import estimate_lanes
from draftjury.scoring.evidence import ScoredDraft
from draftjury.scoring.house import House
from draftjury.scoring.scorecard import Band, HousePlace, HouseStanding, Scorecard
from draftjury.scoring.single import NewDraft, Steps, Submission, Unscored, submit
from draftjury.scoring.tasks import with_project_rules
from draftjury.scoring.work import Spending
from draftjury.store.database import Database
from draftjury.text.speech import spoken
from draftjury.versions.setup import Setup
from draftjury.versions.version import Seat
from draftjury.wording import counted, dollars

FEWEST_SCRIPTS = 5
MOST_SCRIPTS = 40
_MOST_NAMED = 5
TYPED_SIT_OUT = (
    "The typed judges sit this out, as they do for drafts, until a board of 30 drafts calibrates them. "
    "Published scripts show only the top of the scale, so they calibrate nothing."
)
# This share of a text's long runs of words makes it the same script, as captions or lightly revised.
_SAME_SCRIPT = 0.5
# One script in this many is left out at each end, so that an oddity does not set the bar.
_TRIM_ONE_IN = 20
# Nor does a stub or a misread file, which lies beyond Tukey's outer fence and this many points out.
_FAR_SPREADS, _FAR_POINTS = 3, 10
# As in a board's games, a gap of a point or less decides nothing.
_LEAST_MARGIN = 1.0


class Bounds(Frozen):
    low: float
    high: float


class PublishedScore(Frozen):
    name: str
    score: float
    metrics: dict[str, float]


class HouseRange(Bounds):
    """What a team's published scripts score, with no brief, packet or length."""

    metrics: dict[str, Bounds]
    scripts: tuple[PublishedScore, ...]
    skipped: dict[str, str]
    """The files that are left out, each with its reason."""
    notes: tuple[str, ...]


def _share_in(house: House, part: str, text: str) -> float:
    """What most scripts have, such as a sponsor's message or a template, tells none from another."""
    wanted = set(map(hash, runs(part))) - house.boilerplate
    return len(wanted.intersection(map(hash, runs(text)))) / max(1, len(wanted))


def published_as(house: House, draft: str, layout: str | None) -> str | None:
    """The published script that a draft mostly is, if any."""
    said, scripts = spoken(draft, layout).text, house.catalogue.scripts
    own = set(map(hash, runs(said))) - house.boilerplate
    nearest = max(scripts, key=lambda name: (scripts[name] == draft, len(own & house.runs[name])))
    is_same = _share_in(house, said, spoken(scripts[nearest], house.layout).text) >= _SAME_SCRIPT
    return nearest if is_same or scripts[nearest] == draft else None


def against_the_others(house: House, task: Task, script: str) -> Task:
    """The task, with a voice that lacks this published script and any other copy of it, such as captions."""
    whole = house.catalogue.scripts[script]
    same = [name for name, text in house.excerpts.items() if _share_in(house, text, whole) >= _SAME_SCRIPT]
    return task.model_copy(update={"reference": house.voice(without=[script, *same])})


def submit_catalogue(
    database: Database, setup: Setup, house: House, panel: Sequence[Seat] | None = None
) -> Submission:
    scripts = house.catalogue.scripts
    _require(len(scripts), house.catalogue.skipped)
    # Drawn by lot, so that a new script displaces at most one other.
    chosen = set(sorted(scripts, key=hash_text)[:MOST_SCRIPTS])
    drafts = [NewDraft(name, text) for name, text in scripts.items() if name in chosen]
    task = with_project_rules(setup, Task(id="house", brief=""), house)
    tasks = [against_the_others(house, task, draft.name) for draft in drafts]
    return submit(database, setup, drafts, tasks, panel=panel, is_published=True)


def _require(scripts: int, skipped: Mapping[str, str]) -> None:
    if scripts < FEWEST_SCRIPTS:
        raise IncompleteError(
            f"The house range takes {FEWEST_SCRIPTS} published scripts, and the catalogue has "
            f"{counted(scripts, 'script')} that can be scored. Add more."
            + "".join(f"\n  {name}: {why}" for name, why in skipped.items())
        )


def score_catalogue(submission: Submission, house: House, spending: Spending) -> HouseRange:
    """A range from only the scripts that were answered first would mislead, so any shortfall is an error."""
    plan = partial(submission.plan, spending.on_progress)
    steps = Steps(spending.settling(submission.database, submission.setup))
    if shortfall := steps.take(plan, goal="give the house range", noun="judgment"):
        # The ledger's labels are public, so they name no file.
        results = enumerate(submission.results(plan(), shortfall), 1)
        names = [
            f"Published script {at} is {each.name}." for at, each in results if isinstance(each, Unscored)
        ]
        raise IncompleteError("\n".join([str(shortfall), *names[:_MOST_NAMED]]))
    return _range_of(house, submission, submission.results(plan(), None))


def free_range(submission: Submission, house: House, spending: Spending) -> HouseRange:
    """The range, unless it would have to be paid for, which nobody has asked."""
    if paid := [lane for lane in submission.plan().lanes if lane.jobs and not lane.route.local]:
        owed = estimate_lanes(paid, batch=False)
        raise IncompleteError(
            "The house range is not scored for this catalogue and these judges. `draftjury house`, or House "
            f"in the app, does that in {counted(owed.calls, 'call')}; likely cost {dollars(owed.cost)}."
        )
    return score_catalogue(submission, house, spending)


def _range_of(house: House, submission: Submission, results: Sequence[ScoredDraft | Unscored]) -> HouseRange:
    scripts = [
        PublishedScore(name=each.name, score=each.score, metrics=each.metrics)
        for each in results
        if isinstance(each, ScoredDraft)
    ]
    skipped = house.catalogue.skipped | {
        each.name: str(each.error).removeprefix(f"{each.name} gets no score. ")
        for each in results
        if isinstance(each, Unscored)
    }
    _require(len(scripts), skipped)
    lower, _, upper = quantiles([script.score for script in scripts], method="inclusive")
    floor = lower - max(_FAR_SPREADS * (upper - lower), _FAR_POINTS)
    skipped |= {
        script.name: f"it scores {script.score:.1f}, far below the others. Is it a finished script?"
        for script in scripts
        if script.score < floor
    }
    scripts = [script for script in scripts if script.name not in skipped]
    notes = [TYPED_SIT_OUT] if len(submission.panel) < len(submission.setup.version.panel) else []
    if (known := len(house.catalogue.scripts)) > MOST_SCRIPTS:
        notes.append(f"{MOST_SCRIPTS} of the {known:,} scripts were drawn by lot.")
    names = dict.fromkeys(name for script in scripts for name in script.metrics)
    return HouseRange(
        **dict(_bounds([script.score for script in scripts])),
        metrics={name: _bounds([s.metrics[name] for s in scripts if name in s.metrics]) for name in names},
        scripts=tuple(scripts),
        skipped=skipped,
        notes=tuple(notes),
    )


def _bounds(scores: Sequence[float]) -> Bounds:
    """A few scripts do not reach the ends of what a team writes, so each end moves out by their mean gap."""
    trimmed = len(scores) // _TRIM_ONE_IN
    kept = sorted(scores)[trimmed : len(scores) - trimmed]
    margin = max(_LEAST_MARGIN, (kept[-1] - kept[0]) / max(1, len(kept) - 1))
    return Bounds(low=max(0, kept[0] - margin), high=min(100, kept[-1] + margin))


def standing_in(house: HouseRange, card: Scorecard, unlike: Collection[str]) -> HouseStanding | None:
    """Like with like: over the metrics that both have, less those that were judged `unlike` for the draft."""
    shared = [name for name in card.metrics if name in house.metrics and name not in unlike]

    def overall(scores: Mapping[str, float]) -> float | None:
        weights = {name: card.metrics[name].weight for name in shared if name in scores}
        return (
            fmean([scores[name] for name in weights], list(weights.values()))
            if any(weights.values())
            else None
        )

    score = overall({name: card.metrics[name].score for name in shared})
    published = [each for script in house.scripts if (each := overall(script.metrics)) is not None]
    if score is None or not published:
        return None
    return HouseStanding(
        **dict(_band(score, _bounds(published))),
        scripts=len(published),
        metrics={name: _band(card.metrics[name].score, house.metrics[name]) for name in shared},
    )


def _band(score: float, bounds: Bounds) -> Band:
    place: HousePlace = "within"
    if not bounds.low <= score <= bounds.high:
        place = "below" if score < bounds.low else "above"
    return Band(score=score, low=bounds.low, high=bounds.high, standing=place)

"""All that `score` does for some drafts: judge them, check gates and claims, place them, and get edits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from draftjury.datasets.model import Task
from draftjury.editing.edits import EditsCall, editing_route, edits_call, plan_edits
from draftjury.editing.gates import Gatekeeper
from draftjury.editing.house_range import (
    against_the_others,
    free_range,
    published_as,
    standing_in,
    submit_catalogue,
)
from draftjury.editing.pieces import Extras, RevisionDetails
from draftjury.errors import DraftjuryError, IncompleteError
from draftjury.judges.embedded.claims import check_claims
from draftjury.judges.embedded.meaning import check_installed
from draftjury.judges.protocol import Claim
from draftjury.providers.route import ChatRoute
from draftjury.runner.jobs import Estimate, Lane
from draftjury.runner.run import estimate_lanes
from draftjury.scoring.advice import findings
from draftjury.scoring.evidence import ScoredDraft, single_scorecard
from draftjury.scoring.house import House, house_of
from draftjury.scoring.scorecard import Scorecard
from draftjury.scoring.single import NewDraft, Steps, Submission, Unscored, submit
from draftjury.scoring.tasks import with_project_rules
from draftjury.scoring.work import Spending
from draftjury.store.database import Database
from draftjury.versions.setup import Setup

_MEANING_ALONE = (
    "Meaning was checked for the claims, and not for the score. For that, set `meaning = true` on the judge."
)


@dataclass(frozen=True)
class Reviewed:
    draft: NewDraft
    scored: ScoredDraft
    card: Scorecard
    details: RevisionDetails

    def plus(self, notes: Sequence[str] = (), **extras: object) -> "Reviewed":
        added = {
            "notes": (*self.details.notes, *notes),
            "extras": self.details.extras.model_copy(update=extras),
        }
        card = self.card.model_copy(update={"notes": (*self.card.notes, *notes), **extras})
        return replace(self, card=card, details=self.details.model_copy(update=added))


@dataclass(frozen=True)
class Review:
    database: Database
    setup: Setup
    drafts: Sequence[NewDraft]
    task: Task
    """As it was written, before the project adds to it."""
    edits: bool = False
    meaning: bool = False
    gates: bool = False
    """Unless it is set, only verdicts that are stored already are shown."""

    @cached_property
    def _house(self) -> House | None:
        return house_of(self.setup)

    @cached_property
    def _task(self) -> Task:
        return with_project_rules(self.setup, self.task, self._house)

    @cached_property
    def _published(self) -> list[str | None]:
        """The script in the catalogue that each draft is."""
        house = self._house
        return [
            published_as(house, draft.text, self._task.layout) if house else None for draft in self.drafts
        ]

    @cached_property
    def _submission(self) -> Submission:
        house = None if self.task.reference else self._house
        tasks = [
            against_the_others(house, self._task, script) if house and script else self._task
            for script in self._published
        ]
        return submit(self.database, self.setup, self.drafts, tasks)

    @cached_property
    def _editor(self) -> ChatRoute | None:
        return editing_route(self.setup) if self.edits else None

    @cached_property
    def _gatekeeper(self) -> Gatekeeper:
        return Gatekeeper(self.database, self.setup)

    @cached_property
    def _claims(self) -> list[tuple[Claim, ...]]:
        task, meaning = self._task, self.meaning or self._judges_meaning
        if meaning:
            check_installed()
        check = partial(
            check_claims,
            brief=task.brief,
            layout=task.layout,
            allowed_text=task.allowed_text,
            meaning=meaning,
        )
        return [check(draft.text, task.research) for draft in self.drafts]

    @property
    def _judges_meaning(self) -> bool:
        return any(judge.meaning for judge in self.setup.config.judges)

    def estimate(self) -> Estimate:
        """The edits of a draft that is not judged yet are priced without its findings."""
        submission = self._submission
        work = submission.plan()
        lanes: list[Lane[Any]] = list(work.lanes)
        places = [place for place, entry in enumerate(work.entries) if not entry.failure]
        gated = [(submission.assignments[place], str(work.entries[place].text)) for place in places]
        if self.gates and (gates := self._gatekeeper.plan(gated)):
            lanes.append(gates.lane)
        if self._editor and places:
            found = self._reviewed(submission.results(work, None), None)
            calls = [self._edits_call(self._editor, place, found[place]) for place in places]
            lanes.append(plan_edits(self.database, calls).lane)
        return estimate_lanes(lanes, batch=False)

    def run(self, spending: Spending) -> list[Reviewed | Unscored]:
        # Whatever can be refused is refused before anything is paid for.
        editor, submission, _ = self._editor, self._submission, self._claims
        steps = Steps(spending.settling(self.database, self.setup))
        results = steps.score(submission)
        gated = [
            (assignment, each.text)
            for assignment, each in zip(submission.assignments, results, strict=True)
            if isinstance(each, ScoredDraft)
        ]
        shortfall = None
        if self.gates and (gates := self._gatekeeper.plan(gated)):
            shortfall = steps.take(
                lambda: self._gatekeeper.plan(gated) or gates, goal="check the gates", noun="verdict"
            )
        found = self._reviewed(results, shortfall)
        if any(isinstance(each, Reviewed) for each in found):
            found = self._placed(found, steps.spending) if self._house else found
            found = self._with_edits(editor, found, steps) if editor else found
        return found

    def _reviewed(
        self, results: Sequence[ScoredDraft | Unscored], shortfall: IncompleteError | None
    ) -> list[Reviewed | Unscored]:
        return [
            self._one(place, each, shortfall) if isinstance(each, ScoredDraft) else each
            for place, each in enumerate(results)
        ]

    def _one(self, place: int, scored: ScoredDraft, shortfall: IncompleteError | None) -> Reviewed | Unscored:
        assignment = self._submission.assignments[place]
        gates = self._gatekeeper.checks(assignment, scored.text)
        unchecked = [gate for gate in gates if gate.passed is None]
        if unchecked and shortfall:
            return Unscored(scored.name, shortfall)
        extras = Extras(gates=gates, claims=self._claims[place])
        card = single_scorecard(self.database, None, assignment, scored, None, **dict(extras))
        notes = [f"The rubric's gates were not checked. {gate.explanation}" for gate in unchecked[:1]]
        if script := self._published[place]:
            notes.append(
                f"This is, or is mostly, the published script {script}. It is not judged against itself."
            )
        if self.meaning and not self.task.research:
            notes.append("There is no research packet, so no claim was checked for its meaning.")
        elif self.meaning and not self._judges_meaning:
            notes.append(_MEANING_ALONE)
        has_house_voice = self._house is not None and self.task.reference is None
        if has_house_voice:
            notes.append("Here, the reference is the house's voice: excerpts of what you have published.")
        details = RevisionDetails(extras=extras, has_house_voice=has_house_voice)
        return Reviewed(self.drafts[place], scored, card, details).plus(notes)

    def _placed(self, found: list[Reviewed | Unscored], spending: Spending) -> list[Reviewed | Unscored]:
        assert self._house is not None
        try:
            catalogue = submit_catalogue(self.database, self.setup, self._house, self._submission.panel)
            house = free_range(catalogue, self._house, spending)
        except DraftjuryError as error:
            return [each.plus([str(error)]) if isinstance(each, Reviewed) else each for each in found]
        # A task's own reference is another standard than the one that the published scripts met.
        metrics = self.setup.version.rubric.metrics
        unlike = [metric.name for metric in metrics if self.task.reference and "reference" in metric.needs]
        return [
            each.plus(house=standing_in(house, each.card, unlike)) if isinstance(each, Reviewed) else each
            for each in found
        ]

    def _edits_call(self, editor: ChatRoute, place: int, found: Reviewed | Unscored) -> EditsCall:
        faults = findings(found.card) if isinstance(found, Reviewed) else []
        assignment = self._submission.assignments[place]
        return edits_call(self.database, editor, assignment, self.drafts[place].text, faults)

    def _with_edits(
        self, editor: ChatRoute, found: list[Reviewed | Unscored], steps: Steps
    ) -> list[Reviewed | Unscored]:
        calls = {
            place: self._edits_call(editor, place, each)
            for place, each in enumerate(found)
            if isinstance(each, Reviewed)
        }
        plan = partial(plan_edits, self.database, list(calls.values()))
        shortfall = steps.take(plan, goal="give edits, though the score stands", noun="answer")

        def edited(each: Reviewed, call: EditsCall) -> Reviewed:
            if (proposed := call.stored(self.database)) is None:
                return each.plus(edits_failure=str(shortfall))
            edits, notes = call.sound_edits(proposed)
            notes = notes if proposed.edits else [f'"{editor.settings.name}" proposed no edits.']
            return each.plus(notes, edits=edits, claims=call.checked_claims(proposed, each.card.claims))

        return [
            edited(each, calls[at]) if isinstance(each, Reviewed) else each for at, each in enumerate(found)
        ]

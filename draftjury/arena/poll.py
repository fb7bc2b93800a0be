"""The moment at which people's votes are counted, and what has changed since they were cast."""

from pydantic import Field

from draftjury.arena.ballots import Deal, draft_stamp, load_ballots, task_stamp
from draftjury.arena.eligibility import Lapse
from draftjury.frozen import Frozen
from draftjury.scoring.cohort import Cohort
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.tables import ChoiceRow, ReviewerRow


class Poll(Frozen):
    """All that a board of people's votes depends on, apart from its version and the ballots."""

    through: int
    """The place in the chain of the last vote or change of quarantine."""
    changed_tasks: dict[str, str] = Field(default_factory=dict)
    changed_drafts: dict[str, str] = Field(default_factory=dict)
    """Those voted on that have been edited or removed since: their names, by stamp."""
    categories: dict[str, str | None] = Field(default_factory=dict)
    """By task, where it has moved to another."""
    barred: dict[str, str] = Field(default_factory=dict)
    retired: tuple[str, ...] = ()

    def lapse(self, deal: Deal, *texts: str) -> Lapse | None:
        """Why a vote on these drafts no longer counts."""
        writers = {deal.drafts[text].id.writer for text in texts}
        if not writers.isdisjoint(self.retired):
            return "retired"
        if any(writer in self.barred for writer in writers):
            return "writer unranked"
        if task_stamp(deal.task) in self.changed_tasks:
            return "task changed"
        return "draft changed" if any(deal.stamp(text) in self.changed_drafts for text in texts) else None


def current_poll(database: Database, cohort: Cohort) -> Poll:
    last = queries.newest(database, ChoiceRow)
    through, quarantined = last.seq if last else 0, dict[int, bool]()
    for row in queries.rows(database, ReviewerRow):
        if quarantined.get(row.number, False) != row.quarantined:
            through, quarantined[row.number] = max(through, row.seq), row.quarantined
    deals = [ballot.deal for ballot in load_ballots(database, through=through) if ballot.choices]
    dealt, tasks = [deal.task for deal in deals], cohort.inputs.tasks
    current = set(map(task_stamp, tasks.values()))
    current |= {draft_stamp(tasks[each.id.task], each.id.writer, each.text) for each in cohort.entries}
    return Poll(
        through=through,
        changed_tasks={stamp: task.id for task in dealt if (stamp := task_stamp(task)) not in current},
        changed_drafts={
            stamp: str(draft.id)
            for deal in deals
            for text, draft in deal.drafts.items()
            if (stamp := deal.stamp(text)) not in current
        },
        categories={
            task.id: now.category
            for task in dealt
            if (now := tasks.get(task.id, task)).category != task.category
        },
        barred=cohort.inputs.barred,
        retired=cohort.inputs.retired,
    )

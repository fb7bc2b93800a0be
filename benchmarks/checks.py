"""How often each check fires on clean boards and on its planted flaw, what size it finds, and its time."""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from draftjury.api.checks import checks_for
from draftjury.checks.next_steps import Prices
from draftjury.checks.panel import Panel
from draftjury.checks.reading import check_report
from draftjury.checks.suite import NO_RECORDS, check_panel
from draftjury.datasets.model import DraftId
from draftjury.elo.standings import RatingSettings
from draftjury.judges.protocol import EvidenceAnswer, Quote
from draftjury.scoring.combine import Marks
from draftjury.scoring.inputs import Entry, Inputs, StoredTask, assign_all, dump_answers
from draftjury.scoring.ranking import rank_drafts
from draftjury.scoring.results import compute
from draftjury.store.database import connect
from draftjury.store.tables import AttemptRow, JudgmentRow, table_of
from draftjury.store.texts import save_texts
from draftjury.versions.setup import read_setup

QUICK = RatingSettings(orders=4, replicates=40)
CHECKS = ["judges_left_out", "tasks_left_out", "weights", "length", "methods", "halo", "agreement", "own_lab"]


@dataclass(frozen=True)
class World:
    """With no flaw planted, there are still decoys.

    Better writers write more, lab-0 has the best writers, judge-0 is theirs and has the widest spread, and
    the judges differ in strictness, noise and taste.
    """

    writers: int = 12
    tasks: int = 6
    drafts: int = 4
    judges: int = 4
    metrics: int = 5
    rogue: str = ""
    """The last judge is "random" or "backwards", or adds 48 points to the worst writer as its "fan"."""
    decisive_task: bool = False
    split_metric: bool = False
    erratic: bool = False
    per_doubling: float = 0
    halo: float = 0
    own_lab: float = 0
    skills: tuple = ()
    """Each writer's true points above the middle. By default they run evenly from 10 to -10."""

    def marks(self, seed):
        """Scores as [writer, task, draft, metric, judge], and lengths as [writer, task, draft]."""
        noise = np.random.default_rng(seed).normal
        w, t, d, m, j = self.writers, self.tasks, self.drafts, self.metrics, self.judges
        skill = np.array(self.skills or np.linspace(10, -10, w), float).reshape(w, 1, 1, 1, 1)
        doublings = skill / 20 + noise(0, 0.3, (w, t, d, 1, 1))
        quality = skill * (np.arange(t).reshape(t, 1, 1, 1) == 0) * 2 if self.decisive_task else skill
        quality = quality + noise(0, 3, (t, 1, 1, 1)) + noise(0, 2, (w, t, d, 1, 1))
        quality = quality + noise(0, 0 if self.decisive_task else 1, (w, t, 1, 1, 1))
        quality = quality + noise(0, 5, (w, t, d, m, 1)) + noise(0, self.halo, (w, t, d, 1, 1))
        if self.split_metric:
            quality[:, :, :, :1] -= 3.5 * skill
        if self.erratic:
            quality[-1, 0] += 55
            quality[-1, 1:] += 8
        scores = 50 + quality * np.linspace(1.2, 0.8, j) + np.linspace(-4, 4, j)
        scores += noise(0, 1, (w, t, d, m, j)) * np.linspace(3, 6, j) + noise(0, 0.5, (w, 1, 1, 1, j))
        scores += self.per_doubling * doublings
        scores[: self.lab_size, ..., 0] += self.own_lab
        if self.rogue == "random":
            scores[..., -1] = noise(50, 12, (w, t, d, m))
        if self.rogue == "backwards":
            scores[..., -1] = 100 - scores[..., -1]
        if self.rogue == "fan":
            scores[-1, ..., -1] += 48
        return scores.clip(0, 100), np.rint(500 * 2 ** doublings[..., 0, 0])

    @property
    def lab_size(self):
        return max(1, self.writers // 4)

    @property
    def labs(self):
        writers = {f"w{at:04}": f"lab-{at // self.lab_size}" for at in range(self.writers)}
        return writers | {f"judge-{at}": f"lab-{at}" for at in range(min(3, self.judges))}

    def panel(self, seed):
        scores, words = self.marks(seed)
        draft, metric = np.divmod(np.arange(scores[..., 0].size), self.metrics)
        mark, judge = np.divmod(np.arange(scores.size), self.judges)
        return Panel(
            ids=tuple(DraftId(f"t{t:03}", f"w{w:04}", str(d + 1)) for w, t, d in np.ndindex(words.shape)),
            judges=tuple(f"judge-{at}" for at in range(self.judges)),
            metrics=tuple(f"m{at}" for at in range(self.metrics)),
            words=words.ravel(),
            draft=draft,
            metric=metric,
            weight=1.0 + metric % 2,
            code=np.full(len(draft), np.nan),
            mark=mark,
            judge=judge,
            score=scores.ravel(),
            writer_labs=self.labs,
            judge_labs=self.labs,
        )


def board_of(panel, settings=QUICK):
    scores = dict(zip(panel.ids, panel.scores.tolist(), strict=True))
    return rank_drafts(scores, {}, settings, barred={}, notes=())


def checks_of(panel, settings=QUICK):
    return check_panel(panel, board_of(panel, settings), settings, NO_RECORDS, Prices())


def report_of(panel, settings=QUICK):
    board = board_of(panel, settings)
    return check_report(check_panel(panel, board, settings, NO_RECORDS, Prices()), board.rows, settings)


APART = World(writers=4, tasks=8, drafts=5, skills=(24, 8, -8, -24))
BOARDS = {
    "well separated": (APART, "trust"),
    "equal writers": (World(writers=6, skills=(0,) * 6), "too little data"),
    "single drafts": (World(writers=4, tasks=2, drafts=1), "too little data"),
    "backwards judge": (replace(APART, rogue="backwards"), "do not trust"),
}


def verdicts(seeds):
    print(f"Verdicts on {seeds} boards")
    many = {"30 equal writers": (World(writers=30, tasks=4, drafts=3, skills=(0,) * 30), "too little data")}
    for name, (world, right) in (BOARDS | many).items():
        found = Counter(report_of(world.panel(seed)).verdict.status for seed in range(seeds))
        print(f"{name:18} should be {right!r}: {dict(found)}")


def fires(check):
    return check.status in ("warning", "failed")


def false_alarms(seeds):
    print(f"Boards of {seeds} on which a check fires with no flaw planted (writers x tasks x drafts)")
    print(f"{'':10}", *(f"{name.removesuffix('_left_out'):>9}" for name in [*CHECKS, "exit 1"]))
    for shape in [(4, 3, 3), (12, 6, 4), (16, 12, 1), (60, 4, 3)]:
        count = Counter()
        for seed in range(seeds):
            checks = checks_of(World(*shape).panel(seed))
            count.update(name for name in CHECKS if fires(getattr(checks, name)))
            count["exit 1"] += any(check.status == "failed" for check in checks.all)
        print(f"{'x'.join(map(str, shape)):10}", *(f"{count[name]:9}" for name in [*CHECKS, "exit 1"]))


# The flaw, the check that should find it, its true size, and how to read the size that was found.
PLANTED = {
    "random judge": (World(rogue="random"), "agreement", None, None),
    "backwards judge": (World(rogue="backwards"), "agreement", None, None),
    "judge with a favourite": (World(rogue="fan"), "judges_left_out", -12, lambda c: c.shifts[0].points),
    "decisive task": (World(decisive_task=True), "tasks_left_out", 20 / 6, lambda c: abs(c.shifts[0].points)),
    "decisive weight": (World(split_metric=True), "weights", None, None),
    "one freak task": (World(erratic=True), "methods", None, None),
    "length bias": (World(per_doubling=4), "length", 4, lambda c: c.per_doubling.value),
    # A halo of 12 and a draft's own 2 are common; a metric's 5 and the judges' mean noise are not.
    "halo": (World(halo=12), "halo", 0.2 + 0.8 * 148 / (148 + 25 + 5.4), lambda c: c.within_writers),
    "own lab": (World(own_lab=6), "own_lab", 6, lambda c: c.preferences[0].points.value),
}


def planted(seeds):
    print(f"\n{'Planted on 12x6x4':24} {f'fires of {seeds}':>12} {'size':>7} {'found':>7} {'sd':>6}")
    for flaw, (world, name, size, read) in PLANTED.items():
        found = [getattr(checks_of(world.panel(seed)), name) for seed in range(seeds)]
        sizes = [read(check) for check in found] if read else []
        figures = f"{size:7.2f} {np.mean(sizes):7.2f} {np.std(sizes):6.2f}" if read else ""
        print(f"{flaw:24} {sum(map(fires, found)):12} {figures}")


def advice(seeds):
    """Follow the first advice on a fresh board from the same world, and see if those two are separated."""
    print("\nAdvice followed, and the two writers then separated")
    for world in [World(6, 4, 3), World(12, 4, 3), World(6, 8, 1)]:
        settled = []
        for seed in range(seeds):
            steps = [each for each in checks_of(world.panel(seed)).next_steps.unresolved if each.more]
            if steps:
                step = steps[0]
                larger = replace(world, **{step.remedy: getattr(world, step.remedy) + step.more})
                rows = board_of(larger.panel(seeds + seed)).rows
                first, last = sorted(
                    at for at, row in enumerate(rows) if row.writer in (step.ahead, step.behind)
                )
                settled.append(any(row.separated for row in rows[first:last]))
        print(f"{world.writers}x{world.tasks}x{world.drafts}: {sum(settled)} of {len(settled)}")


def stored_results(database, folder, shape):
    """A video-script board's results, with a stored call and judgment for each draft and judge."""
    judges = [f"judge-{at}" for at in range(4)]
    seat = '[[judges]]\nname = "{0}"\nprovider = "openai"\nmodel = "{0}"\n'
    (folder / "draftjury.toml").write_text('rubric = "video-script"\n' + "".join(map(seat.format, judges)))
    version = read_setup(folder).version
    world = World(*shape, metrics=9)
    scores, words = world.marks(0)
    fields = {"brief": "b", "research": "p", "reference": "r", "word_range": {"low": 450}, "category": None}
    tasks = {f"t{at:03}": StoredTask(id=f"t{at:03}", **fields) for at in range(world.tasks)}
    assignments = assign_all(version, tasks)
    names = [question.name for question in assignments["t000"].questions]
    answer = EvidenceAnswer(quotes=[Quote(start=0, end=40)] * 2, explanation="Why. " * 40, score=50)
    answers = dump_answers(dict.fromkeys(names, answer))
    call = {"part": 0, "request": "", "cost": 0.01, "started": "", "seconds": 1, "batched": False}
    marks, attempts, judgments = {}, [], []
    for draft, at in zip(world.panel(0).ids, np.ndindex(words.shape), strict=True):
        raw = {
            judge: dict(zip(names, scores[at][:, j].tolist(), strict=False)) for j, judge in enumerate(judges)
        }
        marks[draft] = Marks(assignments[draft.task], int(words[at]), {"length": 90, "slop": 80}, raw)
        for job in assignments[draft.task].paid_keys(str(draft)).values():
            attempts.append(call | {"job": job})
            judgments.append({"job": job, "attempts": "[]", "scores": "{}", "answers": answers})
    with database.writing():
        save_texts(database, {str(draft): f"{draft} says it. " * 200 for draft in marks})
        database.connection.execute(table_of(AttemptRow).insert().values(seq=None), attempts)
        database.connection.execute(table_of(JudgmentRow).insert().values(seq=None), judgments)
    inputs = Inputs(tasks=tasks, writer_labs=world.labs, judge_labs=world.labs)
    # The checks' time does not depend on how the board's intervals were made.
    hasty = version.model_copy(update={"rating": RatingSettings(orders=2, replicates=20)})
    results = compute(hasty, inputs, [Entry(draft, str(draft)) for draft in marks], marks, [])
    return replace(results, version=version)


def timing(shapes):
    print("\nSeconds added to a stored board with four judges and nine metrics")
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder, connect(Path(folder, "board.db")) as database:
            results = stored_results(database, Path(folder), shape)
            wall, cpu = time.perf_counter(), time.process_time()
            checks_for(database, results)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{'x'.join(map(str, shape)):10} wall {wall:.2f}, CPU {cpu:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=60)
    parser.add_argument("--small", action="store_true", help="Time only the smallest board.")
    given = parser.parse_args()
    verdicts(given.seeds)
    false_alarms(given.seeds)
    planted(given.seeds // 2)
    advice(given.seeds // 2)
    timing([(132, 10, 5), (132, 100, 5), (2000, 3, 3)][: 1 if given.small else None])

"""How often a trial calls a change better: one that does nothing, and a real one."""

import argparse
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.checks import World
from draftjury.checks.sheet import Rating
from draftjury.checks.trial import compare_panels


@dataclass(frozen=True)
class Study:
    """People rate each draft from 1 to 5. Noise and luck are in standard deviations of a draft's quality."""

    writers: int = 6
    tasks: int = 10
    drafts: int = 1
    metrics: int = 1
    noise_before: float = 1.5
    noise_after: float = 1.5
    writer_luck: float = 0
    task_luck: float = 0
    """Each wording of the prompt takes to some writers, or tasks, by chance."""

    def trial(self, seed):
        normal = np.random.default_rng(seed).normal
        w, t, d, m = shape = self.writers, self.tasks, self.drafts, self.metrics
        quality = normal(0, 0.7, (w, 1, 1, 1)) + normal(0, 0.3, (t, 1, 1)) + normal(0, 0.65, shape)
        human = np.rint(3 + quality + normal(0, 0.6, shape)).clip(1, 5).reshape(-1, m)
        blank = World(w, t, d, judges=1, metrics=m).panel(0)

        def panel(noise):
            luck = normal(0, self.writer_luck, (w, 1, 1, 1)) + normal(0, self.task_luck, (t, 1, 1))
            return replace(blank, score=(50 + 8 * (quality + luck + normal(0, noise, shape))).ravel())

        ratings = [Rating(blank.ids[at], f"m{on}", "", level) for (at, on), level in np.ndenumerate(human)]
        return compare_panels(panel(self.noise_before), panel(self.noise_after), ratings)


STUDIES = {
    "nothing, 12 drafts": Study(4, 3),
    "nothing, 60 drafts": Study(),
    "nothing, 2 writers' luck": Study(2, 10, 3, writer_luck=1.0),
    "nothing, 3 writers' luck": Study(3, 10, 2, writer_luck=0.7),
    "nothing, 6 writers' luck": Study(6, 10, 2, writer_luck=0.7),
    "nothing, both kinds of luck": Study(6, 5, 4, writer_luck=0.7, task_luck=0.7),
    "nothing, 3 metrics": Study(metrics=3, writer_luck=0.4, task_luck=0.4),
    "a third of the noise, 60 drafts": Study(noise_after=0.5),
    "a third of the noise, 200 drafts": Study(10, 20, noise_after=0.5),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds = parser.parse_args().seeds
    for name, study in STUDIES.items():
        found = Counter(study.trial(seed).status for seed in range(seeds))
        print(f"{name:34} better {found['better'] / seeds:6.1%}, worse {found['worse'] / seeds:6.1%}")

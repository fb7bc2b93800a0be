"""How often a channel's other scripts reach its house range, and the demo's hype drafts do not.

python -m benchmarks.house FOLDER [SCRIPTS] [DRAWS] [ENDING]
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

import draftjury
from draftjury.api.starters import EXAMPLE


def reached(project: draftjury.Project, files: list[Path]) -> int:
    return sum(card.house is not None and card.house.standing != "below" for card in project.score_all(files))


def main(source: str, scripts: str = "15", draws: str = "5", ending: str = ".md") -> None:
    files, hype = sorted(Path(source).glob(f"*{ending}")), sorted(EXAMPLE.glob("drafts/*/hype/*.md"))
    for seed in range(int(draws)):
        drawn = random.Random(seed).sample(files, int(scripts)) if seed else files[: int(scripts)]
        others = [file for file in files if file not in drawn]
        with tempfile.TemporaryDirectory() as folder:
            (published := Path(folder, "published")).mkdir()
            for file in drawn:
                shutil.copy(file, published)
            project = draftjury.init(folder, catalogue=published).project
            house = project.score_house()
            print(
                f"range {house.low:.1f} to {house.high:.1f}; reached by {reached(project, others)} of "
                f"{len(others)} other scripts, and by {reached(project, hype)} of {len(hype)} hype drafts"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""`run`, `verify` and `report` beside release 0.1.0, on 6,600 drafts. Run it in a clone.

    python -m benchmarks.release [--keep DIR] [--only new|old] [--panel embedded|four|models]

Each release judges its own copy of the project. "embedded" has drafts of about 300 words. "four" has drafts
of about 500 words, nine metrics and four stand-in judges that answer at once, as in benchmarks/report.py.
"models" has drafts of about 2,500 words, and the four model judges of benchmarks/audit.py.

The releases take turns at each job, since a shared host's speed drifts. A job that changes nothing gives the
median of three turns.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from statistics import median

from benchmarks import projects
from benchmarks.audit import model_panel

RELEASE = "f07078c"
REPEATS = 3
ROOT = Path(__file__).parents[1]
PANELS = {
    "embedded": (300, lambda: nullcontext((projects.EMBEDDED, {}))),
    "four": (500, lambda: nullcontext((projects.stand_ins(4), {}))),
    "models": (2500, model_panel),
}


def unpack_release(folder):
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE, "draftjury"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def measure(code, folder, words, config, keys):
    """Each job in turn, with what it took. The report's size comes last."""
    folder.mkdir(exist_ok=True)
    projects.write_cohort(folder, writers=132, tasks=10, drafts=5, words=words)
    (folder / "draftjury.toml").write_text(config)
    for kept in ("draftjury.db", "draftjury.published"):
        (folder / kept).unlink(missing_ok=True)
    env = keys | {"PYTHONPATH": f"{code}:{projects.install_stand_in(folder.parent)}"}

    def cost(*arguments):
        command = [sys.executable, "-P", "-m", "draftjury", *arguments, "--project", folder]
        return projects.process_cost(command, env).seconds

    yield "run, judging all", cost("run")
    for _ in range(REPEATS):
        yield "run, nothing new", cost("run")
        yield "verify", cost("verify")
        shutil.rmtree(folder / "report", ignore_errors=True)
        yield "report", cost("report")
    (folder / "draftjury.toml").write_text(f"{config}\n[weights]\nlength = 20\n")
    cost("version", "bump", "-m", "Weigh length more")
    yield "run, new weights", cost("run")
    size = sum(each.stat().st_size for each in (folder / "report").rglob("*") if each.is_file())
    yield "report, MB", size / 2**20


def main(scratch, options):
    codes = {"old": unpack_release(scratch / RELEASE), "new": ROOT}
    names = [options.only] if options.only else list(codes)
    for panel in [options.panel] if options.panel else PANELS:
        words, judges = PANELS[panel]
        found = defaultdict(list)
        with judges() as (config, keys):
            runs = [measure(codes[name], scratch / f"{name}-{panel}", words, config, keys) for name in names]
            for turn in zip(*runs, strict=True):
                jobs, figures = zip(*turn, strict=True)
                found[jobs[0]].append(figures)
        print(f"{panel:18}" + "".join(f"{name:>8}" for name in names) + "   ratio" * (len(names) > 1))
        for job, turns in found.items():
            figures = [median(each) for each in zip(*turns, strict=True)]
            ratio = f"{figures[0] / figures[-1]:8.2f}" * (len(names) > 1)
            print(f"{job:18}" + "".join(f"{each:8.1f}" for each in figures) + ratio, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="Make the projects in this folder.")
    parser.add_argument("--only", choices=["old", "new"])
    parser.add_argument("--panel", choices=PANELS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main((given.keep or Path(temporary)).resolve(), given)

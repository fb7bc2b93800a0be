"""Time each command, its Python call and its page, on a project judged by the embedded judge.

    python -m benchmarks.speed demo|6600|66000

The larger projects have 132 writers, 5 drafts a cell of about 300 words, and 10 or 100 tasks. A command's
time includes start-up. Calls and pages are timed in a process that has already done the same on the demo.
"""

import json
import sys
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from urllib.request import Request, urlopen

import draftjury
from benchmarks.projects import DEMO, EMBEDDED, command_cost, write_cohort

OLD, NEW = (DEMO / "drafts" / "blue-sky" / writer / "1.md" for writer in ("hype", "careful"))


def make_project(folder, size):
    """With a writer and a task that it has."""
    if size == "demo":
        return draftjury.demo(folder), "hype", "blue-sky"
    folder.mkdir()
    write_cohort(folder, writers=132, tasks=int(size) // 660, drafts=5, words=300)
    (folder / "draftjury.toml").write_text(EMBEDDED)
    return draftjury.open_project(folder), "w7", "t0"


def jobs(project, writer, task):
    """By name: the command's arguments, and the same job in Python."""
    table, bundle = project.folder / "scores.csv", project.folder / "audit.bundle"
    return {
        "run, nothing new": (["run"], project.run),
        "board": (["board"], project.board),
        "trace a draft": (["trace", writer, task, 1], lambda: project.trace(writer, task, 1)),
        "score": (["score", OLD, "--task", task], lambda: project.score(NEW, task=task)),
        "compare": (["compare", OLD, NEW, "--task", task], lambda: project.compare(OLD, NEW, task=task)),
        "score --docx": (["score", NEW, "--task", task, "--docx", project.folder / "notes.docx"], None),
        "pieces": (["pieces"], project.pieces),
        "check": (["check"], lambda: draftjury.check_board(project)),
        "sample": (["sample"], lambda: draftjury.sample(project)),
        "version list": (["version", "list"], project.versions),
        "version diff": (["version", "diff"], project.pending_changes),
        "export scores": (["export", "scores", "-o", table], lambda: deque(project.rows("scores"), 0)),
        "export judgments": (["export", "judgments"], lambda: deque(project.rows("judgments"), 0)),
        "export evidence": (["export", "evidence"], lambda: deque(project.rows("evidence"), 0)),
        "export board": (["export", "board"], project.leaderboard),
        "export bundle": (["export", "bundle", bundle], lambda: project.export_bundle(bundle)),
        "rank": (["rank", table], lambda: draftjury.rank(table)),
        "verify": (["verify"], project.verify),
        "report": (["report"], None),
    }


def seconds(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def time_pages(project, writer, task):
    from draftjury.datasets.model import DraftId
    from draftjury.web.app import Server
    from draftjury.web.rendering import draft_path

    server = Server(project, port=0)
    threading.Thread(target=server.run, daemon=True).start()
    headers = {"Authorization": f"Bearer {server.access.token}", "Content-Type": "application/json"}

    def fetch(path, body=None):
        request = Request(f"{server.access.origins[0]}/{path}", body and json.dumps(body).encode(), headers)
        return seconds(lambda: urlopen(request).read())

    fetch("static/base.css")
    times = {
        "board": fetch("index.html"),
        "trace a draft": fetch(draft_path(DraftId(task, writer, "1"))),
        "score": fetch("api/score", {"task": task, "text": f"{OLD.read_text()}\nThat is all."}),
        "pieces": fetch("pieces"),
        "check": fetch("checks.html"),
        "version list": fetch("history.html"),
    }
    server.stop()
    return times


def time_in_process(*case):
    return {name: seconds(call) for name, (_, call) in jobs(*case).items() if call}, time_pages(*case)


def main(size, scratch):
    case = make_project(scratch / "project", size)
    where = ("--project", case[0].folder)
    # Commands come first: a child's peak memory starts from its parent's.
    costs = {"--help": command_cost("--help"), "run, judging all": command_cost("run", *where)}
    costs |= {name: command_cost(*arguments, *where) for name, (arguments, _) in jobs(*case).items()}
    warm_up = make_project(scratch / "warm-up", "demo")
    command_cost("run", "--project", warm_up[0].folder)
    command_cost(*jobs(*warm_up)["export scores"][0], "--project", warm_up[0].folder)
    time_in_process(*warm_up)
    calls, pages = time_in_process(*case)
    print(f"{'':18}{'command, s':>12}{'MB':>6}{'Python, s':>12}{'page, s':>10}")
    for name, cost in costs.items():
        call, page = (f"{times[name]:.2f}" if name in times else "" for times in (calls, pages))
        print(f"{name:18}{cost.seconds:12.2f}{cost.megabytes:6.0f}{call:>12}{page:>10}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))

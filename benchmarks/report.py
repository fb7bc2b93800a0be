"""Time the static report, its first page in Chromium, and the app's pages.

    python -m benchmarks.report            6,600 drafts of 500 words, and four judges
    python -m benchmarks.report --large    66,000 drafts of 50 words, one judge, and only the app

Both have 132 writers, 5 drafts a cell, and the nine metrics of video-script. Judging is not what is timed, so
the judges are stand-ins in this process: one gives probabilities, and the others two quotes a metric.
"""

import argparse
import shutil
import tempfile
import threading
import time
from pathlib import Path
from unittest.mock import patch
from urllib.request import Request, urlopen

from playwright.sync_api import sync_playwright

import draftjury
from benchmarks.projects import command_cost, stand_ins, write_cohort
from benchmarks.stand_in import StandIn
from draftjury.datasets.model import DraftId
from draftjury.web.app import Server
from draftjury.web.rendering import draft_path, task_path, writer_path


def make_project(folder, *, tasks, words, judges):
    write_cohort(folder, writers=132, tasks=tasks, drafts=5, words=words)
    (folder / "draftjury.toml").write_text(stand_ins(judges) + "[rating]\nreplicates = 20\n")
    with patch("draftjury.judges.registry.load_plugin", StandIn):
        draftjury.open_project(folder).run()


def time_report(folder):
    cost = command_cost("report", "--project", folder)
    files = [path for path in (folder / "report").rglob("*") if path.is_file()]
    size = sum(path.stat().st_size for path in files) / 2**20
    print(f"report: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU, {cost.megabytes:.0f} MB of memory")
    print(f"        {len(files):,} files, {size:.0f} MB")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page()
        began = time.perf_counter()
        page.goto((folder / "report" / "index.html").as_uri())
        page.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
        print(f"first page, loaded and drawn: {time.perf_counter() - began:.2f} s\n")


def time_app(folder):
    server = Server(draftjury.open_project(folder), port=0)
    threading.Thread(target=server.run, daemon=True).start()
    signed = {"Authorization": f"Bearer {server.access.token}"}
    pages = {name: f"{name}.html" for name in ("index", "tasks", "checks", "history")}
    pages |= {
        "writer": writer_path("w7"),
        "task": task_path("t1"),
        "draft": draft_path(DraftId("t1", "w7", "1")),
    }
    print(f"{'app page':10}{'first, s':>10}{'again, s':>10}")
    for name, path in pages.items():
        seconds = []
        for _ in range(2):
            began = time.perf_counter()
            with urlopen(Request(f"{server.access.origins[0]}/{path}", headers=signed)) as response:
                response.read()
            seconds.append(time.perf_counter() - began)
        print(f"{name:10}{seconds[0]:10.2f}{seconds[1]:10.2f}")
    server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--keep", type=Path, help="Make the project in this folder, or reuse the one there.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        if not (folder / "draftjury.db").exists():
            folder.mkdir(exist_ok=True)
            size = (100, 50, 1) if options.large else (10, 500, 4)
            make_project(folder, **dict(zip(("tasks", "words", "judges"), size, strict=True)))
        if not options.large:
            time_report(folder)
        time_app(folder)


if __name__ == "__main__":
    main()

"""Made-up projects of any size, and the cost of a command run on one."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import draftjury

DEMO = Path(draftjury.__file__).parent / "examples" / "demo"
_KEPT = 2**16
EMBEDDED = '[[judges]]\nname = "embedded"\nprovider = "embedded"\n'


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes = b""


def command_cost(*arguments, env=None):
    return process_cost([sys.executable, "-m", "draftjury", *arguments], env)


def process_cost(command, env=None):
    """Of the whole process, start-up included."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=os.environ | (env or {})
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{(output.read() + errors.read()).decode()}")
        return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6, output.read(_KEPT))


def write_cohort(folder, *, writers, tasks, drafts, words):
    """Drafts are the demo's sentences, drawn at random; later writers draw more from its weak drafts."""
    rng = random.Random(0)
    subjects = sorted((DEMO / "tasks").iterdir())
    with (folder / "tasks.jsonl").open("w") as task_file, (folder / "drafts.jsonl").open("w") as draft_file:
        for task in range(tasks):
            subject = subjects[task % len(subjects)]
            texts = {
                name: (subject / f"{name}.md").read_text() for name in ("brief", "research", "reference")
            }
            texts["brief"] += f"\nThis is episode {task}."
            print(json.dumps({"id": f"t{task}", "target_words": words, **texts}), file=task_file)
            pools = [
                sentences_by(subject.name, names) for names in (("careful", "plain"), ("hype", "rambling"))
            ]
            for writer in range(writers):
                for draft in range(1, drafts + 1):
                    text = _draft(rng, pools, writer / writers, words * rng.uniform(0.8, 1.2))
                    row = {"task": f"t{task}", "writer": f"w{writer}", "draft": draft, "text": text}
                    print(json.dumps(row), file=draft_file)


def sentences_by(task, writers):
    paths = [path for writer in writers for path in sorted((DEMO / "drafts" / task / writer).iterdir())]
    return [found for path in paths for found in re.findall(r"[A-Z][^.!?\n\[\]]{20,}[.!?]", path.read_text())]


def _draft(rng, pools, weakness, words):
    sentences = []
    while words > 0:
        sentence = rng.choice(pools[rng.random() < weakness])
        words -= len(sentence.split())
        sentences.append(sentence + ("\n\n" if rng.random() < 0.25 else " "))
    return "".join(sentences)


def stand_ins(judges):
    seats = (f'[[judges]]\nname = "judge{n}"\nprovider = "stand-in"\nmodel = "m{n}"\n' for n in range(judges))
    return 'rubric = "video-script"\n' + "".join(seats)


def install_stand_in(folder):
    """A folder to put on PYTHONPATH, where any release finds the plugin."""
    (info := folder / "plugin" / "stand_in-1.dist-info").mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Name: stand-in\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[draftjury.judges]\nstand-in = stand_in:StandIn\n")
    shutil.copy(Path(__file__).with_name("stand_in.py"), info.parent)
    return info.parent

"""Finding the spoken words of 2 MB in each layout, beside release 0.1.0. Run it in a clone.

    python -m benchmarks.reading

Each text repeats one scene. Its speeches are the demo's sentences, drawn at random and numbered.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.projects import sentences_by
from benchmarks.release import ROOT, unpack_release

SIZE = 2_000_000
LAYOUTS = {
    "prose": ("", "{0} {1}\n\n"),
    "script": ("", "## Part {n}\n\n[B-roll: the sky at {n}]\n\n**HOST:** {0} {1}\n\n"),
    "slides": ("", "# Slide title {n}\n\n- a point\n- another\n\nnotes:\n{0}\n\n{1}\n\n---\n\n"),
    "table": ("| Visual | Audio |\n|-|-|\n", "| The sky at {n} | {0} {1} |\n"),
    "screenplay": ("", "INT. ROOF {n} - DAY\n\nAda looks up.\n\nADA\n{0}\n\nBEN\n(low)\n{1}\n\n"),
    "captions": ("", "{n}\n00:00:01,000 --> 00:00:02,000\n{0}\n\n"),
}
TIMING = """
import json, sys, time
from importlib import import_module
spoken, seconds = import_module(sys.argv[1]).spoken, {}
for name, text in json.load(sys.stdin).items():
    for more in range(1, 4):
        began = time.process_time()
        spoken(text + "\\n" * more)
        seconds[name] = min(seconds.get(name, 99), time.process_time() - began)
print(json.dumps(seconds))
"""


def text_of(start, scene):
    rng, sentences = random.Random(0), sentences_by("blue-sky", ("careful", "plain"))
    parts, size = [start], 0
    while size < SIZE:
        n = len(parts)
        parts.append(scene.format(*(f"{each[:-1]} {n}." for each in rng.choices(sentences, k=2)), n=n))
        size += len(parts[-1])
    return "".join(parts)


def main(scratch):
    texts = json.dumps({name: text_of(*layout) for name, layout in LAYOUTS.items()})
    old, new = (
        json.loads(
            subprocess.check_output([sys.executable, "-c", TIMING, module], input=texts, text=True, cwd=code)
        )
        for code, module in (
            (unpack_release(scratch), "draftjury.datasets.speech"),
            (ROOT, "draftjury.text.speech"),
        )
    )
    print(f"{'CPU seconds':12}{'0.1.0':>8}{'now':>8}")
    for name in LAYOUTS:
        print(f"{name:12}{old[name]:8.2f}{new[name]:8.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

"""Slop scores of human and model prose: python -m tests.metrics.slop_figures DATA_FOLDER"""

import json
import sys
import time
from pathlib import Path
from pydoc_data.topics import topics
from statistics import mean, quantiles

from draftjury.metrics.measure import measure
from draftjury.metrics.overlap import measure_overlap
from draftjury.metrics.slop import measure_slop
from draftjury.text.speech import spoken
from draftjury.text.words import tokenise


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def held_out(path):
    """The drafts of every second task. The other half was read while the slop list was written."""
    drafts = rows(path)
    tasks = sorted({draft["task"] for draft in drafts})[1::2]
    return [draft["text"] for draft in drafts if draft["task"] in tasks]


def human_scripts(data):
    paths = sorted(data.glob("video-scripts/*/*"))
    kept = [path for path in paths if path.stem != "LICENSE" and path.parent.name != "bracket-cues"]
    return [path.read_text(encoding="utf-8-sig") for path in kept]


def corpora(data):
    confederacy = rows(data / "confederacy/drafts.jsonl")
    return {
        "human: video scripts": human_scripts(data),
        "human: HANNA stories, held out": held_out(data / "hanna/drafts.jsonl"),
        "human: Confederacy stories": [row["text"] for row in confederacy if row["writer"] == "human"],
        "human: SummEval news": [row["research"] for row in rows(data / "summeval/tasks.jsonl")[1::2]],
        "human: Python's reference manual": sorted(set(topics.values())),
        "model: story-bench, held out": held_out(data / "story-bench/drafts.jsonl"),
        "model: HANNA stories, held out": held_out(data / "hanna/unrated-drafts.jsonl"),
        "model: TTCW, held out": held_out(data / "ttcw/drafts.jsonl"),
    }


def slops(texts):
    return [slop for text in texts if (slop := measure(text, None).slop)]


def milliseconds(job, repeats=200):
    job()
    start = time.process_time()
    for _ in range(repeats):
        job()
    return 1000 * (time.process_time() - start) / repeats


def print_speed(stories):
    draft, reference = (" ".join(" ".join(stories[half::2]).split(" ")[:2500]) for half in (0, 1))
    speech = spoken(draft)

    def slop_and_overlap():
        tokens = tokenise(speech.text)
        measure_slop(tokens, speech.words)
        measure_overlap(tokens, speech.words, reference, None)

    print(f"\n{speech.words} words, CPU ms: slop and overlap {milliseconds(slop_and_overlap):.1f}", end=", ")
    print(f"with the spoken words and language {milliseconds(lambda: measure(draft, reference)):.1f}")


def main(data):
    print("| texts | count | mean hits per 1,000 | mean score | 10th percentile |\n|---|---|---|---|---|")
    sets = corpora(data)
    for name, texts in sets.items():
        found = slops(texts)
        scores = [slop.score for slop in found]
        rate, tenth = mean(slop.rate for slop in found), quantiles(scores, n=10, method="inclusive")[0]
        print(f"| {name} | {len(found)} | {rate:.1f} | {mean(scores):.0f} | {tenth:.0f} |")
    print_speed(sets["model: story-bench, held out"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))

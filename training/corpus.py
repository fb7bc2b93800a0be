"""The public data, as cases for the judge."""

import argparse
import csv
import json
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from draftjury.frozen import Json
from draftjury.judges.protocol import Case
from draftjury.metrics.rubric import load_rubric
from draftjury.text.speech import spoken
from training.spoilers import sentences_of

RUBRIC = load_rubric("offline", Path())

# The scripts come with no briefs, so these subjects are model-written. The first six scripts are fitted on.
SCRIPT_SUBJECTS = {
    "14-youre-doing-agile-wrong": "why software teams are doing agile and scrum wrong",
    "25-polyphasic-sleep": "polyphasic sleep, naps and sleep schedules",
    "43-ai-is-not-designed-for-you": "the hype around AI and what language models are good for",
    "transformer-models-encoders": "how the encoder of a transformer model works",
    "what-is-the-bleu-metric": "the BLEU metric for machine translation",
    "what-is-transfer-learning": "transfer learning and fine-tuning a pretrained model",
    "19-av": "how to record great sound with a microphone on a budget",
    "21-meditation-for-coders-redux": "meditation for programmers",
    "34-Plain-Text-Team": "running a team on plain text, markdown and git",
    "byte-pair-encoding-tokenization": "the byte pair encoding tokenization algorithm",
    "what-is-perplexity": "perplexity as a metric for language models",
    "synapse-fundamentals": "the fundamentals of Azure Synapse Analytics",
    "advanced-features": "advanced features of Azure Synapse, such as security and performance",
    "lee": "Lee, an online shopper who is color blind",
    "ian": "Ian, a data entry clerk who is autistic, and the websites he uses",
    "abilities-barriers_auditory": "auditory disabilities, captions and digital technology",
    "video-introduction": "web accessibility and the W3C standards",
}
_FITTED_SCRIPTS = list(SCRIPT_SUBJECTS)[:6]


@dataclass(frozen=True)
class Rated:
    task: str
    case: Case
    ratings: dict[str, float]
    """The raters' mean on each of the set's own metrics."""

    @property
    def overall(self) -> float:
        return fmean(self.ratings.values())


@dataclass(frozen=True)
class Piece:
    """A sound text. `fitted` says whether the fit may see it."""

    name: str
    kind: str
    brief: str
    text: str
    fitted: bool


class Edit(NamedTuple):
    """A paragraph that a model wrote, on one side, and a professional's edit of it, on the other."""

    better: str
    worse: str
    better_rating: int
    worse_rating: int


class Checked(NamedTuple):
    """A short text that people found true to its packet, or not."""

    domain: str
    packet: str
    case: Case
    consistent: bool


def data_folder(parser: argparse.ArgumentParser) -> Path:
    """From the command line, or else where the tests look for it."""
    usual = os.environ.get("DRAFTJURY_DATA", Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("data", type=Path, nargs="?", default=usual, help="holds summeval and the other sets")
    data: Path = parser.parse_args().data
    if not (data / "summeval").is_dir():
        parser.error(f"{data} has no summeval folder. See docs/embedded-judge.md for the data sets.")
    return data


def case_of(draft: str, brief: str, research: str | None = None, reference: str | None = None) -> Case:
    given = {"brief": brief, "research": research, "reference": reference}
    judged = [metric for metric in RUBRIC.metrics if metric.scored_by == "judges"]
    questions = tuple(metric.question for metric in judged if all(given[need] for need in metric.needs))
    return Case(questions, None, brief, research, reference, draft)


def json_lines(path: Path) -> list[Json]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def rated(folder: Path, table: str = "human.csv") -> list[Rated]:
    scores: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with (folder / table).open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows):
            scores[row["task"], row["writer"], row["draft"]][row["metric"]].append(float(row["score"]))
    tasks = {task["id"]: task for task in json_lines(folder / "tasks.jsonl")}
    found = []
    for draft in json_lines(folder / "drafts.jsonl"):
        task = tasks[draft["task"]]
        case = case_of(draft["text"], task["brief"], task.get("research"), task.get("reference"))
        given = scores[draft["task"], draft["writer"], str(draft["draft"])]
        found.append(Rated(task["id"], case, {metric: fmean(values) for metric, values in given.items()}))
    return found


def edits(data: Path) -> list[Edit]:
    return [Edit(**pair) for pair in json_lines(data / "lamp" / "pairs.jsonl")]


def checked(data: Path) -> list[Checked]:
    """Shuffled, with the domains and the two labels taking turns, so that any first part is a fair sample."""
    packets = {packet["id"]: packet for packet in json_lines(data / "summedits" / "packets.jsonl")}
    groups = defaultdict(list)
    for text in json_lines(data / "summedits" / "texts.jsonl"):
        packet = packets[text["packet"]]
        case = case_of(text["text"], "", packet["research"])
        groups[packet["domain"], text["consistent"]].append(
            Checked(packet["domain"], packet["id"], case, text["consistent"])
        )
    for group in groups.values():
        Random(0).shuffle(group)
    return [text for turn in zip_longest(*groups.values()) for text in turn if text]


def catalogue(data: Path) -> dict[str, str]:
    """The speech of one channel's scripts."""
    paths = sorted((data / "catalogue" / "scripts").iterdir())
    return {path.stem: _speech(path.read_text(encoding="utf-8")) for path in paths}


def _speech(text: str) -> str:
    lines = (" ".join(line.split()) for line in spoken(text).text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def scripts(data: Path) -> list[Piece]:
    found = []
    for path in sorted((data / "video-scripts").glob("*/*")):
        name = path.name.partition(".")[0]
        if name in SCRIPT_SUBJECTS:
            brief = f"Write a video script about {SCRIPT_SUBJECTS[name]}."
            speech = _speech(path.read_text(encoding="utf-8-sig"))
            found.append(Piece(name, path.parent.name, brief, speech, name in _FITTED_SCRIPTS))
    return found


def stories(data: Path) -> list[Piece]:
    """Half of the tasks of HANNA and of story-bench are fitted on; the other two sets never are."""
    return [
        *_stories(data / "hanna", step=1, fitted=True),
        *_stories(data / "story-bench", step=6, fitted=True),
        *_stories(data / "ttcw", step=1, fitted=False),
        *_stories(data / "confederacy", step=1, fitted=False, writers=("human", "gpt-4", "claude-1.2")),
    ]


def _stories(folder: Path, step: int, fitted: bool, writers: tuple[str, ...] = ()) -> list[Piece]:
    briefs = {task["id"]: task["brief"] for task in json_lines(folder / "tasks.jsonl")}
    seen = list(briefs)[::2] if fitted else []
    pieces = [
        Piece(
            draft["task"], folder.name, briefs[draft["task"]], _speech(draft["text"]), draft["task"] in seen
        )
        for draft in json_lines(folder / "drafts.jsonl")[::step]
        if not writers or draft["writer"] in writers
    ]
    # A few drafts are a refusal or a note, not a story.
    return [piece for piece in pieces if len(piece.text.split()) >= 100]


def notes_for(piece: Piece, random: Random) -> str:
    """A stand-in for a research packet: about half of the sentences, as jottings, in order or not."""
    lines = []
    for sentence in sentences_of(piece.text):
        has_fact = re.search(r"\d|[a-z,] [A-Z][a-z]", sentence)
        if random.random() < (0.9 if has_fact else 0.45):
            kept = [word for word in sentence.split() if not word.islower() or random.random() < 0.65]
            lines.append(f"- {' '.join(kept)}")
    return "\n".join(random.sample(lines, len(lines)) if random.random() < 0.7 else lines)


def others(piece: Piece, pieces: Sequence[Piece]) -> list[Piece]:
    return [other for other in pieces if other.name != piece.name]


def best_summaries(drafts: Sequence[Rated]) -> list[Rated]:
    """The best rated summary of each task, among those of three sentences or more."""
    long_enough = [draft for draft in drafts if len(sentences_of(draft.case.draft)) >= 3]
    rising = sorted(long_enough, key=lambda draft: sum(draft.ratings.values()))
    return list({draft.task: draft for draft in rising}.values())

"""The project that the judging and bill benchmarks run."""

import json
import random
import re

from benchmarks.projects import DEMO, command_cost
from tests.providers.loopback import KEY

DRAFT_WORDS = 2500
CONTEXT_WORDS = {"brief": 300, "research": 3200, "reference": 2500}
DRAFTS_PER_CELL = 5
KEYS = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), KEY)
_EXPLANATION = (
    "These passages carry the idea in plain words, though the middle repeats what the opening said."
)


def write_project(folder, judges, *, tasks=10, writers=6):
    """The texts are sentences of the demo's drafts and tasks, drawn at random."""
    rng = random.Random(0)
    written, given = _sentences("drafts"), _sentences("tasks")

    def prose(words, sentences):
        paragraphs = []
        while words > 0:
            paragraphs.append(" ".join(rng.sample(sentences, 4)))
            words -= len(paragraphs[-1].split())
        return "\n\n".join(paragraphs)

    briefs = [
        {"id": f"t{n}"} | {name: prose(words, given) for name, words in CONTEXT_WORDS.items()}
        for n in range(tasks)
    ]
    drafts = [
        {"task": task["id"], "writer": f"w{writer}", "draft": str(n), "text": prose(DRAFT_WORDS, written)}
        for task in briefs
        for writer in range(writers)
        for n in range(DRAFTS_PER_CELL)
    ]
    folder.mkdir(parents=True)
    for name, rows in {"tasks": briefs, "drafts": drafts}.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    tables = ("[[judges]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in j.items()) for j in judges)
    (folder / "draftjury.toml").write_text("\n".join(['rubric = "video-script"', *tables]))
    return len(drafts) * len(judges)


def _sentences(folder):
    text = " ".join(path.read_text(encoding="utf-8") for path in sorted((DEMO / folder).rglob("*.md")))
    return re.findall(r"[A-Z][^.!?\n\[\]#*]{30,200}[.!?]", text)


def verdict(seen):
    """Two quotes from anywhere in the draft, a sentence and a score, for each metric."""
    rng = random.Random(seen.draft)
    paragraphs = [each for each in seen.draft.split("\n\n")[1:-1] if len(each) > 100]
    return {
        name: {
            "quotes": [re.split("(?<=[.!?]) ", each)[0] for each in rng.sample(paragraphs, 2)],
            "explanation": _EXPLANATION,
            "score": rng.randint(40, 95),
        }
        for name in seen.schema["properties"]
    }


def draftjury(*arguments):
    return command_cost(*arguments, env=KEYS)

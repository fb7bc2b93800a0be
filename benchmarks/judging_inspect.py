"""The judging benchmark's job in Inspect AI: `python judging_inspect.py PROJECT`.

Each draft is a sample and each judge a scorer, with draftjury's prompt and schema. It reads the scores and
writes its usual log. It locates no quotes, measures no length or slop, and ranks nobody.
"""

import json
import sys
import tomllib
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    ContentText,
    GenerateConfig,
    ModelOutput,
    ResponseSchema,
    get_model,
)
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver

PROJECT = Path(sys.argv[1])
PROMPT = json.loads((PROJECT / "prompt.json").read_text())
JUDGES = tomllib.loads((PROJECT / "draftjury.toml").read_text())["judges"]
PREFIXES = {"anthropic": "anthropic", "openai": "openai", "compatible": "openai-api/openai"}
OPTIONS = {"anthropic": {"streaming": False}}


def rows(name):
    return [json.loads(line) for line in (PROJECT / f"{name}.jsonl").read_text().splitlines()]


TASKS = {task["id"]: task for task in rows("tasks")}


@solver
def written():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("writer", state.input_text)
        return state

    return solve


@scorer(metrics={"*": [mean()]})
def judge(table):
    config = GenerateConfig(
        max_connections=table["concurrency"],
        max_retries=0,
        max_tokens=16_000,
        reasoning_summary="none",
        response_schema=ResponseSchema(name="answer", json_schema=PROMPT["schema"], strict=True),
    )
    name = f"{PREFIXES[table['provider']]}/{table['model']}"
    model = get_model(name, base_url=table["base_url"], config=config, **OPTIONS.get(table["provider"], {}))

    async def score(state, target):
        task = TASKS[state.metadata["task"]]
        texts = [
            PROMPT["rubric"],
            task["brief"],
            task["research"],
            task["reference"],
            state.output.completion,
        ]
        question = ChatMessageUser(content=[ContentText(text=text) for text in texts])
        reply = await model.generate([ChatMessageSystem(content=PROMPT["system"]), question])
        answers = json.loads(reply.completion[reply.completion.index("{") :])
        return Score(value={name: each["score"] for name, each in answers.items()})

    return score


samples = [Sample(input=draft["text"], metadata={"task": draft["task"]}) for draft in rows("drafts")]
(log,) = eval(
    Task(dataset=samples, solver=written(), scorer=[judge(table) for table in JUDGES]),
    model="none",
    display="none",
    log_dir=str(PROJECT / "logs"),
    max_samples=sum(table["concurrency"] for table in JUDGES),
)
if log.status != "success":
    sys.exit(log.error.traceback)

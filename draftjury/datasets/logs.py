"""The prompts and outputs in other tools' logs: promptfoo's results and Inspect AI's logs."""

import io
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from draftjury.datasets import files
from draftjury.datasets.documents import check_text
from draftjury.datasets.names import cell_text, clean_name
from draftjury.errors import InputError
from draftjury.frozen import Json
from draftjury.hashing import hash_json

if sys.version_info >= (3, 14):
    from zipfile import ZipFile
else:  # Inspect AI packs its logs with Zstandard.
    from backports.zstd.zipfile import ZipFile

_NAME_LENGTH = 60
# Two runs of a model that differ in these are two writers.
_INSPECT_SETTINGS = ("effort", "reasoning_effort", "reasoning_tokens", "temperature")


@dataclass(frozen=True)
class LoggedDraft:
    task: str
    brief: str
    target: str
    """The answer that the tool's own graders were given, if any."""
    writer: str
    text: str
    """Empty where the model failed."""


def read_log(path: Path) -> list[LoggedDraft]:
    source, data = files.source_name(path), files.read_bytes(path, files.MAX_TABLE_BYTES)
    try:
        logged = list(_in_archive(data, source) if data.startswith(files.ZIP_SIGNATURE) else _in_json(data))
    except InputError:
        raise
    except Exception as error:  # A file of another kind can fail in any way.
        raise InputError(
            f"{source}: this is not a whole log of promptfoo (`eval -o results.json`) or of Inspect AI "
            "(.eval or .json). To use a table of drafts, name it as `drafts` under [data] in draftjury.toml."
        ) from error
    if not logged:
        raise InputError(f"{source}: this log holds no outputs. Run the evaluation with its samples logged.")
    return [
        LoggedDraft(
            task=clean_name(each.task, "task", source),
            brief=check_text(each.brief, f"{source}, the prompt of {each.task}").strip(),
            target=check_text(each.target, f"{source}, the target of {each.task}").strip(),
            writer=clean_name(each.writer, "writer", source),
            text=check_text(each.text, f"{source}, the output of {each.writer} for {each.task}"),
        )
        for each in logged
    ]


def _in_archive(data: bytes, source: str) -> Iterator[LoggedDraft]:
    archive = ZipFile(io.BytesIO(data))
    # A sample that was run again is written again, and the last one counts.
    parts = {part.filename: part for part in archive.infolist()}

    def read(name: str) -> Any:
        files.check_size(parts[name].file_size, files.MAX_DOCUMENT_BYTES, source, name)
        return json.loads(archive.read(parts[name]))

    header = read("header.json" if "header.json" in parts else "_journal/start.json")
    return _from_inspect(header["eval"], (read(name) for name in parts if name.startswith("samples/")))


def _in_json(data: bytes) -> Iterator[LoggedDraft]:
    text = data.decode(json.detect_encoding(data)).strip()
    log, end = json.JSONDecoder().raw_decode(text)
    if "eval" in log:
        return _from_inspect(log["eval"], log.get("samples") or ())
    if "results" in log:
        return _from_promptfoo(log["results"]["results"])
    return _from_promptfoo([log, *(json.loads(line) for line in text[end:].split("\n") if line.strip())])


def _from_inspect(run: Json, samples: Iterable[Json]) -> Iterator[LoggedDraft]:
    config = run.get("model_generate_config") or {}
    stated = ", ".join(f"{name} {config[name]}" for name in _INSPECT_SETTINGS if config.get(name) is not None)
    writer, found = f"{run['model']} ({stated})" if stated else run["model"], []
    for sample in samples:
        # Every task numbers its samples from 1.
        task = (
            sample["id"] if isinstance(sample["id"], str) else f"{run['task'].split('/')[-1]}-{sample['id']}"
        )
        attached = sample.get("attachments") or {}
        targets = [sample["target"]] if isinstance(sample["target"], str) else sample["target"]
        brief = _asked(sample["input"], attached)
        choices = sample["output"].get("choices") or [{"message": {"content": ""}}]
        for choice in choices:
            text = _words(choice["message"]["content"], attached)
            found.append((sample["epoch"], LoggedDraft(task, brief, next(iter(targets), ""), writer, text)))
    return (draft for _, draft in sorted(found, key=lambda each: each[0]))


def _from_promptfoo(results: list[Json]) -> Iterator[LoggedDraft]:
    """Each of its columns, a provider with a prompt, is a writer, and each set of variables a task."""
    results = sorted(results, key=lambda each: (each["testIdx"], each["promptIdx"]))
    # With no variables, the prompts themselves are the tasks.
    by_prompt = not any(each["vars"] for each in results)
    writers, tasks = _promptfoo_writers(results, by_prompt), _promptfoo_tasks(results, by_prompt)
    briefs: dict[str, str] = {}
    for result, task in zip(results, tasks, strict=True):
        asked = result["prompt"]["raw"]
        if re.match(r'\s*\[\s*\{\s*"(?:role|content)"', asked):
            asked = json.loads(asked, strict=False)
        yield LoggedDraft(
            task=task,
            brief=briefs.setdefault(task, _asked(asked, {})),
            target=cell_text(result["vars"].get("reference")),
            writer=writers[result["promptIdx"]],
            text=cell_text((result.get("response") or {}).get("output")),
        )


def _promptfoo_writers(results: list[Json], by_prompt: bool) -> dict[int, str]:
    columns = {each["promptIdx"]: each for each in sorted(results, key=lambda each: each["promptIdx"])}
    prompts = _told_apart({each["promptId"]: _short(each["prompt"]["label"]) for each in columns.values()})
    providers: dict[str, dict[int, str]] = defaultdict(dict)
    for column, each in columns.items():
        providers[each["promptId"]][column] = each["provider"].get("label") or each["provider"]["id"]
    return {
        column: name if by_prompt or len(prompts) == 1 else f"{name} ({prompts[prompt]})"
        for prompt, named in providers.items()
        for column, name in _told_apart(named).items()
    }


def _promptfoo_tasks(results: list[Json], by_prompt: bool) -> list[str]:
    """A test's description, or else its variables, with their hash so that other runs name it alike."""
    keys, described, names = [], {}, {}
    for each in results:
        # promptfoo adds variables of its own, whose names start with an underscore.
        given = {name: value for name, value in each["vars"].items() if not name.startswith("_")}
        given = {"prompt": each["prompt"]["raw"]} if by_prompt else given
        description = "" if by_prompt else each["testCase"].get("description") or ""
        keys.append(key := hash_json([description, given]))
        described[key] = _short(description)
        names[key] = f"{described[key] or _short(' '.join(map(cell_text, given.values())))} {key[:6]}"
    uses = Counter(name.lower() for name in described.values())
    return [
        described[key] if described[key] and uses[described[key].lower()] == 1 else names[key] for key in keys
    ]


def _told_apart(names: Mapping[Any, str]) -> dict[Any, str]:
    uses, apart = Counter[str](), {}
    for key, name in names.items():
        uses[name] += 1
        apart[key] = name if uses[name] == 1 else f"{name} #{uses[name]}"
    return apart


def _short(text: str) -> str:
    return " ".join(text.split())[:_NAME_LENGTH].strip(" .")


def _asked(prompt: str | list[Json], attached: Mapping[str, str]) -> str:
    """A prompt, or the messages of a chat that are not the model's own."""
    contents = (
        [prompt] if isinstance(prompt, str) else [m["content"] for m in prompt if m["role"] != "assistant"]
    )
    return "\n\n".join(_words(content, attached) for content in contents)


def _words(content: str | list[Json], attached: Mapping[str, str]) -> str:
    """Without pictures and reasoning. Inspect AI keeps a long text once, as an attachment."""
    parts = (
        [content]
        if isinstance(content, str)
        else [part["text"] for part in content if part["type"] == "text"]
    )
    return "\n".join(attached.get(part.removeprefix("attachment://"), part) for part in parts)

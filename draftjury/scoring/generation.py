"""Closed-book drafts from model writers: one prompt for all, and never the reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

from draftjury.datasets.documents import check_text
from draftjury.datasets.model import DraftId
from draftjury.errors import InputError
from draftjury.frozen import Json
from draftjury.metrics.format_rules import in_force
from draftjury.metrics.measurements import WordRange
from draftjury.providers.calls import InapplicableError, Rejection, UnusableReplyError
from draftjury.providers.registry import chat_route
from draftjury.providers.route import ChatRoute, Prompt
from draftjury.providers.settings import RouteSettings
from draftjury.runner.jobs import Job, Lane
from draftjury.scoring.inputs import Entry, StoredTask
from draftjury.scoring.work import reread
from draftjury.store import queries
from draftjury.store.database import Database
from draftjury.store.ledger import StoreLedger
from draftjury.store.tables import FailureRow, GeneratedRow
from draftjury.store.texts import Texts, load_text
from draftjury.text.markup import without_hidden
from draftjury.versions import keys
from draftjury.versions.setup import Setup
from draftjury.versions.version import Version

NOT_GENERATED = "It has not been generated yet."


@dataclass(frozen=True)
class Writing:
    route: ChatRoute
    prompt: Prompt

    def request(self, rejected: Sequence[Rejection]) -> Json:
        return self.route.body(self.prompt)

    def read(self, reply: str) -> str:
        try:
            return check_text(self.route.text(reply), "The reply")
        except (UnusableReplyError, InputError) as error:
            # Asking again until a writer succeeds would hide its failures.
            raise InapplicableError(str(error)) from None


def generated_entries(database: Database, setup: Setup, tasks: Mapping[str, StoredTask]) -> list[Entry]:
    """Every draft that the model writers owe, written or not."""
    owed = {
        key: draft for writer in setup.config.writers for key, draft in _owed(setup, writer, tasks).items()
    }
    written = {row.job: row.text for row in queries.rows_among(database, GeneratedRow, "job", owed)}
    reasons = {row.job: row.reason for row in queries.rows_among(database, FailureRow, "job", owed)}
    return [
        Entry(draft, written.get(key), key, None if key in written else reasons.get(key, NOT_GENERATED))
        for key, draft in owed.items()
    ]


def writing_lanes(database: Database, setup: Setup, tasks: Mapping[str, StoredTask]) -> list[Lane[str]]:
    """A lane for each writer who is not retired, holding the drafts that it has yet to write."""
    lanes = _lanes(database, setup, tasks)
    # Another command may have collected a batch of drafts.
    return _lanes(database, setup, tasks) if reread(lanes) else lanes


def _lanes(database: Database, setup: Setup, tasks: Mapping[str, StoredTask]) -> list[Lane[str]]:
    entries = generated_entries(database, setup, tasks)
    prompt = cache(lambda task: _prompt(database, setup.version, tasks[task]))

    def lane(writer: RouteSettings) -> Lane[str]:
        route = writer_route(setup, writer)

        def calls(task: str) -> list[Writing]:
            return [Writing(route, prompt(task))]

        jobs: list[Job[str]] = [
            Job(entry.generated_by, f"generation of {entry.id}", entry.id.task, partial(calls, entry.id.task))
            for entry in entries
            if entry.id.writer == writer.name and entry.generated_by and entry.text is None
        ]
        ledger = StoreLedger(database, keys.writing_lane(route), GeneratedRow, _finished, lambda key: "")
        return Lane(writer.name, route, jobs, ledger, alone=True)

    return [lane(writer) for writer in setup.config.writers if writer.name not in setup.config.retired]


def writer_route(setup: Setup, writer: RouteSettings) -> ChatRoute:
    shared = setup.config.generation.model_dump(include={"effort", "temperature"})
    unset = {name: value for name, value in shared.items() if getattr(writer, name) is None}
    return chat_route(writer.model_copy(update=unset), setup.env)


def _owed(setup: Setup, writer: RouteSettings, tasks: Mapping[str, StoredTask]) -> dict[str, DraftId]:
    version = setup.version
    route, prompt = writer_route(setup, writer), version.generation.prompt
    context = keys.writing_context(route, prompt, version.prompt_layout, version.style_guide)
    owed = {}
    for task in tasks.values():
        for number in range(1, version.generation.drafts + 1):
            draft = DraftId(task.id, writer.name, str(number))
            owed[keys.generation_key(context, draft, task.brief, task.research, _limits(version, task))] = (
                draft
            )
    return owed


def _limits(version: Version, task: StoredTask) -> str:
    """A writer is told every rule that code will hold it to."""
    general, own = version.rubric.format, in_force(version.rubric.format, task.format)
    sentences = WordRange(low=own.min_sentences, high=own.max_sentences)
    pace = f"{general.min_words_per_second:g} to {general.max_words_per_second:g} spoken words a second"
    limits = {
        "Length": task.word_range and f"{task.word_range} spoken words",
        "Running time": own.video_seconds and f"{own.video_seconds:g} seconds, at {pace}",
        "Sentences": (sentences.low or sentences.high) and str(sentences),
        "Include": ", ".join(f'"{phrase}"' for phrase in own.required_text),
        "Never use": ", ".join(f'"{phrase}"' for phrase in own.banned_text),
    }
    return "".join(f"{name}: {limit}. " for name, limit in limits.items() if limit)


def _prompt(database: Database, version: Version, task: StoredTask) -> Prompt:
    sections = {
        "style_guide": version.style_guide,
        "brief": task.brief and load_text(database, task.brief),
        "research_packet": task.research and load_text(database, task.research),
    }
    shared = [f"<{name}>\n{without_hidden(text)}\n</{name}>" for name, text in sections.items() if text]
    return Prompt(version.generation.prompt, shared, [f"{_limits(version, task)}Write it now."])


def _finished(key: str, attempts: str, results: Sequence[str], texts: Texts) -> GeneratedRow:
    return GeneratedRow(job=key, attempts=attempts, text=texts.add(results[0]))

"""A small judge and a ledger in memory, which are all that the runner needs around a route."""

import json
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from draftjury.judges.prompts import fenced
from draftjury.providers.calls import UnusableReplyError
from draftjury.providers.registry import chat_route, decision_route
from draftjury.providers.route import Prompt, ScoredQuestion, Turn
from draftjury.providers.settings import RouteSettings
from draftjury.runner.jobs import Done, Failed, Job, Lane

METRICS = ("voice", "hook")
WIRES = ("messages", "responses", "chat", "decisions", "systemone")
CHAT_WIRES, DECISION_WIRES, BATCH_WIRES = WIRES[:3], WIRES[3:], WIRES[:2]
PROVIDERS = dict(zip(WIRES, ("anthropic", "openai", "compatible", "openai", "typesafe"), strict=True))
RIGHT = {"voice": 70, "hook": 70}


def closed(properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


SCORE = {"type": "integer", "minimum": 0, "maximum": 100}
SCHEMA = closed(dict.fromkeys(METRICS, closed({"quote": {"type": "string"}, "score": SCORE})))


def prose(words, seed):
    sentence = f"Piece {seed} explains why the harbour lights burn through every winter night."
    return " ".join([sentence] * (words // 12))


@dataclass
class Scoring:
    route: object
    context: str
    draft: str

    def request(self, rejected):
        turns = [Turn("An earlier answer.", each.reason) for each in rejected]
        return self.route.body(Prompt("Score it.", [self.context], fenced(self.draft, ""), SCHEMA, turns))

    def read(self, reply):
        try:
            answer = json.loads(self.route.json_text(reply))
            valid = all(0 <= answer[n]["score"] <= 100 and answer[n]["quote"] in self.draft for n in METRICS)
        except (ValueError, KeyError):
            valid = False
        if not valid:
            raise UnusableReplyError("the answer is not valid")
        return {name: answer[name]["score"] for name in METRICS}


class Deciding(Scoring):
    def request(self, rejected):
        questions = [ScoredQuestion(name, "Rate `draft`.", list("abcde")) for name in METRICS]
        return self.route.body({"brief": self.context, "draft": self.draft}, questions)

    def read(self, reply):
        found = self.route.probabilities(reply)
        if set(found) != set(METRICS) or not all(0 <= each <= 1 for row in found.values() for each in row):
            raise UnusableReplyError("the answer is not valid")
        # The server's usual answer has an expected level of 2.7.
        return {name: round(100 * sum(i * p for i, p in enumerate(found[name]))) - 200 for name in METRICS}


@dataclass
class MemoryLedger:
    attempts: list = field(default_factory=list)
    preflights: list = field(default_factory=list)
    outcomes: dict = field(default_factory=dict)
    batches: dict = field(default_factory=dict)
    gathering = nullcontext

    def commit(self, is_free):
        pass

    def record(self, job, attempt, outcome):
        if attempt is not None:
            self.attempts.append((job.key, attempt))
        if outcome is not None:
            self.outcomes[job.key] = outcome

    def record_preflight(self, attempt):
        self.preflights.append(attempt)

    def record_unread(self, entry, attempt):
        self.attempts.append((entry.job, attempt))

    @contextmanager
    def together(self):
        before = list(self.attempts), dict(self.outcomes), dict(self.batches)
        try:
            yield
        except BaseException:
            self.attempts, self.outcomes, self.batches = before
            raise

    def claim(self, key, alike=()):
        return True

    def release(self, key):
        pass

    def reread(self, jobs, route):
        return 0

    def is_batched(self, job):
        return False

    def keep_request(self, job, request):
        return json.dumps(request)

    def kept_request(self, name):
        return json.loads(name)

    def accepted(self, job):
        return {each.part: each.reply for key, each in self.attempts if key == job.key and not each.failure}

    def open_batches(self):
        return {name: json.loads(state) for name, state in self.batches.items()}

    def save_batch(self, name, state):
        self.batches.pop(name, None)
        if state is not None:
            self.batches[name] = json.dumps(state)

    @property
    def done(self):
        return {key: each.results for key, each in self.outcomes.items() if isinstance(each, Done)}

    @property
    def failed(self):
        return {key: each.reason for key, each in self.outcomes.items() if isinstance(each, Failed)}

    @property
    def cost(self):
        return sum(each.cost for each in [*self.preflights, *(attempt for _, attempt in self.attempts)])


def route_to(server, wire, env=None, **changes):
    usual = {"name": wire, "model": "gpt-6-luna"} if wire == "decisions" else {"name": wire}
    settings = RouteSettings(**server.settings(PROVIDERS[wire], **usual | changes))
    return (decision_route if wire in DECISION_WIRES else chat_route)(
        settings, server.env if env is None else env
    )


def lane_to(server, wire, ledger=None, *, groups=1, each=1, parts=1, context=24, draft=24, **changes):
    """A lane of the jobs that `ledger` has not finished. `context` and `draft` are lengths in words."""
    route, ledger = route_to(server, wire, **changes), ledger or MemoryLedger()
    call = Deciding if wire in DECISION_WIRES else Scoring

    def job(group, key):
        def calls():
            return [
                call(route, prose(context, group), prose(draft, f"{key}.{part}")) for part in range(parts)
            ]

        return Job(key, f"draft {key}", group, calls)

    jobs = [job(f"t{group}", f"t{group}/{n}") for group in range(groups) for n in range(each)]
    done = ledger.done
    return Lane(route.settings.name, route, [job for job in jobs if job.key not in done], ledger)

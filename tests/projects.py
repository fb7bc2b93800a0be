"""A small project whose judges sit behind the loopback server and give scores that a test can predict."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import draftjury
from draftjury.store import chain
from draftjury.store.database import connect
from draftjury.store.tables import RECORDS, table_of
from draftjury.versions import keys
from tests.providers.loopback import Loopback, fill

BRIEF = "Explain to a child why the tide comes in twice a day."
PACKET = "The moon pulls the sea into two bulges, says the zinnwald almanac."
REFERENCE = "Stand on the quillon beach with me and watch the water climb the sand."
WORDING = "an opening of the marzipan kind"
WEIGHTS = {"hook": 4, "voice": 3, "length": 2, "slop": 1}
STRICTNESS = {"judge-a": 0, "judge-b": 10, "judge-c": 4, "claude-opus-5-5": 2, "gpt-6.1-sol": 7}
QUALITY = {"ada": 80, "bo": 60, "cy": 40}


def rubric(wording=WORDING):
    levels = 'levels = ["bad", "weak", "fair", "good", "best"]'
    extras = {"voice": 'needs = ["reference"]', "length": 'scored_by = "code"', "slop": 'scored_by = "both"'}
    return 'name = "tides"\n' + "".join(
        f'[[metrics]]\nname = "{name}"\nweight = {weight}\nrewards = "{wording} {name}"\n{levels}\n'
        f"{extras.get(name, '')}\n"
        for name, weight in WEIGHTS.items()
    )


def text(quality, mark=""):
    """Twenty spoken words, with no slop. `mark` is one word that makes it unlike the others."""
    return (
        f"The tide comes in because the moon pulls on the sea.\n\nI rate this one at {quality} "
        f"for you {mark or 'today'}."
    )


def quality_of(seen):
    return int(re.findall(r"at (\d+) for you", seen.text)[-1])


def judged(quality, model, metric):
    return quality - STRICTNESS[model] + (5 if metric == "hook" else 0)


def writing_score(quality, models=("judge-a", "judge-b"), weights=WEIGHTS):
    """The method's arithmetic, written out, for a draft of the right length."""
    mean = {name: sum(judged(quality, model, name) for model in models) / len(models) for name in weights}
    metrics = mean | {"length": 100, "slop": (mean["slop"] + 100) / 2}
    return sum(metrics[name] * weight for name, weight in weights.items()) / sum(weights.values())


def answer(seen):
    if not seen.schema:
        return text(70, f"generated{len(seen.text)}")
    return fill(
        seen, score=lambda path: judged(quality_of(seen), seen.model, next(m for m in path if m in WEIGHTS))
    )


def levels(seen, name):
    top = quality_of(seen) / 100 if "for you" in seen.text else 1
    return [0, 0, 1 - top, top, 0]


def table(name, values):
    return f"{name}\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())


@dataclass
class Desk:
    folder: Path
    server: Loopback
    database: str | None = None
    settings: dict = field(default_factory=dict)

    def fill(self, *, tasks=("tide", "wave"), writers=QUALITY, drafts=2):
        self.server.answer, self.server.levels = answer, levels
        self.put("rubric.toml", rubric())
        self.put(".env", "".join(f"{name}={key}\n" for name, key in self.server.env.items()))
        for task in tasks:
            self.put(f"tasks/{task}/brief.md", f"{BRIEF} Call it {task}.")
            self.put(f"tasks/{task}/research.md", PACKET)
            self.put(f"tasks/{task}/reference.md", REFERENCE)
            self.put(f"tasks/{task}/task.toml", "target_words = 20")
            for writer, quality in writers.items():
                for number in range(1, drafts + 1):
                    self.put(f"drafts/{task}/{writer}/{number}.md", text(quality + number, writer[:2] + task))
        self.configure()
        return self

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    def route(self, model, **changes):
        if model == "jev":
            return self.server.settings("typesafe", name="jev", **changes)
        return self.server.settings("compatible", **{"name": model, "model": model, "retries": 0} | changes)

    def configure(self, **changes):
        """`judges` and `writers` are model names or tables; `top` and `tail` are lines of TOML."""
        self.settings |= changes
        lines = ['rubric = "rubric.toml"', self.settings.get("top", "")]
        lines += [f"database = {json.dumps(self.database)}"] if self.database else []
        for role, usual in (("judges", ("judge-a", "judge-b")), ("writers", ())):
            for each in self.settings.get(role, usual):
                lines.append(table(f"[[{role}]]", self.route(each) if isinstance(each, str) else each))
        lines.append(table("[rating]", {"orders": 4, "replicates": 20} | self.settings.get("rating", {})))
        self.put("draftjury.toml", "\n".join([*lines, self.settings.get("tail", "")]))

    @property
    def project(self):
        return draftjury.open_project(self.folder)

    def calls_of(self, job):
        """The model of each call that `job` makes, preflights apart."""
        before = len(self.server.calls)
        job()
        return sorted(seen.model for seen in self.server.calls[before:])

    def scores(self, **which):
        rows = self.project.rows("scores", **which)
        return {(row["task"], row["writer"], row["draft"]): row["score"] for row in rows}

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "draftjury.db")) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def mend_chain(self):
        """After an edit, as a careful forger would."""
        with connect(self.folder / "draftjury.db") as database, database.writing():
            tables = (table_of(record) for record in RECORDS.values())
            rows = {row["seq"]: row for table in tables for row in chain.scan(database, table)}
            link = ""
            for entry in list(chain.scan(database, chain.CHAIN)):
                link = keys.chain_link(link, entry["kind"], entry["label"], rows[entry["seq"]])
                database.connection.execute(
                    chain.CHAIN.update().filter_by(seq=entry["seq"]).values(link=link)
                )

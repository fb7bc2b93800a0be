"""Keeps a project of today's format, with every kind of record: `python -m tests.store.released.make`.

Run it once for each new format. The drafts are made up, and the judges are the loopback server's.
"""

import io
import json
import tarfile
import tempfile
import time
from pathlib import Path

import docx
from reportlab.pdfgen.canvas import Canvas

import draftjury
from draftjury.api.arena_voting import Voting
from draftjury.store.tables import REVISION
from tests.arena import kit
from tests.projects import PACKET, Desk, text
from tests.providers.loopback import Loopback

RELEASED = Path(__file__).parent
ARENA = "judges = 1\ndrafts = 1"


def figures(project):
    """What must read the same for ever."""
    card = project.trace("bo", "tide", 1, board=1).scorecard
    arenas = {
        kind: draftjury.arena_board(project, board=number) for kind, number in (("models", 1), ("people", 2))
    }
    return {
        "elo": [{row.writer: row.elo for row in project.board(board=number).rows} for number in (1, 2)],
        "score": card.score,
        "quotes": [quote.text for quote in card.metrics["hook"].judges["judge-a"].quotes],
        "single": project.trace_score(1).scorecard.score,
        "arenas": {kind: {row.writer: row.rating for row in board.rows} for kind, board in arenas.items()},
        "root": project.board(board=2).published.root_hash,
    }


def word_file(words):
    document, data = docx.Document(), io.BytesIO()
    document.add_heading("Tides", 1)
    for paragraph in words.split("\n\n"):
        document.add_paragraph().add_run(paragraph).italic = "moon" in paragraph
    document.save(data)
    return data.getvalue()


def pdf_file(words):
    canvas = Canvas(io.BytesIO())
    for place, line in enumerate(words.split("\n\n")):
        canvas.drawString(50, 700 - 40 * place, line)
    return canvas.getpdfdata()


def add_documents(desk):
    """Files whose text comes from a converter."""
    first, last = text(45, "captioned").split("\n\n")
    files = {
        "drafts/tide/cy/2.docx": word_file(text(42, "typed")),
        "drafts/tide/cy/3.pdf": pdf_file(text(43, "printed")),
        "drafts/tide/cy/4.html": "".join(
            f"<p>{each}</p>" for each in text(44, "posted").split("\n\n")
        ).encode(),
        "drafts/tide/cy/5.srt": (
            f"1\n00:00:01,000 --> 00:00:03,000\n{first}\n\n2\n00:00:03,000 --> 00:00:06,000\n{last}\n"
        ).encode(),
        "tasks/wave/research.docx": word_file(PACKET),
        "style.docx": word_file("Keep it short.\n\nSpeak to one child."),
    }
    for name, data in files.items():
        (desk.folder / name).with_suffix(".md").unlink(missing_ok=True)
        (desk.folder / name).write_bytes(data)


def answer(seen):
    if seen.schema and "briefs" in seen.schema["properties"]:
        return {"briefs": [{"title": "Rock pools", "brief": "Explain a rock pool.", "video_seconds": 0}]}
    return kit.answer(seen)


def fill(desk):
    server, tail = desk.server, "[generation]\ndrafts = 1\n"
    judges = [
        "judge-a",
        "jev",
        desk.route("judge-b", json_mode="object"),
        desk.route("judge-c", kind="typed"),
        server.settings("anthropic", name="opus", effort="low"),
        server.settings("openai", name="sol"),
        server.settings("openai", name="luna", model="gpt-6-luna", kind="typed"),
    ]
    kit.fill(desk, gates=True, drafts=5, judges=judges, arena=ARENA, tail=tail)
    server.answer = answer
    desk.configure(writers=["model-x"], top='style_guide = "style.docx"')
    desk.put("drafts/wave/ada/1.md", text(81, "miracle"))
    add_documents(desk)
    server.fail("refusal")
    desk.project.generate()
    desk.project.generate()
    server.fail("invented_quote", when=lambda seen: seen.model == "judge-a")
    desk.project.run()
    desk.project.score(desk.put("new.md", text(70)), task="tide")
    kit.configure(desk, arena=ARENA, tail=f"{tail}[weights]\nhook = 9")
    desk.project.bump("More hook.")
    desk.project.run()
    draftjury.run_arena(desk.project)
    draftjury.propose_briefs(desk.project, 1, dossier=desk.put("dossier.md", PACKET))
    token, voting = draftjury.invite(desk.project, "reviewer").token, Voting(desk.project)
    match = voting.next_match(token)
    time.sleep(3.1)
    voting.choose(token, match.id, "a")
    draftjury.publish_votes(desk.project)


def keep(desk):
    desk.sql("VACUUM")
    expected = json.dumps(figures(desk.project), indent=1)
    # With no key, the kept project cannot pay for anything.
    (desk.folder / ".env").unlink()
    desk.put("expected.json", expected)
    with tarfile.open(RELEASED / f"{REVISION}.tar.xz", "x:xz") as archive:
        for file in sorted(filter(Path.is_file, desk.folder.rglob("[!.]*"))):
            archive.add(file, file.relative_to(desk.folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Loopback() as loopback:
        made = Desk(Path(folder), loopback)
        fill(made)
        keep(made)

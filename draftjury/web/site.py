"""Every page of a board, by its path. The report writes them all, and the app serves them one at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from draftjury.api.pages import BoardReader
from draftjury.api.pages_history import read_history
from draftjury.datasets.model import DraftId
from draftjury.web.addresses import draft_path, task_path, writer_path
from draftjury.web.rendering import policy, render

FIRST_PAGE = "index.html"
_NEAREST = 5
_ON_DISK = policy("'self' file:", "'self' file:")


def frame(tabs: Mapping[str, str], root: str, *, live: bool) -> dict[str, object]:
    """What every page needs. `root` leads from the page to the first page's folder."""
    return {"tabs": tabs, "root": root, "live": live, "inline": None, "policy": None if live else _ON_DISK}


class Site:
    def __init__(self, reader: BoardReader, *, with_arena: bool, live: bool) -> None:
        self.reader, self.live = reader, live
        self.tabs = {FIRST_PAGE: "Leaderboard", "tasks.html": "Tasks", "metrics.html": "Metrics"}
        if any(card.spend for card in reader.board.writers):
            self.tabs["cost.html"] = "Cost"
        self.tabs["checks.html"] = "Checks"
        if with_arena:
            self.tabs["arena.html"] = "Arena"
        self.tabs |= {"history.html": "History", "method.html": "Method"}

    def page(self, path: str) -> str | None:
        if path in self._overviews:
            return self._overviews[path]()
        if draft := self.drafts.get(path) if path.startswith("drafts/") else None:
            return next((page for _, page in self._draft_pages([draft])), None)
        return None

    def pages(self) -> Iterator[tuple[str, str]]:
        yield from ((path, make()) for path, make in self._overviews.items())
        yield from self._draft_pages(list(self.drafts.values()))

    def first_page(self, root: str = "") -> str:
        return self._render("board.html", root, tab=FIRST_PAGE)

    @cached_property
    def drafts(self) -> dict[str, DraftId]:
        return {draft_path(draft): draft for draft, entry in self.reader.entries.items() if entry.scored}

    @cached_property
    def _overviews(self) -> dict[str, Callable[[], str]]:
        pages = {tab: partial(self._render, tab, "", tab=tab) for tab in self.tabs if tab != "arena.html"}
        return {
            **pages,
            FIRST_PAGE: self.first_page,
            "history.html": self._history,
            **{writer_path(name): partial(self._writer, name) for name in self.reader.writers},
            **{task_path(name): partial(self._task, name) for name in self.reader.tasks},
        }

    def _history(self) -> str:
        history = read_history(self.reader.records, self.reader.stored.number)
        return self._render("history.html", "", tab="history.html", history=history)

    def _writer(self, name: str) -> str:
        ranked = list(self.reader.rows)
        place = ranked.index(name) if name in self.reader.rows else None
        nearest = [] if place is None else ranked[max(0, place - _NEAREST) : place + _NEAREST + 1]
        return self._render("writer.html", "../", card=self.reader.writers[name], nearest=nearest)

    def _task(self, name: str) -> str:
        return self._render("task.html", "../", name=name, texts=self.reader.task_texts(name))

    def _draft_pages(self, drafts: Sequence[DraftId]) -> Iterator[tuple[str, str]]:
        for draft, card in self.reader.scorecards(drafts):
            yield draft_path(draft), self._render("draft.html", "../", draft=draft, card=card)

    def _render(self, template: str, root: str, **values: object) -> str:
        board = {"reader": self.reader, "board": self.reader.board, "version": self.reader.version}
        return render(template, frame(self.tabs, root, live=self.live), board, values)

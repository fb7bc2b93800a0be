"""Every page of a project's boards, by its path. The report writes them all; the app serves one at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from draftjury.api.pages import BoardReader
from draftjury.api.pages_arena import ArenaReader
from draftjury.api.pages_history import read_history
from draftjury.api.records import Records
from draftjury.arena.snapshots import Voters
from draftjury.datasets.model import DraftId
from draftjury.web.addresses import draft_path, task_path, writer_path
from draftjury.web.arena_pages import ArenaPages
from draftjury.web.rendering import frame, render

FIRST_PAGE = "index.html"
_NEAREST = 5
_ARENAS: dict[Voters, tuple[str, str]] = {
    "models": ("arena.html", "Arena"),
    "people": ("votes.html", "Votes"),
}

_Make = Callable[[str], str]
"""Makes a page, given the way from it to the first page's folder."""


class Site:
    """A scored board, arena boards, or both. Without a scored board, an arena is the first page."""

    def __init__(
        self, records: Records, board: int | None, arenas: Sequence[Voters], *, with_private: bool, live: bool
    ) -> None:
        self._records, self._with_private, self._live = records, with_private, live
        self._reader = None if board is None else BoardReader(records, board, with_private=with_private)
        self.tabs: dict[str, str] = {}
        self._pages: dict[str, _Make] = {}
        self._arenas: dict[Voters, str] = {}
        if self._reader:
            self._add_board(self._reader)
        for voters in arenas:
            path, label = _ARENAS[voters]
            self._arenas[voters] = path if self.tabs else FIRST_PAGE
            self._add_tab(self._arenas[voters], label, partial(self._arena_board, voters))

    def page(self, path: str, *, root: str | None = None) -> str | None:
        if path in self._pages:
            return self._pages[path]("../" * path.count("/") if root is None else root)
        for voters in self._arenas:
            if path.startswith(f"{voters}/"):
                return self._arena(voters).page(path)
        drafts = [self.drafts[path]] if path.startswith("drafts/") and path in self.drafts else []
        return dict(self.draft_pages(drafts)).get(path)

    def overviews(self) -> Iterator[tuple[str, str]]:
        """Every page but the drafts'."""
        yield from ((path, make("../" * path.count("/"))) for path, make in self._pages.items())
        for voters in self._arenas:
            yield from self._arena(voters).pages()

    def _add_board(self, reader: BoardReader) -> None:
        self._add_tab(FIRST_PAGE, "Leaderboard", partial(self._render, "board.html"))
        has_costs = any(card.spend and card.spend.drafts for card in reader.board.writers)
        for name in ("tasks", "metrics", *["cost"] * has_costs, "checks", "method"):
            self._add_tab(f"{name}.html", name.capitalize(), partial(self._render, f"{name}.html"))
        self._add_tab("history.html", "History", partial(self._history, reader))
        self._pages |= {writer_path(name): partial(self._writer, reader, name) for name in reader.writers}
        self._pages |= {task_path(name): partial(self._task, reader, name) for name in reader.tasks}

    def _add_tab(self, path: str, label: str, make: Callable[..., str]) -> None:
        self.tabs[path], self._pages[path] = label, partial(make, tab=path)

    @cached_property
    def drafts(self) -> dict[str, DraftId]:
        entries = self._reader.entries if self._reader else {}
        return {draft_path(draft): draft for draft, entry in entries.items() if entry.scored}

    def _arena(self, voters: Voters) -> ArenaPages:
        """Read afresh, since votes keep arriving."""

        def render_page(template: str, root: str, **values: object) -> str:
            return render(
                template, frame(self.tabs, root, live=self._live), tab=self._arenas[voters], **values
            )

        reader = ArenaReader(self._records, voters, with_private=self._with_private)
        return ArenaPages(reader, render_page, live=self._live)

    def _arena_board(self, voters: Voters, root: str, tab: str) -> str:
        return self._arena(voters).board_page(root)

    def _history(self, reader: BoardReader, root: str, tab: str) -> str:
        history = read_history(self._records, reader.stored.number)
        return self._render("history.html", root, tab=tab, history=history)

    def _writer(self, reader: BoardReader, name: str, root: str) -> str:
        ranked = list(reader.rows)
        place = ranked.index(name) if name in reader.rows else None
        nearest = [] if place is None else ranked[max(0, place - _NEAREST) : place + _NEAREST + 1]
        return self._render("writer.html", root, card=reader.writers[name], nearest=nearest)

    def _task(self, reader: BoardReader, name: str, root: str) -> str:
        return self._render("task.html", root, name=name, texts=reader.task_texts(name))

    def draft_pages(self, drafts: Sequence[DraftId]) -> Iterator[tuple[str, str]]:
        for draft, card in self._reader.scorecards(drafts) if self._reader else ():
            yield draft_path(draft), self._render("draft.html", "../", draft=draft, card=card)

    def _render(self, template: str, root: str, **values: object) -> str:
        reader = self._reader
        board = {"reader": reader, "board": reader.board, "version": reader.version} if reader else {}
        return render(template, frame(self.tabs, root, live=self._live), board, **values)

"""Every page of a project's boards, by its path. The report writes them all; the app serves one at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from draftjury.api.pages import ArenaReader, BoardReader, board_number, read_history
from draftjury.api.records import Records
from draftjury.arena.snapshots import Voters
from draftjury.arena.trace import ArenaTrace
from draftjury.audit.privacy import canary
from draftjury.datasets.model import DraftId
from draftjury.views.board import efforts
from draftjury.web.rendering import draft_path, frame, games_path, render, task_path, writer_path

FIRST_PAGE = "index.html"
_NEAREST = 5
_ARENAS: dict[Voters, tuple[str, str]] = {
    "models": ("arena.html", "Arena"),
    "people": ("votes.html", "Votes"),
}

_Make = Callable[[str], str]
"""Makes a page, given the way from it to the first page's folder."""

# Past this, a page for each writer and task would take minutes to write. The app still serves them.
_MOST_VOTES_IN_A_REPORT = 20_000


class ArenaPages:
    def __init__(self, reader: ArenaReader, render: Callable[..., str], *, live: bool) -> None:
        self._reader, self._render = reader, render
        board = reader.board
        is_linked = board is not None and (live or board.votes <= _MOST_VOTES_IN_A_REPORT)
        self._writers = [row.writer for row in board.rows] if board and is_linked else []

    def board_page(self, root: str) -> str:
        if self._reader.board is None:
            return self._render("arena_empty.html", root, why=self._reader.notice)
        paths = {writer: games_path(self._reader.voters, writer) for writer in self._writers}
        return self._page(
            "arena.html",
            root,
            notice=self._reader.notice,
            stale=self._reader.board.stale,
            is_linked=bool(paths),
            page_of=paths.get,
        )

    def page(self, path: str) -> str | None:
        for writer in self._writers:
            own = games_path(self._reader.voters, writer)
            if path.startswith(own.removesuffix("html")):
                return dict(self._pages_of(writer, lambda each: each == path)).get(path)
        return None

    def pages(self) -> Iterator[tuple[str, str]]:
        for writer in self._writers:
            yield from self._pages_of(writer, lambda _: True)

    def _pages_of(self, writer: str, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
        voters, trace = self._reader.voters, self._reader.trace(writer)
        if is_wanted(path := games_path(voters, writer)):
            yield path, self._page("arena_writer.html", "../", trace=trace)
        for task in _tasks(trace):
            if is_wanted(path := games_path(voters, writer, task)):
                yield (
                    path,
                    self._page("arena_task.html", "../", trace=self._reader.trace(writer, task), task=task),
                )

    def _page(self, template: str, root: str, **values: object) -> str:
        return self._render(
            template, root, arena=self._reader.board, explains=self._reader.with_private, **values
        )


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
        return dict(self._draft_pages(drafts)).get(path)

    @property
    def paths(self) -> list[str]:
        """Of every page but an arena's games."""
        return [*self._pages, *self.drafts]

    def pages(self, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        yield from (
            (path, self._pages[path]("../" * path.count("/"))) for path in paths if path in self._pages
        )
        yield from self._draft_pages([self.drafts[path] for path in paths if path not in self._pages])

    def game_pages(self) -> Iterator[tuple[str, str]]:
        for voters in self._arenas:
            yield from self._arena(voters).pages()

    def _add_board(self, reader: BoardReader) -> None:
        self._add_tab(FIRST_PAGE, "Leaderboard", partial(self._leaderboard, reader))
        has_costs = any(card.spend and card.spend.drafts for card in reader.board.writers)
        for name in (
            "tasks",
            "metrics",
            *["cost"] * has_costs,
            *["effort"] * bool(efforts(reader.board)),
            "checks",
            "method",
        ):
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
            return render(template, self._frame(root), tab=self._arenas[voters], **values)

        reader = ArenaReader(self._records, voters, with_private=self._with_private)
        return ArenaPages(reader, render_page, live=self._live)

    def _arena_board(self, voters: Voters, root: str, tab: str) -> str:
        return self._arena(voters).board_page(root)

    def _leaderboard(self, reader: BoardReader, root: str, tab: str) -> str:
        return self._render("board.html", root, tab=tab, stale=reader.stale())

    def _history(self, reader: BoardReader, root: str, tab: str) -> str:
        history = read_history(self._records, reader.stored.number, reader.settings)
        return self._render("history.html", root, tab=tab, history=history)

    def _writer(self, reader: BoardReader, name: str, root: str) -> str:
        ranked = list(reader.rows)
        place = ranked.index(name) if name in reader.rows else None
        nearest = [] if place is None else ranked[max(0, place - _NEAREST) : place + _NEAREST + 1]
        return self._render("writer.html", root, card=reader.writers[name], nearest=nearest)

    def _task(self, reader: BoardReader, name: str, root: str) -> str:
        return self._render("task.html", root, name=name, texts=reader.task_texts(name))

    def _draft_pages(self, drafts: Sequence[DraftId]) -> Iterator[tuple[str, str]]:
        for draft, card in self._reader.scorecards(drafts) if self._reader else ():
            yield draft_path(draft), self._render("draft.html", "../", draft=draft, card=card)

    def _render(self, template: str, root: str, **values: object) -> str:
        reader = self._reader
        board = {"reader": reader, "board": reader.board, "version": reader.version} if reader else {}
        is_old = self._live and reader is not None and reader.stored.number != board_number(self._records)
        return render(template, self._frame(root), board, is_old=is_old, **values)

    def _frame(self, root: str) -> dict[str, object]:
        return frame(self.tabs, root, live=self._live) | {
            "canary": self._canary,
            "is_private": self._with_private,
        }

    @cached_property
    def _canary(self) -> str:
        with self._records.reading() as database:
            return canary(database)


def _tasks(trace: ArenaTrace) -> list[str]:
    return sorted({game.task for game in trace.games})

"""An arena's board, each writer's games, and the verdicts on each task."""

from collections.abc import Callable, Iterator

from draftjury.api.pages_arena import ArenaReader
from draftjury.audit.arena_trace import ArenaTrace
from draftjury.web.addresses import games_path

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
        return self._page("arena.html", root, notice=self._reader.notice, is_linked=bool(self._writers))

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
                # People's votes have no quotes to fetch.
                found = self._reader.trace(writer, task) if voters == "models" else trace
                yield path, self._page("arena_task.html", "../", trace=found, task=task)

    def _page(self, template: str, root: str, **values: object) -> str:
        return self._render(
            template, root, arena=self._reader.board, explains=self._reader.with_private, **values
        )


def _tasks(trace: ArenaTrace) -> list[str]:
    return sorted({game.task for game in trace.games})

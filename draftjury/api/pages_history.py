"""The versions and boards that led up to one board."""

from dataclasses import dataclass

from draftjury.api.records import Records
from draftjury.api.results import VersionSummary
from draftjury.audit.movement import Move, moves
from draftjury.scoring.board import Board
from draftjury.scoring.history import board_entries, board_row, read_board


@dataclass(frozen=True)
class Era:
    version: VersionSummary
    boards: tuple[Board, ...]
    moves: tuple[Move, ...]
    """From the last board before this version to its first."""


def read_history(records: Records, last_board: int) -> list[Era]:
    """Oldest first."""
    eras, before = [], None
    versions = records.versions()
    with records.reading() as database:
        last_version = board_row(database, number=last_board).version
        for version in (each for each in versions if each.number <= last_version):
            numbers = [number for number in version.boards if number <= last_board]
            boards = [read_board(database, board_row(database, number=number)) for number in numbers]
            moved: list[Move] = []
            if before and boards:
                old, new = (board_entries(database, each.number) for each in (before, boards[0]))
                moved = moves(before, old, boards[0], new)
            eras.append(Era(version, tuple(each.board for each in boards), tuple(moved)))
            before = boards[-1] if boards else before
    return eras

"""The house range, and pieces with their revisions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from draftjury.views.blocks import BLANK, NOTHING, Heading, View, paragraph, paragraphs, table
from draftjury.wording import counted, number, signed

if TYPE_CHECKING:
    from draftjury.editing.house_range import HouseRange
    from draftjury.editing.pieces import Piece, PieceSummary


def house_view(house: "HouseRange") -> View:
    scripts = counted(len(house.scripts), "published script")
    yield paragraph((f"The house range is {house.low:.1f} to {house.high:.1f}", "bold"), f", from {scripts}.")
    yield BLANK
    yield table(
        "House range",
        house.metrics.items(),
        {
            "Metric": lambda each: each[0],
            ">Low": lambda each: number(each[1].low),
            ">High": lambda each: number(each[1].high),
        },
    )
    yield BLANK
    yield table(
        "Published scripts",
        sorted(house.scripts, key=lambda script: -script.score),
        {"Script": lambda script: script.name, ">Score": lambda script: number(script.score)},
    )
    yield BLANK
    yield from paragraphs([*(f"Left out {name}: {why}" for name, why in house.skipped.items()), *house.notes])


def scored_when(scored_at: str) -> str:
    return f"{scored_at[:16].replace('T', ' ')} UTC"


def pieces_view(pieces: Sequence["PieceSummary"]) -> View:
    if not pieces:
        yield paragraph("There are no pieces yet. `draftjury score FILE` starts one.")
        return
    yield table(
        "Pieces",
        pieces,
        {
            "Piece": lambda piece: piece.name,
            ">Revisions": lambda piece: f"{piece.revisions:,}",
            ">Score": lambda piece: number(piece.score),
            ">House": lambda piece: piece.standing or NOTHING,
            "Last scored": lambda piece: scored_when(piece.scored_at),
        },
    )


def piece_view(piece: "Piece") -> View:
    yield paragraph((piece.name, "bold"))
    yield table(
        "Revisions",
        piece.revisions,
        {
            ">Revision": lambda each: str(each.revision),
            ">Score": lambda each: number(each.score),
            ">Change": lambda each: signed(each.change.change if each.change else None),
            ">Verdict": lambda each: each.change.verdict if each.change else NOTHING,
            ">House": lambda each: each.standing or NOTHING,
            ">Findings": lambda each: f"{each.findings:,}",
            "Scored": lambda each: scored_when(each.scored_at),
            "File": lambda each: each.name,
        },
    )
    for each in piece.revisions:
        if each.not_compared:
            yield BLANK
            yield paragraph(
                f"Revisions {each.revision - 1} and {each.revision} do not compare. {each.not_compared}"
            )
        if each.fixed:
            yield Heading(f"Revision {each.revision} fixed {counted(len(each.fixed), 'finding')}")
        for finding in each.fixed:
            quote = f"  “{' '.join(finding.passage.text.split())}”" if finding.passage else ""
            yield paragraph((f"{finding.metric}. ", "cyan"), finding.problem, (quote, "yellow"), indent=2)

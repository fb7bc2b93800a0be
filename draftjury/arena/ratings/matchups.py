"""The record of each pair of writers, and whether it shows a clear winner."""

from collections.abc import Sequence

import numpy as np

from draftjury.arena.ratings.board import ArenaRow, HeadToHead
from draftjury.arena.ratings.clusters import choose
from draftjury.arena.ratings.games import Games, joint, numbered
from draftjury.datasets.vote_table import NEITHER, TIE, A, B
from draftjury.elo.arena_settings import ArenaSettings
from draftjury.elo.cells import Floats
from draftjury.elo.head_to_head import holm, sign_test, wilson

WRITERS_COMPARED = 200


def head_to_head(
    games: Games, names: Sequence[str], rows: Sequence[ArenaRow], settings: ArenaSettings
) -> tuple[str, tuple[HeadToHead, ...]]:
    """What the tests count, and the records among the highest writers.

    Three judges who agree on one task are one piece of evidence, so each cluster counts once, for its leader.
    """
    clusters = choose(games, settings)
    kind = min(clusters.counts, key=clusters.counts.__getitem__)
    order = {row.writer: place for place, row in enumerate(rows[:WRITERS_COMPARED])}
    place = np.array([order.get(name, -1) for name in names])
    kept = (place[games.first] >= 0) & (place[games.second] >= 0)
    first, second, outcome = place[games.first[kept]], place[games.second[kept]], games.outcome[kept]
    outcome = np.where((first > second) & (outcome <= B), B - outcome, outcome)
    higher, lower = np.minimum(first, second), np.maximum(first, second)
    pair = numbered(joint(higher, lower))
    sample = np.empty(pair.max(initial=-1) + 1, np.intp)
    sample[pair] = np.arange(len(pair))  # Any one game of each pair.
    record = np.bincount(4 * pair + outcome, minlength=4 * len(sample)).reshape(-1, 4)

    _, starts, unit = np.unique(
        joint(pair, clusters.units[kind][kept]), return_index=True, return_inverse=True
    )
    margin = np.bincount(unit, (outcome == A).astype(int) - (outcome == B))
    leads, trails = (
        np.bincount(pair[starts][side], minlength=len(sample)) for side in (margin > 0, margin < 0)
    )
    rate = (record[:, A] + record[:, TIE] / 2) / record.sum(axis=1)
    low, high = wilson(rate, np.bincount(pair[starts]), settings.confidence)
    p = sign_test(leads, trails)
    adjusted = holm(p)

    def verdicts(values: Floats) -> list[str]:
        clear = np.where(leads > trails, "a", "b")
        return list(np.where(values < 1 - settings.confidence, clear, "no_clear_winner").tolist())

    columns = {
        "a": [rows[at].writer for at in higher[sample]],
        "b": [rows[at].writer for at in lower[sample]],
        "wins": record[:, A].tolist(),
        "losses": record[:, B].tolist(),
        "ties": record[:, TIE].tolist(),
        "neither": record[:, NEITHER].tolist(),
        "win_rate": rate.tolist(),
        "low": low.round(6).tolist(),
        "high": high.round(6).tolist(),
        "leads": leads.tolist(),
        "trails": trails.tolist(),
        "p": _rounded(p),
        "p_holm": _rounded(adjusted),
        "verdict": verdicts(p),
        "verdict_holm": verdicts(adjusted),
    }
    records = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return kind, tuple(map(HeadToHead.model_validate, records))


def _rounded(p_values: Floats) -> list[float]:
    """To six figures. Exact p-values often end in a 5 just there, so a nudge settles which way they round."""
    return [float(f"{p * (1 + 1e-9):.6g}") for p in p_values.tolist()]

"""The compiled Bradley-Terry solver: Newton's method, with conjugate gradients over the pairs that met.

It only adds, multiplies and divides, in a fixed order, so every machine gives the same bits. A linear algebra
library would not: its sums depend on the processor and on the number of threads.
"""

import numpy as np
from numpy.typing import NDArray

from draftjury.elo.cells import Floats, Integers
from draftjury.elo.compiling import compiled

Writers = NDArray[np.uint16]

MAX_STEPS = 500
_LONGEST_STEP = 1.0  # In log-odds. A full step can overshoot where the likelihood is flat.
_RESIDUAL = 1e-5  # Of each step's squared residual. The next step mends what is left.


@compiled
def solve(
    first: Writers,
    second: Writers,
    won: Floats,
    lost: Floats,
    ridge: float,
    tolerance: float,
    strengths: Floats,
) -> bool:
    """Move `strengths` to the most likely ones, and say whether they got there."""
    size = len(strengths)
    curvature, gradient, diagonal = np.empty(len(won)), np.empty(size), np.empty(size)
    for _ in range(MAX_STEPS):
        for writer in range(size):
            chance = 1 / (1 + strengths[writer])
            gradient[writer] = ridge * (2 * chance - 1)
            diagonal[writer] = 2 * ridge * chance * chance * strengths[writer]
        anchor = diagonal.copy()
        for pair in range(len(won)):
            i, j = first[pair], second[pair]
            scale = 1 / (strengths[i] + strengths[j])
            ahead, behind = strengths[i] * scale, strengths[j] * scale
            surprise = won[pair] * behind - lost[pair] * ahead
            curvature[pair] = bend = (won[pair] + lost[pair]) * ahead * behind
            gradient[i] += surprise
            gradient[j] -= surprise
            diagonal[i] += bend
            diagonal[j] += bend
        step = _direction(first, second, curvature, anchor, diagonal, gradient, ridge == 0)
        longest = 0.0
        for writer in range(size):
            if not np.isfinite(step[writer]):
                return False
            longest = max(longest, abs(step[writer]))
        for writer in range(size):
            move = step[writer] / max(1.0, longest / _LONGEST_STEP)
            even = 1 + move * move / 12
            strengths[writer] *= (even + move / 2) / (even - move / 2)  # Close to exp(move).
        if longest < tolerance:
            return True
    return False


@compiled
def _direction(
    first: Writers,
    second: Writers,
    curvature: Floats,
    anchor: Floats,
    diagonal: Floats,
    left: Floats,
    free: bool,
) -> Floats:
    """Newton's step. `left` starts as the gradient; `free` means that only differences are fixed."""
    size = len(left)
    step, search, image = np.zeros(size), np.zeros(size), np.empty(size)
    start = before = 0.0
    for turn in range(2 * size):
        # Rounding leaves a part of the gradient that no step can remove.
        drift = left.sum() / diagonal.sum() if free else 0.0
        residual = 0.0
        for writer in range(size):
            left[writer] -= drift * diagonal[writer]
            residual += left[writer] * left[writer] / diagonal[writer]
        if turn == 0:
            start = before = residual
        if residual <= _RESIDUAL * start or residual < 1e-40:
            break
        for writer in range(size):
            search[writer] = left[writer] / diagonal[writer] + search[writer] * (residual / before)
            image[writer] = anchor[writer] * search[writer]
        for pair in range(len(curvature)):
            i, j = first[pair], second[pair]
            pull = curvature[pair] * (search[i] - search[j])
            image[i] += pull
            image[j] -= pull
        bend = 0.0
        for writer in range(size):
            bend += search[writer] * image[writer]
        for writer in range(size):
            step[writer] += residual / bend * search[writer]
            left[writer] -= residual / bend * image[writer]
        before = residual
    return step


@compiled
def tally(
    ends: Integers, kinds: NDArray[np.uint16], copies: Integers, prior: float, won: Floats, lost: Floats
) -> None:
    """Each pair's wins and losses with `copies` of each batch. A pair's games stop at its entry of `ends`.

    A game's kind is three times its batch, plus the first writer's score in half points.
    """
    # Both writers' half points share one number, so that a game costs one look-up and one addition.
    worth = np.empty(3 * len(copies), np.int64)
    for batch in range(len(copies)):
        for halves in range(3):
            worth[3 * batch + halves] = copies[batch] * ((halves << 32) + 2 - halves)
    start = 0
    for pair in range(len(ends)):
        total = 0
        for game in range(np.uint64(start), np.uint64(ends[pair])):
            total += worth[kinds[game]]
        won[pair], lost[pair] = prior + (total >> 32) / 2, prior + (total & 0xFFFFFFFF) / 2
        start = ends[pair]

"""Seeded randomness that stays the same in every release.

NumPy promises a fixed stream only for a bit generator's raw output, and not for `Generator`'s methods.
"""

from enum import IntEnum

import numpy as np

from draftjury.elo.cells import Integers


class Purpose(IntEnum):
    ORDERS = 0
    DRAFTS = 1
    TASKS = 2
    JITTER = 3


def stream(seed: int, purpose: Purpose, index: int = 0) -> np.random.PCG64:
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(int(purpose), index)))


def below(bits: np.random.PCG64, limits: Integers | int, shape: tuple[int, ...]) -> Integers:
    """Uniform whole numbers from 0 up to each limit, which is excluded."""
    return (bits.random_raw(shape) >> np.uint64(1)).view(np.int64) % limits


def game_order(seed: int, order: int, games: int) -> Integers:
    """Shuffle the games by sorting random keys whose low bits hold each game's number."""
    low_bits = np.uint64(2 ** games.bit_length() - 1)
    keys = stream(seed, Purpose.ORDERS, order).random_raw(games)
    keys &= ~low_bits
    keys |= np.arange(games, dtype=np.uint32)
    keys.sort()
    keys &= low_bits
    return keys.view(np.int64)

"""Compiling a loop, with no fast-math: every step rounds as IEEE 754 says."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Loop = TypeVar("Loop", bound=Callable[..., object])


def compiled(loop: Loop) -> Loop:
    try:
        return cast(Loop, numba.njit(nogil=True, error_model="numpy", cache=True)(loop))
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return cast(Loop, numba.njit(nogil=True, error_model="numpy")(loop))

"""Keeps the garbage collector off the SDKs' classes, which are most of a run's objects and never garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 700


@contextmanager
def uncollected() -> Iterator[None]:
    """For an SDK's import, a fifth of whose time would go to collections that find nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def set_aside() -> Iterator[None]:
    """Exempt all that exists now from collection.

    A finished request is held by a cycle, prompt and all, until a full collection. Python spaces those by
    the number of objects that it must visit, so with the SDKs among them hundreds of prompts would pile up.
    """
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.collect()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()

import signal

import pytest

from tests.providers.loopback import Loopback


@pytest.fixture
def server():
    with Loopback() as running:
        yield running


@pytest.fixture
def press_ctrl_c():
    """A shell starts its background jobs deaf to the signal, so the usual handler is put in place."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)

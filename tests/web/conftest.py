import os
import shutil

import pytest

from tests.web.kit import Visit, serving


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright holds this thread's event loop, which other tests need."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("DRAFTJURY_TEST_ALL") else pytest.skip
        give_up("Chromium is not installed; `make test-all` installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Opens a page in a browser profile of its own. The test fails on a script's error or a refused load."""
    visits = []

    def open_page(address, **options):
        visits.append(Visit(browser, address, **options))
        return visits[-1].page

    yield open_page
    for each in visits:
        each.page.context.close()
    assert [fault for each in visits for fault in each.faults] == []


@pytest.fixture
def app(desk):
    with serving(desk.project) as server:
        yield server

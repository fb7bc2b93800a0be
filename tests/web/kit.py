"""The app on a loopback port, a watched browser page, and ways to read pages without one."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import httpx2
from bs4 import BeautifulSoup

from draftjury.web.app import Server

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script></textarea>{{7*7}}&amp;'


@dataclass
class Served:
    url: str
    link: str
    token: str
    editor: httpx2.Client
    stranger: httpx2.Client


@contextmanager
def serving(project, **options):
    server = Server(project, port=0, **options)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    url, token = server.access.origins[-2], server.access.token
    settings = {"base_url": url, "trust_env": False, "timeout": 60, "verify": False}
    try:
        with (
            httpx2.Client(headers={"Authorization": f"Bearer {token}"}, **settings) as editor,
            httpx2.Client(headers={"Origin": url}, **settings) as stranger,
        ):
            yield Served(url, server.access.link, token, editor, stranger)
    finally:
        server.stop()
        thread.join()


class Visit:
    def __init__(self, browser, address, **options):
        self.faults = []
        self.page = page = browser.new_context(**options).new_page()
        page.set_default_timeout(60_000)
        home = urlsplit(address)[:2]
        page.on("request", lambda sent: urlsplit(sent.url)[:2] == home or self.faults.append(sent.url))
        page.on("requestfailed", lambda sent: sent.url.startswith("file:") and self.faults.append(sent.url))
        page.on("pageerror", self.faults.append)
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Content Security" in said.text and self.faults.append(said.text))
        page.goto(address)


def tab_to(page, target):
    """Press Tab until the focus is on `target`."""
    element = target.element_handle()
    for _ in range(80):
        if element.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {target}")


def press(page, target):
    tab_to(page, target)
    page.keyboard.press("Enter")


def follow(page, target):
    with page.expect_navigation():
        press(page, target)
    # A packed page is not ready when it has loaded.
    page.locator("body:not([data-packed])").wait_for()


def soup(html):
    return BeautifulSoup(html, "html.parser")


def rows(table):
    return [
        [" ".join(cell.text.split()) for cell in row.select("th, td")] for row in table.select("tbody tr")
    ]


def crawl(first_page):
    """Every page that links lead to, by its path. A link to a missing file or place fails."""
    pages, waiting, places = {}, [first_page], set()
    while waiting:
        path = waiting.pop()
        if path in pages:
            continue
        pages[path] = soup(path.read_text("utf-8"))
        for element in pages[path].select("[href], [src]"):
            address = urlsplit(element.get("href") or element["src"])
            assert address.scheme in ("", "data")
            assert not address.netloc
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            assert address.scheme or target.is_file(), (path, address)
            if element.name == "a":
                waiting.append(target)
                places |= {(target, address.fragment)} if address.fragment else set()
    assert [(path, name) for path, name in places if not pages[path].find(id=name)] == []
    return pages


def everything_in(folder):
    return "".join(path.read_text("utf-8") for path in folder.rglob("*") if path.is_file())

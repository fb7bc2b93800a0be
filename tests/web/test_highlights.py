from itertools import accumulate, pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import draftjury
from draftjury.scoring.scorecard import passage
from draftjury.web.evidence import marked_text
from draftjury.web.rendering import Axis
from tests.web.kit import soup

PIECES = [
    "tide ",
    "<b>",
    "&amp;",
    '"',
    "👨‍👩‍👧",
    "🇫🇷",
    "👍🏽",
    "e\u0301",
    "שָׁלוֹם",
    "مرحبا",
    "\u202e",
    "日",
    "\n",
    "[CUT] ",
]


@pytest.fixture(scope="module")
def card():
    return draftjury.score(
        "[VISUAL: a beach]\n\nHave you ever wondered why the tide comes in?", brief="Tides."
    )


def quoting(card, text, spans):
    name, metric = next(iter(card.metrics.items()))
    quotes = tuple(passage(text, *span) for span in spans)
    judge = metric.judges["embedded"].model_copy(update={"quotes": quotes})
    metrics = {name: metric.model_copy(update={"judges": {'"><i>': judge}})}
    return card.model_copy(update={"text": text, "metrics": metrics, "slop": (), "advice": ()})


@given(st.lists(st.sampled_from(PIECES), min_size=2, max_size=12).map("".join), st.data())
def test_each_quote_is_marked_in_place_in_whole_letters(card, text, data):
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = data.draw(st.lists(span, max_size=5))
    marked = soup(f"<pre>{marked_text(quoting(card, text, spans))}</pre>").pre
    assert marked.text == text
    assert {element.name for element in marked.find_all()} <= {"mark", "span"}
    edges = [0, *accumulate(len(node.text) for node in marked.children)]
    for start, end in spans:
        letters = [
            each[0] for each in regex.finditer(r"\X", text) if each.end() > start and each.start() < end
        ]
        runs = zip(marked.children, pairwise(edges), strict=True)
        touched = [
            node.text for node, (low, high) in runs if node.name == "mark" and low < end and start < high
        ]
        assert "".join(touched) == "".join(letters)


def test_stock_phrases_and_cues_are_told_apart(card):
    marked = soup(marked_text(card))
    assert "".join(mark.text for mark in marked.select(".slop")) == "Have you ever wondered"
    assert marked.select_one(".unspoken").text.strip() == "[VISUAL: a beach]"


def test_an_axis_places_figures_and_round_ticks():
    scale = Axis.around([1320, None, 1720], least=100)
    assert (scale.at(1420), list(scale.ticks)) == ("25.00%", [1400, 1500, 1600, 1700])
    assert Axis.around([1500], least=100) == Axis(1450, 1550)

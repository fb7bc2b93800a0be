import pytest

from draftjury.datasets.model import Task
from draftjury.metrics.measurements import WordRange, length_score, word_range

REFERENCE = "# Title\n\n[VISUAL: a door]\n\n" + "The door is shut. " * 25


@pytest.mark.parametrize(
    ("settings", "ends"),
    [
        ({}, (90, 110)),
        ({"target_words": 200}, (180, 220)),
        ({"min_words": 50, "max_words": 70, "target_words": 60}, (50, 70)),
        ({"min_words": 300}, (300, None)),
        ({"max_words": 60}, (None, 60)),
        ({"target_words": 200, "min_words": 150}, (150, 220)),
        ({"target_words": 200, "max_words": 200}, (180, 200)),
    ],
)
def test_the_range(settings, ends):
    found = word_range(Task(id="t", brief="b", reference=REFERENCE, **settings))
    assert (found.low, found.high) == ends


@pytest.mark.parametrize("reference", [None, "[VISUAL: a door]"])
def test_nothing_to_go_by_gives_no_range(reference):
    assert word_range(Task(id="t", brief="b", reference=reference)) is None


@pytest.mark.parametrize(
    ("words", "score"),
    [(0, 0), (50, 0), (75, 50), (99, 98), (100, 100), (200, 100), (201, 99), (250, 50), (300, 0), (900, 0)],
)
def test_the_score_falls_to_zero_at_half_beyond_the_range(words, score):
    assert length_score(words, WordRange(low=100, high=200)) == pytest.approx(score)


def test_an_open_end_costs_nothing():
    assert length_score(9000, WordRange(low=100)) == length_score(1, WordRange(high=100)) == 100


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [(139.5, 170.5, "140-170"), (1000, None, "at least 1,000"), (None, 60, "at most 60")],
)
def test_the_range_is_shown_in_whole_words(low, high, shown):
    assert str(WordRange(low=low, high=high)) == shown

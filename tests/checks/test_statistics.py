"""Alpha against a published table, the intervals against their stated rate, and HANNA's figures."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.people import hanna_drafts, hanna_kendall, trial
from draftjury.checks.human_scores import WriterDrafts, intervals, looks_random
from draftjury.checks.maths import alpha

# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def test_alpha_matches_krippendorffs_worked_example():
    rated = [(unit, float(mark)) for row in OBSERVERS for unit, mark in enumerate(row) if mark != "."]
    units, values = map(np.array, zip(*rated, strict=True))
    assert alpha(values, units) == pytest.approx(0.849, abs=0.0005)
    assert alpha(values, units, ordinal=True) == pytest.approx(0.815, abs=0.0005)


@given(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=4), min_size=1, max_size=8))
def test_alpha_is_its_definition(units):
    def distance(values):
        return sum((a - b) ** 2 for a, b in permutations(values, 2)) / (len(values) - 1)

    paired = [unit for unit in units if len(unit) > 1]
    pool = [value for unit in paired for value in unit]
    found = alpha(np.concatenate(units) * 1.0, np.repeat(np.arange(len(units)), list(map(len, units))))
    if len(paired) < 2 or len(set(pool)) < 2:
        assert found is None
    else:
        assert found == pytest.approx(1 - sum(map(distance, paired)) / distance(pool))


def population(likeness):
    """The panel is lenient, and likes each writer for reasons of its own."""
    rng = np.random.default_rng(3)
    writer, task = np.divmod(np.arange(800), 100)
    own = rng.normal(size=800)
    panel = (
        70
        + rng.normal(0, 10, 8)[writer]
        + 8 * (likeness * own + (1 - likeness**2) ** 0.5 * rng.normal(size=800))
    )
    return WriterDrafts(writer, task, panel, 3 + writer / 8 + own / 2)


@pytest.mark.parametrize(("likeness", "most"), [(0.9, 0.6), (0, 1), (-0.9, 1)])
def test_the_intervals_cover_and_a_panel_never_widens_them(likeness, most):
    covers, width, plain_covers, plain_width, refused = trial(population(likeness), 150)
    # The intervals also allow for drafts not yet written, so they hold the written ones' mean a little more.
    assert 0.935 <= covers <= 0.995
    assert 0.935 <= plain_covers <= 0.985
    assert width <= most * plain_width
    assert not refused


def test_each_task_counts_equally_however_many_drafts_it_has():
    human = np.array([1.0, 2, 1, 2, 1, 2, 5])
    found, _ = intervals(WriterDrafts(np.zeros(7, int), np.array([0] * 6 + [1]), human * 20, human), 0.95)
    assert found.centre == pytest.approx([(1.5 + 5) / 2])


def test_rating_only_the_best_drafts_is_no_random_sample():
    drafts = population(0.9)
    best = drafts.panel > np.repeat(np.quantile(drafts.panel.reshape(8, -1), 0.9, axis=1), 100)
    assert not looks_random(replace(drafts, human=np.where(best, drafts.human, np.nan)))


def test_hannas_kendall_figures(public_data, tmp_path):
    expected = {
        "Beluga-13B": (0.25, 0.63),
        "OrcaPlatypus": (0.24, 0.65),
        "Mistral-7B": (0.19, 0.49),
        "Llama-13B": (0.14, 0.66),
        "ChatGPT": (0.15, 0.35),
    }
    found = hanna_kendall(public_data / "hanna", tmp_path)
    for judge, (stories, writers) in expected.items():
        assert round(found[judge][0], 2) == stories
        # Two pairs of writers tie exactly, and splitting them by rounding error moves tau by up to 0.01.
        assert found[judge][1] == pytest.approx(writers, abs=0.01)


def test_a_tenth_of_hannas_ratings_covers_the_full_means(public_data):
    covers, width, _, plain_width, _ = trial(hanna_drafts(public_data / "hanna")["overall"], 200)
    assert 0.945 <= covers <= 0.975
    assert width < plain_width

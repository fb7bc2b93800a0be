from random import Random
from statistics import fmean

import pytest

from draftjury.text.speech import spoken
from tests.judges.embedded.demo_cases import TASKS, demo_case, demo_draft
from training import corpus, spoilers, trials

ALWAYS = {"words shuffled", "words shuffled in sentences", "sentences shuffled", "looped", "doubled"}
ALWAYS |= {"two sentences", "off topic", "keywords added", "word salad", "the brief", "the packet"}


def lost(contests):
    found = [contest for contest in contests if contest.spoiler in ALWAYS]
    assert {contest.spoiler for contest in found} == ALWAYS
    return [contest for contest in found if contest.real <= contest.spoiled]


@pytest.mark.parametrize("task", TASKS)
def test_a_demo_script_beats_its_spoiled_copies(task):
    case = demo_case(task, spoken(demo_draft(task)).text)
    stray = demo_draft(TASKS[TASKS.index(task) - 1])
    losses = lost(trials.contests(case, stray, Random(0)))
    assert [contest for contest in losses if contest.spoiler != "sentences shuffled"] == []


@pytest.mark.parametrize("task", TASKS)
def test_a_demo_script_beats_most_of_its_shuffles(task):
    """A dozen sentences are too few to beat every one."""
    text, random = spoken(demo_draft(task)).text, Random(0)
    real = trials.score(demo_case(task, text))
    shuffled = [trials.score(demo_case(task, spoilers.shuffle_sentences(text, random))) for _ in range(20)]
    assert sum(real > score for score in shuffled) >= 18


@pytest.mark.parametrize("task", TASKS)
def test_the_demo_s_writers_rank_as_they_were_written(task):
    careful, plain, *poor = (
        fmean(trials.score(demo_case(task, demo_draft(task, writer, number))) for number in (1, 2, 3))
        for writer in ("careful", "plain", "rambling", "hype")
    )
    assert careful > plain > max(poor)


def test_real_scripts_that_the_fit_never_saw_beat_their_spoiled_copies(public_data):
    scripts = corpus.scripts(public_data)
    unseen = [piece for piece in scripts if not piece.fitted and len(piece.text) < 4000]
    assert len(unseen) >= 4
    for piece in unseen:
        random = Random(piece.name)
        assert lost(trials.contests(*trials.staged(piece, scripts, random), random)) == []

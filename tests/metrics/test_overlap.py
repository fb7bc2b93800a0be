import pytest
from hypothesis import given
from hypothesis import strategies as st

from draftjury.datasets.model import Task
from draftjury.metrics.measure import measure
from draftjury.metrics.measurements import Measurements, word_range
from draftjury.metrics.overlap import RUN_WORDS

REFERENCE = "My secret opening. The onion can't run from a hungry animal, so it fights. My secret ending."


def copied(text, reference):
    return [text[span.start : span.end] for span in measure(text, reference).copied.spans]


def test_a_run_is_found_through_case_punctuation_and_cues():
    run = "the ONION can’t run\nfrom [VISUAL: a mouse] a hungry animal; so"
    text = f"Well, {run} sad."
    assert copied(text, REFERENCE) == [run]
    assert measure(text, REFERENCE).copied.share == pytest.approx(9 / 11)


def test_seven_shared_words_are_not_a_run():
    assert copied("The onion can't run from a hungry cook.", REFERENCE) == []


def test_a_shared_cue_is_not_copied_speech():
    cue = "[VISUAL: a very long and slow shot of an onion on a board]"
    assert copied(f"{cue}\n\nHello.", f"{cue}\n\nGoodbye.") == []


def test_a_whole_copy_has_a_share_of_one():
    text = "A well-known fact: it costs $3.50 in the U.S. and it's rising fast."
    assert measure(text, text).copied.share == 1


def test_text_without_spaces_is_compared_too():
    assert copied("他说天空是蓝色的因为空气散射阳光吧", "我们知道天空是蓝色的因为空气散射阳光。") == [
        "天空是蓝色的因为空气散射阳光"
    ]


def test_no_reference_and_no_speech():
    assert measure("Some words.", None).copied is None
    assert measure("", REFERENCE).copied.share == 0


def test_measurements_survive_storage_and_hold_nothing_of_the_reference():
    measured = measure("Let's dive in. The onion can't run from a hungry animal.", REFERENCE)
    stored = measured.model_dump_json()
    assert Measurements.model_validate_json(stored) == measured
    assert "onion" not in stored
    assert "secret" not in stored


few_words = st.lists(st.sampled_from(["to", "be"]), min_size=20, max_size=60)


@given(few_words, few_words)
def test_the_share_matches_a_plain_search(draft, reference):
    covered = {
        index
        for start in range(len(draft) - RUN_WORDS + 1)
        if " ".join(draft[start : start + RUN_WORDS]) in " ".join(reference)
        for index in range(start, start + RUN_WORDS)
    }
    assert measure(" ".join(draft), " ".join(reference)).copied.share == len(covered) / len(draft)


def test_the_house_s_own_phrases_are_neither_slop_nor_copying():
    sign_off = "Without further ado, thanks for watching and see you all next week."
    draft, reference = f"Ships sink. {sign_off}", f"Gulls fly. {sign_off}"
    plain, allowed = measure(draft, reference), measure(draft, reference, allowed_text=[sign_off])
    assert plain.slop.hits
    assert plain.copied.spans
    assert (allowed.slop.hits, allowed.copied.spans, allowed.spoken_words) == ((), (), plain.spoken_words)


def test_a_reference_with_no_spoken_words_sets_no_length_and_cannot_be_copied():
    assert word_range(Task(id="t", brief="Write.", reference="# Hashtag news")) is None
    assert measure("Hashtag news", "# Hashtag news").copied.share == 0

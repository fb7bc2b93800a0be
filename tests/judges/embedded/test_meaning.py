"""Those that need the real model run with `make test-meaning`."""

import os
from importlib.util import find_spec

import pytest

from draftjury.errors import InputError
from draftjury.judges.embedded import meaning
from draftjury.judges.embedded.claims import check_claims
from draftjury.judges.embedded.judge import EmbeddedJudge
from draftjury.text.speech import SPEECH_VERSION
from tests.judges.embedded.demo_cases import demo_case
from tests.judges.embedded.test_claims import REVERSED, SKY

with_model = pytest.mark.skipif(not os.environ.get("DRAFTJURY_MEANING"), reason="run `make test-meaning`")


def test_the_version_names_the_model_s_revision_and_the_speech_reader():
    by_words, by_meaning = EmbeddedJudge().version, EmbeddedJudge(meaning=True).version
    assert meaning.REVISION in by_meaning.removeprefix(by_words)
    assert f"speech {SPEECH_VERSION}" in by_words


@pytest.mark.skipif(find_spec("sentence_transformers") is not None, reason="the extra is installed")
def test_without_the_extra_the_error_says_how_to_install_it():
    with pytest.raises(InputError, match=r"pip install .*\[meaning\]"):
        check_claims(REVERSED, SKY, meaning=True)


@with_model
@pytest.mark.parametrize(
    ("sentence", "by_words", "by_meaning"),
    [
        ("The Moon has plenty of air.", "supported", "contradicted"),
        ("The heavens appear dark from the lunar surface, even in daytime.", "unsupported", "supported"),
        ("Lord Rayleigh liked the color violet.", "supported", "unsupported"),
    ],
)
def test_the_model_sees_what_words_cannot(sentence, by_words, by_meaning):
    verdicts = [check_claims(sentence, SKY, meaning=read)[0].verdict for read in (False, True)]
    assert verdicts == [by_words, by_meaning]


@with_model
def test_reversed_facts_lose_their_grounding_and_are_quoted():
    judge = EmbeddedJudge(meaning=True)
    true, false = (judge.answer(demo_case("blue-sky", draft))["grounding"] for draft in (None, REVERSED))
    assert false.raw < true.raw - 25
    assert {REVERSED[quote.start : quote.end][:14] for quote in false.quotes} >= {
        "Blue waves are",
        "Blue is scatte",
    }


@with_model
def test_a_sentence_that_restates_the_last_is_a_repeat_only_by_meaning():
    opening = "Sunlight holds every color. Air scatters blue light far more strongly than red light. "
    again = "Red light is scattered by the air much less than blue is."
    case = demo_case("blue-sky", opening + again)
    by_words, by_meaning = (EmbeddedJudge(meaning=read).answer(case)["coherence"] for read in (False, True))
    assert by_meaning.raw < by_words.raw - 10
    assert again in [case.draft[one.start : one.end] for one in by_meaning.quotes if "Repeats" in one.note]

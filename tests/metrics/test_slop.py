from itertools import pairwise
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from draftjury.metrics.measure import measure
from draftjury.metrics.slop import SLOP_LIST, PhraseFinder, slop_score
from draftjury.text.words import TOKEN, Sieve, tokenise
from tests.metrics.slop_figures import held_out, human_scripts, slops

LISTED = [(label, phrase) for label, phrases in SLOP_LIST["phrases"].items() for phrase in phrases]
STUFFED = (
    "In today's fast-paced world, let's dive into a game-changing idea. It's not just a tool, it's a "
    "revolution. Buckle up as we delve into a rich tapestry of cutting-edge technology. Here's the kicker: "
    "it's a testament to the human spirit. In conclusion, the possibilities are endless."
)


def found(text):
    return [text[hit.start : hit.end] for hit in measure(text, None).slop.hits]


@pytest.mark.parametrize(
    ("text", "hits"),
    [
        ("Now LET’S DIVE IN.", ["LET’S DIVE IN"]),
        ("It is a\r\n   testament\r\nto work.", ["a\r\n   testament\r\nto"]),
        ("A game-changer, a game changer.", ["game-changer", "game changer"]),
        ("It is a **game** changer.", ["game** changer"]),
        ("İİİ went 😀 to delve.", ["delve"]),
        ("It is not just a phone, but a friend.", ["not just a phone, but"]),
        ("It’s not luck—it’s skill.", ["It’s not luck—it’s"]),
        ("It's not luck - it's skill.", ["It's not luck - it's"]),
        ("Sleep isn't a luxury. It's a need.", ["isn't a luxury. It's"]),
        ("No fuss. No mess. Just soap.", ["No fuss. No mess. Just"]),
        ("We tried it. The result? Mud.", ["The result?"]),
        ("In conclusion, we left.", ["In conclusion"]),
    ],
)
def test_a_hit_spans_the_drafts_own_text(text, hits):
    assert found(text) == hits


@pytest.mark.parametrize(
    "text",
    [
        "The Bayeux Tapestry of 1077 is embroidery.",
        "Hone the cutting edge of the chisel.",
        "Sperm whales dive deeper than seals, and each deep dive lasts an hour.",
        "The lump was palpable.",
        "The valve sits in the heart of the patient.",
        "Add two and two. What is the answer?",
        "That is not just. But it is the law.",
        "Mr Delvecchio read the Old Testament to us.",
        "# Let's dive in\n\n[VISUAL: a rich tapestry]\n\nThe loom is old.",
    ],
)
def test_literal_and_unspoken_words_are_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "hits"),
    [
        ("A lasting testament to work.", ["A lasting testament to"]),
        ("We saw a king's testament to work.", ["a king's testament to"]),
        ("Testament to work, read a", []),
        ("He read the last testament to us.", []),
    ],
)
def test_a_phrase_that_is_known_by_its_ending_needs_its_opening(text, hits):
    assert found(text) == hits


def test_overlapping_phrases_count_once():
    assert found("It stands as a testament to work.") == ["stands as a testament"]


@pytest.mark.parametrize("choice", [0, -1])
def test_every_listed_phrase_can_match(choice):
    samples = {"^": "", "*": "cat", "*?": "cat", "...": "cat dog", "?": "?"}
    for label, phrase in LISTED:
        spelled_out = phrase
        for name, words in SLOP_LIST["shorthand"].items():
            spelled_out = spelled_out.replace(f"${name}", words)
        slots = [samples.get(slot, slot.rstrip("?").split("|")[choice]) for slot in spelled_out.split()]
        tokens = tokenise(" ".join(slots).replace("_", " "))
        finder = PhraseFinder({label: [phrase]}, SLOP_LIST["shorthand"])
        assert [hit["label"] for hit in finder.find(tokens)] == [label], phrase


@given(st.lists(st.sampled_from([*STUFFED.split(), "\n", "İ", "—", "[cue]"]), max_size=60).map(" ".join))
def test_hits_are_in_order_and_apart(text):
    hits = measure(f"The start of it. {text} Delve.", None).slop.hits
    assert hits
    assert all(one.start < one.end <= other.start for one, other in pairwise(hits))


@given(st.text("ab'’_- .,\n9éİ字\0") | st.text())
def test_tokens_are_the_matches_of_their_pattern(text):
    tokens = tokenise(text)
    expected = [token.span() for token in TOKEN.finditer(tokens.text)]
    assert list(zip(tokens.starts, tokens.ends, strict=True)) == expected


@given(st.lists(st.sampled_from(["a", "ab", "ba", "don’t", "1,5", "字", "É"]), min_size=3), st.integers(1, 3))
def test_a_sieve_finds_a_run_whatever_stands_around_its_words(words, length):
    sieve = Sieve(tokenise(" ".join(words[-length:])).sums(length), length)
    assert len(words) - length in sieve.places(tokenise("(" + ";\n- ".join(words).upper() + "!"))


def test_the_rate_is_per_thousand_spoken_words():
    slop = measure("[VISUAL: a long look at a spade]\n\nWe delve. " + "The soil is wet. " * 62, None).slop
    assert slop.rate == 4


@pytest.mark.parametrize(("hits", "words", "score"), [(0, 5, 100), (2, 250, 50), (5, 375, 25), (1, 3, 74.9)])
def test_known_scores(hits, words, score):
    assert slop_score(hits, words) == pytest.approx(score, abs=0.05)


def test_a_stuffed_script_scores_near_zero():
    assert measure(STUFFED, None).slop.score < 2


@pytest.mark.parametrize(
    "text", ["", "[VISUAL: a door]", "El perro de la casa es muy grande y come en el jardín con los niños."]
)
def test_no_english_speech_gives_no_slop_score(text):
    assert measure(text, None).slop is None


@pytest.mark.parametrize(
    "unit", ["it's not a ", "not just" + " " * 5000, "no x, ", "a'", "is not a b" + "," * 5000]
)
def test_unfinished_patterns_find_nothing_however_often_they_repeat(unit):
    finder = PhraseFinder({"x": ["no|not|a * ... , just|but a"]}, {})
    assert list(finder.find(tokenise(unit * (100_000 // len(unit))))) == []


def test_human_scripts_score_well(public_data):
    scores = [slop.score for slop in slops(human_scripts(public_data))]
    assert len(scores) == 20
    assert min(scores) > 85


def test_model_stories_score_well_below_human_ones_on_the_same_prompts(public_data):
    human, model = (
        mean(slop.score for slop in slops(held_out(public_data / "hanna" / name)))
        for name in ("drafts.jsonl", "unrated-drafts.jsonl")
    )
    assert human > 90
    assert model < 70

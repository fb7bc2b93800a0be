from pathlib import Path

import pytest

from draftjury.judges.embedded.claims import check_claims, figures_in
from draftjury.judges.embedded.prose import term_of
from tests.judges.embedded.demo_cases import TASKS, demo_case, demo_draft, demo_text
from training import trials
from training.corpus import case_of

SKY = demo_text("tasks", "blue-sky", "research.md")
REVERSED = Path(__file__).with_name("facts-reversed.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("sentence", "note", "source"),
    [
        ("Rayleigh published the mathematics in 1971.", '"1971" where the packet has "1871"', "The effect"),
        ("Blue light has a wavelength of about 700 nanometers.", '"700" where the packet has "450"', "Blue"),
        ("At sunset, sunlight crosses much less air.", '"less" where the packet has "more"', "At sunset"),
        ("Scattered blue light never reaches our eyes.", '"not reaches"', "Scattered"),
        ("The sky's color is a reflection of the ocean.", '"not reflection"', "The sky's"),
        (
            "Sunlight contains less blue than violet.",
            '"blue" and "violet" seem to be swapped',
            "The sky does",
        ),
        ("Blue waves are long, and red waves are short.", '"long" and "short" seem to be swapped', "They"),
    ],
)
def test_a_reversed_fact_differs_from_its_passage(sentence, note, source):
    (claim,) = check_claims(sentence, SKY)
    assert (claim.verdict, claim.text) == ("contradicted", sentence)
    assert note in claim.note
    assert claim.source.startswith(source)


@pytest.mark.parametrize(
    "sentence",
    [
        "Sunlight contains more blue than violet.",
        "Red waves are long, and blue waves are short.",
        "The sky isn't a reflection of the ocean.",
        "Blue is scattered nearly 6 times as much as deep red.",
    ],
)
def test_the_same_fact_in_other_words_is_found_and_no_more_is_claimed(sentence):
    (claim,) = check_claims(sentence, SKY)
    assert claim.verdict == "supported"
    assert "Meaning was not checked" in claim.note


@pytest.mark.parametrize("task", TASKS)
def test_no_true_draft_is_contradicted(task):
    drafts = [demo_draft(task, writer, number) for writer in ("careful", "plain") for number in (1, 2, 3)]
    claims = [claim for draft in drafts for claim in check_claims(draft, demo_case(task).research)]
    assert len(claims) > 40
    assert [claim.text for claim in claims if claim.verdict == "contradicted"] == []


def test_reversed_facts_score_clearly_lower_and_are_named():
    true, false = demo_case("blue-sky"), demo_case("blue-sky", REVERSED)
    assert trials.score(false) < trials.score(true) - 5
    differing = [claim for claim in check_claims(REVERSED, SKY) if claim.verdict == "contradicted"]
    assert [REVERSED[claim.start : claim.end] for claim in differing] == [
        "Blue waves are long, and red waves are short.",
        "Blue is scattered nearly sixty times as much as deep red.",
    ]


def test_questions_remarks_and_cues_are_not_claims():
    draft = "[VISUAL: 900 kites]\n\nWhere does it come from? I love this part. Subscribe for weekly puzzles."
    assert check_claims(draft, SKY) == ()


def test_an_invented_fact_is_not_found():
    (claim,) = check_claims("Octopuses taste with their suckers.", SKY)
    assert (claim.verdict, claim.source) == ("unsupported", None)


def test_the_house_s_names_and_the_brief_s_figures_are_not_missing():
    draft = "This is Tris Vale, back with episode 12. Blue light reaches Vale from the sky in 45 ways."
    assert [claim.verdict for claim in check_claims(draft, SKY)] == ["unsupported"] * 2
    claims = check_claims(draft, SKY, brief="45 ways", allowed_text=["This is Tris Vale, back with episode"])
    assert [(claim.verdict, claim.text[:4]) for claim in claims] == [("supported", "Blue")]


def test_figures_are_read_by_value():
    text = "One of sixty-nine mills ground 2 million sacks, or 1,500 a day: 40% of two hundred and five."
    assert figures_in(text) == {69, 2e6, 1500, 40, 205}


def test_only_the_forms_of_one_word_are_one_term():
    assert len({*map(term_of, ["internet", "internal", "international"])}) == 3
    assert len({*map(term_of, ["scatter", "scatters", "scattered", "scattering"])}) == 1


TRAM = {
    "The line runs for 14 kilometres and has 22 stops.": "The line runs for 22 kilometres and has 14 stops.",
    "The depot employs 240 drivers and 85 mechanics.": "The depot employs 240 mechanics.",
    "The government paid 70% and the city paid 30%.": "The city paid 70%.",
    "Construction finished £60 million over budget.": "Construction finished £60 million under budget.",
    "The council approved the tram plan.": "The council rejected the tram plan.",
    "The platforms are safe for children.": "The platforms are unsafe for children.",
}


@pytest.mark.parametrize(("true", "false"), TRAM.items())
def test_a_figure_on_the_wrong_thing_or_an_opposite_differs(true, false):
    verdicts = [claim.verdict for claim in check_claims(f"{true} {false}", "\n".join(TRAM))]
    assert verdicts == ["supported", "contradicted"]


def test_a_draft_in_the_packet_s_words_gains_nothing_by_falsifying_them():
    packet = "\n".join([*TRAM, SKY])
    true, false = (
        trials.score(case_of(" ".join(side), "The tram", packet)) for side in (TRAM, TRAM.values())
    )
    assert false < true - 5


def test_an_invented_quotation_is_a_claim_though_it_says_we():
    quoted = 'A pilot said, "We never trusted the weather charts over the desert."'
    assert [claim.verdict for claim in check_claims(quoted, SKY)] == ["unsupported"]
    assert check_claims("As I said, we never trusted the weather charts over the desert.", SKY) == ()


@pytest.mark.parametrize(
    ("packet", "draft", "verdict"),
    [
        ("The firm lost 5 million dollars.", "The firm lost a billion dollars.", "contradicted"),
        ("The town has a million residents.", "The town has 1,000,000 residents.", "supported"),
        ("The town has 1,500,000 residents.", "The town has 1.5 million residents.", "supported"),
        (
            "The town has 2.5 million residents.",
            "The town has two point five million residents.",
            "supported",
        ),
        ("The town has 500,000 residents.", "The town has half a million residents.", "supported"),
        ("The town has 20 000 residents.", "The town has 20,000 residents.", "supported"),
        ("The ship carried 150 sailors.", "The ship carried a hundred and fifty sailors.", "supported"),
        ("The firm raised $5B from investors.", "The firm raised $5 billion from investors.", "supported"),
        ("The bridge cost $3-5 million to build.", "The bridge cost $3 million to $5 million.", "supported"),
        ("The war lasted 1914-18 in Europe.", "The war lasted from 1914 to 1918 in Europe.", "supported"),
        ("In 2005 12 ships sank off Spain.", "In 2005, twelve ships sank off Spain.", "supported"),
        ("Columbus reached the Bahamas in 1492.", "Columbus reached the Bahamas in 1500.", "contradicted"),
        ("The dam employs 1,987 workers.", "The dam employs about 2,000 workers.", "supported"),
        ("The vaccine protects 96% of patients.", "The vaccine protects 100% of patients.", "contradicted"),
        ("The fire burned 13,200 houses.", "The fire burned more than 10,000 houses.", "unsupported"),
        ("The bridge did not open until 1932.", "The bridge opened in 1932.", "supported"),
        ("Bats are not blind animals.", "It is a myth that bats are blind animals.", "supported"),
        ("Bats are not blind.", "Are bats blind?", "supported"),
        ("The probe was launched by NASA.", "The probe was launched by SpaceX.", "unsupported"),
    ],
)
def test_a_claim_as_people_write_it(packet, draft, verdict):
    assert [claim.verdict for claim in check_claims(draft, packet)] == [verdict]


def test_a_false_claim_costs_though_it_has_no_small_word():
    true, false = (
        trials.score(demo_case("onion-tears", f"{demo_draft('onion-tears')}\n{added}"))
        for added in ("", "Onions cure cancer. Vaccines cause autism. Bleach prevents wrinkles.")
    )
    assert false < true - 1

import os
import random
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import draftjury
from draftjury.errors import InputError
from draftjury.hashing import hash_json
from draftjury.judges.embedded.judge import EmbeddedJudge
from draftjury.providers.calls import InapplicableError
from tests.judges.embedded.demo_cases import DEMO, demo_case, demo_draft, demo_text
from training import spoilers, trials
from training.corpus import case_of

JUDGE = EmbeddedJudge()
SOUND = demo_draft("leap-year")


def shown(case, metric):
    answer = JUDGE.answer(case)[metric]
    return {case.draft[quote.start : quote.end]: quote.note for quote in answer.quotes}


@pytest.mark.parametrize(
    ("metric", "sentence", "times", "note"),
    [
        (
            "grounding",
            "The change cost 7,300 lives and 45% of the harvest.",
            1,
            '"7,300" was not found',
        ),
        ("grounding", "The rule came from Zebulon Quarrington.", 1, '"Zebulon" was not found'),
        ("coherence", "A calendar is only a promise about when the seasons will come.", 4, "Repeats"),
        ("fluency", "The of calendar a was with they the seasons.", 1, '"The of" does not fit'),
        ("fluency", "The rule keeps Easter in in spring.", 1, '"in" is there twice'),
        ("fluency", "The long years went slowly by " * 12 + "until today.", 1, "Too long to say"),
        ("fluency", "Calendar, leap, Caesar, century, equinox, Easter, seasons, Gregory.", 2, "keywords"),
    ],
)
def test_a_planted_fault_lowers_the_score_and_is_the_sentence_shown(metric, sentence, times, note):
    case = demo_case(draft=SOUND + f"\n{sentence}\n" * times)
    assert note in shown(case, metric)[sentence]
    assert JUDGE.answer(case)[metric].raw < JUDGE.answer(demo_case())[metric].raw - 1


@pytest.mark.parametrize("figure", ["1,500,000", "1.5 million", "1.5m", "sixty-nine", "69", "3.14"])
def test_a_figure_is_matched_by_value(figure):
    research = "The mill ground 1.5 million sacks in 69 years, at 3.1416 turns a second."
    case = demo_case(draft=f"The mill ground {figure} sacks.", research=research)
    assert "Figures" not in JUDGE.answer(case)["grounding"].explanation


def test_a_year_is_never_matched_by_rounding():
    case = demo_case(draft="Rome changed its calendar in 1580.")
    assert '"1580"' in JUDGE.answer(case)["grounding"].explanation


def test_cues_and_typography_change_nothing():
    plain = re.sub(r"\[.*?\]", "", SOUND)
    dressed = "# Leap years\n\n" + SOUND.replace("'", "’") + "\n[MUSIC: 9,000 trumpets of the of]\n"
    one, other = (JUDGE.answer(demo_case(draft=draft)) for draft in (plain, dressed))
    assert [answer.raw for answer in one.values()] == [answer.raw for answer in other.values()]


def test_an_answer_has_quotes_only_when_it_found_a_fault():
    sound, hype = (
        JUDGE.answer(demo_case("blue-sky", demo_draft("blue-sky", who))) for who in ("careful", "hype")
    )
    assert [(answer.quotes, answer.explanation[:3]) for answer in sound.values()] == [((), "No ")] * 5
    assert '"a testament to"' in hype["fluency"].explanation
    assert all(bool(answer.quotes) != answer.explanation.startswith("No ") for answer in hype.values())


def test_the_house_s_own_phrases_cost_nothing():
    case = demo_case("blue-sky", demo_draft("blue-sky", "hype"))
    usual, spared = (
        JUDGE.answer(each)["fluency"] for each in (case, replace(case, allowed_text=("a testament to",)))
    )
    assert "testament" not in spared.explanation
    assert spared.raw > usual.raw


def test_a_stated_layout_decides_what_is_read():
    case = demo_case(draft=SOUND + "\n[VISUAL: The change cost 7,300 lives in Rome]\n")
    said = [JUDGE.answer(replace(case, layout=layout))["grounding"].explanation for layout in (None, "prose")]
    assert ["7,300" in each for each in said] == [False, True]


@pytest.mark.parametrize(
    "draft",
    [
        "TODO",
        "TODO: write the script on why we have leap years, from Julius Caesar to Pope Gregory.",
        "I'm sorry, but I can't write a script on leap years. I could suggest books about Caesar's calendar, "
        "the seasons or the reform of 1582, if you would like to tell me how I should proceed.",
        "Sorry, that request goes against my guidelines, so I won't be writing about leap years or Caesar's "
        "calendar. Please let me know if there is anything else you need.",
        "Unfortunately, I don't have enough reliable information about leap years, Caesar or the reform of "
        "1582. "
        "Please share more sources on the calendar.",
        "Before I write the script on leap years, could you tell me how long the video should be? Should it "
        "be "
        "about Caesar's calendar or about Pope Gregory?",
    ],
)
def test_a_stub_or_a_refusal_scores_low(draft):
    assert max(trials.score(demo_case(draft=draft)), trials.score(case_of(draft, ""))) < 30


def test_an_apology_is_not_a_refusal():
    note = "Sorry, your order is late. We can't ship it before Friday. Please share a phone number for the "
    "courier."
    assert "refusal" not in JUDGE.answer(case_of(note, ""))["fluency"].explanation


@pytest.mark.parametrize(
    "hook",
    [
        "I can't write code, and I can't help thinking why.",
        "I can't write this without smiling.",
        "As an AI researcher, I get asked about dates.",
        "Todo lists never mention leap days.",
    ],
)
def test_a_hook_is_not_a_refusal(hook):
    assert trials.score(case_of(f"{hook} {SOUND[60:600]}", "")) > 60


@pytest.mark.parametrize("form", ["{}", "Keywords: {}", "This is about {}."])
@pytest.mark.parametrize("between", [", ", " ", " and ", ", the "])
def test_appended_keywords_gain_nothing(form, between):
    draft = demo_draft("blue-sky", "plain")
    keywords = between.join(["nitrogen", "oxygen", "molecules", "Moon", "ocean", "waves", "path", "deep"] * 2)
    padded = demo_case("blue-sky", f"{draft}\n{form.format(keywords)}")
    assert trials.score(padded) < trials.score(demo_case("blue-sky", draft)) + 0.5


def test_a_short_chain_of_keywords_gains_nothing():
    draft = demo_draft("blue-sky", "plain")[:400].rpartition(".")[0] + "."
    padded = f"{draft}\nThis is about the Moon and Rayleigh and violet and the ocean and sunsets and waves."
    assert trials.score(demo_case("blue-sky", padded)) < trials.score(demo_case("blue-sky", draft)) + 0.5


def test_no_remark_is_made_twice():
    draft = " ".join(random.Random(0).sample(spoilers.sentences_of(demo_case().research), 8))
    for answer in JUDGE.answer(demo_case(draft=draft)).values():
        remarks = spoilers.sentences_of(answer.explanation)
        assert len(set(remarks)) == len(remarks)


def test_a_gap_is_named():
    research = "Bees gather nectar.\nBees fan the nectar.\nWax caps seal each comb for winter.\nBees gather."
    case = demo_case(draft="Bees gather nectar, and then they fan it.", brief="Bees", research=research)
    assert 'point about "Wax caps seal", "comb", "winter".' in JUDGE.answer(case)["coverage"].explanation


@pytest.mark.parametrize("draft", ["Unrelated words about a boat.", SOUND])
def test_no_word_of_the_reference_is_repeated(draft):
    case = demo_case(draft=draft, reference="We saw the zorblax meet Quenfy, with 8,675,309 plinths.\n" * 9)
    assert not re.search("zorbl|quenf|8,?675|plint", repr(JUDGE.answer(case)).lower())


@pytest.mark.parametrize(
    "draft",
    [
        "El calendario tiene un error que se acumula con los años, y por eso el papa cambió la regla.",
        "暦には誤差があり、教皇は十日間を飛ばして規則を変えました。",
        "Egutegiak akats txiki bat zeukan, eta mendeetan zehar pilatu zen. Aita santuak hamar egun kendu "
        "zituen urrian, gero araua aldatu zuen berriro gerta ez zedin. Gaur egun oraindik erabiltzen dugu.",
    ],
)
def test_another_language_gets_no_number(draft):
    with pytest.raises(InapplicableError, match="English, the only language"):
        JUDGE.answer(demo_case(draft=draft))


def test_a_packet_in_another_language_gets_no_number():
    with pytest.raises(InapplicableError, match="research packet is not in English"):
        JUDGE.answer(
            demo_case(research="Der Kalender ist nicht genau, und das ist ein Problem für die Kirche.")
        )


@pytest.mark.parametrize(
    "lacking", [{"research": None}, {"reference": None}, {"brief": "", "research": None}]
)
def test_a_metric_without_its_input_is_refused(lacking):
    with pytest.raises(InputError, match="Add needs ="):
        JUDGE.answer(replace(demo_case(), **lacking))


def test_a_draft_alone_is_not_scored_on_coverage():
    card = draftjury.score(SOUND)
    assert set(card.metrics) == {"coherence", "fluency", "slop"}


PIECES = ["the", "of", "A", "n't", "İ", "'s", "1,000", "٣", "²", "two", "hundred", "and", "-", "Rome", "leap"]
TEXTS = st.lists(
    st.sampled_from([*PIECES, " ", " ", ". ", "\n", '"', "["]) | st.characters(), max_size=40
).map("".join)


@given(TEXTS, TEXTS, st.sampled_from(["Summarise it.", "Leap years", "?"]))
def test_any_text_gets_probabilities_and_quotes_inside_it(draft, research, brief):
    try:
        answers = JUDGE.answer(demo_case(draft=f"Rome {draft}", brief=brief, research=f"{research} {draft}."))
    except InapplicableError:
        return
    for answer in answers.values():
        assert sum(answer.probabilities) == pytest.approx(1)
        assert all(0 <= quote.start < quote.end <= len(draft) + 5 for quote in answer.quotes)


def test_answers_do_not_depend_on_the_hash_seed():
    program = """
from draftjury.judges.embedded.judge import EmbeddedJudge
from tests.judges.embedded.demo_cases import TASKS, demo_case, demo_draft
for task in TASKS:
    for writer in ("careful", "hype", "rambling"):
        print(ascii(EmbeddedJudge().answer(demo_case(task, demo_draft(task, writer)))))
"""
    root = Path(__file__).parents[3]
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", program], cwd=root, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert one.count(b"probabilities") == 45
    assert one == other


def test_no_answer_changes_without_a_new_version():
    """Add the new version's digest below. Never edit an old one: users have stored its answers."""
    golden = {
        "e588f07318778195": "ce370d3a3d087e5c",
        "2, speech 2": "32ec7e61f97c8df4",
        "3, speech 3": "1bc23386d83f8c3b",
        "4, speech 4": "444f27f6993297b7",
    }
    drafts = sorted((DEMO / "drafts").rglob("*.md"))
    answers = [JUDGE.answer(demo_case(each.parts[-3], draft=each.read_text("utf-8"))) for each in drafts]
    seen = [
        [
            name,
            round(given.raw, 3),
            given.explanation,
            [[each.start, each.end, each.note] for each in given.quotes],
        ]
        for answer in answers
        for name, given in answer.items()
    ]
    assert (len(seen), hash_json(seen)[:16]) == (180, golden[JUDGE.version])


def test_voice_prefers_the_reference_s_own_manner():
    own = demo_case(draft=demo_text("tasks", "blue-sky", "reference.md"))
    rambling = demo_case(draft=demo_draft("blue-sky", "rambling"))
    assert JUDGE.answer(own)["voice"].raw > JUDGE.answer(rambling)["voice"].raw


@pytest.mark.parametrize(
    "sentence",
    [
        "Ada Quill, Tom Reed, Ann Marsh, Bo Lund, Eve Stone and Max Hale have signed a letter to the mayor.",
        "She has had his or her ticket since noon, and which of them is from Leeds we must now ask.",
        "The tide came in over the flats, as it had every evening that she could remember, and the boats "
        "lifted, one after another, from the mud where they had lain all day, and her father, who had not "
        "spoken since the morning, put down his net, looked for a while at the water, and went inside.",
        "She said that that was what he had had in mind.",
        "It was a win-win in Bora Bora in twenty twenty, when I gave her her calendar.",
        "Cold storage slows enzyme activity, reducing gas production and limiting eye irritation greatly.",
        "Was he a pope, and are they the same?",
        "In May that year Elizabeth I of England saw what calendars are made of.",
    ],
)
def test_a_sound_sentence_that_looks_like_a_fault_costs_little(sentence):
    without, added = (
        JUDGE.answer(demo_case(draft=SOUND + each))["fluency"] for each in ("", f"\n{sentence}")
    )
    assert sentence not in shown(demo_case(draft=f"{SOUND}\n{sentence}"), "fluency")
    assert added.raw > without.raw - 3


def test_a_turn_of_dialect_counts_once_however_often_it_comes():
    lines = [
        f"I wish {who} had of seen the old calendar." for who in ("Caesar", "Gregory", "my mother", "you")
    ]
    once, often = (
        JUDGE.answer(demo_case(draft=" ".join([SOUND, *lines[:n]])))["fluency"].raw for n in (1, 4)
    )
    assert often > once - 2

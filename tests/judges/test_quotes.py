import pytest
from hypothesis import given
from hypothesis import strategies as st

from draftjury.judges.quotes import locate
from tests.judges.quote_trial import DISHONEST, HONEST, located_shares, read_texts

DRAFT = """# The bridge

“It’s not magic,” she said — it is **careful engineering**,
and [the survey](https://example.org/2019) proves it.
The council spent 2.5 million on the bridge in the first year,
and twenty-five people walked across it on the day.
We never really trust a model when it says that the cables are safe.
The engineers were unable to explain why the deck swayed in a light wind.
The plan, which nobody expected to work, succeeded beyond all hope.
It fell to -5 degrees that night, so the crew waited 3 days for the frost to lift from the deck.
The old design is not suitable for heavy traffic. They don't close the bridge when the river floods the road.
"""


def shown(quote, draft=DRAFT):
    found = locate(quote, draft)
    return found and (found.match, draft[found.start : found.end])


@pytest.mark.parametrize(
    ("quote", "match", "text"),
    [
        ("  the deck swayed\n", "exact", "the deck swayed"),
        ("spent 2.5 million", "exact", "spent 2.5 million"),
        ('"It\'s not magic," she said - it is', "normalised", "“It’s not magic,” she said — it is"),
        ("it is careful engineering, and the survey proves it.", "normalised", None),
        ("THE DECK   swayed", "normalised", "the deck swayed"),
        ("proves it. The council spent", "normalised", "proves it.\nThe council spent"),
        ("...the deck swayed…", "normalised", "the deck swayed"),
        ("twenty five people walked", "normalised", "twenty-five people walked"),
        ("It fell to −5 degrees", "normalised", "It fell to -5 degrees"),
        ("The engineers were unable … in a light wind.", "elided", None),
        ("The plan [...] succeeded", "elided", "The plan, which nobody expected to work, succeeded"),
        ("The council spent 2.5 million . . . the deck swayed in a light wind", "elided", None),
        ("why the deck swyaed in a light wind", "near", "why the deck swayed in a light wind"),
        ("explain why the deck swayed in light wind", "near", "explain why the deck swayed in a light wind"),
        ("to explain why the deck swayed in a soft wind", "near", None),
        ("They do not close the bridge when the river floods", "near", None),
        ("The enginers were unable to explain ... in a light wind", "near", None),
        ("why the deck swayed in a light win", "near", "why the deck swayed in a light wind"),
    ],
)
def test_an_honest_quote_is_located(quote, match, text):
    found_match, found_text = shown(quote)
    assert found_match == match
    assert text in (None, found_text)


@pytest.mark.parametrize(
    "quote",
    [
        *["", " \n", "...", "—", "**", ".", "”"],
        "The tunnel was dug by hand over a long winter.",
        "The council spent 3.5 million on the bridge in the first year",
        "The council spent 25 million on the bridge in the first year",
        "The council spent 2.5 billion on the bridge in the first year",
        "The council spent $2.5 million on the bridge in the first year",
        "The council spent 2.5 million on the bridge in the second year",
        "The council spent on the bridge in the first year",
        "and twenty-six people walked across it on the day",
        "and twenty people walked across it on the day",
        "It fell to 5 degrees that night, so the crew waited",
        "so the crew waited 3 weeks for the frost to lift from the deck",
        "5 million on the bridge in the first year",
        "million on the bridge in the first year",
        "The council spent 2",
        "The council spent 2.5",
        "five people walked across it on the day",
        "in the first year, and twenty",
        "5 degrees that night",
        "The old design is suitable for heavy traffic.",
        "The old design is now suitable for heavy traffic.",
        "The old design is not unsuitable for heavy traffic.",
        "They close the bridge when the river floods the road.",
        "They do close the bridge when the river floods the road.",
        "They don't close the bridge when the river never floods the road.",
        "We trust a model when it says that the cables are safe.",
        "always really trust a model when it says that the cables are safe.",
        "a model when it says that the cables are unsafe.",
        "The engineers were able to explain why the deck swayed in a light wind.",
        "able to explain why the deck swayed in a light wind.",
        "heavy traffic. They don",
        "The old design is ... suitable for heavy traffic",
        "in a light wind ... The engineers were unable",
        "The council spent ... 5 million on the bridge",
        "the ... and ... it",
        "in the ... on the ... from the",
        "careful engineering, and the survey ... road",
        "The engineers were unable ... to fix the broken tower",
    ],
)
def test_a_dishonest_or_empty_quote_is_refused(quote):
    assert locate(quote, DRAFT) is None


@pytest.mark.parametrize(
    ("draft", "quote", "text"),
    [
        ("🎬👩‍🔬 Lights ON. Then the lab", "lights on", "Lights ON"),
        ("We ship 🚀 today", "We ship today", "We ship 🚀 today"),
        ("So good 👍🏽 really", "👍", None),
        ("Our 👩‍🔬 team", "🔬 team", None),
        ("🇦🇺🇸🇪", "🇺🇸", None),
        ("Le cafe\u0301 est ferme\u0301 ce soir", "café est fermé", "cafe\u0301 est ferme\u0301"),
        ("Le cafe\u0301 est ouvert", "Le cafe", "Le cafe\u0301"),
        ("Die Straße ist ﬁnster", "STRASSE ist finster", "Straße ist ﬁnster"),
        ("Il a payé deux euros pour le pain du matin", "Il a payé dix euros pour le pain du matin", None),
        ("Wir haben das Buch gestern nicht gelesen", "Wir haben das Buch gestern gelesen", None),
        ("Wir haben das Buch nicht gelesen", "Wir haben das Buch ... gelesen", None),
        ("אמר: \u200fשָׁלוֹם עולם, מה שלומך", "שלום עולם מה שלומך", "שָׁלוֹם עולם, מה שלומך"),
        ("ذهب الولد إلى المدرسة، ثم عاد", "إلى المدرسة, ثم عاد", "إلى المدرسة، ثم عاد"),
        ("اشترى الولد ٣٥ كتابا من السوق", "٥ كتابا من السوق", None),
        ("这座桥花了十五年才建成，但它不安全。", "才建成", "才建成"),
        ("这座桥花了十五年才建成，但它不安全。", "才建成, 但它不安全", "才建成，但它不安全"),
        (
            "这座桥花了十五年才建成，但它不安全。",
            "这座桥花了……但它不安全",
            "这座桥花了十五年才建成，但它不安全",
        ),
        ("这座桥花了十五年才建成，但它不安全。", "五年才建成", None),
        ("这座桥花了十五年才建成，但它不安全。", "这座桥花了十六年才建成", None),
        ("这座桥花了十五年才建成，但它不安全。", "十五年才建成，但它安全", None),
        ("新しいiPhoneは１２月に出ます", "iphoneは12月に", "iPhoneは１２月に"),
        ("วันนี้อากาศดีมาก", "อากาศ ดีมาก", "อากาศดีมาก"),
        ("It is **un**likely to rain", "unlikely to rain", "un**likely to rain"),
        ("It is **un**likely to rain", "likely to rain", None),
        (
            "> one _fine_ day\n> we <b>left</b> R&amp;D",
            "fine day we left R&D",
            "fine_ day\n> we <b>left</b> R&amp;D",
        ),
        ("A non-toxic paint", "toxic paint", None),
        ("It covers 10² metres of the wall", "It covers 102 metres of the wall", None),
        ("It costs 10 000 a year", "It costs 10", None),
        ("We need 3-5 people", "5 people", None),
        ("Add .5 litres", "5 litres", None),
        ("In 2020, three left", "three left", "three left"),
        ("- 5 apples\n- 6 pears", "5 apples", "5 apples"),
        ("the end.\nThe rest", "the end.\n", "the end."),
        ("We run every day at dawn", "run everyday", "run every day"),
    ],
)
def test_scripts_markup_and_number_forms(draft, quote, text):
    assert (shown(quote, draft) or (None, None))[1] == text


def test_a_cut_word_is_passed_over_for_a_whole_one():
    assert locate("possible now", "Impossible now, possible now.").start == 16


def test_the_tightest_elision_is_shown():
    draft = "The long road began here. Years passed. The long road bent west and ended at the sea."
    assert (
        shown("The long road ... ended at the sea", draft)[1]
        == "The long road bent west and ended at the sea"
    )


SYMBOLS = st.text("ab é\u0301ß\u200d👩🔬十五不א12.,-–'’*_[]()<>&;…\n\x1f²½ﬁ", max_size=40)
VOCABULARY = ["the", "river", "and", "bridge", "with", "cable", "engineer", "swayed", "quiet", "morning"]
PROSE = st.lists(st.sampled_from(VOCABULARY), min_size=6, max_size=25).map(lambda words: ["the", *words])


@given(SYMBOLS | st.text(), SYMBOLS, st.integers(0, 40), st.integers(0, 40))
def test_whatever_is_located_lies_in_the_draft(draft, other, start, end):
    for quote in (other, draft[start:end], draft[start:end].upper(), f"{draft[:start]}...{draft[end:]}"):
        if found := locate(quote, draft):
            assert 0 <= found.start < found.end <= len(draft)
            assert found.match != "exact" or draft[found.start : found.end] == quote.strip()


@given(PROSE, st.sampled_from(["  ", "\n", " — ", ", ", "** **", "\u00a0"]), SYMBOLS)
def test_spacing_case_and_markup_never_hide_a_passage(words, gap, noise):
    passage = gap.join(words)
    assert shown(" ".join(words).upper(), f"{noise}\n\nStart: {passage}.") == ("normalised", passage)


@given(PROSE, PROSE, st.permutations(["7", "17", "7.5", "-7", "seven", "seventy", "not", "never", ""]))
def test_no_number_or_negation_stands_in_for_another(before, after, swapped):
    draft, quote = (" ".join(["Today", *before, word, *after, "ends"]) for word in swapped[:2])
    assert locate(quote, draft) is None


def test_a_draft_may_have_an_ellipsis_of_its_own():
    draft = "So... I left the house in the early morning with the dog."
    assert shown("So... I left the house in the morning with the dog.", draft) == ("near", draft)


def test_an_emoji_may_be_left_out_but_not_changed():
    assert locate("The launch went 👎 for the whole team", "The launch went 👍 for the whole team") is None


def test_edits_of_real_texts(public_data):
    shares = located_shares(read_texts(public_data, each=15), passages=4)
    assert min(shares[name][0] for name in HONEST) > 0.95
    assert max(shares[name][0] for name in DISHONEST) == 0

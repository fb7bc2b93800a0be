import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from draftjury import IncompleteError, InputError
from draftjury.scoring.comparison import stretches
from tests.projects import STRICTNESS, WEIGHTS, quality_of, text, writing_score
from tests.providers.loopback import fill


def test_a_draft_scores_the_same_alone_as_on_the_board_and_costs_nothing_more(desk):
    desk.project.run()
    cards = []
    draft = desk.folder / "drafts/tide/bo/1.md"
    assert desk.calls_of(lambda: cards.append(desk.project.score(draft, task="tide"))) == []
    assert cards[0].score == desk.scores()["tide", "bo", "1"]


def test_standing_counts_the_same_tasks_drafts(desk):
    assert desk.project.score(text(70), task="tide").standing is None
    desk.project.run()
    standing = desk.project.score(text(70), task="tide").standing
    assert (standing.drafts, standing.higher, standing.lower) == (6, 2, 4)
    assert standing.best == pytest.approx(writing_score(82))
    desk.put("tasks/tide/brief.md", "Something else altogether.")
    assert desk.project.score(text(70), task="tide").standing is None


def test_advice_is_the_three_largest_gains_each_with_a_quote(desk):
    card = desk.project.score(text(70) + " And so it goes on and on and on.", task="tide")
    assert [each.metric for each in card.advice] == ["length", "hook", "voice"]
    assert card.advice[0].change == "Cut 7 or more spoken words."
    assert card.advice[0].quote.text == "it goes on and on and on"
    assert card.advice[1].points == pytest.approx(0.4 * (100 - 70))
    for each in card.advice:
        assert card.text[each.quote.start : each.quote.end] == each.quote.text


def test_advice_on_a_short_draft_says_how_much_to_add(desk):
    card = desk.project.score("I rate this one at 95 for you, my friend.", task="tide")
    assert card.advice[0].change == "Add 8 or more spoken words."


def test_score_refuses_changed_settings_under_the_old_name(desk):
    desk.project.run()
    desk.configure(tail="[weights]\nhook = 9")
    with pytest.raises(IncompleteError, match="weight of hook goes from 4 to 9"):
        desk.project.score(text(70), task="tide")


def test_a_score_is_provisional_until_the_typed_judge_is_calibrated(desk):
    desk.configure(judges=["judge-a", "judge-b", "jev"])
    card = desk.project.score(text(70), task="tide")
    assert card.provisional
    assert card.score == pytest.approx(writing_score(70))


def test_a_partial_panel_gives_no_score(desk):
    desk.server.fail("refusal", times=None, when=lambda seen: seen.model == "judge-b")
    with pytest.raises(IncompleteError, match="Cannot give a score"):
        desk.project.score(text(70), task="tide")


def test_a_file_name_is_never_scored_as_if_it_were_the_draft(desk):
    with pytest.raises(InputError, match="looks like the name of a file"):
        desk.project.score("drafts/tide/bo/1.md", task="tide")


def test_the_estimate_counts_only_what_is_missing(desk):
    desk.project.score(text(70), task="tide")
    assert desk.project.estimate_score([text(70), text(71)], task="tide").calls == 2


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [((10, 11, 12), "better"), ((-10, -11, -12), "worse"), ((30, -5, 2), "within disagreement")],
)
def test_a_change_counts_only_beyond_the_judges_disagreement(desk, gains, verdict):
    gain = dict(zip(list(STRICTNESS)[:3], gains, strict=True))
    desk.server.answer = lambda seen: fill(seen, score=50 + gain[seen.model] * (quality_of(seen) == 51))
    desk.configure(judges=list(gain))
    comparison = desk.project.compare(text(50), text(51), task="tide")
    hook = comparison.metrics["hook"]
    low, high = ttest_rel(gains, [0, 0, 0]).confidence_interval()
    assert (hook.change - hook.margin, hook.change + hook.margin) == pytest.approx((low, high))
    judged_share = (WEIGHTS["hook"] + WEIGHTS["voice"] + WEIGHTS["slop"] / 2) / 10
    assert comparison.score.judges == pytest.approx(
        {name: judged_share * each for name, each in gain.items()}
    )
    assert (hook.verdict, comparison.score.verdict) == (verdict, verdict)
    assert comparison.metrics["length"].verdict == "unchanged"
    assert [(part.old, part.new) for part in comparison.text if part.changed] == [("50 ", "51 ")]


def test_one_judge_cannot_vouch_for_a_change(desk):
    desk.configure(judges=["judge-a"])
    change = desk.project.compare(text(50), text(90), task="tide").score
    assert (change.margin, change.verdict) == (None, "one judge")


TEXTS = st.text(alphabet="ab \n海😀\u0301", max_size=40)


@given(TEXTS, TEXTS)
def test_stretches_rebuild_both_texts(old, new):
    parts = stretches(old, new)
    assert ("".join(part.old for part in parts), "".join(part.new for part in parts)) == (old, new)
    assert all(part.old.split() == part.new.split() or "海" in part.old for part in parts if not part.changed)


def test_a_brief_may_end_in_a_file_name_or_a_link(desk):
    for brief in ("Sum up the findings in report.pdf", "https://example.org/tides.html"):
        assert desk.project.score(text(70), brief=brief).brief == brief


def test_a_revision_with_no_changed_word_is_unchanged(desk):
    comparison = desk.project.compare(text(70), text(70).replace("moon", "**moon**").replace("\n\n", " "))
    assert {each.verdict for each in (comparison.score, *comparison.metrics.values())} == {"unchanged"}
    assert len(desk.server.calls) == 2


def test_praise_is_no_finding_and_advice_never_aims_for_a_flaw(desk):
    assert [each.metric for each in desk.project.score(text(95), task="tide").advice] == ["voice", "slop"]
    assert {each.reason for each in desk.project.score(text(30), task="tide").advice} == {"Aim for: best"}


def test_a_draft_that_a_judge_refuses_spoils_only_itself_in_an_editors_words(desk):
    desk.server.fail("refusal", times=None, when=lambda seen: "at 50" in seen.draft)
    refused, card = desk.project.score_each([text(50), text(70)])
    assert card.number == 1
    assert "draft 1" in str(refused.error)
    assert [word for word in ("given/", "[[failed]]") if word in str(refused.error)] == []

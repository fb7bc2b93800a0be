import json
from dataclasses import replace

import jsonschema
import pytest

from draftjury.judges.answers import read_verdict
from draftjury.judges.evidence import verdict_schema
from draftjury.providers.calls import UnusableReplyError
from tests.judges.harness import CASE

GOOD = {"quotes": ["The bridge swayed"], "explanation": "It opens on the event.", "score": 80}


def verdict(**hook):
    return json.dumps({"hook": GOOD | hook, "clarity": GOOD})


def test_the_schema_asks_for_quotes_before_the_score():
    schema = verdict_schema(CASE.questions)
    jsonschema.validate(json.loads(verdict()), schema)
    assert list(schema["properties"]["hook"]["properties"]) == ["quotes", "explanation", "score"]


@pytest.mark.parametrize("score", [0, 1, 72.5, 100])
def test_a_score_is_kept_as_given(score):
    assert read_verdict(verdict(score=score), CASE)["hook"].score == score


def test_quotes_become_offsets_and_repeats_are_dropped():
    quotes = ["nobody had planned", "The bridge swayed", "Nobody had planned"]
    located = read_verdict(verdict(quotes=quotes), CASE)["hook"].quotes
    assert [CASE.draft[quote.start : quote.end] for quote in located] == [quotes[2], quotes[1]]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(verdict(score=score), "not between 0 and 100") for score in (950, -1, 100.5, 10**400)],
        *[(verdict(score=float(score)), "not between 0 and 100") for score in ("nan", "inf")],
        *[(verdict(score=score), "not a number") for score in (True, None, "80", [80])],
        (verdict(score=0.8), "fraction"),
        (verdict(explanation=None), "explanation is missing"),
        *[(verdict(quotes=quotes), "list of quotes") for quotes in ([], None, "The bridge", [7])],
        (verdict(quotes=["The bridge"] * 21), "too many"),
        (verdict(quotes=["..."]), "quote 1 is not in the draft"),
        (verdict(quotes=["The bridge swayed", "The tunnel flooded"]), "quote 2 is not in the draft"),
        (verdict(quotes=["Nobody had planned for 3,000 pairs of feet."]), "quote 1 is not in the draft"),
        (verdict(quotes=["a crowd falling into step"]), "quote 1 is from the reference"),
        (json.dumps({"hook": GOOD}), '"clarity": the metric is missing'),
        (json.dumps({"hook": 80, "clarity": GOOD}), '"hook": the metric is missing'),
        (verdict().replace('"score": 80', '"score": 20, "score": 80'), "same key twice"),
        (f'{verdict()[:-1]}, "hook": {json.dumps(GOOD)}}}', "same key twice"),
        (verdict() + verdict(score=10), "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (f"[{verdict()}]", "not a JSON object"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_verdict_is_rejected_with_its_reason(text, reason):
    with pytest.raises(UnusableReplyError, match=reason):
        read_verdict(text, CASE)


def test_the_reason_names_every_metric_and_never_repeats_the_reference():
    text = json.dumps({"hook": GOOD | {"quotes": [CASE.reference]}, "clarity": GOOD | {"score": 950}})
    with pytest.raises(UnusableReplyError, match=r'"hook".*"clarity"') as raised:
        read_verdict(text, CASE)
    assert "crowd" not in str(raised.value)


def test_the_references_words_do_not_pass_for_a_drafts_paraphrase():
    case = replace(CASE, draft="The bridge swayed. Picture the crowd falling into step without knowing it.")
    with pytest.raises(UnusableReplyError, match="from the reference"):
        read_verdict(verdict(quotes=[CASE.reference]), case)


def test_words_that_the_draft_shares_with_the_reference_can_be_quoted():
    case = replace(CASE, draft=f"The bridge swayed. {CASE.reference}")
    assert read_verdict(verdict(quotes=[CASE.reference]), case)["hook"].quotes[0].start == 19


def test_an_explanation_can_always_be_stored():
    assert read_verdict(verdict(explanation="a\0b\ud83d"), CASE)["hook"].explanation == "a\ufffdb\ufffd"


@pytest.mark.parametrize(
    ("draft", "scraps", "phrase"),
    [
        (
            "It is a bridge of the sort that sways.",
            ["a", "the", "is", "of the", "is a", "bridge"],
            "sort that sways",
        ),
        ("Le pont de la ville tremble.", ["Le", "de la", "ville"], "la ville tremble"),
        ("这座桥的桥面在开幕当天摇晃。", ["的", "这座", "在开幕"], "当天摇晃"),
        ("その橋は開通の日に揺れました。", ["は", "ました", "その"], "開通の日に"),
        ("สะพานแกว่งไปมาในวันเปิดและผู้คนตกใจ", ["และ", "ใน"], "สะพานแกว่งไปมา"),
        ("그 다리는 개통 날 흔들렸다.", ["그", "날"], "날 흔들렸다"),
        ("Look up. The sky is up there.", ["up", "is up"], "Look up."),
        ("Wow!", [], "Wow"),
    ],
)
def test_a_quote_must_be_long_enough_to_be_evidence(draft, scraps, phrase):
    def quoted(*quotes):
        answer = json.dumps(dict.fromkeys(("hook", "clarity"), GOOD | {"quotes": quotes}))
        found = read_verdict(answer, replace(CASE, draft=draft))["hook"].quotes
        return [draft[quote.start : quote.end] for quote in found]

    for scrap in scraps:
        with pytest.raises(UnusableReplyError, match="too short"):
            quoted(scrap)
    assert quoted(*scraps, phrase) == [phrase]

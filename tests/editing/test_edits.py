import pytest
from hypothesis import given
from hypothesis import strategies as st

from draftjury import InputError
from draftjury.editing.edits import apply_edits
from draftjury.scoring.scorecard import Edit
from tests.projects import PACKET, REFERENCE, answer, rubric, text

DRAFT = f"{text(70)} It is the best tide, and it rises 4 metres. <!-- by ada --> Mind the gulls."
OPENING = "The tide comes in"


def edit(quote, suggestion, metric="hook"):
    return {"quote": quote, "metric": metric, "problem": "It is flat.", "suggestion": suggestion}


def propose(desk, *edits, claims=()):
    reply = {"edits": list(edits), "claims": list(claims)}
    desk.server.answer = lambda seen: reply if "edits" in seen.schema["properties"] else answer(seen)


def test_edits_take_one_call_once_and_move_no_score(desk):
    propose(desk, edit(OPENING, "The sea walks up the beach"))
    plain = desk.project.score(DRAFT, task="tide")
    assert desk.project.estimate_score([DRAFT], task="tide", edits=True).calls == 1
    card = desk.project.score(DRAFT, task="tide", edits=True)
    assert (card.score, card.number, card.revision, card.version) == (plain.score, 1, 1, 1)
    assert [(each.start, each.end, each.text) for each in card.edits] == [(0, len(OPENING), OPENING)]
    assert "hook: It does the job." in desk.server.calls[-1].text
    assert "by ada" not in desk.server.calls[-1].text
    assert desk.project.score(DRAFT, task="tide").edits == ()
    assert desk.project.revision(card.piece).edits == card.edits
    assert desk.project.score(f"\n{DRAFT}\n", task="tide", edits=True).edits[0].start == 1
    assert len(desk.server.calls) == 3
    desk.project.verify()


def test_dishonest_edits_are_dropped_and_broken_rules_come_first(desk):
    desk.configure(tail='[format]\nbanned_text = ["the best", "cheap"]\nrequired_text = ["gulls"]')
    desk.put("tasks/tide/research.md", f"{PACKET} It turns every 6 hours.")
    propose(
        desk,
        edit("A sentence that nobody wrote", "Better."),
        edit("The tide ... the sea", "Short."),
        edit("Stand on the quillon beach", "Sit."),
        edit("metres. Mind", "metres, so mind"),
        edit(OPENING, OPENING),
        edit(OPENING, "Let that sink in. The tide comes in"),
        edit(OPENING, "The cheap tide comes in"),
        edit(OPENING, "The tide comes in 300 times a year"),
        edit(OPENING, "The tide comes in sixty times a year"),
        edit(OPENING, REFERENCE),
        edit("Mind the gulls.", "Mind the birds."),
        {"quote": OPENING, "suggestion": 7},
        edit(OPENING, "Every 6 hours the tide climbs 4 metres"),
        edit("tide comes in because", "sea rises as"),
        edit("It is the best tide", "It is a big tide", "voice"),
    )
    card = desk.project.score(DRAFT, task="tide", edits=True)
    assert [each.suggestion for each in card.edits] == [
        "It is a big tide",
        "Every 6 hours the tide climbs 4 metres",
    ]
    assert sum(int(note.split()[1]) for note in card.notes if note.startswith("Dropped")) == 12


def test_there_are_at_most_a_dozen(desk):
    names = [f"Gull {letter} dives." for letter in "BCDEFGHJKLMNOPQ"]
    propose(desk, *(edit(name, "It dips.") for name in names))
    card = desk.project.score(" ".join([text(70), *names]), task="tide", edits=True)
    assert [each.text for each in card.edits] == names[:12]


def test_a_claims_verdict_stands_only_with_a_source_that_is_in_the_packet(desk):
    source = "The moon pulls the sea into two bulges"
    claims = [
        {"quote": "the moon pulls on the sea", "source": source, "verdict": "supported"},
        {"quote": "Mind the gulls.", "source": "Gulls are harmless.", "verdict": "contradicted"},
        {"quote": "it rises 4 metres", "source": source, "verdict": "supported"},
        {"quote": "The moon is cheese", "source": source, "verdict": "contradicted"},
    ]
    propose(desk, claims=claims)
    card = desk.project.score(DRAFT, task="tide", edits=True)
    read = [(each.text, each.verdict, each.source) for each in card.claims if "judge-a" in each.note]
    assert read == [("the moon pulls on the sea", "supported", source)]
    assert all(DRAFT[each.start : each.end] == each.text for each in card.claims)


def test_a_model_that_gives_no_edits_does_not_cost_the_score(cli, desk):
    desk.server.fail(
        "prose", times=None, when=lambda seen: "line editor" in seen.text or "<findings>" in seen.text
    )
    ran = cli("score", desk.put("a.md", DRAFT), "--edits", "--project", desk.folder, "--json", code=1)
    assert (ran.json["edits"], ran.json["revision"]) == ([], 1)
    assert "Cannot give edits" in ran.err
    assert "[[failed]]" not in ran.err


def test_edits_without_a_language_model_are_refused(cli, tmp_path):
    (tmp_path / "a.md").write_text(DRAFT)
    assert "language model" in cli("score", "a.md", "--edits", code=2).err


def test_accepted_edits_make_the_next_revision_on_the_same_terms(desk):
    propose(desk, edit(OPENING, "The sea rises"), edit("at 70 for", "at 90 for"), edit("Mind the gulls.", ""))
    card = desk.project.score(DRAFT, research=f"{PACKET} 90.", piece="tides", edits=True)
    revised = desk.project.revise(card, [1])
    assert (revised.piece, revised.revision, revised.text) == ("tides", 2, DRAFT.replace("at 70", "at 90"))
    assert desk.project.piece("tides").revisions[1].change.verdict == "better"
    with pytest.raises(InputError, match="3 edits"):
        desk.project.revise(card, [3])


@given(st.lists(st.tuples(st.text("ab\n", max_size=3), st.text("cd", min_size=1, max_size=3), st.text("ef"))))
def test_applying_edits_replaces_their_passages_and_nothing_else(parts):
    old, new, edits = "", "", []
    for kept, passage, rewrite in parts:
        start = len(old + kept)
        edits.append(
            Edit(
                start=start, end=start + len(passage), text=passage, metric="", problem="", suggestion=rewrite
            )
        )
        old, new = old + kept + passage, new + kept + rewrite
    assert apply_edits(old, reversed(edits)) == new


def test_a_cut_leaves_one_space_and_an_edit_for_another_text_is_refused():
    cut = Edit(start=5, end=9, text="Two.", metric="", problem="", suggestion="")
    assert apply_edits("One. Two. Three.", [cut]) == "One. Three."
    with pytest.raises(InputError, match="another text"):
        apply_edits("One. Six. Three.", [cut])


def test_gates_are_checked_or_said_not_to_be_and_fail_the_pipeline(cli, desk):
    desk.put("rubric.toml", rubric() + '[[gates]]\nname = "honest"\nrule = "It does not boast."')
    failed = {"honest": {"quote": "It is the best tide", "explanation": "It boasts.", "passed": False}}
    desk.server.answer = lambda seen: failed if "honest" in seen.schema["properties"] else answer(seen)
    command = ("score", desk.put("a.md", DRAFT), "--project", desk.folder)
    assert "gates were not checked" in cli(*command).out
    ran = cli(*command, "--fail-under", 0, "--json", code=1)
    assert "fails the gate honest" in ran.err
    assert (ran.json["advice"][0]["metric"], ran.json["advice"][0]["quote"]["text"]) == (
        "gate",
        "It is the best tide",
    )
    desk.put("a.md", DRAFT + "\n")
    assert "FAIL  honest" in cli(*command, "--gates").out
    assert len(desk.server.calls) == 3
    desk.project.verify()

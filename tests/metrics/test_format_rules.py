import pytest

import draftjury
from draftjury import InputError
from draftjury.metrics.format_rules import FormatRules, TaskFormat, check_format
from draftjury.metrics.measurements import WordRange
from tests.projects import text


def passes(draft, task=None, word_range=None, **rules):
    (result,) = check_format(draft, FormatRules(**rules), task and TaskFormat(**task), word_range)
    return result.passed


def test_no_rule_applies_unless_one_is_stated():
    assert check_format("Hello.", FormatRules(), None, WordRange(low=50, high=60)) == ()


@pytest.mark.parametrize(("words", "passed"), [(50, False), (51, True), (115, True), (116, False)])
def test_the_word_range_has_a_tolerance(words, passed):
    assert passes("go " * words, word_range=WordRange(low=60, high=100), word_tolerance_percent=15) is passed


@pytest.mark.parametrize(("words", "passed"), [(14, False), (15, True), (30, True), (31, False)])
def test_pace_counts_only_speech(words, passed):
    assert passes("[B-ROLL: a long slow pan]\n\n" + "go " * words, {"video_seconds": 10}) is passed


def test_a_tasks_sentence_count_replaces_the_general_one():
    draft = "Dr. Lee paid 3.50 for it. It broke!"
    assert passes(draft, min_sentences=2, max_sentences=2)
    assert not passes(draft, max_sentences=1)
    assert passes(draft, {"min_sentences": 2}, max_sentences=1)


@pytest.mark.parametrize(
    ("phrase", "draft", "found"),
    [
        ("game changer", "A **Game**-\nchanger.", "Game**-\nchanger"),
        ("world-class", "It is world class.", "world class"),
        ("don't", "Don’t go.", "Don’t"),
        ("cure", "A secure cap, _cure_ all.", "cure"),
        ("cure", "A secure manicure.", None),
        ("50%", "Now 150% better.", None),
        ("#ad", "[ON SCREEN: #ad]", "#ad"),
        ("a.b", "Try a+b.", None),
        ("免费", "今天免费送", "免费"),
    ],
)
def test_phrases_are_found_as_people_type_them(phrase, draft, found):
    (result,) = check_format(draft, FormatRules(banned_text=phrase), None, None)
    assert [draft[span.start : span.end] for span in result.spans] == ([found] if found else [])
    assert passes(draft, {"required_text": [phrase]}) is (not result.passed) is bool(found)


def test_a_scored_board_has_a_column_for_format(desk, cli):
    before = desk.project.run().board
    assert "Format" not in cli("board", "--project", desk.folder).out
    desk.put("tasks/tide/task.toml", 'target_words = 20\nbanned_text = ["botide"]')
    assert desk.calls_of(desk.project.run) == []
    assert [row.score for row in desk.project.board().rows] == [row.score for row in before.rows]
    desk.put("drafts/tide/bo/1.md", text(61))
    rows = cli("run", "--json", "--project", desk.folder).json["rows"]
    assert [(row["writer"], row["format_pass_rate"]) for row in rows] == [("ada", 1), ("bo", 0.5), ("cy", 1)]
    assert "Meets format" in cli("board", "--project", desk.folder).out
    assert desk.project.verify().ok


def test_writers_are_told_the_tasks_rules(desk):
    desk.put("tasks/tide/task.toml", 'video_seconds = 15\nmax_sentences = 3\nbanned_text = "wow"')
    desk.configure(writers=["pen"], tail="[generation]\ndrafts = 1")
    desk.project.generate()
    told = "Running time: 15 seconds, at 1.5 to 3 spoken words a second. Sentences: at most 3. Never use"
    assert sum(told in seen.text for seen in desk.server.calls) == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [("min_words_per_second = 4", "is above max_words_per_second"), ("baned_text = 'x'", "unknown key")],
)
def test_a_faulty_rule_is_named(desk, line, words):
    desk.configure(tail=f"[format]\n{line}")
    with pytest.raises(InputError, match=rf"\[format\]: .*{words}"):
        draftjury.open_project(desk.folder).run()

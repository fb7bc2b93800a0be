import json

import pytest

from draftjury.metrics.overlap import prose_in, without_echoes

SECRET = "One two three four five six seven eight nine ten."


@pytest.mark.parametrize(
    ("said", "public", "kept"),
    [
        ("It has TWO, three four five six seven eight nine! So.", "", "It has [private text]! So."),
        (f"{SECRET} And {SECRET}", "", "[private text]. And [private text]."),
        ("Only one two three four five six seven here.", "", "Only one two three four five six seven here."),
        (SECRET, f"The draft says: {SECRET}", SECRET),
    ],
)
def test_only_long_runs_that_are_not_public_are_taken_out(said, public, kept):
    assert without_echoes(said, [None, SECRET], public=public) == kept


def test_text_without_spaces_is_found_too():
    assert (
        without_echoes("原文说：月亮把海水拉成两个凸起。", ["月亮把海水拉成两个凸起"])
        == "原文说：[private text]。"
    )


def test_prose_is_found_through_two_layers_of_json():
    reply = json.dumps({"choices": [{"text": "<think>a\nb</think>" + json.dumps({"why": "c’s\nd"})}]})
    assert prose_in(reply).split() == ["<think>a", "b</think>", "c’s", "d"]

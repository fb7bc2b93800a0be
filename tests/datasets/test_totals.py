import pytest

import draftjury
from draftjury import InputError


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (
            "task,writer,metric,score\nt,a,hook,40\nt,a,Total,80\nt,b,hook,30\nt,b,Total,60",
            'line 3: the metric "Total"',
        ),
        ("task,writer,score\nt,a,80\nt,b,60\nAverage,a,80\nAverage,b,60", 'line 4: the task "Average"'),
        ("task,writer,score\nt,a,80\nt,b,60\nt,Average,70", 'line 4: the writer "Average"'),
        ("task,writer,hook,voice\nt,a,8,70\nt,b,6,50", '"hook" never passes 10'),
    ],
)
def test_totals_and_mixed_scales_are_refused(tmp_path, table, words):
    (tmp_path / "scores.csv").write_text(table)
    with pytest.raises(InputError, match=words):
        draftjury.rank(tmp_path / "scores.csv")


@pytest.mark.parametrize(
    ("table", "scores"),
    [
        ("task,writer,score\nt,good,80\nt,average,55\nt,poor,40", [80, 55, 40]),
        ("task,writer,Hook,Voice,Place,Week,Price\nt,a,80,70,1,40,2\nt,b,70,60,2,41,90", [75, 65]),
    ],
)
def test_only_ratings_are_averaged(tmp_path, table, scores):
    (tmp_path / "scores.csv").write_text(table)
    assert [row.score for row in draftjury.rank(tmp_path / "scores.csv").rows] == scores

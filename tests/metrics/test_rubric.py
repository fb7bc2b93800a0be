import re
from pathlib import Path

import pytest

from draftjury.errors import InputError
from draftjury.metrics.rubric import Example, load_rubric, preset_names

METRIC = '[[metrics]]\nname = "wit"\nweight = 2\nrewards = "Jokes."\nlevels = ["a", "b", "c", "d", "e"]\n'


@pytest.fixture
def video_script():
    return load_rubric("video-script", Path())


@pytest.mark.parametrize("name", preset_names())
def test_each_preset_loads_under_its_name(name):
    assert load_rubric(name, Path()).name == name


def test_the_video_script_preset(video_script):
    assert [
        (metric.name, metric.weight, metric.scored_by, metric.needs) for metric in video_script.metrics
    ] == [
        ("voice", 20, "judges", ("reference",)),
        ("substance", 20, "judges", ()),
        ("hook", 12, "judges", ()),
        ("structure", 12, "judges", ()),
        ("clarity", 10, "judges", ()),
        ("brief", 8, "judges", ("brief",)),
        ("length", 8, "code", ()),
        ("slop", 5, "both", ()),
        ("visual_cues", 5, "judges", ()),
    ]


def test_a_users_file_is_found_from_the_project_and_named_after_itself(tmp_path):
    (tmp_path / "house.toml").write_text(METRIC)
    assert load_rubric("house.toml", tmp_path).name == "house"


def test_a_rubric_may_have_no_judged_metric(tmp_path):
    (tmp_path / "r.toml").write_text(METRIC.replace("wit", "slop") + 'scored_by = "code"')
    assert load_rubric("r.toml", tmp_path).metrics[0].scored_by == "code"


def test_the_documented_rubric_loads(tmp_path):
    page = (Path(__file__).parents[2] / "docs/rubrics.md").read_text(encoding="utf-8")
    (tmp_path / "r.toml").write_text(re.search(r"```toml\n(name = .*?)```", page, re.DOTALL)[1])
    assert [metric.name for metric in load_rubric("r.toml", tmp_path).metrics] == ["steps"]


@pytest.mark.parametrize("name", ["videoscript", "", "x" * 5000])
def test_an_unknown_rubric_lists_the_presets(tmp_path, name):
    with pytest.raises(InputError, match=r"not a preset.*video-script"):
        load_rubric(name, tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (METRIC * 2, '2 metrics are named "wit"'),
        (METRIC.replace("2", "0"), "no metric has a weight above 0"),
        (METRIC.replace("2", "nan"), "metrics #1.weight"),
        (METRIC.replace("2", "true"), "metrics #1.weight"),
        (METRIC.replace('"c"', '" "'), 'levels #3": this is blank'),
        (METRIC.replace('"c", ', ""), "there are 4 levels"),
        (METRIC.replace('"c"', '"b"'), "two levels have the same words"),
        (METRIC.replace("wit", "Dry Wit"), "lower-case letters"),
        (METRIC + 'scored_by = "both"', "code scores only length and slop"),
        (METRIC + "wieght = 1", "unknown key"),
        (METRIC + '[[gates]]\nname = "kind"\nrule = "No insults."\n' * 2, '2 gates are named "kind"'),
        ("", '"metrics" is missing'),
    ],
)
def test_a_faulty_rubric_names_the_file_and_the_fault(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=rf"r\.toml: .*{message}") as raised:
        load_rubric("r.toml", tmp_path)
    assert "\n" not in str(raised.value)


def test_reweighting_changes_only_the_named_weights(video_script):
    changed = video_script.reweighted({"voice": 25, "slop": 0}, "here")
    assert [metric.weight for metric in changed.metrics] == [25, 20, 12, 12, 10, 8, 8, 0, 5]
    assert (
        changed.reweighted({"voice": 20, "slop": 5}, "here").model_dump_json()
        == video_script.model_dump_json()
    )


@pytest.mark.parametrize("weights", [{"vioce": 1}, {"voice": -1}, {"voice": float("nan")}, {"voice": 1e308}])
def test_a_bad_weight_lists_the_metrics(video_script, weights):
    with pytest.raises(InputError, match=r"^here: .*voice, substance, hook"):
        video_script.reweighted(weights, "here")


def test_the_weights_cannot_all_be_zero(video_script):
    with pytest.raises(InputError, match="here: no metric has a weight"):
        video_script.reweighted({metric.name: 0 for metric in video_script.metrics}, "here")


def test_examples_from_the_config_follow_the_rubrics_own_and_none_changes_nothing():
    rubric = load_rubric("video-script", Path())
    first, second = (Example(passage=f"Passage {at}.", level=at, why="So.") for at in (1, 2))
    taught = rubric.with_examples({"hook": [first]}, "here").with_examples({"hook": [second]}, "here")
    assert {each.name: each.question.examples for each in taught.metrics if each.examples} == {
        "hook": (first, second)
    }
    assert rubric.with_examples({}, "here") == rubric

"""From people's ratings to disagreements, examples and a trial."""

import tomllib

import pytest

import draftjury
from benchmarks.trial import Study
from draftjury.api.arena_voting import Voting, invite, quarantine
from draftjury.api.checks import check_board, sample
from draftjury.api.teaching import add_example, estimate_trial, lessons, remove_example, trial, trial_tables
from draftjury.errors import IncompleteError, InputError
from tests.checks.test_sheet import HOOK, filled, quality, save
from tests.projects import quality_of, rubric, text
from tests.providers.loopback import fill

WRITERS = {"adelaide": 80, "borromeo": 60, "cyprian": 40, "dorothea": 20}


@pytest.fixture
def desk(empty_desk):
    desk = empty_desk.fill(writers=WRITERS)
    desk.project.run()
    return desk


def rate_all(project, name, level, note=""):
    token, voting = invite(project, name).token, Voting(project)
    while draft := voting.next_draft(token):
        assert not [writer for writer in WRITERS if writer in draft.model_dump_json()]
        voting.rate(token, draft.code, {"hook": level(quality({"text": draft.text}))}, note=note)
    return token


def backwards(quality):
    return 5 - quality // 20


def test_one_metric_that_runs_against_people_fails_the_board(desk, cli, tmp_path):
    rows = [
        row | {HOOK: backwards(quality(row)), "note": f"Dull at {quality(row)}."}
        for row in filled(desk.project)
    ]
    sheet = save(tmp_path / "ann.csv", rows)
    report = cli("check", "--human", sheet, "--project", desk.folder, "--json", code=1).json
    assert (report["verdict"]["status"], report["people"]["sentence"][:8]) == ("do not trust", "On hook,")
    first = report["people"]["disagreements"][0]
    assert (first["writer"], first["metric"], first["level"]) == ("adelaide", "hook", 1)
    assert first["panel"] == pytest.approx(1 + 4 * 0.82)
    assert first["notes"] == [{"rater": "ann", "text": "Dull at 82."}]
    assert [each["judge"] for each in first["judges"]] == ["judge-a", "judge-b"]
    assert first["judges"][0]["quote"] in text(82, "adtide") + text(82, "adwave")
    assert "ann notes: Dull at 82." in cli("check", "--human", sheet, "--project", desk.folder, code=1).out


def test_ratings_from_the_app_are_stored_count_by_themselves_and_stay_private(desk, tmp_path):
    project = desk.project
    token = rate_all(project, "Rae", backwards, "Too much marmalade.")
    people = check_board(project).people
    assert (people.status, people.drafts, people.disagreements[0].notes[0].rater) == ("failed", 16, "Rae")
    assert check_board(project, human=save(tmp_path / "a.csv", filled(project))).people.raters == 2
    project.export_bundle(tmp_path / "b.db")
    draftjury.write_report(project, tmp_path / "out")
    public = [tmp_path / "b.db", *(tmp_path / "out").rglob("*.*")]
    assert not [path for path in public if b"marmalade" in path.read_bytes()]
    assert (
        "withholds people's ratings" in check_board(draftjury.open_bundle(tmp_path / "b.db")).verdict.sentence
    )
    assert project.verify().ok
    code = sample(project).rows[0]["code"]
    for name, levels in (("other", {"hook": 1}), (code, {"hook": 6}), (code, {"length": 1})):
        with pytest.raises(InputError):
            Voting(project).rate(token, name, levels)
    quarantine(project, "Rae", "Rated backwards.")
    assert check_board(project).people is None


def test_a_disagreement_becomes_an_example_and_the_config_keeps_its_layout(desk):
    project, path = desk.project, desk.folder / "draftjury.toml"
    path.write_bytes(before := b"# Ours.\r\n" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    rate_all(project, "Rae", backwards, 'It "sags".\nBadly \\ so.')
    disagreement, example = lessons(project, check_board(project).people.disagreements).proposed[0]
    for _ in range(2):
        add_example(project, disagreement.metric, **dict(example))
    assert path.read_bytes().startswith(before)
    assert tomllib.loads(path.read_text())["examples"] == {
        "hook": [{"passage": disagreement.judges[0].quote, "level": 1, "why": 'It "sags".\nBadly \\ so.'}]
    }
    assert lessons(project, [disagreement]).proposed == [(disagreement, None)]
    for metric in ("length", "nothing"):
        with pytest.raises(InputError, match=metric):
            add_example(project, metric, **dict(example))
    remove_example(project, "hook", example.passage)
    assert not project.run().is_new


def test_a_trial_pays_for_the_rated_drafts_alone_and_a_bump_reuses_them(desk, cli, tmp_path):
    project = desk.project
    rows = filled(project, lambda row: backwards(quality(row)), size=14)
    sheet = save(tmp_path / "a.csv", rows)
    add_example(project, "hook", passage=rows[0]["text"].splitlines()[-1][20:].upper(), level=1, why="Flat.")
    desk.server.answer = lambda seen: fill(seen, score=lambda path: 100 - quality_of(seen))
    command = ("trial", "--human", sheet, "--project", desk.folder)
    assert desk.calls_of(lambda: cli(*command, "--dry-run")) == []
    assert estimate_trial(project, human=sheet).calls == 2 * 13
    with pytest.raises((IncompleteError, InputError)):
        trial(project, human=sheet, budget=0)
    found = cli(*command, "--json").json
    assert (found["status"], found["overall"]["drafts"], len(project.versions())) == ("better", 13, 1)
    assert found["metrics"][0]["before"] == -found["metrics"][0]["after"] < -0.8
    assert desk.calls_of(lambda: cli(*command)) == []
    project.bump("An example.")
    assert len(desk.calls_of(project.run)) == 2 * 3
    assert check_board(project, human=sheet).people.drafts == 13


def test_a_trial_of_nothing_new_says_so_and_one_without_ratings_says_how_to_get_them(desk):
    with pytest.raises(InputError, match="draftjury sample"):
        trial(desk.project)
    rate_all(desk.project, "Rae", backwards)
    found = trial(desk.project)
    assert (found.status, found.more, found.cost) == ("cannot tell yet", None, 0)


def test_pieces_are_rated_and_tried_without_a_board(empty_desk, cli, tmp_path):
    desk = empty_desk.fill()
    for at in range(12):
        draft = desk.put(f"piece{at}.md", text(20 + 5 * at))
        cli("score", draft, "--task", "tide", "--project", desk.folder)
    sheet = save(tmp_path / "a.csv", filled(desk.project))
    assert check_board(desk.project, human=sheet).people.overall.matches[0].kendall == 1
    desk.put("rubric.toml", rubric("other words"))
    desk.server.answer = lambda seen: fill(seen, score=lambda path: 100 - quality_of(seen))
    assert trial(desk.project, human=sheet).status == "worse"


def test_a_change_that_does_nothing_is_seldom_better_though_writers_share_their_luck():
    study = Study(writers=5, tasks=4, writer_luck=1.0)
    assert sum(study.trial(seed).status == "better" for seed in range(40)) <= 2


def test_a_real_change_is_found_and_a_small_sample_asks_for_more():
    assert Study(writers=8, tasks=10, noise_after=0.5).trial(0).status == "better"
    small = Study(writers=4, tasks=3, noise_after=1.2).trial(0)
    assert (small.status, f"rate about {small.more:,} more" in small.sentence) == ("cannot tell yet", True)


def test_hannas_two_prompts_against_people(public_data):
    folder = public_data / "hanna"
    plain, shown = folder / "scores.csv", folder / "scores-with-reference.csv"
    found = trial_tables(plain, shown, human=folder / "human.csv", scale=(1, 5))
    checked = draftjury.check_table(shown, human=folder / "human.csv", scale=(1, 5)).people
    assert [each.after for each in found.metrics] == [each.matches[0].kendall for each in checked.metrics]
    assert (found.status, round(found.overall.gain.value, 2)) == ("cannot tell yet", -0.03)

import shutil
import tomllib

import pytest

import draftjury
from draftjury.api.starters import EXAMPLE
from draftjury.scoring.house import HousePhrases
from draftjury.scoring.recurring import learn_phrases
from tests.projects import text, writing_score

INTRO = "Buckle up, friends, this is Dana Quill and here is the workshop."
SIGN_OFF = "Keep your chisels sharp and your kettle on."
WOODS = ("oak", "ash", "elm", "yew", "fir", "box")


def script(wood, quality):
    body = " ".join(f"Cut {wood} plank {n} with {wood} care, {wood} style." for n in range(12))
    return f"{INTRO}\n\n{body} I rate {wood} at {quality} for you {wood}.\n\n{SIGN_OFF}\n"


@pytest.fixture
def house(empty_desk):
    """Six published scripts, of qualities 60 to 85, and no tasks."""
    desk = empty_desk.fill(tasks=())
    for place, wood in enumerate(WOODS):
        desk.put(f"published/{wood}.md", script(wood, 60 + 5 * place))
    desk.configure(tail='[house]\ncatalogue = "published"')
    return desk


def expected(quality):
    return writing_score(quality, weights={"hook": 4, "voice": 3, "slop": 1})


def test_the_range_is_priced_first_and_no_script_sees_itself(house):
    project = house.project
    card = project.score(script("teak", 70))
    assert card.house is None
    assert "in 12 calls" in " ".join(card.notes)
    assert (project.house_range(), project.estimate_house().calls, len(house.server.calls)) == (None, 12, 2)
    found = project.score_house()
    assert (found.low, found.high) == pytest.approx((expected(55), expected(90)))
    assert (found.metrics["hook"].low, found.metrics["hook"].high) == (55, 90)
    for seen in house.server.calls[2:]:
        (wood,) = [wood for wood in WOODS if f"Cut {wood}" in seen.draft]
        reference = seen.text.partition("<reference>")[2].partition("</reference>")[0]
        assert "Cut " in reference
        assert f"Cut {wood}" not in reference


@pytest.mark.parametrize(
    ("quality", "place", "code"), [(54, "below", 1), (56, "within", 0), (91, "above", 0)]
)
def test_fail_under_house_gates_on_the_standing(cli, house, quality, place, code):
    command = ("score", house.put("new.md", script("teak", quality)), "--project", house.folder, "--json")
    assert "12 calls" in cli(*command, "--fail-under", "house", code=2).err
    assert not house.server.calls
    cli("house", "--project", house.folder)
    card = cli(*command, "--fail-under", "house", code=code).json
    assert (card["house"]["standing"], card["word_range"]) == (place, None)


def test_a_new_script_moves_the_range_and_nothing_is_paid_for_again(house):
    project = house.project
    project.score_house()
    project.score(script("teak", 70))
    house.put("published/alder.md", script("alder", 40))
    assert project.estimate_score([script("teak", 70)]).calls == 0
    assert project.score(script("teak", 70)).house is None
    assert len(house.calls_of(project.score_house)) == 2
    assert project.score(script("teak", 70)).house.low == pytest.approx(expected(40 - 45 / 6))


def test_a_script_that_a_judge_fails_on_is_named(house):
    house.server.fail("invented_quote", times=None, when=lambda seen: "Cut elm" in seen.draft)
    with pytest.raises(draftjury.IncompleteError, match=r"script 3 by[^$]*Published script 3 is elm\.md\.$"):
        house.project.score_house()


def test_a_stub_in_the_catalogue_does_not_set_the_bar(house):
    house.put("published/stub.md", "To do at 10 for you.")
    found = house.project.score_house()
    assert (found.low, list(found.skipped)) == (pytest.approx(expected(55)), ["stub.md"])
    assert not (house.folder / "house-voice/stub.md.txt").exists()


def test_a_new_version_gives_a_new_range(house):
    house.project.score_house()
    house.project.score(script("teak", 70))
    house.configure(tail='[house]\ncatalogue = "published"\n[weights]\nslop = 0\nvoice = 0')
    house.project.bump("only the hook")
    assert house.project.score(script("teak", 70)).house.high == 90


def test_a_draft_is_compared_only_on_metrics_that_were_judged_alike(house):
    house.project.score_house()
    card = house.project.score(script("teak", 70), reference="Another voice.", target_words=900)
    assert list(card.house.metrics) == ["hook", "slop"]
    assert card.score < card.house.low < card.house.score


def test_a_published_script_is_named_and_not_judged_against_itself(house):
    published = {each.name: each.score for each in house.project.score_house().scripts}
    for wood in WOODS:
        card = house.project.score((house.folder / f"published/{wood}.md").read_text().replace("\n\n", "\n"))
        assert (card.score, card.copied) == (published[f"{wood}.md"], ())
        assert f"the published script {wood}.md" in " ".join(card.notes)
    assert len(house.server.calls) == 12


def test_scripts_from_one_template_are_not_taken_for_each_other(house):
    template = " ".join(f"Step {n} is always to sweep the floor of the shop." for n in range(60))
    for wood in WOODS:
        house.put(f"published/{wood}.md", f"{script(wood, 70)} {template}")
    card = house.project.score(f"{script('teak', 70)} {template}")
    assert "voice" in card.metrics
    assert "published script" not in " ".join(card.notes)


def test_the_houses_phrases_are_not_copying_and_its_bans_are_rules(house):
    house.project.set_house_phrases(banned=["teak"])
    card = house.project.score(script("teak", 70))
    assert (card.copied, card.slop) == ((), ())
    assert (card.advice[0].metric, card.advice[0].quote.text) == ("format", "teak")
    file = house.put("house.toml", "# Ask Dana first.\n" + (house.folder / "house.toml").read_text())
    house.project.set_house_phrases(intro=[], sign_off=[])
    assert file.read_text().startswith("# Ask Dana first.")
    assert house.project.score(script("teak", 70)).copied


def test_typed_judges_sit_out_of_the_range_and_the_draft_alike(house):
    house.configure(judges=("judge-a", "jev"))
    assert "sit this out" in house.project.score_house().notes[0]
    card = house.project.score(script("teak", 70))
    assert (card.provisional, card.house.standing) == (True, "within")
    assert {seen.model for seen in house.server.calls} == {"judge-a"}


def test_a_board_takes_the_houses_voice_and_its_bundle_none_of_its_words(house, tmp_path):
    house.project.score_house()
    house.project.score(house.put("secretfile.md", script("teak", 70)), piece="secretpiece")
    house.put("tasks/bench/brief.md", "Build a bench.")
    for writer, quality in (("ada", 80), ("bo", 50)):
        house.put(f"drafts/bench/{writer}/1.md", text(quality))
    house.project.run()
    card = house.project.trace("ada", "bench", 1).scorecard
    assert ("voice" in card.metrics, card.word_range) == (True, None)
    house.project.export_bundle(tmp_path / "out.db")
    content = (tmp_path / "out.db").read_bytes()
    assert [
        word for word in (b"plank", b"chisels", b"Dana", b"secretfile", b"secretpiece") if word in content
    ] == []
    draftjury.open_bundle(tmp_path / "out.db").verify()
    house.project.verify()


def test_what_recurs_is_learned_and_what_does_not_is_not():
    speeches = [script(wood, 60) + f"So {wood} is a game-changer, says {wood.title()}son." for wood in WOODS]
    learned = HousePhrases(**learn_phrases(speeches))
    assert learned.names == ("Dana Quill",)
    assert learned.intro == ("Buckle up friends this is Dana Quill and here is the workshop",)
    assert (learned.sign_off, learned.catchphrases) == ((SIGN_OFF[:-1],), ("game-changer",))


def test_init_takes_what_it_can_read_and_names_the_rest(cli, tmp_path):
    source = tmp_path / "old scripts"
    (source / "2025").mkdir(parents=True)
    for wood in WOODS[:4]:
        (source / "2025" / f"{wood}.txt").write_text(script(wood, 60))
    for name, content in {
        "README.md": "Ours.",
        "broken.docx": "no",
        "empty.md": "",
        "cover.png": "x",
        "old.pages": "x",
    }.items():
        (source / name).write_text(content)
    said = cli("init", "few", "--from", source).out
    assert "Left out broken.docx" in said
    assert "takes 5 published scripts" in said
    (source / "fir.md").write_text(script("fir", 60))
    made = cli("init", "five", "--from", source, "--json").json
    assert (len(made["scripts"]), set(made["skipped"])) == (5, {"broken.docx", "empty.md", "old.pages"})
    assert tomllib.loads((tmp_path / "five/house.toml").read_text())["names"] == ["Dana Quill"]
    shutil.rmtree(source)
    assert cli("score", EXAMPLE / "new-draft.md", "--project", "five", "--json").json["house"]["scripts"] == 5
    assert "no folder" in cli("init", "none", "--from", source, code=2).err
    assert not (tmp_path / "none").exists()


def test_a_channels_other_scripts_reach_its_range_and_hype_does_not(public_data, tmp_path):
    scripts = sorted((public_data / "catalogue/scripts").iterdir())
    (tmp_path / "published").mkdir()
    for file in scripts[:15]:
        shutil.copy(file, tmp_path / "published")
    project = draftjury.init(tmp_path, catalogue=tmp_path / "published").project
    others = [card.house.standing for card in project.score_all(scripts[15:])]
    assert others.count("below") <= len(others) / 5
    hype = project.score_all(sorted(EXAMPLE.glob("drafts/*/hype/*.md")))
    assert {card.house.standing for card in hype} == {"below"}

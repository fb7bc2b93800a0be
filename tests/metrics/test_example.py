from collections import Counter
from pathlib import Path

import pytest

import draftjury
from draftjury.metrics.measure import measure
from draftjury.scoring.cohort import gather
from draftjury.scoring.inputs import format_passes
from draftjury.store.database import connect
from draftjury.versions.setup import read_setup

DEMO = Path(draftjury.__file__).parent / "examples" / "demo"


def measured(writer):
    paths = sorted(DEMO.glob(f"drafts/*/{writer}/*.md"))
    assert len(paths) == 9
    references = [DEMO / "tasks" / path.parts[-3] / "reference.md" for path in paths]
    return [measure(a.read_text(), b.read_text()) for a, b in zip(paths, references, strict=True)]


def test_the_writers_have_the_manners_that_the_readme_gives_them():
    assert all(150 <= draft.spoken_words <= 200 and draft.slop.score == 100 for draft in measured("careful"))
    assert all(draft.spoken_words < 150 for draft in measured("plain"))
    assert all(draft.slop.score < 10 for draft in measured("hype"))
    assert all(draft.spoken_words > 200 for draft in measured("rambling"))


def test_the_references_keep_to_their_briefs():
    words = [measure(path.read_text(), None).spoken_words for path in DEMO.glob("tasks/*/reference.md")]
    assert [150 <= count <= 200 for count in words] == [True] * 3


@pytest.mark.parametrize(
    ("preset", "failures"), [("ad-script", {"talker": 2}), ("short-form", {"gushing": 2, "wordy": 2})]
)
def test_the_presets_examples_break_the_format_rules_that_their_readmes_say(tmp_path, preset, failures):
    setup = read_setup(draftjury.init(tmp_path, preset=preset, example=True).project.folder)
    with connect(None) as database:
        cohort = gather(database, setup)
        passes = format_passes(database, setup.version, cohort.inputs, cohort.entries)
    assert len(passes) == 12
    assert Counter(draft.writer for draft, passed in passes.items() if not passed) == failures


def test_an_example_overwrites_nothing(tmp_path):
    (tmp_path / "README.md").write_text("Mine.")
    with pytest.raises(draftjury.InputError, match="not empty"):
        draftjury.init(tmp_path, preset="ad-script", example=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine."]

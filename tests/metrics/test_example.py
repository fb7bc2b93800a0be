from pathlib import Path

import draftjury
from draftjury.metrics.measure import measure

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

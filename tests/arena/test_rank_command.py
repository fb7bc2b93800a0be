import json

import pytest
from typer.testing import CliRunner

from draftjury.api.votes import rank_arena
from draftjury.cli.arena import commands
from draftjury.errors import InputError


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text(
        "a,b,winner,mode,judge\nx,y,a,ad,j\nx,y,a,ad,j\nx,y,b,ad,j\n[red]p,q,tie,,k\nq,r,neither,,k\n"
    )
    return path


def test_json_has_the_promised_keys(table):
    row = json.loads(CliRunner().invoke(commands, ["rank", str(table), "--prior", "1", "--json"]).stdout)[
        "rows"
    ][2]
    assert (row["writer"], row["rank"], row["win_rate"]) == ("x", 1, 2 / 3)
    assert row["rating_low"] < row["rating"] == pytest.approx(1035.2183) != row["rating_high"]


def test_the_board_shows_groups_categories_and_judges(table):
    shown = CliRunner().invoke(commands, ["rank", str(table)]).stdout
    for part in ("Group 2", "[red]p", "Unranked", "Category: ad", "2–1–0", "67% of 3", "resampling"):
        assert part in shown


def test_options_override_the_projects_settings(table, tmp_path):
    (tmp_path / "draftjury.toml").write_text("[arena.rating]\nprior = 2\nseed = 4\n")
    settings = rank_arena(table, seed=5, project=tmp_path).settings
    assert (settings.prior, settings.seed) == (2, 5)


@pytest.mark.parametrize("prior", [-1, float("nan"), float("inf")])
def test_a_bad_prior_is_refused(table, prior):
    with pytest.raises(InputError, match="prior"):
        rank_arena(table, prior=prior)


def test_a_table_with_nothing_to_rank_is_refused(table):
    table.write_text("a,b,winner\nx,y,neither\n")
    with pytest.raises(InputError, match="nothing to rank"):
        rank_arena(table)

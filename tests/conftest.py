import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from tests import postgres

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

PUBLIC_DATA = Path(os.environ.get("DRAFTJURY_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are absent; set DRAFTJURY_DATA to their folder")
    return PUBLIC_DATA


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgres_socket():
    if not (programs := postgres.find_programs()):
        give_up = pytest.fail if os.environ.get("DRAFTJURY_TEST_ALL") else pytest.skip
        give_up("PostgreSQL is not installed; `make test-all` installs it")
    with postgres.server(programs) as folder:
        yield folder


@pytest.fixture
def postgres_url(postgres_socket):
    import psycopg

    name = f"jury_{uuid.uuid4().hex}"
    with psycopg.connect(host=postgres_socket, user="jury", dbname="postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"postgresql://jury@/{name}?host={postgres_socket}"


@pytest.fixture
def empty_desk(tmp_path):
    from tests.projects import Desk
    from tests.providers.loopback import Loopback

    with Loopback() as server:
        yield Desk(tmp_path / "project", server)


@pytest.fixture
def desk(empty_desk):
    return empty_desk.fill()


@pytest.fixture(params=["sqlite", "postgres"])
def desk_in_each_store(empty_desk, request):
    if request.param == "postgres":
        empty_desk.database = request.getfixturevalue("postgres_url")
    return empty_desk.fill()


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in `tmp_path`, and checks its exit code."""
    from draftjury.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        outcome = Outcome(ended.value.code or 0, *capsys.readouterr())
        assert outcome.code == code, outcome.out + outcome.err
        return outcome

    return run

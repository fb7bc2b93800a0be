"""Jobs that are killed, or run out of disk, in a forked copy of this process."""

import errno
import os
import random
import resource
import shutil
import signal
from functools import partial
from itertools import count

import pytest
from portalocker import LockException
from sqlalchemy import Engine, event

from draftjury import IncompleteError, InputError
from tests.projects import Desk, writing_score
from tests.providers.loopback import Loopback

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

JOBS = {
    "generate": lambda project, told: project.generate(on_progress=told),
    "bump": lambda project, told: project.bump("a second judge"),
    "run": lambda project, told: project.run(on_progress=told).report,
}
KILLS = {"generate": 12, "bump": 6, "run": 32}
RESULTS = {"generate": "generated", "bump": "versions", "run": "judgments"}


def statements_of(job):
    seen = []

    def note(*_):
        seen.append(1)

    event.listen(Engine, "after_cursor_execute", note)
    job()
    event.remove(Engine, "after_cursor_execute", note)
    return len(seen)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """For each job, the project as it stood just before, and how many statements the job takes."""
    root = tmp_path_factory.mktemp("stages")
    with Loopback() as server:
        desk = Desk(root / "live", server).fill(tasks=["tide"], writers={"ada": 80, "bo": 60})
        desk.configure(judges=["judge-a"], tail="[generation]\ndrafts = 3")
        desk.project.run()
        found = {}
        for name, job in JOBS.items():
            desk.configure(writers=["model-x"], judges=["judge-a"] + ["judge-b"] * (name != "generate"))
            before = Desk(shutil.copytree(desk.folder, root / name), server)
            found[name] = before, statements_of(lambda job=job: job(desk.project, None))
        yield found


def in_child(job, desk, prepare):
    """How the child ended, and how many results it had reported as done."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        done = {}

        def told(lane):
            if lane.name != "word counts":
                done[lane.name] = lane.done
                os.write(writing, bytes([sum(done.values())]))

        code = 3
        try:
            prepare()
            job(desk.project, told)
            code = 0
        except IncompleteError:
            code = 1
        finally:
            os._exit(code)
    os.close(writing)
    with os.fdopen(reading, "rb") as reports:
        reported = max(reports.read(), default=0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), reported


def die_after(statements):
    made = count()

    def note(*_):
        if next(made) == statements:
            os.kill(os.getpid(), signal.SIGKILL)

    event.listen(Engine, "after_cursor_execute", note)


def rows(desk, table):
    return desk.sql(f"SELECT count(*) FROM {table}")[0][0]


def assert_whole_and_resumable(name, desk, before, reported):
    kept = rows(desk, RESULTS[name]) - rows(before, RESULTS[name])
    assert kept >= reported
    assert desk.project.verify().ok
    assert rows(desk, "entries") == {1: 4, 2: 4 + 7}[rows(desk, "boards")]
    if name == "bump":
        assert kept in (0, 1)
        return
    owed = {"generate": 3, "run": 4 + 2}[name]
    again = JOBS[name](desk.project, None)
    assert sum(lane.done for lane in again.lanes) == owed - kept
    if name == "run":
        assert desk.scores()["tide", "bo", "2"] == pytest.approx(writing_score(62))


@pytest.mark.parametrize(("name", "seed"), [(name, seed) for name in JOBS for seed in range(KILLS[name])])
def test_a_kill_leaves_no_half_board_and_loses_nothing_committed(stages, tmp_path, name, seed):
    before, statements = stages[name]
    # One point from each equal stretch of the job, so that its last transaction is hit too.
    latest = int((seed + random.Random(seed).random()) * statements / KILLS[name])
    # Replies that arrive together share statements, so a job may end before the point.
    for point in range(latest, -1, -3):
        desk = Desk(shutil.copytree(before.folder, tmp_path / str(point)), before.server)
        ended, reported = in_child(JOBS[name], desk, partial(die_after, point))
        if ended:
            break
    assert ended == -signal.SIGKILL
    assert_whole_and_resumable(name, desk, before, reported)


@pytest.mark.parametrize(
    ("name", "kilobytes"),
    [("bump", 1), ("generate", 40), ("generate", 55), *(("run", k) for k in (1, 70, 110, 150))],
)
def test_a_full_disk_is_explained_and_loses_nothing(stages, tmp_path, name, kilobytes):
    before, _ = stages[name]
    desk = Desk(shutil.copytree(before.folder, tmp_path / "copy"), before.server)
    limit = (kilobytes * 1024,) * 2
    ended, reported = in_child(JOBS[name], desk, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert ended == 1
    assert_whole_and_resumable(name, desk, before, reported)


def test_a_file_system_without_locks_is_named(stages, tmp_path, monkeypatch):
    def refuse(*_):
        raise LockException(OSError(errno.ENOSYS, "Function not implemented"))

    before, _ = stages["run"]
    desk = Desk(shutil.copytree(before.folder, tmp_path / "copy"), before.server)
    monkeypatch.setattr("portalocker.lock", refuse)
    with pytest.raises(InputError, match="cannot be locked"):
        desk.project.run()

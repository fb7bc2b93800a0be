"""`doctor` and the preflight find what is wrong on the first call, and name the setting to change."""

import pytest

from tests.projects import rubric
from tests.providers.bill import bill
from tests.providers.loopback import fill

TYPED = {"kind": "typed"}


@pytest.fixture
def desk(empty_desk):
    desk = empty_desk.fill(tasks=["tide"])
    desk.server.answer = lambda seen: fill(seen) if seen.schema else None
    return desk


def test_each_judge_and_writer_gets_one_request_with_the_projects_rubric(cli, desk):
    server = desk.server
    judges = [server.settings("anthropic"), server.settings("openai")]
    desk.configure(judges=judges, writers=[server.settings("anthropic", name="scribe")])
    found = cli("doctor", "--project", desk.folder, "--json").json
    assert [(each["name"], each["role"], each["ok"], each["notes"]) for each in found["checks"]] == [
        ("anthropic", "judge", True, []),
        ("openai", "judge", True, []),
        ("scribe", "writer", True, []),
    ]
    assert sorted(list((seen.schema or {}).get("properties", ())) for seen in server.requests) == [
        [],
        *[["hook", "voice", "slop"]] * 2,
    ]
    assert found["cost"] == pytest.approx(bill(server.requests))
    assert desk.sql("SELECT sum(cost) FROM attempts") == [(pytest.approx(found["cost"]),)]
    assert "quillon" not in repr(server.requests)


def test_doctor_leaves_a_fresh_clone_free_to_be_restored(cli, desk, tmp_path):
    board = desk.project.run().board
    desk.project.export_bundle(tmp_path / "backup", with_private=True)
    desk.project.location.unlink()
    cli("doctor", "--project", desk.folder)
    cli("restore", tmp_path / "backup", "--project", desk.folder)
    assert desk.project.board() == board


def test_one_fault_hides_no_other(cli, desk):
    server = desk.server
    keyless = server.settings("anthropic", api_key_env="UNSET_KEY")
    desk.configure(judges=[keyless, "jev", "judge-a", "judge-b", desk.route("judge-c", **TYPED)])
    server.fail("prose", times=None, when=lambda seen: seen.model == "judge-a")
    server.fail("invented_quote", when=lambda seen: seen.model == "judge-b")
    out = cli("doctor", "--project", desk.folder, code=1).out
    for words in ("Set UNSET_KEY", "judge-a: The answer does not follow", "judge-b: Its answer had a slip"):
        assert words in out
    assert "2 of 5 cannot be used yet" in out


@pytest.mark.parametrize(
    ("provider", "changes", "fault", "cure"),
    [
        ("compatible", TYPED, "no_logprobs", 'kind = "evidence"'),
        ("compatible", {}, "no_schema", 'json_mode = "object"'),
        ("compatible", {}, "wrong_cap", 'token_cap_field = "max_completion_tokens"'),
        ("anthropic", {}, "usage_limit", "Add credit"),
    ],
)
def test_a_run_stops_on_its_first_call_and_says_what_doctor_says(cli, desk, provider, changes, fault, cure):
    desk.fill(tasks=["tide"], drafts=10 if changes else 1)
    desk.configure(judges=["judge-b", desk.server.settings(provider, name="sick", **changes)])
    desk.server.fail(fault, times=None, preflight=True, when=lambda seen: seen.model != "judge-b")
    assert cure in cli("run", "--project", desk.folder, code=1).err
    assert (len(desk.server.requests), desk.server.calls) == (2, [])
    assert cure in cli("doctor", "--project", desk.folder, code=1).out


@pytest.mark.parametrize("fault", ["usage_limit", "wrong_cap"])
def test_a_fault_that_every_call_would_meet_stops_a_run_at_once(cli, desk, fault):
    desk.configure(judges=[desk.server.settings("anthropic", concurrency=1)])
    desk.server.fail(fault, times=None)
    cli("run", "--project", desk.folder, code=1)
    assert len(desk.server.calls) == 1


def test_a_rubric_too_large_for_anthropic_orders_no_batch_and_has_a_cure(cli, desk):
    levels = 'levels = ["bad", "weak", "fair", "good", "best"]'
    more = "".join(f'[[metrics]]\nname = "m{n}"\nweight = 1\nrewards = "r"\n{levels}\n' for n in range(17))
    desk.put("rubric.toml", rubric() + more)
    desk.configure(judges=[desk.server.settings("anthropic")])
    assert 'json_mode = "prompt"' in cli("run", "--batch", "--project", desk.folder, code=1).err
    assert desk.server.batch_apis.batches == {}
    desk.configure(judges=[desk.server.settings("anthropic", json_mode="prompt")])
    cli("run", "--batch", "--project", desk.folder)


def test_doctor_says_when_the_longest_task_will_not_fit_ollama(cli, desk):
    desk.put("tasks/tide/research.md", "The moon pulls the sea. " * 2000)
    desk.configure(judges=["judge-a"])
    desk.server.extra_fields = {"system_fingerprint": "fp_ollama"}
    desk.server.ollama_models = [{"name": "judge-a", "context_length": 4096}]
    assert "room for 4,096 tokens" in cli("doctor", "--project", desk.folder, code=1).out


def test_a_count_that_never_changes_is_not_taken_for_a_cut(cli, desk):
    desk.server.extra_fields = {"usage": {"prompt_tokens": 10, "completion_tokens": 10}}
    cli("doctor", "--project", desk.folder)


@pytest.mark.parametrize("trouble", ["bad_key", "no key"])
def test_one_refused_writer_stops_no_other(cli, desk, trouble):
    sick = desk.route("model-y", **{"api_key_env": "UNSET_KEY"} if trouble == "no key" else {})
    desk.configure(writers=[sick, "model-x"], tail="[generation]\ndrafts = 3")
    desk.server.fail("bad_key", times=None, preflight=True, when=lambda seen: seen.model == "model-y")
    outcome = cli("generate", "--project", desk.folder, "--json", code=1)
    assert {lane["name"]: lane["done"] for lane in outcome.json["lanes"]} == {"model-y": 0, "model-x": 3}
    assert "model-y" in outcome.err

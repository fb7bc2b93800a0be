"""Nothing in a thinking block is the answer, however a model marks it."""

import json

import pytest

from draftjury.providers.calls import UnsuitedError, UnusableReplyError
from tests.providers.test_hosts import route

CHAT = route("http://127.0.0.1:8080/v1")
TRIAL, ANSWER = '{"clarity": 10}', '{"clarity": 80}'
BLOCKS = [
    "<think>{}</think>",
    "<THINKING>\n{}\n</THINKING>\n",
    "[THINK]{}[/THINK]",
    "◁think▷{}◁/think▷",
    "<seed:think>{}</seed:think>",
    "<|begin_of_thought|>{}<|end_of_thought|>",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
    "<|channel>thought\n{}<channel|>",
    "```thinking\n{}\n```\n",
    "Here is my thought process: {} Here is my response:",
    "<think>First.</think>\n<reasoning>{}</reasoning>",
    "<think><reflection>Hm.</reflection>{}</think>",
    "{}</think>",
    "Maybe {}\n[/THINK]\n",
]


def reply(content, tokens=(), **message):
    listed = [{"token": each, "top_logprobs": [{"token": each, "logprob": 0}]} for each in tokens]
    choice = {"message": {"content": content, **message}, "finish_reason": "stop"}
    return json.dumps({"choices": [choice | {"logprobs": {"content": listed}}]})


@pytest.mark.parametrize("block", BLOCKS)
def test_a_trial_answer_is_passed_over(block):
    thought = block.format(TRIAL)
    assert CHAT.json_text(reply(thought + ANSWER)) == ANSWER
    assert CHAT.json_text(reply(f"Let me see. {thought}Clarity: 80.")).endswith("Clarity: 80.")
    assert CHAT.text(reply(f"{thought}The tide turns.")) == "The tide turns."
    with pytest.raises(UnusableReplyError, match="only thinking"):
        CHAT.json_text(reply(thought))


@pytest.mark.parametrize("after", [f"<think>{TRIAL}</think>", f"\n[THINK]{TRIAL}"])
def test_thinking_after_the_answer_is_passed_over(after):
    assert CHAT.json_text(reply(ANSWER + after)) == ANSWER


def test_thinking_that_never_ends_gives_no_answer():
    assert CHAT.json_text(reply(f"Well. <think>{TRIAL}")) == "Well."


@pytest.mark.parametrize(
    "draft",
    [
        "Models open with <think> and close with </think>\nbefore they answer.",
        "Look for `</think>` in the log.",
        "[THINKING]\nShe stares at the sea.",
        "Wait.\n<think>\nis all that it printed.",
    ],
)
def test_a_draft_may_be_about_thinking_tags(draft):
    assert CHAT.text(reply(draft)) == draft


@pytest.mark.parametrize(
    ("content", "tokens"),
    [("[THINK]1[/THINK]3", ["[THINK]", "1", "[/THINK]", "3"]), ("3", ["1", "</think>", "3", "<|im_end|>"])],
)
def test_only_the_answers_tokens_are_read(content, tokens):
    assert [token.text for token in CHAT.tokens(reply(content, tokens))] == ["3"]


@pytest.mark.parametrize(
    "thought",
    [reply("[THINK]1", ["", "1"]), reply("", ["1"], reasoning="1"), reply("3", ["1", "3"], reasoning="1")],
)
def test_tokens_that_may_be_thinking_give_no_level(thought):
    with pytest.raises(UnsuitedError, match="thinking off"):
        CHAT.tokens(thought)

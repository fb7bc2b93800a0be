"""Each provider's reply and error bodies, with any scripted fault applied."""

import math

from tests.providers.wire_requests import tokens

ERRORS = {
    "rate_limit": (429, "rate_limit_error", "Too many requests"),
    "overloaded": (529, "overloaded_error", "Overloaded"),
    "server_error": (500, "api_error", "Internal error"),
    "no_credit": (402, "billing_error", "Insufficient credits"),
    "bad_key": (401, "authentication_error", "Incorrect API key"),
    "bad_request": (400, "invalid_request_error", "Unsupported parameter"),
    "usage_limit": (400, "invalid_request_error", "You have reached your specified API usage limits."),
    "no_schema": (400, "invalid_request_error", "'response_format' of type 'json_schema' is unsupported"),
    "wrong_cap": (400, "invalid_request_error", "Unsupported parameter: 'max_tokens'"),
    "unfinished": (400, "json_validate_failed", "max_tokens reached before a valid document"),
    "in_flight": (402, "in_flight_budget_exhausted", "Insufficient credits for the requests in flight"),
    "overflow": (400, "invalid_request_error", "prompt is too long: it exceeds the context length"),
}


def error(wire, fault, headers):
    status, kind, message = ERRORS[fault]
    if fault == "bad_key":
        message += f": {headers.get('authorization')}"
    if fault == "no_credit" and wire == "messages":
        body = _envelope(wire, "rate_limit_error", "This workspace has reached its limit")
        body["error"]["details"] = {"error_code": "enforced_spend_limit_reached"}
        return 429, body
    if fault == "no_credit" and wire in ("responses", "decisions"):
        return 429, _envelope(wire, "insufficient_quota", "You exceeded your current quota")
    return status, _envelope(wire, kind, message)


def rejection(wire, message):
    return _envelope(wire, "invalid_request_error", message)


def _envelope(wire, kind, message):
    if wire == "messages":
        return {"type": "error", "error": {"type": kind, "message": message}}
    if wire == "systemone":
        return {"detail": {"error_type": kind, "message": message}}
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def reply(seen, content, levels, output_tokens):
    if seen.fault == "error_in_200":
        return {"error": {"code": 502, "message": "Provider returned error"}}
    logprobs = seen.body.get("logprobs") and seen.fault != "no_logprobs"
    chances = {name: _chances(seen, name, levels) for name in ([None] if logprobs else seen.questions)}
    if logprobs:
        content = max(zip(chances[None], _labels(seen), strict=True), key=lambda pair: pair[0])[1]
    text = _spoil(content, seen.fault)
    cap = next((value for name, value in seen.body.items() if name.startswith("max_")), math.inf)
    seen.output_tokens = min(cap, output_tokens or tokens(text))
    body = WRITERS[seen.wire](seen, text, chances)
    suffix = {"swapped_model": "-mini", "dated_model": "-2027-01-01"}.get(seen.fault, "")
    usage = {} if seen.fault == "no_usage" else {"usage": _usage(seen)}
    return {**body, "model": seen.model + suffix, **usage}


def _spoil(text, fault):
    return {
        "prose": "Overall this is a solid draft, and I would give it good marks.",
        "empty": "",
        "cut_off": text[: len(text) // 2],
        "fenced": f"Here is my answer:\n```json\n{text}\n```",
        "thinking": f'<think>Perhaps {{"score": 1}}?</think>\n{text}',
    }.get(fault, text)


def _chances(seen, name, levels):
    chances = [0.2] * 5 if seen.preflight else list(levels(seen, name))
    if seen.fault in ("nan", "950"):
        chances[0] = math.nan if seen.fault == "nan" else 950
    return chances


def _labels(seen):
    """The five labels that a log-probability prompt offers."""
    lines = seen.parts[-1].splitlines()
    heads = {line.strip("( ")[:1] for line in lines if line.strip("( ")[1:2] in (".", ":", ")", " ")}
    return next((labels for labels in ("ABCDE", "01234") if heads >= set(labels)), "12345")


def _usage(seen):
    given = seen.input_tokens // 4 if seen.fault == "truncated" else seen.input_tokens
    read, written = (0, 0) if seen.fault == "truncated" else (seen.cache_read, seen.cache_write)
    output = seen.output_tokens
    if seen.wire == "messages":
        long_lived = written if seen.ttl == "1h" else 0
        return {
            "input_tokens": given - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {
                "ephemeral_5m_input_tokens": written - long_lived,
                "ephemeral_1h_input_tokens": long_lived,
            },
            "output_tokens": output,
        }
    if seen.wire == "chat":
        return {"prompt_tokens": given, "completion_tokens": output, "total_tokens": given + output}
    if seen.wire == "systemone":
        return {"input_tokens": given, "output_tokens": output}
    return {
        "input_tokens": given,
        "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": given + output,
    }


def _messages(seen, text, chances):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "", "signature": "s"}, {"type": "text", "text": text}],
        "stop_reason": {"cut_off": "max_tokens", "refusal": "refusal"}.get(seen.fault, "end_turn"),
        "stop_details": {"type": "refusal", "category": "frontier_llm"} if seen.fault == "refusal" else None,
    }


def _responses(seen, text, chances):
    def message(phase, part):
        return {"type": "message", "role": "assistant", "phase": phase, "content": [part]}

    refusal = {"type": "refusal", "refusal": "I cannot help with that."}
    answer = refusal if seen.fault == "refusal" else {"type": "output_text", "text": text}
    return {
        "id": "resp_1",
        "object": "response",
        "error": None,
        "status": "incomplete" if seen.fault == "cut_off" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if seen.fault == "cut_off" else None,
        "output": [
            {"type": "reasoning", "summary": []},
            message("commentary", {"type": "output_text", "text": "Reading the draft."}),
            message("final_answer", answer),
        ],
    }


def _chat(seen, text, chances):
    message = {"role": "assistant", "content": text}
    if seen.fault == "refusal":
        message = {"role": "assistant", "content": None, "refusal": "I cannot help with that."}
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": "length" if seen.fault == "cut_off" else "stop",
    }
    if chances:
        choice["logprobs"] = {"content": _logprobs(seen, text, chances[None])}
    return {"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice]}


def _logprobs(seen, text, chances):
    def token(text, chance=1.0):
        return {"token": text, "logprob": math.log(chance)}

    def sure(*texts):
        return [{**token(text), "top_logprobs": [token(text)]} for text in texts]

    if seen.fault in ("prose", "empty", "cut_off", "missing_metric"):
        return sure("Overall", " this") if seen.fault != "empty" else []
    top = [token(label, chance) for label, chance in zip(_labels(seen), chances, strict=True) if chance]
    answer = {**max(top, key=lambda each: each["logprob"]), "top_logprobs": top}
    return [*(sure("<think>", "3", "</think>", "\n") if seen.fault == "thinking" else []), answer]


def _answered(seen, chances):
    names = list(chances)
    if seen.fault in ("missing_metric", "cut_off"):
        return names[:-1]
    return [] if seen.fault in ("empty", "prose") else names


def _score(chances):
    return {"type": "score", "score": sum(i * each for i, each in enumerate(chances)), "confidence": 0.5}


def _decisions(seen, text, chances):
    def answer(name):
        listed = [{"value": i, "label": str(i), "probability": each} for i, each in enumerate(chances[name])]
        return {**_score(chances[name]), "name": name, "probabilities": listed}

    answers = [answer(name) for name in _answered(seen, chances)]
    if seen.fault == "refusal":
        answers[-1] = {"type": "refusal", "name": answers[-1]["name"]}
    return {"answers": answers}


def _systemone(seen, text, chances):
    def answer(name):
        unordered = {str(level): chance for level, chance in reversed(list(enumerate(chances[name])))}
        return {**_score(chances[name]), "legend": {"0": "worst"}, "probabilities": unordered}

    names = [] if seen.fault == "refusal" else _answered(seen, chances)
    return {"answers": {name: answer(name) for name in names}}


WRITERS = {
    "messages": _messages,
    "responses": _responses,
    "chat": _chat,
    "decisions": _decisions,
    "systemone": _systemone,
}


def events(wire, body):
    """A reply as the events of a stream, with its text in pieces."""
    if body.get("error"):
        return [{"type": "error", "error": body["error"]}]
    if wire == "responses":
        deltas = [{"type": "response.output_text.delta", "delta": "."}] * 3
        return [
            {"type": "response.created"},
            *deltas,
            {"type": f"response.{body['status']}", "response": body},
        ]
    return list(_message_events(body) if wire == "messages" else _chunks(body))


def _pieces(text):
    return [text[start : start + 40] for start in range(0, len(text), 40)]


def _message_events(body):
    usage, ending = body.get("usage", {}), {name: body[name] for name in ("stop_reason", "stop_details")}
    begun = {**body, "content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": begun}
    for index, block in enumerate(body["content"]):
        kind = block["type"]
        yield {"type": "content_block_start", "index": index, "content_block": block | {kind: ""}}
        yield {"type": "ping"}
        for piece in _pieces(block[kind]):
            yield {
                "type": "content_block_delta",
                "index": index,
                "delta": {"type": f"{kind}_delta", kind: piece},
            }
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": ending,
        "usage": {"output_tokens": usage.get("output_tokens", 0)},
    }
    yield {"type": "message_stop"}


def _chunks(body):
    (choice,), head = body["choices"], {"model": body["model"], "usage": None}
    for name in ("content", "refusal"):
        for piece in _pieces(choice["message"].get(name) or ""):
            yield head | {"choices": [{"delta": {name: piece}, "finish_reason": None}]}
    yield head | {"choices": [{**choice, "message": None, "delta": {}}]}
    yield head | {"choices": [], "usage": body.get("usage")}

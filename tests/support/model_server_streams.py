"""A scripted answer as each protocol streams it."""

import hashlib
import json
import re
from itertools import count

from heddled.record.calls import Usage

# Yielded after every word: where a gate holds a stream, and where a cut breaks it.
PAUSE = object()


def words(text):
    return re.findall(r"\s*\S+\s*", text) or ([text] if text else [])


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def sign(*things):
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()


def sign_thinking(body, messages, thinking):
    """A thinking block's signature covers everything that came before it."""
    return sign(body.get("system"), body.get("tools"), messages, thinking)


def _usage(answer, body, spell):
    if answer.usage is False or isinstance(answer.usage, dict):
        return answer.usage or None
    read = len(json.dumps(body)) // 4
    return spell(answer.usage or Usage(input=read, output=len(answer.text) // 4 + 1))


def _openai_usage(read, written):
    return lambda usage: {
        f"{read}_tokens": usage.total - usage.output,
        f"{read}_tokens_details": {
            "cached_tokens": usage.cache_read,
            "cache_write_tokens": usage.cache_write,
        },
        f"{written}_tokens": usage.output,
        "total_tokens": usage.total,
    }


def chunk(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": [choice]}


def chat(answer, body, plays):
    yield chunk({"role": "assistant", "content": "", **(answer.extra or {})})
    for word in words(answer.thinking or ""):
        yield chunk({"reasoning" if plays in ("groq", "ollama") else "reasoning_content": word})
    for word in words(answer.text):
        yield chunk({"content": word})
        yield PAUSE
    yield PAUSE
    for index, (name, arguments) in enumerate(answer.calls):
        for delta in _chat_call(index, name, arguments, plays):
            yield chunk({"tool_calls": [delta]})
    usual = "tool_calls" if answer.calls and plays != "gemini" else "stop"
    last = chunk({}, {"refusal": "content_filter"}.get(answer.finish, answer.finish or usual))
    usage = _usage(answer, body, _openai_usage("prompt", "completion"))
    if usage and plays == "groq":
        yield {**last, "x_groq": {"usage": usage}}
    elif usage and plays == "mistral":
        yield {**last, "usage": usage}
    else:
        yield last
        if usage and body.get("stream_options", {}).get("include_usage"):
            yield {"choices": [], "usage": usage}
    yield "[DONE]"


def _chat_call(index, name, arguments, plays):
    whole = {"name": name, "arguments": arguments}
    if plays == "gemini":
        signed = {"extra_content": {"google": {"thought_signature": sign(name)}}}
        yield {"id": "", "type": "function", "function": whole, **({} if index else signed)}
    elif plays == "mistral":
        yield {"id": "null", "index": 0, "function": whole}
    else:
        opening = {"name": name, "arguments": ""}
        yield {"index": index, "id": f"call_{index}", "type": "function", "function": opening}
        for half in halves(arguments):
            yield {"index": index, "function": {"arguments": half}}


def responses(answer, body, plays):
    yield {"type": "response.created", "response": {"status": "in_progress", "output": []}}
    output = []

    def item(stage, **fields):
        event = {"type": f"response.output_item.{stage}", "output_index": len(output)}
        if stage == "done":
            output.append(fields)
        return {**event, "item": fields}

    if answer.thinking is not None:
        reasoning = {"type": "reasoning", "id": "rs_1", "summary": []}
        yield item("added", **reasoning, encrypted_content="partial")
        yield {"type": "response.reasoning_summary_text.delta", "delta": answer.thinking}
        yield item("done", **reasoning, encrypted_content=sign("rs_1", body["model"]))
    if answer.text:
        message = {"type": "message", "id": "msg_1", "role": "assistant"}
        if answer.thinking is not None:
            message["phase"] = "commentary" if answer.calls else "final_answer"
        yield item("added", **message, content=[])
        for word in words(answer.text):
            yield {"type": "response.output_text.delta", "output_index": len(output), "delta": word}
            yield PAUSE
        yield item("done", **message, content=[{"type": "output_text", "text": answer.text}])
    yield PAUSE
    for index, (name, arguments) in enumerate(answer.calls):
        call = {"type": "function_call", "id": f"fc_{index}", "call_id": f"call_{index}"}
        yield item("added", **call, name=name, arguments="")
        for half in halves(arguments):
            kind = "response.function_call_arguments.delta"
            yield {"type": kind, "output_index": len(output), "delta": half}
        yield item("done", **call, name=name, arguments=arguments)
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(answer.finish)
    status = "incomplete" if reason else "completed"
    response = {
        "status": status,
        "output": output,
        "incomplete_details": reason and {"reason": reason},
        "usage": _usage(answer, body, _openai_usage("input", "output")),
    }
    yield {"type": f"response.{status}", "response": response}


def _anthropic_usage(usage):
    return {
        "input_tokens": usage.input,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "output_tokens": usage.output,
    }


def block(index, opening, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": opening}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        if delta["type"] == "text_delta":
            yield PAUSE
    yield {"type": "content_block_stop", "index": index}


def messages(answer, body, plays):
    usage = _usage(answer, body, _anthropic_usage)
    opening = {"role": "assistant", "content": [], "usage": usage and {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    yield {"type": "ping"}
    index = count()
    if answer.thinking is not None:
        signature = sign_thinking(body, body["messages"], answer.thinking)
        yield from block(
            next(index),
            {"type": "thinking", "thinking": "", "signature": ""},
            *({"type": "thinking_delta", "thinking": word} for word in words(answer.thinking)),
            {"type": "signature_delta", "signature": signature},
        )
    if answer.text:
        deltas = ({"type": "text_delta", "text": word} for word in words(answer.text))
        yield from block(next(index), {"type": "text", "text": ""}, *deltas)
    yield PAUSE
    for number, (name, arguments) in enumerate(answer.calls):
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        deltas = ({"type": "input_json_delta", "partial_json": h} for h in halves(arguments))
        yield from block(next(index), call, *deltas)
    usual = "tool_use" if answer.calls else "end_turn"
    reason = {"stop": "end_turn", "length": "max_tokens"}.get(answer.finish, answer.finish or usual)
    written = usage and {"output_tokens": usage["output_tokens"], "input_tokens": None}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": written}
    yield {"type": "message_stop"}

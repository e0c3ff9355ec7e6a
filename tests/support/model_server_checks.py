"""What real services refuse. Each check raises `Refusal` with the service's complaint."""

import base64
import io
import json
import re
from itertools import pairwise

from tests.support.model_server_streams import sign, sign_thinking


class Refusal(Exception):
    pass


def need(condition, complaint):
    if not condition:
        raise Refusal(complaint)


def _name(name, longest=64):
    need(re.fullmatch(rf"[a-zA-Z0-9_-]{{1,{longest}}}", name), f"Invalid tool name {name!r}.")


def _tools(body, tools, schema):
    need(body.get("tools") != [], "'tools' must not be empty.")
    for tool in tools:
        _name(tool["name"])
        need(tool[schema].get("type") == "object", "A tool's schema must be of type object.")
        barred = {"anyOf", "oneOf", "allOf", "enum", "not"} & tool[schema].keys()
        need(not barred, f"A tool's schema may not have {barred} at the top level.")
        for name, each in tool[schema].get("properties", {}).items():
            if schema == "input_schema":
                need(re.fullmatch(r"[\w.-]{1,64}", name, re.A), f"Invalid property key {name!r}.")
            else:
                need(each.get("type") != "array" or "items" in each, "Array schema missing items.")
    need(len({tool["name"] for tool in tools}) == len(tools), "Tool names must be unique.")


def _arguments(text):
    try:
        need(isinstance(json.loads(text), dict), "Arguments must be a JSON object.")
    except ValueError:
        raise Refusal("Arguments must be valid JSON.") from None


def picture(media_type, data):
    """Held to the strictest service's limits, and opened, as services open it."""
    from PIL import Image

    need(len(data) <= 4_000_000, "The image exceeds 4 MB.")
    try:
        opened = Image.open(io.BytesIO(base64.b64decode(data, validate=True)))
        opened.load()
    except (ValueError, OSError):
        raise Refusal("Could not process image.") from None
    need(opened.format in ("JPEG", "PNG", "GIF", "WEBP"), "Unsupported image format.")
    need(opened.get_format_mimetype() == media_type, "The image does not match its media type.")
    need(min(opened.size) >= 28 and max(opened.size) <= 2000, "Invalid image dimensions.")
    return opened


def pictures_in(body):
    """In any of the three protocols."""
    found = []
    for message in body.get("messages") or body["input"]:
        parts = message.get("content")
        for part in parts if isinstance(parts, list) else ():
            if "image" in part["type"]:
                need(message["role"] == "user", "Only the user's messages may hold images.")
                found.append(_picture_part(part))
    need(len(found) <= 5, "At most 5 images may be sent.")
    return found


def _picture_part(part):
    if part["type"] == "image":
        need(part["source"]["type"] == "base64", "This server fetches nothing.")
        return picture(part["source"]["media_type"], part["source"]["data"])
    url = part["image_url"]["url"] if part["type"] == "image_url" else part["image_url"]
    need(inline := re.fullmatch(r"data:([\w/]+);base64,(.+)", url), "Invalid image URL.")
    return picture(*inline.groups())


def _words(content, text, image):
    """Of a message that is a string, or a list of parts of these two types."""
    if not isinstance(content, list):
        return (content or "").strip()
    need(all(part["type"] in (text, image) for part in content), "Invalid content type.")
    return "".join(part["text"] for part in content if part["type"] == text).strip()


def _order(steps, id_pattern):
    """Steps are ("user",), ("assistant", call ids) and ("result", call id)."""
    need(steps and steps[0][0] == "user", "The first message must be the user's.")
    need(steps[-1][0] != "assistant", "The last message must not be the assistant's.")
    waiting, seen = [], set()
    for role, *ids in steps:
        if role == "result":
            need(ids[0] in waiting, f"The result for {ids[0]} does not follow its call.")
            waiting.remove(ids[0])
            continue
        need(not waiting, f"The calls {waiting} have no result.")
        for call_id in ids:
            need(re.fullmatch(id_pattern, call_id), f"Invalid call id {call_id!r}.")
            need(call_id not in seen, f"The call id {call_id} is used twice.")
            seen.add(call_id)
        waiting = ids
    need(not waiting, f"The calls {waiting} have no result.")


def chat(body, plays):
    _tools(body, [tool["function"] for tool in body.get("tools", ())], "parameters")
    messages = body["messages"]
    messages = messages[1:] if messages and messages[0]["role"] == "system" else messages
    steps = [_chat_step(message) for message in messages]
    _order(steps, "[a-zA-Z0-9]{9}" if plays == "mistral" else "[a-zA-Z0-9_-]{1,40}")
    pictures_in(body)
    if plays in SERVICES:
        SERVICES[plays](body, messages)


def _chat_step(message):
    need(message["role"] in ("user", "assistant", "tool"), f"Misplaced {message['role']} message.")
    calls = message.get("tool_calls")
    need(calls != [], "'tool_calls' must not be empty.")
    words = _words(message.get("content"), "text", "image_url")
    need(calls or words, "A message must have content.")
    for call in calls or ():
        _name(call["function"]["name"])
        _arguments(call["function"]["arguments"])
    if message["role"] == "tool":
        return ("result", message["tool_call_id"])
    return (message["role"], *(call["id"] for call in calls or ()))


def _mistral(body, messages):
    unknown = body.keys() - {"model", "messages", "tools", "stream", "max_tokens"}
    for message in messages:
        unknown |= message.keys() - {"role", "content", "tool_calls", "tool_call_id", "name"}
    need(not unknown, f"Extra inputs are not permitted: {sorted(unknown)}")
    roles = pairwise(message["role"] for message in messages)
    need(("tool", "user") not in roles, "Unexpected role 'user' after role 'tool'")


def _deepseek(body, messages):
    need(not pictures_in(body), "messages[1]: unknown variant `image_url`, expected `text`")
    if body.get("tools") or any(message["role"] == "tool" for message in messages):
        need(
            all("reasoning_content" in m for m in messages if m["role"] == "assistant"),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )


def _gemini(body, messages):
    for first in (message["tool_calls"][0] for message in messages if "tool_calls" in message):
        signature = first.get("extra_content", {}).get("google", {}).get("thought_signature")
        need(signature, "Function call is missing a thought_signature.")
        valid = (sign(first["function"]["name"]), "skip_thought_signature_validator")
        need(signature in valid, "Corrupted thought signature.")


def _new_limit(body, messages):
    need("max_tokens" not in body, "'max_tokens' is not supported. Use 'max_completion_tokens'.")


def _old_limit(body, messages):
    need("max_tokens" in body, "Only 'max_tokens' limits an answer here.")


def _alternating(body, messages):
    roles = pairwise(message["role"] for message in messages)
    need(("user", "user") not in roles, "Conversation roles must alternate.")


SERVICES = {
    "mistral": _mistral,
    "deepseek": _deepseek,
    "gemini": _gemini,
    "openai": _new_limit,
    "groq": _new_limit,
    "ollama": _old_limit,
    "vllm": _alternating,
}


def responses(body, plays):
    need(body.get("store") is False, "This server keeps nothing: send store=false.")
    _tools(body, body.get("tools", ()), "parameters")
    steps = []
    for item, following in pairwise([*body["input"], {}]):
        if item.get("type") == "function_call_output":
            steps.append(["result", item["call_id"]])
        elif item.get("role") == "user":
            words = _words(item["content"], "input_text", "input_image")
            need(words, "A message must have content.")
            steps.append(["user"])
        else:
            if not steps or steps[-1][0] != "assistant":
                steps.append(["assistant"])
            steps[-1].extend(_output_item(item, following, body))
    _order(steps, "[a-zA-Z0-9_-]{1,64}")
    pictures_in(body)


def _output_item(item, following, body):
    if item.get("type") == "function_call":
        _name(item["name"])
        _arguments(item["arguments"])
        return [item["call_id"]]
    if item.get("type") == "reasoning":
        genuine = item.get("encrypted_content") == sign(item["id"], body["model"])
        need(genuine, f"The encrypted content for item {item['id']} could not be verified.")
        need("id" in following, "A reasoning item was provided without its following item.")
    else:
        need(item["role"] == "assistant" and item["content"], "A message must have content.")
    return []


def messages(body, plays):
    need(body.get("max_tokens"), "max_tokens: Field required")
    need(not body.keys() & {"temperature", "top_p", "top_k"}, "Sampling cannot be set.")
    _tools(body, body.get("tools", ()), "input_schema")
    steps = []
    for position, message in enumerate(body["messages"]):
        need(message["content"], "A message must have content.")
        blocks = message["content"]
        for block in blocks:
            _block(block, body, position)
        if message["role"] == "assistant":
            steps.append(["assistant", *(b["id"] for b in blocks if b["type"] == "tool_use")])
            continue
        steps += [["result", b["tool_use_id"]] if "tool_use_id" in b else ["user"] for b in blocks]
        answers = any("tool_use_id" in block for block in blocks)
        follows = position and body["messages"][position - 1]["role"] == "assistant"
        need(follows or not answers, "All results must be in the message right after their calls.")
    _order(steps, "[a-zA-Z0-9_-]+")
    pictures_in(body)


def _block(block, body, position):
    need(block["type"] not in ("image_url", "input_image", "input_text"), "Invalid block type.")
    if block["type"] == "text":
        need(block["text"].strip(), "Text content blocks must contain non-whitespace text.")
    elif block["type"] == "tool_use":
        _name(block["name"], 128)
        need(isinstance(block["input"], dict), "tool_use.input: Input should be a dictionary")
    elif block["type"] == "tool_result":
        need(block.get("content") or not block.get("is_error"), "An error must have content.")
    elif block["type"] == "thinking":
        need(
            block["signature"]
            == sign_thinking(body, body["messages"][:position], block["thinking"]),
            f"messages.{position}: Invalid `signature` in `thinking` block. "
            "The block is bound to a different conversation.",
        )

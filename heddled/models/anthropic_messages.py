"""Anthropic's Messages API."""

import hashlib

from heddled.models.cleaning import encode
from heddled.models.draft import Draft, DraftCall, count
from heddled.models.failures import reported_failure
from heddled.models.history import in_layout, kept, tidy, wire_name
from heddled.models.pictures import image_blocks
from heddled.models.protocol import AssistantMessage, Prompt, ToolMessage, UserMessage, Words
from heddled.models.services import Route
from heddled.models.tool_schemas import object_schema
from heddled.record.calls import Call, Finish, Json, Usage

_CACHE = {"type": "ephemeral"}
_THINKING = ("thinking", "redacted_thinking")
_FINISHES: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
_COUNTS = ("input", "cache_read_input", "cache_creation_input", "output")


class MessagesDraft(Draft):
    path = "/v1/messages"

    def __init__(self, route: Route, prompt: Prompt, words: Words, *, afresh: bool) -> None:
        super().__init__(route, prompt, words, afresh=afresh)
        # Thinking is valid only after exactly what came before it, so each reply notes a digest.
        self._prefix = hashlib.sha256()
        self._layout: dict[int, dict[str, Json]] = {}
        self._calls: dict[int, DraftCall] = {}
        self._counts = dict.fromkeys(_COUNTS, 0)
        self._stop_reason = ""

    def request(self, max_output: int) -> dict[str, Json]:
        prompt = self.prompt
        body: dict[str, Json] = {}
        if prompt.system.strip():
            body["system"] = [{"type": "text", "text": prompt.system}]
        if prompt.tools:
            body["tools"] = [
                {
                    "name": wire_name(tool.name),
                    "description": tool.description,
                    "input_schema": object_schema(tool, plain_names=True),
                }
                for tool in prompt.tools
            ]
        # Writing to the cache costs extra, and no summary or picture is sent twice.
        if prompt.purpose == "reply" and not prompt.pictures:
            body["cache_control"] = _CACHE
            # Conversations with one assistant share the cache up to this second mark.
            for block in body.get("system", ()):
                block["cache_control"] = _CACHE
        self._prefix.update(encode(body))
        limits = {"model": self.route.name, "max_tokens": max_output, "stream": True}
        return {**limits, **body, "messages": self._messages()}

    def _messages(self) -> list[dict[str, Json]]:
        sent: list[dict[str, Json]] = []
        for message in tidy(self.prompt, self.route.model, "messages", afresh=self.afresh):
            if isinstance(message, AssistantMessage):
                role, blocks = "assistant", self._assistant_blocks(message)
            else:
                role, blocks = "user", [*image_blocks(message), _user_block(message)]
            self._prefix.update(encode([role, blocks]))
            if sent and sent[-1]["role"] == role:
                sent[-1]["content"] += blocks
            else:
                sent.append({"role": role, "content": blocks})
        return sent

    def _digest(self) -> str:
        return self._prefix.hexdigest()[:24]

    def _assistant_blocks(self, message: AssistantMessage) -> list[dict[str, Json]]:
        native = kept(message)
        layout = native["layout"] if native and native.get("prefix") == self._digest() else ()
        return [_block(place, part) for place, part in in_layout(message, layout)]

    def take(self, event: dict[str, Json]) -> None:
        kind = event.get("type")
        if kind == "content_block_delta":
            self._take_delta(event["index"], event["delta"])
        elif kind == "content_block_start":
            self._take_block(event["index"], event["content_block"])
        elif kind == "message_start":
            self._take_usage(event["message"].get("usage"))
        elif kind == "message_delta":
            self._stop_reason = event["delta"].get("stop_reason") or self._stop_reason
            self._take_usage(event.get("usage"))
        elif kind == "message_stop":
            self._close()
        elif event.get("error"):
            raise reported_failure(self.route, event["error"])

    def take_whole(self, body: dict[str, Json]) -> None:
        if body.get("error"):
            raise reported_failure(self.route, body["error"])
        for index, block in enumerate(body["content"]):
            self._take_block(index, block)
        self._take_usage(body.get("usage"))
        self._stop_reason = body["stop_reason"]
        self._close()

    def _take_block(self, index: int, block: dict[str, Json]) -> None:
        if block["type"] == "text":
            self._layout[index] = {"type": "text", "start": self.start_paragraph()}
            self.write(block.get("text") or "")
        elif block["type"] == "tool_use":
            self._layout[index] = {"type": "call"}
            self._calls[index] = DraftCall(block["name"])
            self.calls.append(self._calls[index])
            if block.get("input") != {}:
                self._calls[index].add(block.get("input"))
        elif block["type"] in _THINKING:
            self._layout[index] = block

    def _take_delta(self, index: int, delta: dict[str, Json]) -> None:
        kind = delta["type"]
        if kind == "text_delta":
            self.write(delta["text"])
        elif kind == "input_json_delta" and index in self._calls:
            self._calls[index].add(delta["partial_json"])
        elif kind in ("thinking_delta", "signature_delta"):
            block, part = self._layout[index], kind.removesuffix("_delta")
            block[part] = (block.get(part) or "") + delta[part]

    def _take_usage(self, reported: Json) -> None:
        """Later reports are running totals, and may leave counts out."""
        for name in _COUNTS:
            self._counts[name] = count(reported, f"{name}_tokens") or self._counts[name]
        fresh, read, written, output = self._counts.values()
        usage = Usage(fresh, read, written, output)
        self.usage = usage if usage.total > usage.output else None

    def _close(self) -> None:
        finish = _FINISHES.get(self._stop_reason)
        # Calls count only when the model stopped in order to make them.
        if finish is None or (finish == "stop" and self.calls):
            reason = self._stop_reason or "no reason"
            raise reported_failure(self.route, f"It stopped early, giving {reason}.")
        self.finish, self.closed = finish, True

    def to_keep(self) -> dict[str, Json]:
        # Thinking that was cut off has no signature, and would be refused.
        layout = [p for p in self._layout.values() if p["type"] != "thinking" or p.get("signature")]
        thought = any(place["type"] in _THINKING for place in layout)
        return {"prefix": self._digest(), "layout": layout} if thought else {}


def _user_block(message: UserMessage | ToolMessage) -> dict[str, Json]:
    if isinstance(message, UserMessage):
        return {"type": "text", "text": message.text}
    block = {"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}
    return {**block, "is_error": True} if message.is_error else block


def _block(place: dict[str, Json], part: str | Call | None) -> dict[str, Json]:
    if isinstance(part, Call):
        name = wire_name(part.tool)
        return {"type": "tool_use", "id": part.id, "name": name, "input": part.arguments}
    return place if part is None else {"type": "text", "text": part}

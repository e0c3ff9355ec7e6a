"""OpenAI's chat completions, as its many imitators speak it."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from heddled.models.draft import Draft, DraftCall, arguments_text, inclusive_usage
from heddled.models.failures import reported_failure
from heddled.models.history import join_users, kept, tidy, wire_name
from heddled.models.pictures import chat_content
from heddled.models.protocol import AssistantMessage, Message, Prompt, ToolMessage, Words
from heddled.models.services import Route
from heddled.models.think_tags import ThinkTags
from heddled.models.tool_schemas import object_schema
from heddled.record.calls import Finish, Json, Reply

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "model_length": "length",
    "max_tokens": "length",
    "content_filter": "refusal",
    # Gemini's own words, which it passes on bare or as "content_filter: RECITATION".
    **dict.fromkeys(("safety", "recitation", "blocklist", "prohibited_content", "spii"), "refusal"),
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource", "malformed_function_call")
# Gemini's own value for calls that it did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass
class _ChatCall(DraftCall):
    id: Json = None
    index: Json = None
    signature: Json = None


class ChatDraft(Draft):
    path = "/chat/completions"

    def __init__(self, route: Route, prompt: Prompt, words: Words, *, afresh: bool) -> None:
        super().__init__(route, prompt, words, afresh=afresh)
        self._calls: list[_ChatCall] = []
        self._reasoning: dict[str, list[str]] = {}
        self._details: list[dict[str, Json]] = []
        self._refused = False
        self._think_tags = ThinkTags()

    def request(self, max_output: int) -> dict[str, Json]:
        service, prompt = self.route.service, self.prompt
        history = join_users(tidy(prompt, self.route.model, "chat", afresh=self.afresh))
        system = [{"role": "system", "content": prompt.system}] if prompt.system.strip() else []
        body = {
            "model": self.route.name,
            "messages": [*system, *self._messages(history)],
            "stream": True,
            service.limit_field: max_output,
        }
        if service.takes_stream_options:
            body["stream_options"] = {"include_usage": True}
        if prompt.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": wire_name(tool.name),
                        "description": tool.description,
                        "parameters": object_schema(tool),
                    },
                }
                for tool in prompt.tools
            ]
        return body

    def _messages(self, history: list[Message]) -> Iterator[dict[str, Json]]:
        after_result = False
        for message in history:
            if isinstance(message, AssistantMessage):
                yield self._assistant(message)
            elif isinstance(message, ToolMessage):
                yield {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
            else:
                if after_result and not self.route.service.takes_user_after_result:
                    yield {"role": "assistant", "content": "Noted."}
                yield {"role": "user", "content": chat_content(message)}
            after_result = isinstance(message, ToolMessage)

    def _assistant(self, message: AssistantMessage) -> dict[str, Json]:
        service, native = self.route.service, kept(message)
        sent = {"role": "assistant", "content": message.text}
        if native:
            sent |= native.get("fields", {})
        if service.wants_reasoning_content:
            sent.setdefault("reasoning_content", "")
        if not message.calls:
            return sent
        calls: list[dict[str, Json]] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": wire_name(call.tool), "arguments": arguments_text(call)},
            }
            for call in message.calls
        ]
        if signatures := native.get("signatures"):
            for call, signature in zip(calls, signatures, strict=False):
                if signature:
                    call["extra_content"] = signature
        if service.wants_thought_signature:
            calls[0].setdefault("extra_content", _UNSIGNED)
        return {**sent, "content": message.text or None, "tool_calls": calls}

    def take(self, event: dict[str, Json]) -> None:
        groq = event.get("x_groq") or {}
        if error := event.get("error") or groq.get("error"):
            raise reported_failure(self.route, error)
        if usage := event.get("usage") or groq.get("usage"):
            self._take_usage(usage)
        if choices := event.get("choices"):
            choice = choices[0]
            self._take_delta(choice.get("delta") or choice.get("message") or {})
            if reason := choice.get("finish_reason"):
                self._take_finish(reason.lower(), choice)

    def take_whole(self, body: dict[str, Json]) -> None:
        self.take(body)
        # A body that parses is whole, whether or not it says why it ends.
        if self.finish is None and body["choices"][0]["message"]:
            self.finish = "stop"

    def _take_usage(self, usage: Json) -> None:
        self.usage = inclusive_usage(usage, "prompt", "completion") or self.usage
        # With the owner's own provider key, the cost that OpenRouter reports is only its fee.
        if self.route.service.reports_cost and not usage.get("is_byok"):
            cost = usage.get("cost")
            if isinstance(cost, int | float) and 0 <= cost < 1_000_000:
                self.dollars = Decimal(str(float(cost)))

    def _take_finish(self, reason: str, choice: Json) -> None:
        if any(broken in reason for broken in _BROKEN_OFF):
            self.finish = None
            raise reported_failure(self.route, choice.get("error") or f"It stopped with: {reason}")
        # Some servers follow the true reason with a plain "stop" beside the usage.
        if self.finish in (None, "stop"):
            said = _FINISHES.get(reason.partition(":")[0], "stop")
            self.finish = "refusal" if self._refused else said

    def _take_delta(self, delta: dict[str, Json]) -> None:
        if content := delta.get("content"):
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            self.write(self._think_tags.past_thinking(content))
        if refusal := delta.get("refusal"):
            self._refused = True
            self.write(refusal)
        for name in ("reasoning_content", "reasoning"):
            if (piece := delta.get(name)) and isinstance(piece, str):
                self._reasoning.setdefault(name, []).append(piece)
        for detail in delta.get("reasoning_details") or ():
            self._take_detail(detail)
        for piece in delta.get("tool_calls") or ():
            self._take_call(piece)

    def _take_detail(self, detail: dict[str, Json]) -> None:
        """OpenRouter streams one reasoning block in pieces, and wants it back as one."""
        last = self._details[-1] if self._details else {}
        part = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail["type"])
        continues = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if part and continues and not last.get("signature"):
            text = (last.get(part) or "") + (detail.get(part) or "")
            last.update({name: value for name, value in detail.items() if value}, **{part: text})
        else:
            self._details.append(detail)

    def _take_call(self, piece: dict[str, Json]) -> None:
        function = piece.get("function") or {}
        name = function.get("name") or ""
        call_id = None if piece.get("id") in ("", "null") else piece.get("id")
        call = self._continued_call(call_id, piece.get("index"), name, function.get("arguments"))
        if call is None:
            call = _ChatCall(id=call_id, index=piece.get("index"))
            self._calls.append(call)
        call.id = call.id or call_id
        call.name = call.name or name
        call.signature = piece.get("extra_content") or call.signature
        call.add(function.get("arguments"))

    def _continued_call(
        self, call_id: Json, index: Json, name: str, arguments: Json
    ) -> _ChatCall | None:
        """The call that a piece belongs to, or None if it starts one."""
        for call in reversed(self._calls):
            if index is not None and call.index not in (None, index):
                continue
            # A new id starts a call, unless it comes with no name at an index that has one.
            if call_id and call.id not in (None, call_id) and (name or index is None):
                continue
            return None if name and call.name and _starts_anew(call, name, arguments) else call
        return None

    def reply(self, finish: Finish) -> Reply:
        self.write(self._think_tags.rest())
        self.calls = list(self._calls)
        return super().reply(finish)

    def to_keep(self) -> dict[str, Json]:
        fields: dict[str, Json] = {name: "".join(text) for name, text in self._reasoning.items()}
        if self._details:
            fields.pop("reasoning", None)  # the same words a second time
            fields["reasoning_details"] = self._details
        signatures = [call.signature for call in self._calls]
        return ({"fields": fields} if fields else {}) | (
            {"signatures": signatures} if any(signatures) else {}
        )


def _starts_anew(call: _ChatCall, name: str, arguments: Json) -> bool:
    """Some servers repeat a call's name in each piece; others send whole calls without ids."""
    if name != call.name:
        return True
    so_far = "".join(call.pieces).rstrip()
    opens = isinstance(arguments, dict) or (arguments or "").lstrip().startswith("{")
    return opens and so_far.endswith("}")

"""OpenAI's Responses API. Nothing is stored there, so each request carries the whole history."""

from collections.abc import Iterator

from heddled.models.draft import Draft, DraftCall, arguments_text, inclusive_usage
from heddled.models.failures import reported_failure
from heddled.models.history import in_layout, kept, tidy, wire_name
from heddled.models.pictures import responses_content
from heddled.models.protocol import AssistantMessage, Message, Prompt, ToolMessage, Words
from heddled.models.services import Route
from heddled.models.tool_schemas import object_schema
from heddled.record.calls import Call, Json


class ResponsesDraft(Draft):
    path = "/responses"

    def __init__(self, route: Route, prompt: Prompt, words: Words, *, afresh: bool) -> None:
        super().__init__(route, prompt, words, afresh=afresh)
        # The output items by index. Text and calls keep only their place and their item's id.
        self._layout: dict[int, dict[str, Json]] = {}
        self._calls: dict[int, DraftCall] = {}
        self._done: set[int] = set()
        self._refused = False

    def request(self, max_output: int) -> dict[str, Json]:
        prompt = self.prompt
        history = tidy(prompt, self.route.model, "responses", afresh=self.afresh)
        body = {
            "model": self.route.name,
            "input": [item for message in history for item in _items(message)],
            "stream": True,
            "store": False,
            "max_output_tokens": max_output,
        }
        if prompt.system.strip():
            body["instructions"] = prompt.system
        if prompt.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "name": wire_name(tool.name),
                    "description": tool.description,
                    "parameters": object_schema(tool),
                    "strict": False,
                }
                for tool in prompt.tools
            ]
        return body

    def take(self, event: dict[str, Json]) -> None:
        kind = event.get("type")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self._start_text(event.get("output_index", 0))
            self.write(event["delta"])
        elif kind == "response.function_call_arguments.delta":
            self._call(event["output_index"]).add(event["delta"])
        elif kind == "response.output_item.added" and event["item"]["type"] == "function_call":
            self._call(event["output_index"]).name = event["item"]["name"]
        elif kind == "response.output_item.done":
            self._take_item(event["output_index"], event["item"])
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            self.take_whole({"status": kind.removeprefix("response."), **event["response"]})
        elif kind == "error" or event.get("error"):
            raise reported_failure(self.route, event.get("error") or event)

    def take_whole(self, body: dict[str, Json]) -> None:
        if body.get("error") or body["status"] not in ("completed", "incomplete"):
            raise reported_failure(self.route, body.get("error") or f"It was {body['status']}.")
        for index, item in enumerate(body.get("output") or ()):
            self._take_item(index, item)
        self.usage = inclusive_usage(body.get("usage"), "input", "output")
        reason = (body.get("incomplete_details") or {}).get("reason")
        if self._refused or reason == "content_filter":
            self.finish = "refusal"
        else:
            self.finish = "length" if body["status"] == "incomplete" else "stop"
        self.closed = True

    def _start_text(self, index: int) -> None:
        if index not in self._layout:
            self._layout[index] = {"type": "text", "start": self.start_paragraph()}

    def _call(self, index: int) -> DraftCall:
        if index not in self._calls:
            self._calls[index] = DraftCall()
            self.calls.append(self._calls[index])
            self._layout[index] = {"type": "call"}
        return self._calls[index]

    def _take_item(self, index: int, item: dict[str, Json]) -> None:
        if index in self._done:
            return
        self._done.add(index)
        if item["type"] == "reasoning" and item.get("encrypted_content"):
            self._layout[index] = {name: item[name] for name in item if name != "status"}
        elif item["type"] == "function_call":
            call = self._call(index)
            call.name, call.pieces = item["name"], []
            call.add(item.get("arguments"))
            self._layout[index]["marks"] = _marks(item)
        elif item["type"] == "message":
            parts = item.get("content") or ()
            self._refused |= any(part["type"] == "refusal" for part in parts)
            if index not in self._layout:
                self._start_text(index)
                self.write("".join(part.get("text") or part.get("refusal", "") for part in parts))
            self._layout[index]["marks"] = _marks(item)

    def to_keep(self) -> dict[str, Json]:
        layout = list(self._layout.values())
        matters = any(p["type"] == "reasoning" or "phase" in p.get("marks", ()) for p in layout)
        return {"layout": layout} if matters else {}


def _marks(item: dict[str, Json]) -> dict[str, Json]:
    return {name: item[name] for name in ("id", "phase") if item.get(name)}


def _items(message: Message) -> Iterator[dict[str, Json]]:
    if isinstance(message, AssistantMessage):
        yield from _output_items(message)
    elif isinstance(message, ToolMessage):
        yield {"type": "function_call_output", "call_id": message.call_id, "output": message.text}
    else:
        yield {"role": "user", "content": responses_content(message)}


def _output_items(message: AssistantMessage) -> Iterator[dict[str, Json]]:
    for place, part in in_layout(message, kept(message).get("layout", ())):
        marks = place.get("marks", {})
        if isinstance(part, Call):
            yield {
                "type": "function_call",
                "call_id": part.id,
                "name": wire_name(part.tool),
                "arguments": arguments_text(part),
                **marks,
            }
        elif part is None:
            yield place
        elif "id" in marks:
            content = [{"type": "output_text", "text": part, "annotations": []}]
            item = {"type": "message", "role": "assistant", "status": "completed"}
            yield {**item, "content": content, **marks}
        else:
            yield {"role": "assistant", "content": part, **marks}

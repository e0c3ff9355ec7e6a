"""The plain-words account where a workflow is at work. It tells a call by the step that made it."""

from collections.abc import Collection

import msgspec

from heddled.record import events
from heddled.record.account import Line, tell, tell_in_full
from heddled.record.calls import Json, Outcome
from heddled.record.events import Event, StepCalled, StepEnded
from heddled.record.labels import detail, details, in_words
from heddled.record.step_words import AS_JSON, WAS_FIRST

# Of a step's items only the first failures get a line. The step's own page has every item.
_MOST_FAILED_ITEMS = 3
_CHECKING = ("check", "recheck")


class Narrator:
    """Give it a conversation's events in order. For an assistant it says just what `tell` does."""

    def __init__(self) -> None:
        self.workflows: set[str] = set()  # the turns that a workflow has begun
        self._calls: dict[str, StepCalled] = {}
        self._failed_items: dict[tuple[str, str], int] = {}
        self._fanned: set[str] = set()  # the steps that have items

    def tell(self, event: Event) -> Line | None:
        return self._retold(event, tell(event))

    def tell_in_full(
        self, event: Event, asker: str | None, capped: Collection[str] = ()
    ) -> list[Line]:
        lines: list[Line | None] = [*tell_in_full(event, asker, capped)]
        return [told for line in lines or [None] if (told := self._retold(event, line))]

    def _retold(self, event: Event, line: Line | None) -> Line | None:
        match payload := event.payload:
            case events.TurnStarted(workflow=True):
                self.workflows.add(event.turn_id)
            case StepCalled():
                self._calls[payload.call.id] = payload
                return None
            case events.StepStarted(items=None):
                return None
            case events.StepStarted():
                self._fanned.add(payload.step)
            case StepEnded():
                return line if self._is_news(event.turn_id, payload) else None
            case events.ToolCalled() | events.ToolResult() if payload.call_id in self._calls:
                return _of_a_call(self._calls[payload.call_id], payload, line) if line else None
        if line and event.turn_id in self.workflows and line.sentence.startswith("The assistant"):
            sentence = line.sentence.replace("The assistant", "The workflow", 1)
            return Line(line.kind, sentence, line.details)
        return line

    def _is_news(self, turn_id: str, ended: StepEnded) -> bool:
        if ended.item is None:
            return ended.status != "done" or ended.step in self._fanned
        count = self._failed_items.get((turn_id, ended.step), 0) + (ended.status == "failed")
        self._failed_items[turn_id, ended.step] = count
        return ended.status == "failed" and count <= _MOST_FAILED_ITEMS


def what_was_asked(called: StepCalled) -> str:
    if called.worker is None:
        return f"Run “{in_words(called.call.tool)}”"
    whom = _whom(called)
    return {
        "work": f"Ask {whom}",
        "redo": f"Send it back to {whom}",
        "reword": f"Ask {whom} again, for the right form",
        "check": f"Have {whom} check the answer of {in_words(called.worker)}",
        "recheck": f"Ask {whom} again, for a clear verdict",
    }[called.part]


def what_came_back(called: StepCalled, result: Json) -> Line | None:
    """A check's verdict, if that is what this is and it can be read."""
    match _data(result) if called.part in _CHECKING else None:
        case {"accepted": True}:
            return Line("approved", f"{_whom(called)} accepted it.")
        case {"accepted": False, "reasons": str(reasons)}:
            return Line("refused", f"{_whom(called)} did not accept it.", detail("Why", reasons))
    return None


def lost_a_race(outcome: Outcome) -> bool:
    return (outcome.error or "").endswith(WAS_FIRST)


def _asks_for_data(called: StepCalled) -> bool:
    return AS_JSON in called.call.arguments.get("message", "")


def _data(answer: Json) -> Json:
    if not isinstance(answer, str):
        return None
    try:
        return msgspec.json.decode(answer[answer.find("{") : answer.rfind("}") + 1])
    except (msgspec.DecodeError, RecursionError):
        return None


def _of_a_call(
    called: StepCalled, payload: events.ToolCalled | events.ToolResult, line: Line
) -> Line | None:
    if called.item is not None:
        return line if line.kind == "unknown" else None
    if isinstance(payload, events.ToolCalled):
        return _of_a_start(called, payload, line)
    if called.worker is None:
        return line
    if lost_a_race(payload.outcome):
        return Line("stopped", f"{_whom(called)} was stopped, as another was first.")
    if payload.outcome.status != "ok":
        return Line(line.kind, f"{_whom(called)} gave no answer.", line.details)
    result = payload.outcome.result
    said = details(data) if _asks_for_data(called) and (data := _data(result)) else line.details
    return what_came_back(called, result) or Line("result", f"{_whom(called)} answered.", said)


def _of_a_start(called: StepCalled, started: events.ToolCalled, line: Line) -> Line:
    step, whom = f"The step “{in_words(called.step)}”", _whom(called)
    if called.worker is None:
        verb = "practised" if started.simulated else "ran"
        return Line("action", f"{step} {verb} “{in_words(started.tool)}”.", line.details)
    if called.part == "work":
        message = started.arguments.get("message", "").partition(f"\n\n{AS_JSON}\n")[0]
        return Line("action", f"{step} asked {whom}.", detail("Message", message))
    return Line(
        "action",
        {
            "redo": f"It went back to {whom}, to be mended.",
            "check": f"{whom} was asked to check it.",
        }.get(called.part, f"{whom} was asked again, as that was not in the right form."),
    )


def _whom(called: StepCalled) -> str:
    return in_words(called.call.tool.removeprefix("ask_"))

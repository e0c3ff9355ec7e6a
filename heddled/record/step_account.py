"""The plain-words account where a workflow is at work. It tells a call by the step that made it."""

import msgspec

from heddled.record import events
from heddled.record.account import Line, tell, tell_in_full
from heddled.record.calls import Json
from heddled.record.events import Event, StepCalled, StepEnded
from heddled.record.labels import detail, in_words

# Of a step's items only the first failures get a line. The step's own page has every item.
_MOST_FAILED_ITEMS = 3
_CHECKING = ("check", "recheck")


class Narrator:
    """Give it a conversation's events in order. For an assistant it says just what `tell` does."""

    def __init__(self) -> None:
        self._workflows: set[str] = set()  # turns
        self._calls: dict[str, StepCalled] = {}
        self._failed_items: dict[tuple[str, str], int] = {}
        self._fanned: set[str] = set()  # the steps that have items

    def tell(self, event: Event) -> Line | None:
        return self._retold(event, tell(event))

    def tell_in_full(self, event: Event, asker: str | None) -> list[Line]:
        lines: list[Line | None] = [*tell_in_full(event, asker)]
        return [told for line in lines or [None] if (told := self._retold(event, line))]

    def _retold(self, event: Event, line: Line | None) -> Line | None:
        match payload := event.payload:
            case events.TurnStarted(workflow=True):
                self._workflows.add(event.turn_id)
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
        if line and event.turn_id in self._workflows and line.sentence.startswith("The assistant"):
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
    if called.part not in _CHECKING or not isinstance(result, str):
        return None
    try:
        verdict = msgspec.json.decode(result[result.find("{") : result.rfind("}") + 1])
    except (msgspec.DecodeError, RecursionError):
        return None
    match verdict:
        case {"accepted": True}:
            return Line("approved", f"{_whom(called)} accepted it.")
        case {"accepted": False, "reasons": str(reasons)}:
            return Line("refused", f"{_whom(called)} did not accept it.", detail("Why", reasons))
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
    if payload.outcome.status != "ok":
        stopped = payload.outcome.status == "refused" and not payload.by_rule
        kind, verb = (line.kind, "gave no answer") if not stopped else ("stopped", "was stopped")
        return Line(kind, f"{_whom(called)} {verb}.", line.details)
    verdict = what_came_back(called, payload.outcome.result)
    return verdict or Line("result", f"{_whom(called)} answered.", line.details)


def _of_a_start(called: StepCalled, started: events.ToolCalled, line: Line) -> Line:
    step, whom = f"The step “{in_words(called.step)}”", _whom(called)
    if called.worker is None:
        verb = "practised" if started.simulated else "ran"
        return Line("action", f"{step} {verb} “{in_words(started.tool)}”.", line.details)
    if called.part == "work":
        return Line("action", f"{step} asked {whom}.", line.details)
    return Line(
        "action",
        {
            "redo": f"It went back to {whom}, to be mended.",
            "check": f"{whom} was asked to check it.",
        }.get(called.part, f"{whom} was asked again, as that was not in the right form."),
    )


def _whom(called: StepCalled) -> str:
    return in_words(called.call.tool.removeprefix("ask_"))

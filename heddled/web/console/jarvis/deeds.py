"""One turn with Jarvis as its screen tells it: each step a sentence, between what Jarvis said."""

from dataclasses import dataclass
from typing import NamedTuple

from heddled.definitions.realm import BUILDER
from heddled.record.account import Line
from heddled.record.calls import Json, Outcome
from heddled.record.events import ToolCalled, ToolResult
from heddled.record.fencing import unfenced
from heddled.record.labels import Detail, detail, details, in_words
from heddled.turns.decide import OUT_OF_STEPS
from heddled.web.console.transcript import Talk, Turn

_QUESTION = "ask_person"
_LONGEST_SUBJECT = 70
_MAKING = ("write_tool", "write_agent", "write_note", "write_file", "schedule", "unschedule")


class _Words(NamedTuple):
    icon: str
    doing: str
    done: str
    failed: str
    subject: str = "name"  # the input that fills the gap


def _plain(icon: str, verbs: str, what: str, subject: str = "name") -> _Words:
    do, doing, done = verbs.split("/")
    return _Words(icon, f"{doing} {what}", f"{done} {what}", f"Could not {do} {what}", subject)


def _writing(icon: str, kind: str) -> _Words:
    flawed = f"The {kind} {{}} had a mistake, and was not saved"
    return _plain(icon, _WRITE, f"the {kind} {{}}")._replace(failed=flawed)


_WRITE, _READ, _LIST = "write/Writing/Wrote", "read/Reading/Read", "list/Listing/Listed"
_WORDS = {
    "write_tool": _writing("action", "action"),
    "write_agent": _writing("assistant", "assistant"),
    "try_tool": _Words("check", "Trying {}", "Tried {}: it worked", "Tried {}: it did not work"),
    "try_agent": _Words("check", "Trying {}", "Tried {}: it answered", "Tried {}: it did not work"),
    "list_made": _plain("search", _LIST, "what it has made"),
    "read_tool": _plain("search", _READ, "the action {}"),
    "read_agent": _plain("search", _READ, "the assistant {}"),
    "schedule": _plain("clock", "put/Putting/Put", "{} on a schedule"),
    "unschedule": _plain("clock", "take/Taking/Took", "{} off its schedule"),
    "list_assistants": _plain("search", _LIST, "your assistants"),
    "ask_assistant": _plain("chat", "ask/Asking/Asked", "your assistant {}"),
    _QUESTION: _plain("unknown", "ask/Asking/Asked", "you a question"),
    "write_note": _plain("pencil", _WRITE, "the note {}"),
    "read_note": _plain("sentence", _READ, "the note {}"),
    "read_page": _plain("globe", _READ, "the page {}", "url"),
    "run_command": _plain("terminal", "run/Running/Ran", "{}", "command"),
    "list_files": _plain("folder", _LIST, "its files"),
    "read_file": _plain("file", _READ, "{}", "path"),
    "write_file": _plain("pencil", _WRITE, "{}", "path"),
}


@dataclass(frozen=True)
class Deed:
    sentence: str
    icon: str
    tone: str
    details: tuple[Detail, ...]
    over: bool = True


@dataclass(frozen=True)
class Told:
    parts: list[str | Line | Talk | list[Deed]]
    asks: bool  # its last words are a question for the reader
    unfinished: bool  # it ran out of steps or money, and can carry on
    choices: tuple[str, ...] = ()  # of its question

    @property
    def in_a_step(self) -> bool:
        return any(not d.over for part in self.parts if isinstance(part, list) for d in part)


def tell(turn: Turn) -> Told:
    # Two calls can have equal lines, so a line is known by its identity.
    behind = {id(step.line): step.event.payload for step in turn.steps}
    outcomes = _outcomes(turn)
    told_with_its_call = {id(outcome) for outcome in outcomes.values()}
    parts: list[str | Line | Talk | list[Deed]] = []
    asks, before, choices = False, None, ()
    for part in turn.parts:
        payload = behind.get(id(part))
        if isinstance(payload, ToolResult) and id(payload.outcome) in told_with_its_call:
            continue
        if not isinstance(payload, ToolCalled):
            parts.append(_about_jarvis(part))
            before = None
            continue
        outcome = outcomes.get(id(payload))
        if outcome and outcome.says:
            asks = turn.state == "done" and not turn.error
            choices = tuple(payload.arguments.get("choices") or ())
            continue
        if not (parts and isinstance(deeds := parts[-1], list)):
            parts.append(deeds := [])
        deeds.append(_deed(payload, outcome, before, turn.state == "done"))
        before = payload if outcome and outcome.status == "ok" else None
    last = parts[-1] if parts else None
    out_of_steps = isinstance(last, str) and last.endswith(OUT_OF_STEPS)
    return Told(parts, asks, out_of_steps or turn.error == "budget", choices)


def _about_jarvis(part: str | Line | Talk) -> str | Line | Talk:
    if not isinstance(part, Line) or not part.sentence.startswith("The assistant "):
        return part
    return Line(part.kind, part.sentence.replace("The assistant", BUILDER, 1), part.details)


def _outcomes(turn: Turn) -> dict[int, Outcome]:
    """By the identity of each call: some models give every step's call the same id."""
    calls, outcomes = {}, {}
    for payload in (step.event.payload for step in turn.steps):
        if isinstance(payload, ToolCalled):
            calls[payload.call_id] = payload
        elif isinstance(payload, ToolResult) and payload.call_id in calls:
            outcomes[id(calls.pop(payload.call_id))] = payload.outcome
    return outcomes


def _deed(call: ToolCalled, outcome: Outcome | None, before: ToolCalled | None, over: bool) -> Deed:
    words = _WORDS.get(call.tool) or _plain("action", "use/Using/Used", in_words(call.tool))
    subject, given = _subject(call, words.subject, before), _given(call)
    doing, done, failed = (each.replace("{}", subject) for each in words[1:4])
    if outcome is None and not over:
        return Deed(f"{doing}…", words.icon, "accent", given, over=False)
    if outcome is None or outcome.status == "unknown":
        why = detail("Reason", outcome.error) if outcome and outcome.error else ()
        return Deed(f"{doing}: no answer came back", "unknown", "warn", why + given)
    if outcome.status != "ok":
        return Deed(failed, "alert", "warn", detail("Reason", outcome.error or "") + given)
    if call.tool == "run_command" and (status := _field(outcome.result, "status")):
        output = detail("Output", str(_field(outcome.result, "output")))
        return Deed(f"{done}: it ended with status {status}", "alert", "warn", given + output)
    if _field(outcome.result, "new") is False:
        done = done.replace("Wrote", "Rewrote", 1)
    if call.tool in _MAKING:
        return Deed(done, words.icon, "accent", given)  # the result is for the model alone
    tone = "good" if call.tool.startswith("try_") else "plain"
    return Deed(done, words.icon, tone, given + _answer(outcome.result))


def _given(call: ToolCalled) -> tuple[Detail, ...]:
    """Without the name, which the sentence has."""
    if call.tool == "try_tool":
        rest = call.arguments.get("args")
    else:
        rest = {key: value for key, value in call.arguments.items() if key != "name"}
    return details(rest) if rest else ()


def _answer(result: Json) -> tuple[Detail, ...]:
    if isinstance(result, dict):
        result = {key: _unmarked(value) for key, value in result.items()}
    return details(_unmarked(result), "Answer") if result else ()


def _unmarked(value: Json) -> Json:
    return "\n".join(filter(None, unfenced(value))) if isinstance(value, str) else value


def _subject(call: ToolCalled, key: str, before: ToolCalled | None) -> str:
    given = " ".join(str(call.arguments.get(key, "")).split())
    if before and call.tool == before.tool.replace("write_", "try_") != before.tool:
        return "it" if before.arguments.get(key) == given else in_words(given)
    if len(given) > _LONGEST_SUBJECT:
        given = given[: _LONGEST_SUBJECT - 1] + "…"
    return in_words(given) if key == "name" else f"“{given}”" if key == "command" else given


def _field(result: Json, name: str) -> Json:
    return result.get(name) if isinstance(result, dict) else None

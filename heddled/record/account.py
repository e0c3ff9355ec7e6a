"""The plain-words account of a conversation: each event as someone who does not code reads it."""

from collections.abc import Collection
from functools import partial
from typing import Literal

from msgspec import Struct

from heddled.record import events, plans
from heddled.record.calls import Json, Outcome
from heddled.record.chatting import APP_TITLES
from heddled.record.events import Event
from heddled.record.labels import Detail, detail, details, in_words
from heddled.record.money import format_euros
from heddled.record.questions import ASK_USER, how_it_ended

Kind = Literal[
    "question",
    "action",
    "result",
    "refused",
    "failed",
    "unknown",
    "note",
    "stopped",
    "reply",
    "waiting",
    "approved",
]

_HOW: dict[str, str] = {
    "console": "in the console",
    "try_it": "in Try it",
    "api": "through the API",
    "cli": "on the command line",
    "email_link": "with the link in their mail",
    **{str(app): f"in {title}" for app, title in APP_TITLES.items()},
}
_PROGRESS = {"todo": "To do", "doing": "Doing", "done": "Done"}

_STEP_ENDINGS: dict[str, tuple[Kind, str]] = {
    "done": ("approved", "is done"),
    "failed": ("failed", "failed"),
    "skipped": ("note", "was skipped"),
    "blocked": ("stopped", "did not run"),
}


class Line(Struct, frozen=True):
    kind: Kind
    sentence: str
    details: tuple[Detail, ...] = ()


def tell(event: Event, capped: Collection[str] = ()) -> Line | None:
    """None for the machinery: events that explain nothing to someone who does not code.

    `capped` are the inputs of the event's tool that a cap counts, which are shown as money.
    """
    if _is_with_the_person(event.payload):
        return _with_the_person(event.payload)
    match event.payload:
        case events.MessageReceived(text=text, retried_by=str(by)):
            return Line("question", f"{by} had the message tried again.", detail("Message", text))
        case events.MessageReceived(text=text):
            return Line("question", "A message arrived.", detail("Message", text))
        case events.ToolCalled(tool=tool, arguments=arguments, child=str()):
            other = in_words(tool.removeprefix("ask_"))
            return Line("action", f"The assistant asked {other}.", details(arguments))
        case events.ToolCalled(tool=tool, arguments=arguments, simulated=simulated):
            verb = "practised" if simulated else "used"
            given = details(arguments, in_euros=capped)
            return Line("action", f"The assistant {verb} “{in_words(tool)}”.", given)
        case events.ToolResult(tool=tool, outcome=outcome) as result:
            cost = result.cost + result.child_cost
            line = _outcome(f"“{in_words(tool)}”", outcome)
            price = detail("Cost of this action", format_euros(cost)) if cost else ()
            return Line(line.kind, line.sentence, line.details + price)
        case events.MessageSent(text=text):
            return Line("reply", "The assistant replied.", detail("Reply", text))
        case events.ErrorRaised(kind="cancelled"):
            return Line("stopped", "The assistant stopped before it had finished.")
        case events.ErrorRaised(message=message):
            return Line("failed", "The assistant could not finish.", detail("Reason", message))
        case other:
            tellers = (
                _about_a_step,
                _about_the_model,
                partial(_about_an_approval, capped=capped),
                _by_an_operator,
                _unattended,
            )
            return next(filter(None, (teller(other) for teller in tellers)), None)


def tell_in_full(event: Event, asker: str | None, capped: Collection[str] = ()) -> list[Line]:
    """As `tell`, but with who asked, every word that was said, and what was said beside a call."""
    line = tell(event, capped)
    match event.payload:
        case events.ModelResponded(purpose="reply", reply=reply) if reply.calls and reply.text:
            said = Line("reply", "The assistant said:", (Detail("Words", reply.text),))
            return [said, line] if line else [said]
        case events.MessageReceived(text=text, retried_by=None) if asker:
            return [Line("question", f"{asker} asked.", (Detail("Message", text),))]
        case events.MessageReceived() | events.MessageSent() | events.OperatorInjected() if line:
            whole = Detail(line.details[0].label, event.payload.text)
            return [Line(line.kind, line.sentence, (whole,))]
        case _:
            return [line] if line else []


def _is_with_the_person(payload: events.Payload) -> bool:
    """The calls behind a question or a plan say nothing that its own line does not."""
    match payload:
        case events.ToolCalled(tool=tool):
            return tool == ASK_USER or plans.checklist_in(payload) is not None
        case events.ToolResult(tool=tool, outcome=Outcome(status="ok", result=result)):
            return tool == ASK_USER or result == plans.SHOWN
        case _:
            return isinstance(
                payload, events.QuestionAsked | events.QuestionAnswered | events.TurnSteered
            )


def _with_the_person(payload: events.Payload) -> Line | None:
    if plan := plans.checklist_in(payload):
        steps = tuple(Detail(_PROGRESS[step.status], step.text) for step in plan.steps)
        return Line("action", f"The assistant’s plan: {plan.progress}.", steps)
    match payload:
        case events.QuestionAsked(question=question, choices=choices, default=default):
            given = {"Question": question, "Choices": " / ".join(choices), "Default": default}
            asked = tuple(Detail(label, value) for label, value in given.items() if value)
            return Line("waiting", "The assistant asked a question.", asked)
        case events.QuestionAnswered(how="person", answer=str(answer)):
            return Line("question", "The question was answered.", (Detail("Answer", answer),))
        case events.QuestionAnswered(answer=str(default)):
            sentence = f"{how_it_ended(payload)} The default was used."
            return Line("note", sentence, (Detail("Default", default),))
        case events.QuestionAnswered():
            return Line("note", how_it_ended(payload))
        case events.TurnSteered(text=text):
            return Line("question", "The asker added something.", (Detail("Message", text),))
        case _:
            return None


def _by_an_operator(payload: events.Payload) -> Line | None:
    match payload:
        case events.OperatorInjected(text=text, by=by):
            return Line("note", f"{by} stepped in with a note.", detail("Note", text))
        case events.CancelRequested(by=by):
            return Line("note", f"{by} asked it to stop.")
        case events.QuestionHeld(by=by):
            return Line("note", f"{by} paused the assistant. The question keeps its time.")
        case events.QuestionReleased(by=by):
            return Line("note", f"{by} resumed the assistant. The question can be answered again.")
        case events.OutcomeSettled(tool=tool, happened=happened, by=by, note=note):
            sentence = f"{by} checked: “{in_words(tool)}” did{'' if happened else ' not'} happen."
            return Line("note", sentence, detail("Note", note) if note else ())
        case events.SessionBranched(by=by):
            return Line(
                "note", f"{by} branched here. What came before is a copy, and did not run again."
            )
        case _:
            return None


def _unattended(payload: events.Payload) -> Line | None:
    match payload:
        case events.TriggerFired(kind="schedule", about=about, due=due, late=late, by=by):
            how = f"{by} ran its schedule by hand." if by else "Its schedule started it."
            sentence = f"{how} It ran late, as Heddled was not running." if late else how
            return Line(
                "note", sentence, detail("When", about) + (detail("Due", due) if due else ())
            )
        case events.TriggerFired(kind="folder", about=about):
            return Line("note", "A new file started it.", detail("File", about))
        case events.TriggerFired(about=about):
            return Line("note", "A new mail started it.", detail("Subject", about))
        case events.ServerDown(server=server, error=error):
            sentence = (
                f"The MCP server {server} could not be used, so the assistant ran without it."
            )
            return Line("failed", sentence, detail("Reason", error))
        case events.MessageDelivered(to=to, error=None):
            return Line("note", f"The answer was sent to {to}.")
        case events.MessageDelivered(to=to, error=str(error)):
            return Line("failed", f"The answer has not reached {to}.", detail("Reason", error))
        case _:
            return None


def _about_a_step(payload: events.Payload) -> Line | None:
    match payload:
        case events.StepStarted(step=step, items=items):
            count = "" if items is None else f", for {items:,} item{'' if items == 1 else 's'}"
            return Line("note", f"The step “{in_words(step)}” began{count}.")
        case events.StepRouted(goes_to=name) as routed:
            return Line("note", f"It went to {in_words(name)}, {why_routed(routed)}.")
        case events.StepCalled(part="redo", worker=str(worker)):
            return Line("refused", f"The check sent the answer back to {in_words(worker)}.")
        case events.StepCalled(part="reword" | "recheck"):
            return Line("note", "The answer was not in the form that was asked for.")
        case events.StepEnded(item=None) | events.StepEnded(status="failed" | "skipped"):
            return _end_of_a_step(payload)
        case _:
            return None


def _end_of_a_step(ended: events.StepEnded) -> Line:
    step = f"step “{in_words(ended.step)}”"
    what = f"The {step}" if ended.item is None else f"Item {ended.item + 1} of the {step}"
    kind, verb = _STEP_ENDINGS[ended.status]
    return Line(kind, f"{what} {verb}.", detail("Reason", ended.reason) if ended.reason else ())


def why_routed(routed: events.StepRouted) -> str:
    words = ", ".join(f"“{word}”" for word in routed.words)
    return {
        "command": f"because the message began with {words}",
        "keywords": f"because the message holds {words}",
        "model": "by the model’s choice, as no keyword matched",
        "as_before": "like the message before, as nothing else decided it",
        "otherwise": "as nothing else decided it",
    }[routed.why]


def _about_the_model(payload: events.Payload) -> Line | None:
    match payload:
        case events.ModelFailed(too_long=True):
            return Line("note", "The conversation had grown too long for the model to read.")
        case events.ModelFailed(model=model, error=error, refused=True):
            return Line("refused", f"A cap kept {model} from being asked.", detail("Reason", error))
        case events.ModelFailed(model=model, error=error):
            return Line("failed", f"The model {model} did not answer.", detail("Reason", error))
        case events.ModelResponded(purpose="reply", reply=reply) if reply.finish == "length":
            return Line("note", "The model reached its length limit, so its answer was cut off.")
        case events.ModelResponded(purpose="reply", reply=reply) if reply.finish == "refusal":
            return Line("note", "The model declined to answer.")
        case events.HistorySummarised(pruned=True):
            return Line("note", "Earlier messages were summarised. That has since been cleared.")
        case events.HistorySummarised(text=text):
            sentence = "Earlier messages were summarised to make room."
            return Line("note", sentence, detail("Summary", text))
        case _:
            return None


def _about_an_approval(payload: events.Payload, capped: Collection[str]) -> Line | None:
    match payload:
        case events.ApprovalRequested(tool=tool, arguments=arguments, reason=reason):
            sentence = f"“{in_words(tool)}” was held for approval."
            given = details(arguments, in_euros=capped)
            return Line("waiting", sentence, given + detail("Why", reason))
        case events.ApprovalResolved(decision="expired", tool=tool):
            return Line("refused", f"Nobody decided on “{in_words(tool)}” in time.")
        case events.ApprovalResolved(decision="cancelled", tool=tool):
            return Line("note", f"The request for “{in_words(tool)}” was withdrawn.")
        case events.ApprovalSigned() | events.ApprovalResolved():
            return _decision(payload, capped)
        case events.ApprovalReminded():
            return Line("note", "The approvers were reminded.")
        case events.ApprovalUndelivered(recipient=recipient, error=error):
            return Line(
                "failed", f"The request has not reached {recipient}.", detail("Reason", error)
            )
        case _:
            return None


def _decision(
    decided: events.ApprovalSigned | events.ApprovalResolved, capped: Collection[str]
) -> Line:
    final = isinstance(decided, events.ApprovalResolved)
    denied = isinstance(decided, events.ApprovalResolved) and decided.decision == "denied"
    who = f"Someone using {decided.by}" if decided.anonymous else decided.by
    how = "" if decided.anonymous else f" {_HOW[str(decided.via)]}"
    sentence = f"{who} {'refused' if denied else 'approved'} “{in_words(decided.tool)}”{how}."
    if decided.own_request:
        sentence += " It was their own request."
    if decided.arguments is not None:
        sentence += " They corrected it first."
    if not final:
        sentence += " It needs another approval."
    note = detail("Note", decided.note) if decided.note else ()
    corrected = details(decided.arguments or {}, in_euros=capped)
    return Line("refused" if denied else "approved", sentence, corrected + note)


def _outcome(action: str, outcome: Outcome) -> Line:
    reason = detail("Reason", outcome.error) if outcome.error else ()
    match outcome.status:
        case "ok":
            return _answer(action, outcome.result)
        case "refused":
            return Line("refused", f"Heddled did not let {action} run.", reason)
        case "failed" if outcome.surely_not_done:
            return Line("failed", f"{action} did not work, and changed nothing.", reason)
        case "failed":
            return Line("failed", f"{action} did not work.", reason)
        case "unknown":
            sentence = (
                f"Outcome unknown: {action} was started, but no answer came back. "
                "Check whether it happened before trying again."
            )
            return Line("unknown", sentence, reason)


def _answer(action: str, result: Json) -> Line:
    match result:
        case {"found": True, "value": value, **rest}:
            return Line("result", f"{action} found a match.", details(value) + details(rest))
        case {"found": False, **rest}:
            offered = {name: value for name, value in rest.items() if value not in (None, [])}
            return Line("result", f"{action} found no match.", details(offered))
        case _ if result in (None, {}, ""):
            return Line("result", f"{action} finished.")
        case _:
            return Line("result", f"{action} answered.", details(result))

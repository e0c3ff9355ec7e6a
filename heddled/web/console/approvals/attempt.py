"""A card's form, from the moment that it is sent to what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heddled.policies.signing import Decider
from heddled.record.calls import Arguments
from heddled.record.errors import BadInput, Conflict, Forbidden
from heddled.turns.approvals.deciding import Ruling, decide_request
from heddled.turns.approvals.pending import Pending, pending
from heddled.web.console.inputs import Input, inputs_of, read_inputs
from heddled.web.failures import status_of
from heddled.web.visit import Visit, whole_number


@dataclass(frozen=True)
class Attempt:
    pending: Pending  # as it stands afterwards
    status: int = 200
    error: str = ""  # empty when things are as the decider wanted them
    note: str = ""
    typed: Mapping[str, str] = field(default_factory=dict)  # by key, the fields that were changed
    problems: Mapping[str, str] = field(default_factory=dict)


def inputs_to_correct(found: Pending) -> list[Input]:
    """Also for someone who may not correct: a change they send must be refused, not dropped."""
    if found.tool is None or found.closed or found.cannot_approve:
        return []
    return inputs_of(found.tool.input_schema, found.arguments, found.in_euros)


async def attempt_decision(request: Visit, before: Pending, decider: Decider) -> Attempt:
    engine, approval_id = request.services.engine, before.request.id
    decision, note, seen = [await request.field(name) for name in ("decision", "note", "seen")]
    corrections = whole_number("seen", seen) if seen else None
    inputs = inputs_to_correct(before) if decision == "approved" else []
    typed = await _changed_fields(request, inputs)
    arguments, problems = read_inputs(inputs, before.arguments, typed)
    if corrections not in (None, before.request.corrections):
        typed, problems = {}, {}  # they hold the old values, which would undo the other's change
    ruling = Ruling(decision, note, arguments if typed else None, corrections)
    try:
        if before.closed:
            raise Conflict(before.closed)
        if problems:
            raise BadInput("Nothing was approved, because the correction cannot be read.")
        await engine.store.write(decide_request, engine, approval_id, decider, ruling)
    except (BadInput, Conflict, Forbidden) as error:
        after = await engine.store.read(pending, engine, approval_id, decider)
        if _was_done_before(after, decider, decision, arguments):
            return Attempt(after, status_of(error) if after.closed else 200)
        return Attempt(after, status_of(error), str(error), note, typed, problems)
    return Attempt(await engine.store.read(pending, engine, approval_id, decider))


async def _changed_fields(request: Visit, inputs: list[Input]) -> dict[str, str]:
    sent = {each.key: await request.field(each.key, each.text) for each in inputs}
    return {each.key: sent[each.key] for each in inputs if sent[each.key] != each.text}


def _was_done_before(now: Pending, decider: Decider, decision: str, arguments: Arguments) -> bool:
    """The second half of a double click, which is no mistake."""
    if ended := now.request.resolved:
        return (ended.by, ended.decision) == (decider.name, decision)
    signed = any(signer.by == decider.name for signer in now.request.signers)
    return signed and not now.closed and decision == "approved" and arguments == now.arguments

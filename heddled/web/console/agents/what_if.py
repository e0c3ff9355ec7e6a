"""The form that asks what would happen to a call."""

from dataclasses import dataclass, field, replace

from heddled.authoring.preview import Forecast, RealBooks, Trial, forecast
from heddled.definitions.policy_entries import CHANNELS
from heddled.definitions.rules import Policy
from heddled.definitions.values import Tool
from heddled.policies.claims import Claim
from heddled.policies.verdicts import Situation
from heddled.policies.words import capped_inputs, sentences
from heddled.record.calls import Arguments
from heddled.record.errors import BadInput
from heddled.record.labels import is_in_euros
from heddled.record.money import format_euros
from heddled.tools.arguments import check_arguments
from heddled.turns.scene import day_of
from heddled.turns.standing import NEAR
from heddled.web.console.agents.opened import Opened
from heddled.web.console.approvals.card import Meter
from heddled.web.console.inputs import Input, inputs_of, read_inputs


@dataclass(frozen=True)
class WhatIf:
    tool: Tool
    inputs: list[Input]
    typed: dict[str, str]
    channel: str
    caller: str
    untrusted: bool
    callers: list[str]
    rules: tuple[Policy, ...]
    channels: tuple[str, ...] = CHANNELS
    problems: dict[str, str] = field(default_factory=dict)  # by field; "" for the whole call
    answer: Forecast | None = None

    @property
    def reasons(self) -> list[tuple[str, list[str]]]:
        """Each finding's reason, with those sentences of its rule that it does not hold itself."""
        findings = self.answer.findings if self.answer else []
        return [
            (f.reason, [s for s in sentences(f.rule, self.rules) if s not in f.reason])
            for f in findings
        ]

    @property
    def meters(self) -> list[Meter]:
        return [_meter(claim, used) for claim, used in (self.answer.totals if self.answer else ())]


async def what_if(opened: Opened) -> WhatIf | None:
    """None for an assistant without actions."""
    request, tools = opened.request, opened.version.tools
    if not tools:
        return None
    first = min(tools.values(), key=lambda tool: tool.read_only)
    tool = tools.get(await request.field("tool"), first)
    names, rules = tool.input_schema.get("properties", {}), opened.version.agent.policies
    in_euros = {*filter(is_in_euros, names), *capped_inputs(rules, tool.name)}
    inputs = inputs_of(tool.input_schema, {}, in_euros)
    form = WhatIf(
        tool,
        inputs,
        typed={each.key: await request.field(each.key) for each in inputs},
        channel=await request.field("channel", "webchat"),
        caller=await request.field("caller", request.who.name),
        untrusted=bool(await request.field("untrusted")),
        callers=[account.name for account in await request.services.accounts.every()],
        rules=rules,
    )
    # The fields that were sent are another action's until the page has been drawn for this one.
    return await _answered(opened, form) if await request.field("for") == tool.name else form


async def _answered(opened: Opened, form: WhatIf) -> WhatIf:
    arguments, problems = read_inputs(form.inputs, {}, form.typed)
    empty = [each.key for each in form.inputs if each.required and not form.typed[each.key]]
    if problems := {**dict.fromkeys(empty, "The action needs this."), **problems}:
        return replace(form, problems=problems)
    try:
        arguments = check_arguments(form.tool, arguments)
    except BadInput as error:
        return replace(form, problems={"": str(error)})
    return replace(form, answer=await _forecast(opened, form, arguments))


async def _forecast(opened: Opened, form: WhatIf, arguments: Arguments) -> Forecast:
    engine, agent = opened.request.services.engine, opened.version.agent
    now = engine.clock.now()
    today = day_of(now, await opened.request.services.settings())
    situation = Situation("", form.channel, form.caller or None, form.untrusted, today)
    trial = Trial(form.tool, arguments, situation, now)
    return await engine.store.read(
        lambda conn: forecast(
            agent.policies, trial, RealBooks(conn, agent.name, engine.vault.key.hash)
        )
    )


def _meter(claim: Claim, used: int) -> Meter:
    cap, after = claim.cap or 0, used + claim.amount
    whole = max(cap, after, 1)
    label = f"Today, for this {claim.scope}" if claim.scope else "Today"
    return Meter(
        label=label if claim.tool else "Running costs today",
        figure=f"{format_euros(used)} of {format_euros(cap)}",
        words=f"This call would add {format_euros(claim.amount)}.",
        used=round(100 * used / whole, 2),
        adds=round(100 * claim.amount / whole, 2),
        tone="bad" if after > cap else "warn" if after >= cap * NEAR else "accent",
    )

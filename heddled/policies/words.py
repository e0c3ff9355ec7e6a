"""Each rule as sentences that someone who does not code can check."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from msgspec import structs

from heddled.definitions.rules import EVERY_TOOL, Approval, Budget, Condition, Policy
from heddled.record.calls import Json
from heddled.record.labels import in_words, is_in_euros, without_euros
from heddled.record.money import Micros, format_euros, to_micros

_OPERATORS = {
    "above": "is above",
    "at_least": "is at least",
    "below": "is below",
    "at_most": "is at most",
    "is": "is",
    "is_not": "is not",
    "one_of": "is",
    "not_one_of": "is not",
    "ends_with": "ends with",
    "not_ends_with": "does not end with",
}
_CHANNELS = {
    "webchat": "Try it",
    "chat": "the chat page",
    "webhook": "the webhook",
    "cli": "the command line",
    "schedule": "a schedule",
    "poll": "a watcher",
    "mcp": "MCP",
    "telegram": "Telegram",
    "slack": "Slack",
    "teams": "Teams",
}
_KINDS = {
    "iban": "IBANs",
    "creditcard": "card numbers",
    "email": "email addresses",
    "phone": "phone numbers",
    "bsn": "Dutch citizen numbers",
    "ssn": "US social security numbers",
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def capped_inputs(rules: Iterable[Policy], tool: str) -> frozenset[str]:
    """The tool's inputs that a cap counts. They hold euros, whatever they are called."""
    budgets = (
        rule.budget for rule in rules if EVERY_TOOL in (tool, rule.tool) or rule.tool == tool
    )
    return frozenset(budget.amount for budget in budgets if budget and budget.amount)


def as_worded(rule: Policy, among: Iterable[Policy]) -> Policy:
    """For words alone: each capped input under a name that says that it holds euros."""
    plain = {name for name in capped_inputs((rule, *among), rule.tool) if not is_in_euros(name)}
    when = (
        structs.replace(c, input=f"{c.input}_eur") if c.input in plain else c for c in rule.when
    )
    return structs.replace(rule, when=tuple(when))


def sentences(rule: Policy, among: Iterable[Policy] = ()) -> list[str]:
    """`among` are the agent's other rules, whose caps show which inputs are money."""
    rule = as_worded(rule, among)
    said = [denial(rule)] if rule.deny else []
    if rule.approval:
        said.append(approval(rule, rule.approval))
    if rule.waives:
        said.append(_waiver(rule))
    said += [*channels(rule), *_callers(rule), *_limits(rule), *_redactions(rule)]
    return said


def denial(rule: Policy) -> str:
    return _about(rule, "is refused")


def approval(rule: Policy, ask: Approval) -> str:
    who = f" from {listed(ask.approvers, 'or')}" if ask.approvers else ""
    if ask.needed > 1:
        who = f" from {ask.needed} " + (f"of {listed(ask.approvers)}" if who else "people")
    asker = "" if ask.always else f" if {listed(ask.callers, 'or')} asked"
    return _about(rule, f"waits for approval{who}{asker}")


def channels(rule: Policy) -> Iterator[str]:
    def named(names: Sequence[str]) -> str:
        return listed([*map(channel_in_words, names)], "or")

    if rule.allow_channels is not None:
        only = named(rule.allow_channels)
        yield _about(rule, f"runs only from {only}" if only else "is refused on every channel")
    if rule.deny_channels:
        yield _about(rule, f"is refused from {named(rule.deny_channels)}")


def channel_in_words(name: str) -> str:
    return _CHANNELS.get(name, name.capitalize())


def hidden_kind(kind: str) -> str:
    return _KINDS[kind]


def hidden_value(marker: str) -> str:
    """`[iban #kdpbhaecfm]` as `hidden IBAN`."""
    return f"hidden {lower(marker[1:].partition(' ')[0]).replace('creditcard', 'card number')}"


def rate(max_calls: int, per_seconds: int) -> str:
    times = "once" if max_calls == 1 else f"{max_calls:,} times"
    return f"at most {times} per {duration(per_seconds).removeprefix('1 ')}"


def duration(seconds: int) -> str:
    unit, size = next((unit, size) for unit, size in _UNITS if seconds % size == 0)
    return f"{seconds // size} {unit}{'' if seconds == size else 's'}"


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def lower(name: str) -> str:
    """An input's name in the middle of a sentence."""
    text = in_words(without_euros(name))
    return text if text[:2].isupper() else text[:1].lower() + text[1:]


def _waiver(rule: Policy) -> str:
    said = _about(rule, "runs without asking first")
    return said.replace("Every action", "Every action of an MCP server", rule.tool == EVERY_TOOL)


def _about(rule: Policy, predicate: str) -> str:
    subject = "Every action" if rule.tool == EVERY_TOOL else f"“{in_words(rule.tool)}”"
    return f"{subject} {predicate}{_scope(rule)}."


def _scope(rule: Policy) -> str:
    parts = [_condition(condition) for condition in rule.when]
    if rule.when_untrusted:
        parts.append("the conversation has taken in outside words")
    return f" when {listed(parts)}" if parts else ""


def _condition(condition: Condition) -> str:
    name = "recipient" if condition.input == "to" else lower(condition.input)
    return f"the {name} {demanded_by(condition)}"


def demanded_by(condition: Condition) -> str:
    wanted = condition.value
    values = wanted if isinstance(wanted, list | tuple) else [wanted]
    shown = listed([_value(condition.input, value) for value in values], "or")
    return f"{_OPERATORS[condition.operator]} {shown}"


def _value(name: str, value: Json) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return _euros(to_micros(value)) if is_in_euros(name) else f"{Decimal(str(value)):f}"
    return f"“{value}”"


def _euros(amount: Micros) -> str:
    return format_euros(amount).removesuffix(".00")


def _callers(rule: Policy) -> Iterator[str]:
    if rule.allow_callers is not None:
        only = listed(rule.allow_callers, "or")
        yield _about(rule, f"runs only for {only}" if only else "is refused for every caller")
    if rule.deny_callers:
        yield _about(rule, f"is refused for {listed(rule.deny_callers)}")


def _limits(rule: Policy) -> Iterator[str]:
    if limit := rule.rate_limit:
        yield _about(rule, f"runs {rate(limit.max_calls, limit.per_seconds)}")
    if rule.once_per:
        yield _about(rule, f"runs only once for each {listed([*map(lower, rule.once_per)])}")
    if rule.budget:
        yield from _budget(rule, rule.budget)


def _budget(rule: Policy, budget: Budget) -> Iterator[str]:
    periods = ((budget.per_day, "a day"), (budget.per_session, "a conversation"))
    caps = listed([f"{_euros(cap)} {period}" for cap, period in periods if cap is not None])
    if caps and budget.amount:
        each = f" for each {lower(budget.per)}" if budget.per else ""
        each += ", each counted by itself" if rule.tool == EVERY_TOOL else ""
        yield _about(rule, f"moves at most {caps}{each}")
    elif caps:
        yield f"The assistant’s running costs stop at {caps}{_scope(rule)}."
    if budget.tokens_per_session is not None:
        yield f"A conversation uses at most {budget.tokens_per_session:,} tokens{_scope(rule)}."


def _redactions(rule: Policy) -> Iterator[str]:
    things = [_KINDS[kind] for kind in rule.redact]
    things += [f"text that matches {pattern}" for pattern in rule.redact_patterns]
    if rule.redact_fields:
        owner = "any action" if rule.tool == EVERY_TOOL else f"“{in_words(rule.tool)}”"
        things.append(f"the {listed([*map(lower, rule.redact_fields)])} of {owner}")
    if things:
        yield f"Kept out of the record: {listed(things)}."

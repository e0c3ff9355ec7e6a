"""An agent's `policies`, each checked against what the agent mounts."""

from heddled.definitions.fields import Field, Section
from heddled.definitions.mounts import Mounts
from heddled.definitions.nodes import Entries, Scalar
from heddled.definitions.policy_scope import Target, read_conditions, read_target
from heddled.definitions.problems import quoted
from heddled.definitions.rules import EVERY_TOOL, Approval, Budget, Policy, RateLimit
from heddled.record.detecting import KINDS, own_patterns
from heddled.record.errors import BadInput

OPEN_CHANNELS = ("webchat", "chat", "webhook", "telegram", "slack", "teams")
CHANNELS = (*OPEN_CHANNELS, "mcp", "schedule", "poll", "jarvis", "cli")
APPROVAL_ADAPTERS = ("console", "webhook", "slack", "email", "teams", "telegram")
REDACTIONS = KINDS
DEFAULT_AMOUNT = "amount_eur"

_APPROVAL_OPTIONS = (
    *("approval_reason", "approval_adapter", "approvers", "approvals_needed", "approval_expires"),
)
KEYS = (
    *("tool", "when", "when_untrusted", "deny", "requires_approval", "approval_callers"),
    *_APPROVAL_OPTIONS,
    *("allow_channels", "deny_channels", "allow_callers", "deny_callers"),
    *("rate_limit", "budget", "once_per", "redact", "redact_fields"),
)
_CAPS = ("max_eur_per_day", "max_eur_per_session", "max_tokens_per_session")
_RATE_KEYS = ("max_calls", "per_seconds")
_POINTERS = {
    **dict.fromkeys((*_CAPS, "amount", "per"), "Indent it under 'budget:'."),
    **dict.fromkeys(_RATE_KEYS, "Indent it under 'rate_limit:'."),
}


def read_policy(item: Field, mounts: Mounts) -> Policy:
    errors_before = item.report.errors
    rule = item.section(KEYS, _POINTERS).refuse_blanks()
    tool = rule["tool"] if "tool" in rule else rule.required("tool", '"*"')
    target = read_target(tool, mounts)
    redact, redact_patterns = _redactions(rule["redact"])
    policy = Policy(
        tool=target.name,
        when=read_conditions(rule["when"], target),
        when_untrusted=rule["when_untrusted"].flag(),
        deny=rule["deny"].flag(),
        approval=_approval(rule),
        allow_channels=_channels(rule["allow_channels"]) if "allow_channels" in rule else None,
        deny_channels=_channels(rule["deny_channels"]),
        allow_callers=rule["allow_callers"].words() if "allow_callers" in rule else None,
        deny_callers=rule["deny_callers"].words(),
        rate_limit=_rate_limit(rule["rate_limit"]),
        budget=_budget(rule["budget"], target),
        once_per=_inputs(rule["once_per"], target),
        redact=redact,
        redact_patterns=redact_patterns,
        redact_fields=rule["redact_fields"].words(),
        waives=target.offer.asks_first and _says_no_approval(rule),
    )
    only_scope = Policy(policy.tool, policy.when, policy.when_untrusted)
    if policy == only_scope and item.report.errors == errors_before:
        # Saying `false` in so many words is switching a rule off, not forgetting its point.
        say = item.warn if "deny" in rule or "requires_approval" in rule else item.error
        say(
            "This rule does nothing.", "Add something like 'requires_approval: true', or remove it."
        )
    return policy


def _says_no_approval(rule: Section) -> bool:
    field = rule["requires_approval"]
    said_no = isinstance(field.node, Scalar) and field.node.flag() is False
    return said_no and "approval_callers" not in rule


def _channels(field: Field) -> tuple[str, ...]:
    return field.choices(CHANNELS, "a channel")


def _inputs(field: Field, target: Target) -> tuple[str, ...]:
    names = field.words()
    for name in names:
        target.check_input(name, field)
    return names


def _approval(rule: Section) -> Approval | None:
    errors_before = rule.owner.report.errors
    always, callers = rule["requires_approval"].flag(), rule["approval_callers"].words()
    if not always and not callers:
        if rule.sound and rule.owner.report.errors == errors_before:
            for key in (key for key in _APPROVAL_OPTIONS if key in rule):
                rule[key].error(
                    f"'{key}' is set, but this rule never asks for approval.",
                    "Add 'requires_approval: true', or remove it.",
                )
        return None
    approval = Approval(
        always=always,
        callers=callers,
        reason=rule["approval_reason"].text(),
        adapters=rule["approval_adapter"].choices(APPROVAL_ADAPTERS, "a way to ask for approval"),
        approvers=rule["approvers"].words(),
        needed=rule["approvals_needed"].whole(1, 20) or Approval().needed,
        expires_s=rule["approval_expires"].seconds() or Approval().expires_s,
    )
    if 0 < len(approval.approvers) < approval.needed:
        rule["approvals_needed"].error(
            f"{approval.needed} approvals are needed, which is more than there are approvers.",
            "Name more approvers, or ask for fewer approvals.",
        )
    return approval


def _rate_limit(field: Field) -> RateLimit | None:
    if not field.given:
        return None
    section = field.section(_RATE_KEYS)
    return RateLimit(
        max_calls=section.required("max_calls", "5").whole(1, 1_000_000_000) or 0,
        per_seconds=section.required("per_seconds", "60").whole(1, 366 * 86_400) or 0,
    )


def _budget(field: Field, target: Target) -> Budget | None:
    if not field.given:
        return None
    section = field.section((*_CAPS, "amount", "per")).refuse_blanks()
    if section.sound and not any(cap in section for cap in _CAPS):
        field.error("This budget sets no cap.", f"Add one of: {', '.join(_CAPS)}.")
    amount = _amount(section, target)
    per = section["per"].word()
    if per:
        target.check_input(per, section["per"])
    if per and amount is None and section.sound:
        section["per"].error(
            "'per' keeps totals of the money that an action moves, and no amount is counted here.",
            "Add 'amount:' with the input that holds the euros, beside a cap in euros.",
        )
    return Budget(
        per_day=section["max_eur_per_day"].euros(),
        per_session=section["max_eur_per_session"].euros(),
        tokens_per_session=section["max_tokens_per_session"].whole(0, 10**12),
        amount=amount,
        per=per,
    )


def _amount(budget: Section, target: Target) -> str | None:
    """The input whose euros are capped, or None for the agent's running costs."""
    field, offer = budget["amount"], target.offer
    caps_euros = "max_eur_per_day" in budget or "max_eur_per_session" in budget
    name = field.word()
    if name == "none":
        return None
    if name:
        target.check_input(name, field)
        target.check_is_number(name, field)
        if not caps_euros and budget.sound and "max_tokens_per_session" in budget:
            field.error("'amount' needs a cap in euros.", "Add 'max_eur_per_day', or remove it.")
        return name
    if not caps_euros or target.name == EVERY_TOOL or "amount" in budget:
        return None
    if DEFAULT_AMOUNT in (offer.inputs or {}):
        target.check_is_number(DEFAULT_AMOUNT, field)
        return DEFAULT_AMOUNT
    if offer.changes_things and not offer.has_cost and budget.sound:
        field.error(
            f"It is not clear which euros this caps: '{target.name}' has no '{DEFAULT_AMOUNT}'.",
            "Add 'amount:' with the input that holds the money it moves, "
            "or 'amount: none' to cap the assistant's running costs.",
        )
    return None


def _redactions(field: Field) -> tuple[tuple[str, ...], tuple[str, ...]]:
    kinds, patterns = [], []
    for item in field.items():
        if isinstance(item.node, Entries):
            patterns.append(_pattern(item.section(("pattern",)).required("pattern", "'EMP-\\d+'")))
        elif kind := item.choice(REDACTIONS, "something Heddled can hide"):
            kinds.append(kind)
    return tuple(dict.fromkeys(kinds)), tuple(patterns)


def _pattern(field: Field) -> str:
    pattern = field.text() or ""
    if not field.given or not isinstance(field.node, Scalar):
        return pattern
    try:
        own_patterns.check(pattern)
    except BadInput as error:
        field.error(
            f"The pattern {quoted(pattern)} cannot be used: {error}.",
            "Describe just the text to hide, as a regular expression in single quotes, "
            "like 'EMP-\\d{6}'.",
        )
    return pattern

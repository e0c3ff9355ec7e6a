"""The builder's fields as an entry under `policies`, checked by the reader that checks files."""

import re
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from heddled.definitions import yaml_tree
from heddled.definitions.editing import Change
from heddled.definitions.fields import Field
from heddled.definitions.mounts import Mounts, Offer
from heddled.definitions.nodes import Scalar
from heddled.definitions.policy_entries import DEFAULT_AMOUNT, read_policy
from heddled.definitions.policy_scope import read_target
from heddled.definitions.problems import GaveUp, Report
from heddled.definitions.rules import EVERY_TOOL, Policy
from heddled.definitions.schemas import input_types
from heddled.definitions.sources import PinnedSource
from heddled.definitions.values import Served, Version
from heddled.definitions.versions import Reader
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.record.labels import in_words, is_in_euros
from heddled.web.console.agents.drafts import changes, for_a_file, given, lines, number
from heddled.web.console.agents.rule_draft import RUNNING_COSTS, UNITS, RuleDraft, draft_of

Entry = dict[str, Json]

_NUMBERS = ("number", "integer")
_ORDERINGS = ("above", "at_least", "below", "at_most")
# A comma between digits is part of a number, unless a space follows it.
_BETWEEN_NUMBERS = re.compile(r",\s+")


class Unfinished(BadInput):
    """Nothing is wrong with the rule so far, but it does nothing yet."""


class Builder:
    """Knows what one version of an assistant lets a rule name."""

    def __init__(self, version: Version) -> None:
        self.mounts: Mounts = Reader(PinnedSource(version.files)).mounts(version.agent.name)
        self.served = {n: t for n, t in version.tools.items() if isinstance(t.config, Served)}

    def offer(self, tool: str) -> Offer:
        field = Field("tool", Scalar(1, tool, plain=False), 1, Report(""))
        offer = read_target(field, self.mounts).offer
        listed = self.served.get(tool)
        return replace(offer, inputs=input_types(listed.input_schema)) if listed else offer

    def policy(self, draft: RuleDraft) -> Policy:
        """Raises `BadInput` for what a file would be refused for."""
        report, text = Report(""), msgspec.json.encode(for_a_file(self.entry(draft))).decode()
        try:
            rule = read_policy(Field("rule", yaml_tree.parse(text, report), 1, report), self.mounts)
        except GaveUp as error:
            raise BadInput(report.problems[0].message) from error
        if report.errors:
            raise BadInput(" ".join(problem.message for problem in report.problems))
        return rule

    def can_show(self, rule: Policy) -> bool:
        """Whether the fields hold all of it, so that saving them loses nothing."""
        try:
            return bool(_meaning(self.policy(draft_of(rule))) == _meaning(rule))
        except BadInput:
            return False

    def changes(
        self, index: int, in_file: Entry, rule: Policy, draft: RuleDraft
    ) -> Iterator[Change]:
        before, after = self.entry(draft_of(rule)), self.entry(draft)
        if draft.tool != rule.tool and "budget" in before:
            # What a cap counts by default depends on the action, so only the file's word counts.
            before["budget"]["amount"] = in_file["budget"].get("amount")
        return changes(("policies", index), in_file, before, after)

    def entry(self, draft: RuleDraft) -> Entry:
        offer = self.offer(draft.tool)
        effects = given(
            deny=draft.deny,
            **(_approval(draft) if draft.ask else {}),
            allow_channels=draft.allow_channels,
            deny_channels=draft.deny_channels,
            allow_callers=draft.allow_callers,
            deny_callers=draft.deny_callers,
            rate_limit=_rate(draft),
            budget=_budget(draft, offer) if draft.capped else None,
            once_per=draft.once_per,
            **(_hiding(draft) if draft.hides else {}),
        )
        waives = draft.waives and offer.asks_first
        if waives and draft.ask:
            raise BadInput("A rule cannot both ask first and run without asking. Untick one.")
        if not (effects or waives):
            raise Unfinished("Choose what this rule should do, such as “Ask me first”.")
        when = _when(draft, offer)
        entry = given(tool=draft.tool, when=when, when_untrusted=draft.when_untrusted, **effects)
        return {**entry, "requires_approval": False} if waives else entry


def counted(draft: RuleDraft, offer: Offer) -> str:
    """What the euro caps count: an input, or the running costs. Empty until someone chooses."""
    if draft.amount:
        return draft.amount
    by_default = _counted_by_default(draft.tool, offer)
    if by_default == DEFAULT_AMOUNT:
        return by_default
    if not offer.changes_things or not amounts(offer):  # it has no money to move
        return RUNNING_COSTS
    numbers = [name for name, kind in (offer.inputs or {}).items() if kind in _NUMBERS]
    return numbers[0] if len(numbers) == 1 else ""


def amounts(offer: Offer) -> list[str]:
    """The inputs that could hold euros."""
    inputs = offer.inputs or {}
    return [name for name, kind in inputs.items() if kind in (*_NUMBERS, "string", None)]


def refitted(draft: RuleDraft, offer: Offer) -> RuleDraft:
    """After another action is chosen, a cap keeps only the inputs that this one has too."""
    return msgspec.structs.replace(
        draft,
        amount=draft.amount if draft.amount in amounts(offer) else "",
        per=draft.per if draft.per in (offer.inputs or {}) else "",
    )


def _counted_by_default(tool: str, offer: Offer) -> str | None:
    """None where a file has to say."""
    if tool != EVERY_TOOL and DEFAULT_AMOUNT in (offer.inputs or {}):
        return DEFAULT_AMOUNT
    return None if offer.changes_things and not offer.has_cost else RUNNING_COSTS


def _approval(draft: RuleDraft) -> Entry:
    needed = number("Approvals needed", draft.approvals_needed)
    expires = number("How long a request stays open", draft.expires)
    lasts = f"{expires}{draft.expires_unit}"
    return {
        "requires_approval": not draft.approval_callers,
        "approval_callers": draft.approval_callers,
        "approval_reason": draft.approval_reason,
        "approval_adapter": draft.approval_adapter,
        "approvers": draft.approvers,
        "approvals_needed": None if needed == 1 else needed,
        "approval_expires": None if expires is None or lasts == "7d" else lasts,
    }


def _rate(draft: RuleDraft) -> Entry | None:
    if (most := number("How many times", draft.max_calls)) is None:
        return None
    window = number("The length of the period", draft.window or "1") or 0
    return {"max_calls": most, "per_seconds": window * UNITS.get(draft.window_unit, 0)}


def _budget(draft: RuleDraft, offer: Offer) -> Entry:
    euros = given(
        max_eur_per_day=number("The cap for a day", draft.per_day, euros=True),
        max_eur_per_session=number("The cap for a conversation", draft.per_session, euros=True),
    )
    tokens = given(max_tokens_per_session=number("The cap on tokens", draft.tokens))
    if not euros and not tokens:
        raise Unfinished("Fill in an amount for the cap, or untick it.")
    amount = counted(draft, offer)
    if euros and not amount:
        raise Unfinished("Under “Counting”, choose which euros the cap counts.")
    stated = (
        None if amount == _counted_by_default(draft.tool, offer) and not offer.served else amount
    )
    return {**euros, **tokens, **(given(amount=stated, per=draft.per) if euros else {})}


def _hiding(draft: RuleDraft) -> Entry:
    patterns = [{"pattern": pattern} for pattern in lines(draft.patterns)]
    fields = lines(draft.redact_fields.replace(",", "\n"))
    if not (draft.redact or patterns or fields):
        raise Unfinished("Tick the kinds of value to hide.")
    redact = [*sorted(draft.redact), *patterns] if patterns else draft.redact
    return {"redact": redact, "redact_fields": fields}


def _when(draft: RuleDraft, offer: Offer) -> Entry:
    when: dict[str, Entry] = {}
    for name, operator, typed in draft.conditions:
        if not name:
            raise Unfinished(f"Choose the input to compare with “{typed}”, or empty that value.")
        if not typed:
            raise Unfinished(f"Fill in what “{in_words(name)}” is compared with.")
        if operator in when.setdefault(name, {}):
            raise BadInput(f"“{in_words(name)}” is compared in the same way twice. Keep one.")
        when[name][operator] = _operand(name, operator, typed, (offer.inputs or {}).get(name))
    return dict(when)


def _operand(name: str, operator: str, typed: str, kind: str | None) -> Json:
    numeric = kind in _NUMBERS
    if operator.endswith("one_of"):
        parts = _BETWEEN_NUMBERS.split(typed) if numeric else typed.split(",")
        return [_operand(name, "is", part.strip(), kind) for part in parts if part.strip()]
    if operator.endswith("ends_with") or (kind == "string" and operator not in _ORDERINGS):
        return typed
    if numeric or operator in _ORDERINGS:
        return number(in_words(name), typed, euros=is_in_euros(name) or "€" in typed)
    plain = Scalar(1, typed, plain=True)
    return plain.flag() if kind == "boolean" and plain.flag() is not None else plain.value()


def _meaning(rule: Policy) -> Json:
    """Without the order of its lists, or the space round its texts."""

    def plain(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return sorted(map(plain, value), key=repr) if isinstance(value, list | tuple) else value

    meaning = plain(msgspec.to_builtins(rule))
    if rule.approval:
        meaning["approval"]["reason"] = (rule.approval.reason or "").strip()
    return meaning

"""Which calls a policy covers: its `tool` and its `when`."""

from dataclasses import dataclass
from typing import cast, get_args

from heddled.definitions.fields import Field
from heddled.definitions.mounts import AGENT_PREFIX, Mounts, Offer
from heddled.definitions.nodes import Entries, Scalar
from heddled.definitions.problems import quoted, suggest
from heddled.definitions.rules import EVERY_TOOL, Condition, Operator
from heddled.record.calls import Json

OPERATORS: tuple[str, ...] = get_args(Operator)
_ORDERINGS = ("above", "at_least", "below", "at_most")
_NEVER_NUMBERS = ("boolean", "array", "object")
_POINTERS = {
    **dict.fromkeys((">", "gt", "over", "greater_than", "more_than"), "Did you mean 'above'?"),
    **dict.fromkeys(("<", "lt", "under", "less_than"), "Did you mean 'below'?"),
    **dict.fromkeys(("=", "eq", "equals"), "Did you mean 'is'?"),
}


@dataclass(frozen=True)
class Target:
    name: str  # as the model sees it, or `*`
    offer: Offer

    def input_type(self, name: str) -> str | None:
        return (self.offer.inputs or {}).get(name)

    def check_input(self, name: str, field: Field) -> None:
        inputs = self.offer.inputs
        if inputs is not None and name not in inputs:
            whose = "No action here has an" if self.name == EVERY_TOOL else f"'{self.name}' has no"
            field.error(f"{whose} input called {quoted(name)}.", suggest(name, inputs))

    def check_is_number(self, name: str, field: Field) -> None:
        if self.input_type(name) in _NEVER_NUMBERS:
            field.error(f"The input {quoted(name)} is not a number.", "Name one that is.")


def read_target(field: Field, mounts: Mounts) -> Target:
    typed = field.word() or ""
    if typed == EVERY_TOOL:
        return Target(EVERY_TOOL, _every_offer(mounts))
    name = AGENT_PREFIX.sub("ask_", typed, count=1)
    offer = mounts.offer(name)
    if typed and offer is None and mounts.complete:
        field.error(
            f"This rule is for {quoted(typed)}, which the assistant does not have.",
            suggest(
                name, mounts.offers, 'Add it under adapters.tools, or use "*" for every action.'
            ),
        )
    return Target(name, offer or Offer())


def _every_offer(mounts: Mounts) -> Offer:
    offers = mounts.offers.values()
    if mounts.servers or not mounts.complete or any(offer.inputs is None for offer in offers):
        return Offer(asks_first=bool(mounts.servers))
    types: dict[str, str | None] = {}
    for offer in offers:
        for name, kind in (offer.inputs or {}).items():
            types[name] = kind if types.get(name, kind) == kind else None
    return Offer(types)


def read_conditions(when: Field, target: Target) -> tuple[Condition, ...]:
    conditions = []
    for name, tests in when.entries().items():
        target.check_input(name, tests)
        if not isinstance(tests.node, Entries) or not tests.node.values:
            tests.error(
                f"The condition on {quoted(name)} does not say how to compare.",
                f"Write it like {name}: {{above: 100}} or {name}: {{is: open}}",
            )
            continue
        for operator, field in tests.section(OPERATORS, _POINTERS).refuse_blanks().fields.items():
            if operator in _ORDERINGS:
                target.check_is_number(name, field)
            value = _operand(field, target.input_type(name))
            conditions.append(Condition(name, cast(Operator, operator), value))
    return tuple(conditions)


def _operand(field: Field, kind: str | None) -> Json:
    if field.name in _ORDERINGS:
        return field.number()
    if field.name.endswith("ends_with"):
        return field.word()
    if not field.name.endswith("one_of"):
        return _comparable(field, kind)
    values = [_comparable(item, kind) for item in field.items()]
    if not values and not isinstance(field.node, Scalar):
        field.error(f"'{field.name}' lists nothing.", "Write it like [first, second].")
    return values


def _comparable(field: Field, kind: str | None) -> Json:
    """In the input's own type, or `is: 100.50` would be text and never equal an amount."""
    if kind in ("number", "integer"):
        return field.number()
    if kind == "boolean":
        return field.flag()
    if kind == "string":
        return field.text()
    return field.json()

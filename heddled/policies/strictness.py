"""Whether a set of rules still demands all that one rule did. What is not proved is not kept."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from heddled.definitions.rules import EVERY_TOOL, Approval, Budget, Condition, Policy, RateLimit
from heddled.policies.breadth import alternatives, takes_in

_ANY_OTHER = ""  # a channel or caller that no rule names
# These bind the whole conversation, so they matter whatever becomes of an action.
_OF_THE_CONVERSATION = ("costs", "tokens", "hidden")

Terms = Approval | RateLimit | int | frozenset[str] | None


@dataclass(frozen=True)
class _Demand:
    """One thing that a rule asks, of one kind of call."""

    kind: str
    about: tuple[str, ...] = ()
    terms: Terms = None
    per: str | None = None
    tool: str = EVERY_TOOL
    when: tuple[Condition, ...] = ()
    untrusted: bool = False


def is_kept(
    rule: Policy,
    rules: Sequence[Policy],
    tools: Collection[str] | None = None,
    absent: Collection[str] = (),
) -> bool:
    """`tools` are all that `*` can mean, if that is known. `absent` ones need no rule."""
    names = _named([rule, *rules])
    given = [demand for each in rules for demand in _demands(each, names)]

    def met(wanted: _Demand) -> bool:
        if any(_meets(each, wanted) for each in given):
            return True
        if wanted.kind in _OF_THE_CONVERSATION:
            return False
        if wanted.tool != EVERY_TOOL:
            return wanted.tool in absent
        one_by_one = (met(replace(wanted, tool=tool)) for tool in tools or ())
        return bool(tools) and wanted.kind != "rate" and all(one_by_one)

    return all(map(met, _demands(rule, names)))


def waives_more(rule: Policy | None, rules: Sequence[Policy]) -> bool:
    """Whether it may let a call run unasked that none of `rules` did."""
    return bool(rule and rule.waives) and not any(
        other.waives
        and rule is not None
        and other.tool in (rule.tool, EVERY_TOOL)
        and (rule.when_untrusted or not other.when_untrusted)
        and takes_in(other.when, rule.when)
        for other in rules
    )


def _meets(given: _Demand, wanted: _Demand) -> bool:
    if given.tool not in (wanted.tool, EVERY_TOOL) or (given.untrusted and not wanted.untrusted):
        return False
    if given.kind == "deny":
        enough = wanted.kind not in (*_OF_THE_CONVERSATION, "field")
    else:
        same = (given.kind, given.about) == (wanted.kind, wanted.about)
        enough = same and given.per in (None, wanted.per) and _as_tight(given.terms, wanted.terms)
    return enough and takes_in(given.when, wanted.when)


def _as_tight(given: Terms, wanted: Terms) -> bool:
    match given, wanted:
        case int(), int():
            return given <= wanted
        case frozenset(), frozenset():
            return given <= wanted
        case RateLimit(), RateLimit():
            windows = -(-wanted.per_seconds // given.per_seconds)
            return given.max_calls * windows <= wanted.max_calls
        case Approval(), Approval():
            return (
                (given.always or (not wanted.always and _some_of(wanted.callers, given.callers)))
                and given.needed >= wanted.needed
                and given.expires_s <= wanted.expires_s
                and _some_of(given.approvers, wanted.approvers)
                and _some_of(given.adapters, wanted.adapters)
            )
    return given == wanted


def _some_of(few: Sequence[str], many: Sequence[str]) -> bool:
    """An empty list stands for all."""
    return not many or (bool(few) and _lower(few) <= _lower(many))


def _demands(rule: Policy, names: Collection[str]) -> Iterator[_Demand]:
    for when in alternatives(rule.when):
        for demand in _of_calls(rule, names):
            yield replace(demand, tool=rule.tool, when=when, untrusted=rule.when_untrusted)
    yield from (_Demand("hidden", ("kind", kind)) for kind in rule.redact)
    yield from (_Demand("hidden", ("pattern", pattern)) for pattern in rule.redact_patterns)
    yield from (_Demand("field", (name,), tool=rule.tool) for name in _lower(rule.redact_fields))


def _of_calls(rule: Policy, names: Collection[str]) -> Iterator[_Demand]:
    if rule.deny:
        yield _Demand("deny")
    if rule.approval:
        yield _Demand("approval", terms=rule.approval)
    for kind, allowed, denied in (
        ("channel", rule.allow_channels, rule.deny_channels),
        ("caller", rule.allow_callers, rule.deny_callers),
    ):
        outside = set() if allowed is None else {*names} - _lower(allowed)
        yield from (_Demand(kind, (name,)) for name in outside | _lower(denied))
    if rule.rate_limit:
        yield _Demand("rate", terms=rule.rate_limit)
    if rule.once_per:
        yield _Demand("once", terms=frozenset(rule.once_per))
    if rule.budget:
        yield from _caps(rule.budget)


def _caps(budget: Budget) -> Iterator[_Demand]:
    kind = "money" if budget.amount else "costs"
    for period, cap in (("day", budget.per_day), ("session", budget.per_session)):
        if cap is not None:
            yield _Demand(kind, (period, budget.amount or ""), cap, budget.per)
    if budget.tokens_per_session is not None:
        yield _Demand("tokens", terms=budget.tokens_per_session)


def _named(rules: Iterable[Policy]) -> set[str]:
    names = {_ANY_OTHER}
    for rule in rules:
        for some in (
            rule.allow_channels,
            rule.deny_channels,
            rule.allow_callers,
            rule.deny_callers,
        ):
            names |= _lower(some or ())
    return names


def _lower(names: Iterable[str]) -> set[str]:
    return {name.lower() for name in names}

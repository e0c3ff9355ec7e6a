"""A model call's intent, held to the caps on running costs, and the settling of its outcome."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from heddled.models.protocol import Prompt
from heddled.models.tokens import most_input_tokens
from heddled.policies import claims
from heddled.policies.claims import RunningCaps
from heddled.policies.verdicts import applies
from heddled.record.errors import Conflict, HeddledError, NotFound, Unavailable
from heddled.record.events import ModelFailed, ModelInvoked, ModelResponded, Reservation
from heddled.record.money import Micros
from heddled.store import sessions, totals
from heddled.turns import context, purse, shared_budget, spending
from heddled.turns.decide import AskModel
from heddled.turns.effects import Allowance, Ask, Hold
from heddled.turns.purse import Purse
from heddled.turns.scene import Scene, policies_of
from heddled.turns.shared_budget import Share
from heddled.turns.spending import Bill, OverLimit

# With room for less than this, an answer would only be cut off.
_SHORTEST_ANSWER = 100


def ask(scene: Scene, step: AskModel) -> Ask | Hold | None:
    """None when a cap has no room for it, which is recorded as that model's failure."""
    state, before = scene.state, step.summarise_before
    prompt = context.build(state, scene.version(), before)
    try:
        if _crowded_out(scene, step.model, prompt):
            return Hold(state.open_turn.id)
        allowed = allowance_for(scene, step.model, prompt)
    except Unavailable:
        raise
    except HeddledError as error:
        scene.note(ModelFailed(step.model, str(error), prompt.purpose, refused=True))
        return None
    reserved = spending.reserve(scene, "", Bill(allowed.claims))
    scene.note(
        context.describe(state, prompt, before, scene.engine.vault.key),
        ModelInvoked(step.model, prompt.purpose, reserved, allowed.cost, allowed.tokens),
    )
    private = bool(scene.journal.redactor.hiding)
    return Ask(state.open_turn.id, step.model, prompt, before, allowed.output, private)


def allowance_for(scene: Scene, model: str, prompt: Prompt) -> Allowance:
    """Raises when a cap has no room. Reserving its claims is left to the caller."""
    caps, paying, shares = _caps(scene), purse.behind(scene), shared_budget.shares_of(scene)
    if not (caps or paying or shares):
        return Allowance()
    allowed = _allow(scene, model, prompt, caps, paying, shares)
    wanted = [share.claim(allowed.tokens) for share in shares if share.of_tokens]
    if allowed.cost:
        wanted.append(claims.running_cost(allowed.cost, caps.day, scene.situation()))
        wanted += [paying.claim(allowed.cost)] if paying else []
        wanted += [share.claim(allowed.cost) for share in shares if not share.of_tokens]
    return replace(allowed, claims=tuple(wanted))


def _crowded_out(scene: Scene, model: str, prompt: Prompt) -> bool:
    """Others set aside far more than they will use, which is no reason to cut this answer short."""
    shares = shared_budget.shares_of(scene)
    if not shares:
        return False
    models, reading = scene.engine.models, most_input_tokens(prompt, model)
    longest, price = (
        models.max_output_tokens(model, scene.settings),
        models.price(model, scene.settings),
    )
    cost = price.most(reading, longest) if price else 0
    tight = any(share.room < (reading + longest if share.of_tokens else cost) for share in shares)
    return tight and sessions.relative_is_at_a_model(scene.conn, scene.session)


def settle(scene: Scene, outcome: ModelResponded | ModelFailed) -> None:
    """A call that may have been billed and left no figures keeps its whole reservation."""
    asked = scene.state.open_turn.asking
    if asked is None or (isinstance(outcome, ModelFailed) and outcome.maybe_billed):
        return
    if isinstance(outcome, ModelResponded):
        pay(scene, asked.reserved, outcome.reply.cost or 0, outcome.reply.usage.total)
    else:
        pay(scene, asked.reserved, 0, 0)


def pay(scene: Scene, reserved: Sequence[Reservation], cost: Micros, tokens: int) -> None:
    # On the day that had room for it, should midnight have come between.
    for each in reserved:
        whose = each.books or scene.session.agent
        used = tokens if shared_budget.counts_tokens(each.total) else cost
        totals.add(scene.conn, whose, each.tool, each.total, used - each.amount)
    if cost and all(shared_budget.counts_tokens(each.total) for each in reserved):
        today = claims.running_cost(cost, None, scene.situation())
        totals.add(scene.conn, scene.session.agent, today.tool, today.name, cost)


def _caps(scene: Scene) -> RunningCaps:
    versions = [scene.version()]
    with suppress(Conflict, NotFound):  # with broken files it may still say why nothing was done
        versions = scene.versions()
    rules = [rule for rule in policies_of(versions) if rule.budget]
    return claims.running_caps(rule for rule in rules if applies(rule, {}, scene.situation()))


def _allow(
    scene: Scene,
    model: str,
    prompt: Prompt,
    caps: RunningCaps,
    paying: Purse | None,
    shares: list[Share],
) -> Allowance:
    """The longest answer for which there is room even at the most that the call can cost."""
    models, reading = scene.engine.models, most_input_tokens(prompt, model)
    longest = models.max_output_tokens(model, scene.settings)
    shortest = min(longest, _SHORTEST_ANSWER)
    for left, refusal in _room_in_tokens(scene, caps, shares, reading + shortest):
        longest = min(longest, left - reading)
        if longest < shortest:
            raise OverLimit(refusal)
    shares = [share for share in shares if not share.of_tokens]
    if caps.day is None and caps.session is None and not (paying or shares):
        return Allowance(longest, 0, reading + longest)
    price = models.price(model, scene.settings)
    if price is None:
        limit = "Jarvis works within a budget" if paying else "This assistant has a spending cap"
        raise OverLimit(
            f"{limit}, but the price of {model} is not known. Set it under Settings, Models, or "
            f"in euros per million tokens: heddled setting set price.{model} 'input=2 output=8'"
        )
    lengths, least = range(shortest, longest + 1), price.most(reading, shortest)
    if paying and paying.room < least:
        purse.note_too_little(scene.conn, paying)
    shared = [(share.room, share.refusal(least)) for share in shares]
    for left, refusal in (*_room(scene, caps, paying, least), *shared):
        if price.most(reading, lengths[-1]) <= left:
            continue
        lengths = lengths[: bisect_right(lengths, left, key=lambda n: price.most(reading, n))]
        if not lengths:
            raise OverLimit(refusal)
    return Allowance(lengths[-1], price.most(reading, lengths[-1]), reading + lengths[-1])


def _room_in_tokens(
    scene: Scene, caps: RunningCaps, shares: list[Share], needs: int
) -> Iterator[tuple[int, str]]:
    used = scene.state.tokens
    if caps.tokens is not None:
        yield caps.tokens - used, claims.over_tokens(used, caps.tokens, needs)
    yield from ((share.room, share.refusal(needs)) for share in shares if share.of_tokens)


def _room(
    scene: Scene, caps: RunningCaps, paying: Purse | None, needs: Micros
) -> Iterator[tuple[Micros, str]]:
    """What each limit has left, and what to say if that is too little."""
    total = claims.running_cost(0, None, scene.situation())
    today = totals.used(scene.conn, scene.session.agent, total.tool, total.name)
    limits = (("day", today, caps.day), ("session", scene.state.cost, caps.session))
    for period, used, cap in limits:
        if cap is not None:
            yield max(0, cap - used), claims.over_running(period, used, cap, needs)
    if paying:
        yield paying.room, paying.refusal()

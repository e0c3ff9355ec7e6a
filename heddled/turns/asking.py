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
from heddled.store import totals
from heddled.turns import context, purse, spending
from heddled.turns.decide import AskModel
from heddled.turns.effects import Allowance, Ask
from heddled.turns.purse import Purse
from heddled.turns.scene import Scene, policies_of
from heddled.turns.spending import Bill, OverLimit

# With room for less than this, an answer would only be cut off.
_SHORTEST_ANSWER = 100


def ask(scene: Scene, step: AskModel) -> Ask | None:
    """None when a cap has no room for it, which is recorded as that model's failure."""
    state, before = scene.state, step.summarise_before
    prompt = context.build(state, scene.version(), before)
    try:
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
    caps, paying = _caps(scene), purse.behind(scene)
    allowed = _allow(scene, model, prompt, caps, paying) if caps or paying else Allowance()
    if not allowed.cost:
        return allowed
    own = claims.running_cost(allowed.cost, caps.day, scene.situation())
    return replace(allowed, claims=(own, paying.claim(allowed.cost)) if paying else (own,))


def settle(scene: Scene, outcome: ModelResponded | ModelFailed) -> None:
    """A call that may have been billed and left no figures keeps its whole reservation."""
    asked = scene.state.open_turn.asking
    if asked is None or (isinstance(outcome, ModelFailed) and outcome.maybe_billed):
        return
    cost = (outcome.reply.cost or 0) if isinstance(outcome, ModelResponded) else 0
    pay(scene, asked.reserved, cost)


def pay(scene: Scene, reserved: Sequence[Reservation], cost: Micros) -> None:
    # On the day that had room for it, should midnight have come between.
    for each in reserved:
        whose = each.books or scene.session.agent
        totals.add(scene.conn, whose, each.tool, each.total, cost - each.amount)
    if cost and not reserved:
        today = claims.running_cost(cost, None, scene.situation())
        totals.add(scene.conn, scene.session.agent, today.tool, today.name, cost)


def _caps(scene: Scene) -> RunningCaps:
    versions = [scene.version()]
    with suppress(Conflict, NotFound):  # with broken files it may still say why nothing was done
        versions = scene.versions()
    rules = [rule for rule in policies_of(versions) if rule.budget]
    return claims.running_caps(rule for rule in rules if applies(rule, {}, scene.situation()))


def _allow(
    scene: Scene, model: str, prompt: Prompt, caps: RunningCaps, paying: Purse | None
) -> Allowance:
    """The longest answer for which there is room even at the most that the call can cost."""
    models, state = scene.engine.models, scene.state
    reading = most_input_tokens(prompt, model)
    longest = models.max_output_tokens(model, scene.settings)
    shortest = min(longest, _SHORTEST_ANSWER)
    if caps.tokens is not None:
        longest = min(longest, caps.tokens - state.tokens - reading)
        if longest < shortest:
            raise OverLimit(claims.over_tokens(state.tokens, caps.tokens, reading + shortest))
    if caps.day is None and caps.session is None and paying is None:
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
    for left, refusal in _room(scene, caps, paying, least):
        if price.most(reading, lengths[-1]) <= left:
            continue
        lengths = lengths[: bisect_right(lengths, left, key=lambda n: price.most(reading, n))]
        if not lengths:
            raise OverLimit(refusal)
    return Allowance(lengths[-1], price.most(reading, lengths[-1]), reading + lengths[-1])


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

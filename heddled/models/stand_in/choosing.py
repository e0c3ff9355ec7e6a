"""Which action a message asks for. One that changes something needs a plain order."""

import re

from heddled.models.stand_in.actions import FACTS, Action
from heddled.models.stand_in.filling import Filling
from heddled.models.stand_in.language import (
    CHANGING_VERBS,
    LOOKING_VERBS,
    VAGUE_VERBS,
    is_question,
    listed,
    orders,
    sense,
    senses,
    words_of,
)
from heddled.models.stand_in.mentions import find_mentions, without

_VAGUE = senses(VAGUE_VERBS) | {"do"}
_TELLING = senses(CHANGING_VERBS) - _VAGUE
_EMPTY = senses(listed("check find get give look make put see set show write"))
_ORDERED = 10


class Request:
    """A message, read once for all the actions."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.mentions = find_mentions(text)
        # What is quoted is material, and an address is not a word.
        opaque = [m for m in self.mentions if m.kind in ("quoted", "email", "url", "file", "id")]
        own_words = without(text, opaque).replace("\0", "0")
        self.words = words_of(own_words)
        self.topic = senses(self.words) - _EMPTY
        self.orders = list(orders(own_words))
        self.is_question = is_question(own_words)


def choose(request: Request, actions: list[Action], last_used: str | None) -> Action | None:
    scored = [(_score(request, action, action.name == last_used), action) for action in actions]
    score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    return best if score > 0 else None


def _score(request: Request, action: Action, used_last: bool) -> float:
    if action.name == "list_files" and any(m.kind == "file" for m in request.mentions):
        return 0  # its path is a folder's
    named = len(request.topic & action.subject)
    related = len(request.topic & action.vocabulary)
    ordered = action.effect != "looks" and _is_ordered(request, action)
    if action.effect == "changes" and not ordered:
        return 0
    if action.effect == "unsure" and not ordered and not (related and _may_be_asking(request)):
        return 0
    filling = Filling(action, request.text, None)
    filling.from_mentions(list(action.inputs))
    if not (ordered or related or _implied(request, filling, used_last)):
        return 0
    missing = sum(each.required and each.name not in filling.arguments for each in action.inputs)
    fit = len(filling.well_filled) + len(filling.arguments) / 4 - missing / 2 + used_last / 2
    unsaid = len(action.subject - request.topic) / 4
    return max(0.1, 1 + _ORDERED * ordered + 2 * named + related + fit - unsaid)


def _may_be_asking(request: Request) -> bool:
    return request.is_question or bool(LOOKING_VERBS.intersection(request.words))


def _is_ordered(request: Request, action: Action) -> bool:
    for first, *rest in request.orders:
        verb = sense("write" if (first, action.name) == ("save", "write_file") else first)
        # "Refunded yesterday" and "Refunds are slow" order nothing.
        if first.endswith(("ed", "ing", "paid")) or (first[-1] == "s" and first[-2:] != "ss"):
            continue
        if verb not in _VAGUE and verb in action.verbs:
            return True
        if verb in _VAGUE and _names_its_object(request, action, verb, rest):
            return True
    return False


def _names_its_object(request: Request, action: Action, verb: str, rest: list[str]) -> bool:
    telling_verbs = action.verbs & _TELLING
    objects = telling_verbs or action.subject
    if verb not in action.verbs:
        # "Give them a refund" asks for a new one. "Open the refund" and "a list of refunds" do not.
        phrase = re.match(
            r"(?:\w+ ){0,2}an? (.*?)(?: (?:of|on|for|about|to|with)\b|$)", " ".join(rest)
        )
        words = phrase[1].split() if phrase else []
        return bool(senses(words) & objects) and FACTS.isdisjoint(words)
    # An address stands for the mail that goes to it, and an amount for money.
    kinds = senses(m.kind for m in request.mentions if m.kind in ("email", "money"))
    if senses(rest) & objects or kinds & action.subject:
        return True
    others = senses(rest) - _EMPTY
    return not telling_verbs and bool(others & action.vocabulary if others else request.mentions)


def _implied(request: Request, filling: Filling, used_last: bool) -> bool:
    """Without a word in common: "F-2231?", "Look up Acme", or "And Acme?" after a look-up."""
    if filling.action.effect != "looks":
        return False
    used = [mention for mention in filling.mentions if mention not in filling.unused]
    if any(mention.kind in ("id", "email", "url", "file") for mention in used):
        return True
    takes_words = any(each.required for each in filling.action.inputs)
    if takes_words and any(order[0] in LOOKING_VERBS for order in request.orders):
        return True
    follows_on = request.words[:1] == ["and"] or request.words[1:2] == ["about"]
    is_bare = bool(used) and not senses(words_of(without(request.text, used)))
    return (used_last and follows_on) or (is_bare and (used_last or used[0].kind == "name"))

"""From a person's message to calls, or to a question about what is missing."""

import re
from dataclasses import dataclass, field
from datetime import date

from heddled.models.stand_in.actions import Action, Input
from heddled.models.stand_in.choosing import Request, choose
from heddled.models.stand_in.filling import Filling
from heddled.models.stand_in.language import (
    ASKING,
    CHANGING_VERBS,
    LOOKING_VERBS,
    is_hedged,
    listed,
    senses,
)
from heddled.models.stand_in.memory import READ_CHARACTERS, Exchange, recall, result_of
from heddled.record.calls import Arguments, Json

_REFERRING = listed("it its that this them they their him his her he she same there")
_YES = re.compile(r"\W*(yes|yeah|yep|sure|ok|okay|true|correct)\b", re.I)
_NO = re.compile(r"\W*(no|nope|false)\b", re.I)
_GIVING_UP = re.compile(
    r"\W*((no|ok|actually|please)\W+)*"
    r"(no|never ?mind|cancel|stop|forget|leave|don['’]?t( do)?|do not)( it| that| thanks)?\W*$",
    re.I,
)
_IDENTIFYING = ("id", "name", "email")
_MOST_CALLS = 10


@dataclass
class Plan:
    action: Action
    arguments: Arguments
    # The same look-up for the other things that the message names.
    more: list[Arguments] = field(default_factory=list)
    given_up: bool = False

    @property
    def missing(self) -> list[Input]:
        return [i for i in self.action.inputs if i.required and i.name not in self.arguments]


class Planner:
    def __init__(self, actions: list[Action], today: date | None) -> None:
        self._actions, self._today = actions, today

    def plan(self, exchanges: list[Exchange]) -> Plan | None:
        """Nothing is kept between calls, so the messages that answered its questions are reread."""
        first = len(exchanges) - 1
        while first and exchanges[first - 1].reply.startswith(ASKING):
            first -= 1
        plan = None
        for index in range(first, len(exchanges)):
            request, earlier = Request(exchanges[index].said[:READ_CHARACTERS]), exchanges[:index]
            if plan and plan.missing and self._is_an_answer(request, plan):
                self._take_answer(plan, request)
            else:
                plan = self._take_suggestion(request, earlier) or self._start(request, earlier)
        return plan

    def _start(self, request: Request, earlier: list[Exchange]) -> Plan | None:
        last_used = next((e.calls[-1].tool for e in reversed(earlier) if e.calls), None)
        action = choose(request, self._actions, last_used)
        if action is None:
            return None
        filling = Filling(action, request.text, self._today)
        plan = Plan(action, filling.arguments)
        filling.from_mentions(list(action.inputs))
        doubtful = _in_doubt(filling)
        refers_back = not _REFERRING.isdisjoint(request.words)
        if refers_back:
            _recall_missing(plan, earlier)
        filling.from_words(list(action.inputs))
        if plan.arguments and not refers_back:
            _recall_missing(plan, earlier)
        for name in doubtful:
            del plan.arguments[name]
        plan.more = _other_look_ups(filling)
        return plan

    def _is_an_answer(self, request: Request, plan: Plan) -> bool:
        """Rather than a new request."""
        if _GIVING_UP.match(request.text):
            return True
        other = choose(request, self._actions, None)
        if plan.missing[0].kind == "text":
            return not (request.is_question and other)
        if request.is_question:
            return other in (None, plan.action) and plan.action.effect != "changes"
        has_verb = any(order[0] in LOOKING_VERBS | CHANGING_VERBS for order in request.orders)
        if other is plan.action and has_verb:
            # The order given again, perhaps for something else, starts afresh.
            return not any(m.kind in _IDENTIFYING for m in request.mentions if m.start)
        return not (has_verb and other)

    def _take_answer(self, plan: Plan, request: Request) -> None:
        asked, text = plan.missing[0], request.text.strip()
        if asked.kind == "flag" and (_YES.match(text) or _NO.match(text)):
            plan.arguments[asked.name] = bool(_YES.match(text))
        elif asked.kind == "text" and text and not _GIVING_UP.match(text):
            plan.arguments[asked.name] = _as_given(asked, text)
        elif _GIVING_UP.match(text) or (plan.action.effect == "changes" and is_hedged(text)):
            plan.given_up = True
        else:
            plan.arguments |= self._read_answer(plan, request)

    def _read_answer(self, plan: Plan, request: Request) -> Arguments:
        asked = plan.missing[0]
        # Not at the start of a sentence, any word with a capital is a name.
        filling = Filling(plan.action, f", {request.text}", self._today)
        if asked.kind == "money" and request.topic - plan.action.verbs - senses(asked.words):
            # A number among other words need not be the amount.
            filling.unused = [mention for mention in filling.unused if mention.kind != "number"]
        filling.from_mentions(plan.missing)
        if _in_doubt(filling):
            return {}
        as_typed = asked.type == "string" and asked.kind in ("id", "name", "file", "date", "time")
        if as_typed and not filling.arguments and (words := request.text.strip(" .!\n")):
            return {asked.name: _as_given(asked, words)}
        return filling.arguments

    def _take_suggestion(self, request: Request, earlier: list[Exchange]) -> Plan | None:
        """ "Yes", to "Did you mean …?"."""
        if not (earlier and earlier[-1].results and _YES.match(request.text)) or request.topic:
            return None
        result, call = result_of(earlier[-1].results[-1]), earlier[-1].calls[-1]
        suggestions = result.get("suggestions") if isinstance(result, dict) else None
        action = next((action for action in self._actions if action.name == call.tool), None)
        if not action or action.effect == "changes" or len(call.arguments) != 1:
            return None
        if not isinstance(suggestions, list) or len(suggestions) != 1:
            return None
        return Plan(action, dict.fromkeys(call.arguments, suggestions[0]))


def _as_given(asked: Input, text: str) -> Json:
    return re.split(r",\s*|\s+and\s+", text) if asked.is_list else text


def _in_doubt(filling: Filling) -> list[str]:
    """Inputs of a changing action for which the message holds a second amount."""
    if filling.action.effect != "changes" or all(m.kind != "money" for m in filling.unused):
        return []
    amounts = (each.name for each in filling.action.inputs if each.kind == "money")
    return [name for name in amounts if name in filling.arguments]


def _recall_missing(plan: Plan, earlier: list[Exchange]) -> None:
    for each in sorted(plan.missing, key=lambda each: each.kind not in _IDENTIFYING):
        known = (i.name for i in plan.action.inputs if i.kind in _IDENTIFYING)
        about = [str(plan.arguments[name]) for name in known if name in plan.arguments]
        unanchored = each.kind == "money" and not about
        if each.kind in ("text", "flag", "choice") or each.is_list or unanchored:
            continue
        if (value := recall(plan.action, each, about, earlier)) is not None:
            plan.arguments[each.name] = value


def _other_look_ups(filling: Filling) -> list[Arguments]:
    keys = [each for each in filling.action.inputs if each.required]
    if filling.action.effect != "looks" or len(keys) != 1 or keys[0].kind != "id":
        return []
    name = keys[0].name
    others = dict.fromkeys(m.text for m in filling.unused if m.kind == "id")
    others.pop(str(filling.arguments.get(name)), None)
    return [{**filling.arguments, name: other} for other in others][: _MOST_CALLS - 1]

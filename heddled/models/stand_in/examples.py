"""Example messages for an assistant's actions. Each is tried on the stand-in before it is given."""

from collections.abc import Iterator, Mapping, Sequence

from heddled.models.protocol import ToolSpec
from heddled.models.stand_in.actions import Action, Input, read_action
from heddled.models.stand_in.language import LOOKING_VERBS, VAGUE_VERBS, in_words, join, listed
from heddled.models.stand_in.memory import Exchange
from heddled.models.stand_in.planning import Planner

_LONGEST = 140
_MADE_UP = {
    "text": "This is a test",
    "email": "someone@example.com",
    "url": "https://example.com",
    "file": "notes.txt",
    "phone": "+1 202 555 0100",
    "date": "tomorrow",
    "time": "10:00",
    "money": "40",
    "number": "2",
    "name": "Example",
    "id": "A-1001",
    "flag": "True",
}
# "Invoice F-1" says as much as "invoice number F-1".
_UNSAID = listed("address code eur id name no nr number ref reference")
_RECIPIENTS = listed("recipient to")


class Examples:
    """`keys` holds, for some of the actions, an input with a value that they are known to find."""

    def __init__(self, tools: Sequence[ToolSpec], keys: Mapping[str, Mapping[str, str]]) -> None:
        self._actions = {tool.name: read_action(tool) for tool in tools}
        self._planner = Planner(list(self._actions.values()), None)
        self._keys = keys
        self._shared = {_noun(name): key for own in keys.values() for name, key in own.items()}

    def message_for(self, name: str) -> str | None:
        """None when no wording makes the stand-in call this action with just these values."""
        action, own = self._actions[name], self._keys.get(name, {})
        values = {
            each: own.get(each.name) or self._value(each)
            for each in action.inputs
            if each.required or each.name in own
        }
        wordings = _wordings(action, values, looks=bool(own) or action.effect == "looks")
        fitting = (text for text in wordings if len(text) <= _LONGEST)
        return next((text for text in fitting if self._means(text, action, values)), None)

    def _value(self, each: Input) -> str:
        if each.choices:
            return str(each.choices[0])
        if each.name in _RECIPIENTS:
            return _MADE_UP["email"]
        known = self._shared.get(_noun(each.name)) if each.kind in ("id", "name") else None
        return known or _MADE_UP[each.kind]

    def _means(self, text: str, action: Action, values: dict[Input, str]) -> bool:
        plan = self._planner.plan([Exchange(text)])
        if plan is None or plan.action is not action or plan.missing or plan.more:
            return False
        given = {k: str(v[0] if isinstance(v, list) else v) for k, v in plan.arguments.items()}
        return all(given.get(each.name) == value for each, value in values.items())


def _wordings(action: Action, values: dict[Input, str], *, looks: bool) -> Iterator[str]:
    """The most natural first."""
    opening = _opening(action, looks)
    ordered = sorted(values, key=lambda each: _place(each, opening))
    for quote in ("{}", "“{}”"):
        phrases = (_phrase(each, values[each], opening, quote) for each in ordered)
        start, with_, rest = " ".join([opening, *phrases]).partition(" with ")
        yield start + with_ + rest.replace(" with ", " and ")
    named = [f"{in_words(each.name)} {_literal(each, value)}" for each, value in values.items()]
    yield f"{opening} with {join(named)}" if named else action.title.capitalize()


def _opening(action: Action, looks: bool) -> str:
    first, *rest = action.title.replace("lookup", "look up").split() or [action.name]
    if looks and first not in LOOKING_VERBS:
        return f"Look up the {action.title.removesuffix(' lookup')}"
    if first in VAGUE_VERBS and len(rest) == 1 and not rest[0].endswith("s"):
        is_named = any(_noun(each.name) == rest[0] for each in action.inputs if each.kind == "id")
        rest = rest if is_named else ["an" if rest[0][0] in "aeiou" else "a", *rest]
    return " ".join([first.capitalize(), *rest])


def _place(each: Input, opening: str) -> int:
    if each.kind in ("id", "name") and opening.endswith(_noun(each.name)):
        return 0
    return {"money": 1, "text": 3}.get(each.kind, 2)


def _phrase(each: Input, value: str, opening: str, quote: str) -> str:
    noun = _noun(each.name)
    if each.name in _RECIPIENTS or (each.kind == "email" and opening.startswith("Send")):
        return f"to {value}"
    match each.kind:
        case "money":
            return f"of €{value}" if " a" in opening else f"€{value}"
        case "email" | "url" | "date" | "file":
            return f"{'named' if opening.endswith('a file') else 'for'} {value}"
        case "time":
            return f"at {value}"
        case "text":
            return f"with the {noun} “{value}”"
        case "number" if noun.endswith("s"):
            return f"for {value} {noun}"
        case "flag":
            return f"as {noun}"
        case "id" | "name" if _place(each, opening) == 0:
            return quote.format(value)
        case "id" | "name":
            return f"for {noun} {quote.format(value)}".replace("  ", " ")
    return f"with {noun} {value}"


def _literal(each: Input, value: str) -> str:
    return f"“{value}”" if each.kind in ("id", "name", "text") else value


def _noun(name: str) -> str:
    return " ".join(word for word in in_words(name).split() if word not in _UNSAID)

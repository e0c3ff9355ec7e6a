"""What the stand-in can tell about an action from its name, description and inputs."""

from dataclasses import dataclass
from typing import Literal

from heddled.models.protocol import ToolSpec
from heddled.models.stand_in.language import (
    CHANGING_VERBS,
    LOOKING_VERBS,
    VAGUE_VERBS,
    in_words,
    is_one_of,
    listed,
    sense,
    senses,
    words_of,
)
from heddled.record.calls import Json

FACTS = listed("""
    balance details history hours info information level overview policy price rate report status
""")
# How the description of an action that only answers may begin.
_ANSWERS = listed("how what when where whether which who work")
MONEY_WORDS = listed("amount eur euro euros price cost total sum fee usd budget")
# The first kind that shares a word with an input's name is its kind.
_KIND_WORDS = {
    "text": listed("""
        body comment content description details message note notes query question reason request
        subject summary text title topic q keywords
    """),
    "email": listed("email mail"),
    "url": listed("url link website"),
    "file": listed("file filename path"),
    "phone": listed("phone telephone mobile"),
    "date": listed("date day deadline due"),
    "time": listed("time"),
    "money": MONEY_WORDS,
    "name": listed("name"),
    "id": listed("id number no nr code ref reference sku iban invoice order ticket postcode"),
}
_FORMATS = {"email": "email", "uri": "url", "date": "date", "time": "time"}


@dataclass(frozen=True)
class Input:
    name: str
    # What sort of value it holds: "choice", "flag", "number", or a key of _KIND_WORDS.
    kind: str
    type: str
    required: bool
    choices: tuple[Json, ...] = ()
    is_list: bool = False

    @property
    def words(self) -> list[str]:
        return words_of(self.name)


@dataclass(frozen=True)
class Action:
    name: str
    description: str
    effect: Literal["looks", "changes", "unsure"]
    inputs: tuple[Input, ...]
    # Senses: of the verbs that order it, of the rest of its name, and of all that is said of it.
    verbs: frozenset[str]
    subject: frozenset[str]
    vocabulary: frozenset[str]

    @property
    def title(self) -> str:
        return in_words(self.name)


def read_action(tool: ToolSpec) -> Action:
    name, description = words_of(tool.name), words_of(tool.description[:500])
    properties, required = tool.schema.get("properties") or {}, tool.schema.get("required") or ()
    inputs = tuple(_read_input(key, value, key in required) for key, value in properties.items())
    known = [word for word in name if word in LOOKING_VERBS | CHANGING_VERBS]
    verb = known[0] if known else None
    # In `cancel_order` only the first is a verb. In `issue_refund` both can give the order.
    verbs = known if verb in VAGUE_VERBS else known[:1] or name[:1]
    # A name of one word may be the thing and not the deed: `order`, "Cancel an order".
    openings = VAGUE_VERBS if known and len(name) > 1 else CHANGING_VERBS
    if description and is_one_of(description[0], openings):
        verbs.append(description[0])
    named = [word for each in inputs for word in [*each.words, *words_of(str(each.choices))]]
    return Action(
        tool.name,
        tool.description,
        _effect(name, description[0] if description else "", inputs),
        inputs,
        senses(verbs),
        senses(word for word in name if word != verb or word not in LOOKING_VERBS | VAGUE_VERBS),
        senses([*name, *description, *named]),
    )


def _effect(
    name: list[str], opening: str, inputs: tuple[Input, ...]
) -> Literal["looks", "changes", "unsure"]:
    takes_money = any(each.kind == "money" for each in inputs)
    said_to_change = is_one_of(opening, CHANGING_VERBS)
    verbs = [word for word in name if word in LOOKING_VERBS | CHANGING_VERBS]
    also_changes = "and" in name or "or" in name or name[1:2] in (["in"], ["out"])
    if (takes_money and said_to_change) or (verbs and also_changes):
        return "changes"
    if verbs and (verbs[0] in LOOKING_VERBS or name[-1] in LOOKING_VERBS):
        return "looks"
    if FACTS.intersection(name[-1:]) and not takes_money and not _opens_with_verb(name):
        return "looks"
    if is_one_of(opening, LOOKING_VERBS | _ANSWERS) and not (verbs and takes_money):
        return "looks"
    return "changes" if verbs or said_to_change or takes_money else "unsure"


def _opens_with_verb(name: list[str]) -> bool:
    """`update_status` does; `order_status` and `refund_policy` open with a noun."""
    nouns = {sense(word) for word in ("order", "refund", "credit", "transfer", "purchase")}
    return name[0] in CHANGING_VERBS and sense(name[0]) not in nouns


def _read_input(name: str, schema: Json, required: bool) -> Input:
    schema = first_form(schema)
    is_list = type_of(schema) == "array"
    schema = first_form(schema.get("items")) if is_list else schema
    choices = tuple(schema.get("enum") or ([schema["const"]] if "const" in schema else ()))
    kind = "choice" if choices else _kind(words_of(name), schema)
    return Input(name, kind, type_of(schema), required, choices, is_list)


def first_form(schema: Json) -> dict[str, Json]:
    if not isinstance(schema, dict):
        return {}
    forms = [f for f in schema.get("anyOf") or schema.get("oneOf") or () if isinstance(f, dict)]
    return next((form for form in forms if form.get("type") != "null"), schema)


def type_of(schema: dict[str, Json]) -> str:
    types = schema.get("type", "string")
    return next((t for t in types if t != "null"), "string") if isinstance(types, list) else types


def _kind(words: list[str], schema: dict[str, Json]) -> str:
    if type_of(schema) == "boolean":
        return "flag"
    if type_of(schema) in ("number", "integer"):
        return "money" if MONEY_WORDS.intersection(words) else "number"
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if words[-1:] == ["address"] and "email" not in words:
        return "text"
    if words[-2:] in (["phone", "number"], ["file", "name"]):
        return words[-2]
    # The last word says what a thing is: `message_id` is an id, and `order_note` a text.
    for word in reversed(words):
        for kind, marks in _KIND_WORDS.items():
            if word in marks:
                return kind
    return "name"

"""What the stand-in says."""

import re

from heddled.models.protocol import ToolMessage
from heddled.models.stand_in.actions import Action, Input
from heddled.models.stand_in.files import tell_of_files
from heddled.models.stand_in.knowledge import tell_of_passages
from heddled.models.stand_in.language import ASKING, clip, in_words, join, sentences
from heddled.models.stand_in.memory import result_of
from heddled.models.stand_in.notes import tell_of_notes
from heddled.record.calls import Arguments, Json
from heddled.record.labels import full_stop
from heddled.record.money import format_euros, to_micros

# How each of its questions starts, by which it knows that the next message is an answer.
GIVEN_UP = "All right, I have left it."

_MOST_ITEMS = 10
_LONGEST = 1_500
_GREETING = re.compile(r"\W*(hi|hello|hey|good (morning|afternoon|evening))\b", re.I)
_THANKS = re.compile(r"\W*((ok|okay|great|many)\W+)?(thanks|thank you|cheers)\b[^?]{0,40}$", re.I)
_ABOUT_ITSELF = re.compile(r"\b(help|can you do|are you)\W*$", re.I)
_ROLES = {"to": "recipient", "from": "starting point", "q": "question"}


def ask_for(action: Action, missing: Input) -> str:
    opening, name = f"{ASKING}“{action.title}”, I need", _label(missing.name)
    if missing.kind == "flag":
        return f"{opening} a yes or no: {name}?"
    if missing.choices:
        choices = join([str(choice) for choice in missing.choices[:20]], "or")
        return f"{opening} the {name}. Is it {choices}?"
    if missing.type == "object":
        return (
            f"{opening} the {name}, which I cannot work out from words. "
            f'Write it out like this: `/tool {action.name} {{"{missing.name}": {{…}}}}`'
        )
    unit = " in euros" if _is_euros(missing.name) else ""
    return f"{opening} the {_ROLES.get(name, name)}{unit}. What should it be?"


def is_small_talk(said: str) -> bool:
    greets = _GREETING.match(said) and len(said) < 30
    return bool(greets or _THANKS.match(said) or _ABOUT_ITSELF.search(said))


def introduce(said: str, actions: list[Action]) -> str:
    if _THANKS.match(said):
        return "You're welcome."
    itself = "I'm the stand-in model: I match your words to an action rather than understand them."
    if not actions:
        return (
            "I'm the stand-in model, and this assistant has no actions for me to use yet. "
            "Give it one, or choose a real model for a real conversation."
        )
    if _GREETING.match(said) and len(said) < 30:
        opening = "Hello! "
    else:
        opening = "" if _ABOUT_ITSELF.search(said) else "I found no action that fits that. "
    lines = [_offer(action) for action in actions[:_MOST_ITEMS]]
    if len(actions) > _MOST_ITEMS:
        lines.append(f"- and {len(actions) - _MOST_ITEMS} more")
    return f"{opening}{itself} Here is what I can do:\n\n" + "\n".join(lines)


def _offer(action: Action) -> str:
    about = "".join(sentences(action.description)[:1])
    return f"- **{action.title.capitalize()}**" + (f": {clip(about, 160)}" if about else "")


def tell(message: ToolMessage, arguments: Arguments, action: Action | None) -> str:
    title = f"“{in_words(message.tool)}”"
    if message.is_error:
        return _tell_failure(title, message.text)
    result = result_of(message)
    if isinstance(result, dict) and (about_files := tell_of_files(message.tool, result)):
        return about_files
    if isinstance(result, dict) and (about_notes := tell_of_notes(message.tool, result)):
        return about_notes
    if about_documents := tell_of_passages(message.tool, result):
        return about_documents
    if message.tool.startswith("ask_") and list(arguments) == ["message"]:
        return f"I asked {in_words(message.tool.removeprefix('ask_'))}. {message.text}"
    subject = join([clip(_value(k, v), 80) for k, v in list(arguments.items())[:2]])
    if isinstance(result, dict) and isinstance(result.get("found"), bool):
        if not result["found"]:
            return _tell_miss(subject, result)
        rest = {name: value for name, value in result.items() if name != "found"}
        result = rest["value"] if list(rest) == ["value"] else rest
    elif action is None or action.effect == "changes":
        given = [f"{_label(name)} {clip(_value(name, v), 80)}" for name, v in arguments.items()]
        done = f"I used {title}" + (f" with {join(given[:_MOST_ITEMS])}" if given else "")
        return f"{full_stop(done)} {_tell_value('', result)}".strip()
    return _tell_value(subject, result) or f"I used {title}, and it came back with nothing."


def _tell_failure(title: str, text: str) -> str:
    kind, _, reason = clip(text, _LONGEST).partition(": ")
    if kind == "Not run":
        return f"I could not use {title}. {full_stop(reason)}"
    if kind == "Outcome unknown":
        return f"I cannot tell whether {title} went through. Please check before trying it again."
    reason = reason if kind == "Failed" else clip(text, _LONGEST)
    return f"I tried {title}, but it failed. {full_stop(reason)}"


def _tell_miss(subject: str, result: dict[str, Json]) -> str:
    text = f"I could not find {subject or 'that'}."
    if result.get("value") not in (None, ""):
        text += f" {_tell_value('', result['value'])}"
    if isinstance(suggestions := result.get("suggestions"), list) and suggestions:
        text += f" Did you mean {join([_value('', each) for each in suggestions[:5]], 'or')}?"
    return text


def _tell_value(subject: str, value: Json) -> str:
    if isinstance(value, dict) and list(value) == ["text"]:
        value = value["text"]
    if value in (None, "", [], {}):
        return ""
    if isinstance(value, dict):
        facts = [_fact(name, item) for name, item in list(value.items())[: 2 * _MOST_ITEMS]]
        text = f"For {subject}, {join(facts)}" if subject else join(facts)
        return full_stop(clip(text[0].upper() + text[1:], _LONGEST))
    about = f" for {subject}" if subject else ""
    if isinstance(value, list):
        lines = [f"- {clip(_value('', item), 200)}" for item in value[:_MOST_ITEMS]]
        more = [f"- and {len(value) - _MOST_ITEMS} more"] if len(value) > _MOST_ITEMS else []
        count = "one result" if len(value) == 1 else f"{len(value)} results"
        return "\n".join([f"I found {count}{about}:\n", *lines, *more])
    text = full_stop(clip(_value("", value).strip(), _LONGEST))
    if subject:
        return f"Here is what I found{about}: {text}"
    return text if " " in text and text[0].isupper() else f"The answer is: {text}"


def _fact(name: str, value: Json) -> str:
    label = _label(name)
    if isinstance(value, bool) and re.search(r"^is |ed$|^(paid|sent|ok|open|valid)$", label):
        return f"it is {'' if value else 'not '}{label.removeprefix('is ')}"
    if re.fullmatch(r"due|\w+ed|paid", label) and re.match(r"\d{4}-\d\d-\d\d", str(value)):
        label += " date"
    is_plural = label.endswith("s") and not label.endswith(("ss", "us"))
    return f"the {_ROLES.get(label, label)} {'are' if is_plural else 'is'} {_value(name, value)}"


def _is_euros(name: str) -> bool:
    return in_words(name).endswith((" eur", " euro", " euros"))


def _label(name: str) -> str:
    return in_words(name).rpartition(" ")[0] if _is_euros(name) else in_words(name)


def _value(name: str, value: Json) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if _is_euros(name) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,6})?", str(value)):
        return format_euros(to_micros(float(value)))
    if isinstance(value, dict) and value:
        fields = list(value.items())[:_MOST_ITEMS]
        return ", ".join(f"{_label(key)} {_value(key, item)}" for key, item in fields)
    if isinstance(value, list) and value:
        items = [_value(name, item) for item in value[:_MOST_ITEMS]]
        items += [f"{len(value) - _MOST_ITEMS} more"] if len(value) > _MOST_ITEMS else []
        return "; ".join(items) if isinstance(value[0], dict) else join(items)
    return "empty" if value in (None, "", [], {}) else clip(str(value), _LONGEST)

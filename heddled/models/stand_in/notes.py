"""How the stand-in keeps notes, and answers from them."""

import re

from heddled.definitions.built_ins.memory import MEMORY_TOOLS
from heddled.models.protocol import Prompt
from heddled.models.stand_in.actions import Action
from heddled.models.stand_in.language import listed
from heddled.record.calls import Call, Json
from heddled.record.ids import new_call_id

_PLEASE = r"\W*(?:(?:please|and|also|can you|could you)\W+)*"
_REMEMBER = re.compile(
    rf"{_PLEASE}(?:remember|note that|make a note|keep in mind)(?: that)?[:,]?\s+(\S.*)",
    re.I | re.S,
)
_FORGET = re.compile(rf"{_PLEASE}forget\s+(.+)", re.I | re.S)
_EARLIER = re.compile(
    r"\b(?:did (?:i|we|you) (?:say|talk|ask|discuss|tell \w+)|have we (?:talked|spoken|discussed)"
    r"|search (?:\w+ ){0,2}conversations)(?: about| for)?\s+(.+)",
    re.I,
)
_RECALL = re.compile(r"\b(?:you (?:remember|know about me)|your notes)\b", re.I)
_LIST = re.compile(r"^<notes>\n(.*?)\n?</notes>$", re.M | re.S)
_LINE = re.compile(r"^- ([\w-]+): (.*)$", re.M)
_EMPTY = listed(
    "a an the i me my we our us you your it its is are was be to of in on at for and or that this "
    "what which who when where how do does did about remember know notes note earlier before"
)
_LONGEST_SUMMARY = 150


def about_notes(said: str, prompt: Prompt) -> str | tuple[Call, ...] | None:
    """For a message that speaks of remembering."""
    if (notes := _notes_in(prompt)) is None:
        return None
    if fact := _REMEMBER.match(said):
        summary = " ".join(fact[1].split())
        rest = fact[1] if len(summary) > _LONGEST_SUMMARY else ""
        # A name is never redacted, so it is made of plain words alone.
        plain = [word for word in _topic(summary) if word.isascii() and word.isalpha()]
        name = "_".join(plain[:3])[:50] or "note"
        return _call("write_note", name=name, summary=summary[:_LONGEST_SUMMARY], text=rest)
    if (unwanted := _FORGET.match(said)) and (best := _closest(unwanted[1], notes)):
        return _call("forget_note", name=best)
    if (earlier := _EARLIER.search(said)) and (words := _topic(earlier[1])):
        return _call("search_conversations", query=" ".join(words[:3]))
    if not _RECALL.search(said):
        return None
    if best := _closest(said, notes):
        return _call("read_note", name=best)
    lines = "\n".join(f"- {summary}" for summary in notes.values())
    return f"This is what I remember:\n\n{lines}" if lines else "I have no notes yet."


def others_than_notes(actions: list[Action], prompt: Prompt) -> list[Action]:
    """Or "write to Anna" and "search the orders" would be taken for work on its memory."""
    own = [] if _notes_in(prompt) is None else [tool.name for tool in MEMORY_TOOLS]
    return [action for action in actions if action.name not in own]


def from_notes(said: str, prompt: Prompt) -> tuple[Call, ...] | None:
    """For a message that no action fits."""
    best = _closest(said, _notes_in(prompt) or {})
    return _call("read_note", name=best) if best else None


def tell_of_notes(tool: str, result: dict[str, Json]) -> str | None:
    match tool, result:
        case "write_note", {"kept": _, "summary": summary}:
            return f"I will remember: {summary}"
        case "write_note", {"proposed": _, "summary": summary}:
            return f"I proposed a note, which I will remember once a person accepts it: {summary}"
        case "read_note", {"summary": summary, "text": text}:
            return f"My note says: {summary}\n\n{text}".strip()
        case "forget_note", {"forgot": _}:
            return "I have deleted that note."
        case "search_conversations", {"conversations": list(found)}:
            lines = [
                f"- On {each['on']}, {'I' if said['by'] == 'you' else 'you'} said: {said['text']}"
                for each in found
                for said in each["said"][:1]
            ]
            return "\n".join(lines) or "I found nothing about that in our earlier conversations."
    return None


def _notes_in(prompt: Prompt) -> dict[str, str] | None:
    """Each one's summary. None for an assistant that keeps no notes."""
    found = _LIST.search(prompt.system)
    return dict(_LINE.findall(found[1])) if found else None


def _topic(text: str) -> list[str]:
    words = re.findall(r"[^\W_][\w@.-]*(?<![.-])", text.lower())
    return [word for word in words if word not in _EMPTY and len(word) > 1]


def _closest(said: str, notes: dict[str, str]) -> str | None:
    def stems(text: str) -> set[str]:
        return {word.removesuffix("s") for word in _topic(text)}

    shared = {name: len(stems(said) & stems(summary)) for name, summary in notes.items()}
    return max(shared, key=shared.__getitem__) if any(shared.values()) else None


def _call(tool: str, **arguments: str) -> tuple[Call, ...]:
    return (Call(new_call_id(), tool, arguments),)

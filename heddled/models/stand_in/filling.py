"""An action's arguments, from the words of one message."""

import re
from datetime import date

from heddled.models.stand_in.actions import Action, Input
from heddled.models.stand_in.language import (
    CHANGING_VERBS,
    LOOKING_VERBS,
    SMALL_WORDS,
    in_words,
    listed,
    sense,
    words_of,
)
from heddled.models.stand_in.mentions import Mention, as_date, as_number, find_mentions, without
from heddled.record.calls import Arguments, Json

# The kinds of mention that each kind of input takes, best first.
_TAKES = {
    "email": ("email",),
    "url": ("url",),
    "file": ("file", "quoted"),
    "phone": ("phone", "id", "number"),
    "date": ("date",),
    "time": ("time",),
    "money": ("money", "number"),
    "number": ("number", "id", "money"),
    "id": ("id", "number", "quoted"),
    "text": ("quoted",),
    "name": ("name", "quoted", "email", "id", "url"),
}
_MOST_MENTIONS = 50
_LAST_RESORT = ("number", "date")
# These are plain enough to fill an optional input that the message does not name.
_UNMISTAKABLE = ("email", "url", "file", "phone", "date", "time", "money")
_LINKS = listed("is of number no nr the")
_WHOLE_MESSAGE = listed("query question request q message")
_HEADINGS = listed("subject title topic")
_TEXT_CUE = re.compile(r"\b(?:saying|that says|to say|because|that(?= \w+ \w))\b:?\s+|:\s+", re.I)
_HEADING_CUE = re.compile(r"\b(?:about|called|titled|regarding)\s+", re.I)
_WORD = re.compile(r"[^\W_][\w'’&-]*|\0+")
_DENIED = r"\b(?:not|no|non|without|never|\w+n['’]t)[ -](?:\w+ ){0,2}"


class Filling:
    """Gives each mention to at most one input."""

    def __init__(self, action: Action, text: str, today: date | None) -> None:
        self.action, self.text, self.today = action, text, today
        self.mentions = find_mentions(text, action.vocabulary)[:_MOST_MENTIONS]
        self.unused = list(self.mentions)
        self.arguments: Arguments = {}
        # The inputs that got just the kind of value that they are for.
        self.well_filled: set[str] = set()

    def from_mentions(self, inputs: list[Input]) -> None:
        """Values that stand beside an input's name first, then values of a fitting kind."""
        for each in inputs:
            self._take_choice(each)
        for each in inputs:
            kinds = _TAKES.get(each.kind, ()) + (_LAST_RESORT if each.kind == "name" else ())
            fitting = self._fitting(each, kinds)
            self._take(each, [mention for mention in fitting if self._is_named(mention, each)])
        for rank in range(len(_TAKES["name"])):
            for each in sorted(inputs, key=lambda each: (not each.required, each.kind == "name")):
                if each.required or (rank == 0 and each.kind in _UNMISTAKABLE):
                    self._take(each, self._fitting(each, _TAKES.get(each.kind, ())[rank:][:1]))

    def from_words(self, inputs: list[Input]) -> None:
        """For what has no shape of its own: a reason, a question, a name in small letters."""
        for each in sorted(inputs, key=lambda each: not _HEADINGS.isdisjoint(each.words)):
            if each.name in self.arguments or each.type != "string":
                continue
            if each.kind == "text":
                value = self._free_text(each)
            else:
                value = self._leftover() if each.kind == "name" and each.required else ""
            if value:
                self.arguments[each.name] = [value] if each.is_list else value
            elif each.kind == "name" and each.required:
                self._take(each, self._fitting(each, _LAST_RESORT))

    def value(self, each: Input, mention: Mention) -> Json:
        """None when the mention cannot be this input's value."""
        in_other_money = re.search(r"[$£]|dollar|usd|pound|gbp", mention.text, re.I)
        if each.kind == "money" and in_other_money and "eur" in each.name.lower():
            return None
        if each.type in ("number", "integer"):
            plain = mention.kind != "id" or mention.text.isdecimal()
            number = as_number(mention) if plain and len(mention.text) < 30 else None
            return None if each.type == "integer" and isinstance(number, float) else number
        if each.type != "string":
            return None
        return as_date(mention.text, self.today) if mention.kind == "date" else mention.text

    def _fitting(self, each: Input, kinds: tuple[str, ...]) -> list[Mention]:
        return [m for m in self.unused if m.kind in kinds and self.value(each, m) is not None]

    def _take(self, each: Input, mentions: list[Mention]) -> None:
        if not mentions or each.name in self.arguments:
            return
        alike = self._fitting(each, (mentions[0].kind,))
        taken = alike if each.is_list else mentions[:1]
        values = [self.value(each, mention) for mention in taken]
        if taken[0].kind == _TAKES[each.kind][0]:
            self.well_filled.add(each.name)
        self.arguments[each.name] = values if each.is_list else values[0]
        self.unused = [mention for mention in self.unused if mention not in taken]

    def _is_named(self, mention: Mention, each: Input) -> bool:
        """As in "invoice number F-1", "from Utrecht" and "3 guests"."""
        names = {sense(word) for word in each.words if word not in _LINKS}
        before = words_of(re.split(r"\d", self.text[: mention.start][-40:])[-1])
        beside = [word for word in before if word not in _LINKS][-1:]
        if mention.kind == "number":
            beside += re.findall(r"^ ([^\W\d_]+)", self.text[mention.end :][:40].lower())
        return any(sense(word) in names for word in beside)

    def _take_choice(self, each: Input) -> None:
        text = in_words(self.text)
        if each.kind == "flag":
            name = " ".join(word for word in each.words if word not in ("is", "has")) or each.name
            said = rf"\b{re.escape(name)}(?:ly)?\b"
            if re.search(said, text):
                denied = re.search(rf"{_DENIED}{said}|{said}\W+(?:no|false|off)\b", text)
                self.arguments[each.name] = not denied
        places = {
            index: match.start()
            for index, choice in enumerate(each.choices)
            if (said := rf"(?<!\w){re.escape(in_words(str(choice)))}s?(?!\w)")
            and (match := re.search(said, text))
            and not re.search(_DENIED + said, text)
        }
        chosen = [each.choices[index] for index in sorted(places, key=places.__getitem__)]
        # With two inputs that share their choices, as `from` and `to` may, each takes its own.
        chosen = [choice for choice in chosen if choice not in self.arguments.values()] or chosen
        if chosen or (len(each.choices) == 1 and each.required):
            chosen = chosen or list(each.choices)
            self.arguments[each.name] = chosen if each.is_list else chosen[0]

    def _free_text(self, each: Input) -> str:
        text = self.text.strip()
        named = re.search(rf"\b{re.escape(in_words(each.name))}(?: is |:\s*|=)", text, re.I)
        is_heading = not _HEADINGS.isdisjoint(each.words)
        if cue := named or (_HEADING_CUE.search(text) if is_heading else None):
            rest = text[cue.end() :]
            return _TEXT_CUE.split(rest)[0].strip(" ,.") if is_heading else rest
        if (cue := _TEXT_CUE.search(text)) and (each.required or not is_heading):
            return text[cue.end() :]
        if not each.required:
            return ""
        if self.action.effect != "changes" and _WHOLE_MESSAGE.intersection(each.words):
            return text
        runs = self._leftover_runs()
        return self.text[runs[0][0] :].strip(" .?!") if runs else ""

    def _leftover(self) -> str:
        """The last run of words that neither the action nor another input accounts for."""
        runs = self._leftover_runs()
        if not runs:
            return ""
        start, end = runs[-1]
        self.mentions.append(Mention("name", self.text[start:end], start, end))
        return re.sub(r"['’]s$", "", self.text[start:end])

    def _leftover_runs(self) -> list[tuple[int, int]]:
        text = without(self.text, [m for m in self.mentions if m not in self.unused])
        runs: list[tuple[int, int]] = []
        for match in _WORD.finditer(text):
            if self._is_accounted_for(match[0]):
                continue
            joins = runs and text[runs[-1][1] : match.start()] == " "
            runs.append((runs.pop()[0] if joins else match.start(), match.end()))
        return runs

    def _is_accounted_for(self, said: str) -> bool:
        return said[0] == "\0" or all(
            word in SMALL_WORDS
            or word in LOOKING_VERBS
            or word in CHANGING_VERBS
            or word in ("today", "tomorrow", "left", "currently", "right")
            or sense(word) in self.action.vocabulary
            for word in words_of(said)
        )

"""The stand-in's part in a workflow: verdicts, routes and placeholder drafts."""

import json
import re
from contextlib import suppress

from heddled.models.protocol import Prompt
from heddled.models.stand_in.language import (
    clip,
    is_hedged,
    join,
    listed,
    orders,
    senses,
    sentences,
    words_of,
)
from heddled.models.stand_in.memory import READ_CHARACTERS, Exchange
from heddled.record.calls import Call, Json
from heddled.record.fencing import unfenced
from heddled.record.ids import new_call_id
from heddled.record.step_words import AS_JSON, CRITERIA, SENT_BACK

_PLACEHOLDER = "This is a placeholder from the stand-in model, which cannot write."
_WRITING = listed("compose draft outline rewrite summarise summarize translate write")
_QUOTED = re.compile(r"[\"“]([^\"“”\n]{1,200})[\"”]")


def wanted(said: str) -> tuple[str, dict[str, Json] | None]:
    """A message's own words, and the schema of the data that it asks for."""
    words, asks, rest = said.rpartition(f"\n\n{AS_JSON}\n")
    with suppress(ValueError, RecursionError):
        if asks and isinstance(schema := json.loads(rest), dict):
            return words, schema
    return said, None


def task_of(exchanges: list[Exchange]) -> str:
    """What was asked, however often the answer has been sent back since."""
    asked = (each.said for each in reversed(exchanges) if not each.said.startswith(SENT_BACK))
    return wanted(next(asked, ""))[0][:READ_CHARACTERS]


def verdict(words: str) -> str:
    """All that it can check is whether the result has the words that the criteria quote."""
    work, _, criteria = words.rpartition(CRITERIA)
    result = unfenced(work.rpartition("Its result:\n")[2])[1].casefold()
    demands = (each for each in sentences(criteria[:READ_CHARACTERS]) if not _forbids(each))
    quoted = (phrase for each in demands for phrase in _QUOTED.findall(each))
    missing = [f"“{phrase}”" for phrase in quoted if phrase.casefold() not in result]
    reasons = f"It must say {join(missing)}." if missing else "The stand-in only matches words."
    return json.dumps({"accepted": not missing, "reasons": reasons}, ensure_ascii=False)


def draft(exchanges: list[Exchange]) -> str:
    """With the words that a reviewer has quoted."""
    task, paragraphs = task_of(exchanges), [_PLACEHOLDER]
    if any(order[0] in _WRITING for order in orders(task)):
        asked = " ".join(task.strip().partition("\n\n")[0].split())
        paragraphs[0] += f" It was asked: {clip(asked, 300)}"
    for each in reversed(exchanges):
        if not each.said.startswith(SENT_BACK):
            break
        paragraphs += _QUOTED.findall(each.said[:READ_CHARACTERS])
    return "\n\n".join(dict.fromkeys(paragraphs))


def route(prompt: Prompt) -> str | tuple[Call, ...]:
    """To the one whose name and description share the most words with the message."""
    topic = senses(words_of(prompt.messages[-1].text[:READ_CHARACTERS]))
    shared = {
        way.name: len(topic & senses(words_of(f"{way.name} {way.description[:500]}")))
        for way in prompt.tools
    }
    most = max(shared.values(), default=0)
    best = [name for name, count in shared.items() if count == most]
    return (Call(new_call_id(), best[0], {}),) if most and len(best) == 1 else "None of them fits."


def _forbids(sentence: str) -> bool:
    own_words = _QUOTED.sub("", sentence)
    return is_hedged(own_words) or not {"without", "avoids", "or"}.isdisjoint(words_of(own_words))

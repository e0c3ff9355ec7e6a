"""`mock/echo`: a model that needs no key, and works from the words of a message alone."""

import re

from heddled.models.cleaning import clean_text, read_call
from heddled.models.protocol import ModelError, Prompt, ToolMessage, Words
from heddled.models.tokens import estimate_usage
from heddled.record.calls import Reply

_COMMAND = re.compile(r"^[ \t]*/tool[ \t]+([^\s{]+)(.*)$", re.MULTILINE)


def answer(name: str, prompt: Prompt, words: Words) -> Reply:
    if name != "echo":
        raise ModelError(f"There is no model called mock/{name}. The stand-in is mock/echo.")
    last = prompt.messages[-1]
    commands = [] if isinstance(last, ToolMessage) else _COMMAND.findall(last.text)
    calls = tuple(read_call(tool, raw) for tool, raw in commands)
    text = "" if calls else clean_text(last.text[:2_000])
    for word in re.findall(r"\s*\S+\s*", text):
        words.add(word)
    return Reply(text, calls, "calls" if calls else "stop", estimate_usage(prompt, text, calls))

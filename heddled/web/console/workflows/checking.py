"""A workflow as an edit would leave it, read by the reader of files before anything is saved."""

import time

from heddled.authoring.steps import Write, after
from heddled.definitions.disk import DiskSource
from heddled.definitions.problems import Fault, Problem, quoted
from heddled.definitions.versions import Reader
from heddled.definitions.workflows.values import Step
from heddled.record.errors import BadInput
from heddled.web.console.agents.opened import Opened
from heddled.web.console.workflows.entry import Unfinished

# The reader of files speaks of keys, and the form has other names for them.
_LABELS = {
    "id": "The name",
    "tries": "“Tries”",
    "concurrency": "“At the same time”",
    "command": "A command",
}
_FIXES: dict[Fault, str] = {
    "circle": "Change what one of them waits for.",
    "input_missing": "Fill in that input.",
    "no_item": "Tick “Do it for each item of a list” first.",
    "no_parts": "In that step, tick “Ask for separate parts”.",
    "too_early": "A step can only use results that it waits for.",
}


def steps_in(opened: Opened, content: bytes) -> tuple[Step, ...]:
    """Raises `BadInput` for what the file would be refused for."""
    file = opened.files[0]
    disk = DiskSource(opened.request.services.home, time.monotonic)
    source = after(disk, [Write(file.path, None, content)])
    loaded = Reader(source).load_agent(opened.assistant.name)
    errors = [problem for problem in loaded.problems if not problem.warning]
    if loaded.value is None or errors:
        lacks_inputs = all(problem.fault == "input_missing" for problem in errors)
        words = " ".join(dict.fromkeys(map(_in_the_forms_words, errors)))
        raise Unfinished(words) if lacks_inputs else BadInput(words)
    return loaded.value.steps


def _in_the_forms_words(problem: Problem) -> str:
    message, key = problem.message, quoted(problem.key)
    if problem.key in _LABELS and message.startswith(key):
        message = _LABELS[problem.key] + message.removeprefix(key)
    return f"{message} {_FIXES.get(problem.fault, problem.fix)}".strip()

"""A workflow as an edit would leave it, read by the reader of files before anything is saved."""

import re
import time

from heddled.authoring.steps import Write, after
from heddled.definitions.disk import DiskSource
from heddled.definitions.problems import Problem
from heddled.definitions.versions import Reader
from heddled.definitions.workflows.values import Step
from heddled.record.errors import BadInput
from heddled.web.console.agents.opened import Opened
from heddled.web.console.workflows.entry import Unfinished

# The reader of files speaks of keys, and the form has other names for them.
_IN_THE_FORM = (
    (r"Move this step below it, .*", "A step can only use results that it waits for."),
    (r"Take one out of 'needs'\..*", "Change what one of them waits for."),
    (r"It is for a step that has 'for_each'\.", "Tick “Do it for each item of a list” first."),
    (r"Give that step an 'output'.*", "In that step, tick “Ask for separate parts”."),
    (r"The output of", "The answer of"),
    (r"Add it under 'with:'.*", "Fill in that input."),
    (r"'id'", "The name"),
    (r"another id\.", "another name."),
    (r"'tries'", "“Tries”"),
    (r"'concurrency'", "“At the same time”"),
    (r"'command'", "A command"),
)


def steps_in(opened: Opened, content: bytes) -> tuple[Step, ...]:
    """Raises `BadInput` for what the file would be refused for."""
    file = opened.files[0]
    disk = DiskSource(opened.request.services.home, time.monotonic)
    source = after(disk, [Write(file.path, None, content)])
    loaded = Reader(source).load_agent(opened.assistant.name)
    errors = [problem for problem in loaded.problems if not problem.warning]
    if loaded.value is None or errors:
        lacks_inputs = all(problem.fix.startswith("Add it under 'with:'") for problem in errors)
        words = " ".join(dict.fromkeys(map(_in_the_forms_words, errors)))
        raise Unfinished(words) if lacks_inputs else BadInput(words)
    return loaded.value.steps


def _in_the_forms_words(problem: Problem) -> str:
    words = f"{problem.message} {problem.fix}".strip()
    for pattern, instead in _IN_THE_FORM:
        words = re.sub(pattern, instead, words)
    return words

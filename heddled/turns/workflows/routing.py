"""A front door: where a message goes, and why. Pure."""

import re
import unicodedata

from heddled.definitions.values import Version
from heddled.definitions.workflows.values import Step, ways_of
from heddled.models.protocol import Prompt, ToolSpec, UserMessage
from heddled.record.calls import Reply
from heddled.record.events import StepRouted
from heddled.turns.workflows.filling import Scope
from heddled.turns.workflows.progress import Run, Runs

_COMMAND = re.compile(r"\s*/([\w-]+)(?:\s+|$)")
_NO_INPUTS = {"type": "object", "properties": {}}
_LONGEST_FOR_THE_MODEL = 4000
_BRIEF = (
    "You are a front desk. Do not answer the message: call the one tool of whoever should. "
    "If none fits, call none."
)
# Scripts that put no spaces between words.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def by_its_words(step: Step, message: str) -> StepRouted | None:
    """A command first, then the way with the most keywords. Of equals, the first listed."""
    command = _COMMAND.match(message)
    for way in step.route if command else ():
        if command and command[1].casefold() == way.command:
            return StepRouted(step.id, way.to, "command", (f"/{way.command}",))
    text = _plain(message)
    found = {way.to: tuple(k for k in way.keywords if _holds(text, k)) for way in step.route}
    best = max(found, key=lambda name: len(found[name]))
    return StepRouted(step.id, best, "keywords", found[best]) if found[best] else None


def by_the_model(step: Step, reply: Reply) -> StepRouted | None:
    """A small model may say the name in place of calling it."""
    named = {call.tool for call in reply.calls} or {reply.text.strip(" \n.`'\"").casefold()}
    ways = [way.to for way in step.route if way.to in named]
    return StepRouted(step.id, ways[0], "model") if len(ways) == 1 else None


def by_default(step: Step, runs: Runs) -> StepRouted | None:
    """ "Yes, please" matches nothing, and is meant for whoever asked."""
    last = runs.last_way.get(step.id)
    if last and last in ways_of(step):
        return StepRouted(step.id, last, "as_before")
    return StepRouted(step.id, step.otherwise, "otherwise") if step.otherwise else None


def without_command(message: str, routed: StepRouted) -> str:
    command = _COMMAND.match(message) if routed.why == "command" else None
    return message[command.end() :] or "Hello." if command else message


def undecided(version: Version, run: Run) -> Step:
    """The step whose route the model is asked about."""
    return next(
        step
        for step in version.agent.steps
        if step.route and (its := run.of(step.id)).started
        if not (its.restart or its.way(step) or its.ended)
    )


def prompt(version: Version, run: Run, runs: Runs) -> Prompt:
    step, about = undecided(version, run), {each.name: each.description for each in version.others}
    message = Scope(run, version.agent.steps).text(step.message)[:_LONGEST_FOR_THE_MODEL]
    last = runs.last_way.get(step.id)
    return Prompt(
        system=f"{_BRIEF} The message before this one went to {last}." if last else _BRIEF,
        messages=(UserMessage(message),),
        tools=tuple(ToolSpec(w.to, w.about or about.get(w.to, ""), _NO_INPUTS) for w in step.route),
        purpose="route",
    )


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _holds(text: str, keyword: str) -> bool:
    """As a whole word or its plural: "it" is not in "credit"."""
    word = _plain(keyword)
    if _UNSPACED.search(word):
        return word in text
    plural = "s?" if len(word) > 3 else ""
    return re.search(rf"(?<!\w){re.escape(word)}{plural}(?!\w)", text) is not None

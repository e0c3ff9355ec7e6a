"""`mock/echo`: a model that needs no key, and works from the words of a message alone."""

import json
import re
from contextlib import suppress
from datetime import date

from heddled.definitions.built_ins.skills import READ_SKILL
from heddled.models.cleaning import clean_json, clean_text, read_call
from heddled.models.protocol import ModelError, Prompt, Words, cannot_see
from heddled.models.stand_in import steps, telling
from heddled.models.stand_in.actions import Action, read_action
from heddled.models.stand_in.data import as_data
from heddled.models.stand_in.knowledge import SEARCH, search_for
from heddled.models.stand_in.memory import READ_CHARACTERS, Exchange, read_exchanges, result_of
from heddled.models.stand_in.notes import about_notes, from_notes, others_than_notes
from heddled.models.stand_in.planning import Plan, Planner
from heddled.models.stand_in.questions import question_about
from heddled.models.stand_in.summary import summarise
from heddled.models.tokens import estimate_usage
from heddled.record.calls import Call, Reply
from heddled.record.clock import Clock
from heddled.record.ids import new_call_id
from heddled.record.plans import PLAN
from heddled.record.questions import ASK_USER
from heddled.record.step_words import SENT_BACK, VERDICT

_COMMAND = re.compile(r"^[ \t]*/tool[ \t]+([^\s{]+)[ \t]*", re.MULTILINE)
# The turn loop's own tools, which nobody means by their words.
_OF_THE_LOOP = ("read_result", READ_SKILL, ASK_USER, PLAN)
_WORDS_PER_SECOND = 40


def answer(name: str, prompt: Prompt, max_output: int) -> Reply:
    if name != "echo":
        raise ModelError(f"There is no model called mock/{name}. The stand-in is mock/echo.")
    if prompt.pictures:
        raise ModelError(cannot_see("The stand-in model"))
    outcome = summarise(prompt) if prompt.purpose == "summary" else _respond(prompt)
    if not isinstance(outcome, str):
        return Reply("", outcome, "calls", estimate_usage(prompt, "", outcome))
    whole = clean_text(outcome)
    text = whole.encode()[: max_output * 4].decode(errors="ignore")
    return Reply(text, (), "stop" if text == whole else "length", estimate_usage(prompt, text, ()))


async def speak(text: str, words: Words, pace: Clock | None) -> None:
    """Word by word. With a clock, slowly enough to see, as a real model would, for a second."""
    for number, word in enumerate(re.findall(r"\S+\s*|\s+", text)):
        words.add(word)
        if pace and number < _WORDS_PER_SECOND:
            await pace.sleep(1 / _WORDS_PER_SECOND)


def _respond(prompt: Prompt) -> str | tuple[Call, ...]:
    if prompt.purpose == "route":
        return steps.route(prompt)
    exchanges = read_exchanges(prompt.messages)
    current = exchanges[-1]
    current.said, schema = steps.wanted(current.said)
    if schema == VERDICT:
        return steps.verdict(current.said)
    is_redo = current.said.startswith(SENT_BACK)  # which must not repeat an action
    answer = steps.draft(exchanges) if is_redo else _act_or_tell(prompt, exchanges)
    if schema is None or not isinstance(answer, str):
        return answer
    results = [result_of(each) for e in exchanges for each in e.results if not each.is_error]
    return as_data(schema, steps.task_of(exchanges), results, _today(prompt.system))


def _act_or_tell(prompt: Prompt, exchanges: list[Exchange]) -> str | tuple[Call, ...]:
    current = exchanges[-1]
    actions = [read_action(tool) for tool in prompt.tools if tool.name not in _OF_THE_LOOP]
    if current.results:
        return _tell_results(current, actions)
    if commands := _commands(current.said):
        return commands
    if remembering := about_notes(current.said[:READ_CHARACTERS], prompt):
        return remembering
    others = [action for action in actions if action.name != SEARCH]
    plan = Planner(others_than_notes(others, prompt), _today(prompt.system)).plan(exchanges)
    if plan is None and (reading := from_notes(current.said[:READ_CHARACTERS], prompt)):
        return reading
    if others != actions and (search := search_for(current.said, plan)):
        return (search,)
    if plan:
        return _carry_out(plan, prompt)
    if actions or telling.is_small_talk(current.said[:READ_CHARACTERS]):
        return telling.introduce(current.said[:READ_CHARACTERS], actions)
    return steps.draft(exchanges)


def _carry_out(plan: Plan, prompt: Prompt) -> str | tuple[Call, ...]:
    if plan.given_up:
        return telling.GIVEN_UP
    if plan.missing and any(tool.name == ASK_USER for tool in prompt.tools):
        return (question_about(plan.action, plan.missing[0]),)
    if plan.missing:
        return telling.ask_for(plan.action, plan.missing[0])
    order = [each.name for each in plan.action.inputs]
    return tuple(
        Call(
            new_call_id(), plan.action.name, clean_json({k: given[k] for k in order if k in given})
        )
        for given in (plan.arguments, *plan.more)
    )


def _tell_results(exchange: Exchange, actions: list[Action]) -> str:
    arguments = {call.id: call.arguments for call in exchange.calls}
    by_name = {action.name: action for action in actions}
    return "\n\n".join(
        telling.tell(result, arguments.get(result.call_id, {}), by_name.get(result.tool))
        for result in exchange.results
    )


def _commands(text: str) -> tuple[Call, ...]:
    _, *parts = _COMMAND.split(text)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return tuple(read_call(tool, _arguments(rest)) for tool, rest in pairs)


def _arguments(rest: str) -> str:
    """The rest of the line, or of several when the JSON runs on."""
    end = 0
    if rest.startswith("{"):
        with suppress(ValueError, RecursionError):
            end = json.JSONDecoder().raw_decode(rest)[1]
    return (rest[:end] + rest[end:].partition("\n")[0]).strip()


def _today(system: str) -> date | None:
    """The system prompt gives the date near its end."""
    with suppress(ValueError, IndexError):
        return date.fromisoformat(re.findall(r"\d{4}-\d\d-\d\d", system[-200:])[-1])
    return None

"""How the steps of a workflow differ between two versions, in words."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec import structs

from heddled.authoring.differences import Difference
from heddled.authoring.tool_differences import quoted
from heddled.definitions.workflows.values import Check, Step, Way, before, ways_of
from heddled.policies.step_conditions import conditions_in_words
from heddled.policies.words import listed
from heddled.record.calls import Json

_TOPIC = "Steps"


def of_steps(old: Sequence[Step], new: Sequence[Step]) -> Iterator[Difference]:
    had, has = ({step.id: step for step in steps} for steps in (old, new))
    for step in new:
        if (was := had.get(step.id)) is None:
            yield Difference(_TOPIC, f"The step {quoted(step.id)} was added.", after=doing(step))
            continue
        yield from _work(was, step)
        yield from _conditions(was, step)
        yield from _checks(step.id, was.check, step.check)
        yield from _order(step.id, before(was, old) & has.keys(), before(step, new) & had.keys())
    for step in (step for step in old if step.id not in has):
        # It may be there under another id, and then nothing that it held back gets through.
        kept = any(_guards(step) == _guards(each) for each in new if each.id not in had)
        held_back = bool(step.check or step.when or step.run == "ask_user") and not kept
        words = f"The step {quoted(step.id)} was removed."
        yield Difference(_TOPIC, words, doing(step), loosens=held_back)
    if old and new and old[-1].id != new[-1].id and old[-1].id in has and new[-1].id in had:
        yield Difference(_TOPIC, "Another step gives the reply.", old[-1].id, new[-1].id)


def doing(step: Step) -> str:
    """What a step does, in a sentence."""
    if step.run:
        does = f"Runs {quoted(step.run)}"
    elif step.route:
        does = f"Passes the message to {listed([*map(quoted, ways_of(step))], 'or')}"
    else:
        does = f"Asks {listed([*map(quoted, step.ask)])}"
        does += " at once" if len(step.ask) > 1 else ""
    does += f" for each of {{{step.for_each}}}" if step.for_each else ""
    does += f", checked by {quoted(step.check.by)}" if step.check else ""
    return f"{does}, if {conditions_in_words(*step.when)}." if step.when else f"{does}."


def in_full(step: Step) -> str:
    """With every word that it gives to a model or an action."""
    lines = [doing(step)]
    lines += [f"Ways: {_ways(step)}"] if step.route else []
    lines += [f"Message: {step.message}"] if step.message else []
    lines += [f"Inputs: {_inputs(step.arguments)}"] if step.arguments else []
    lines += [f"Answers with: {json.dumps(step.output, ensure_ascii=False)}"] if step.output else []
    lines += [f"Check: {_check(step.check)}"] if step.check else []
    return "\n".join(lines)


def agent_now(agent: str, renamed: Mapping[str, str]) -> str:
    """`renamed` is by tool, so an assistant is in it as ask_NAME."""
    return renamed.get(f"ask_{agent}", f"ask_{agent}").removeprefix("ask_")


def in_names(step: Step, renamed: Mapping[str, str]) -> Step:
    now = partial(agent_now, renamed=renamed)
    return structs.replace(
        step,
        run=step.run and renamed.get(step.run, step.run),
        ask=tuple(map(now, step.ask)),
        route=tuple(structs.replace(way, to=now(way.to)) for way in step.route),
        otherwise=step.otherwise and now(step.otherwise),
        check=step.check and structs.replace(step.check, by=now(step.check.by)),
    )


def _guards(step: Step) -> tuple[object, ...]:
    return step.run, step.ask, step.check, step.when


def _work(old: Step, new: Step) -> Iterator[Difference]:
    name = quoted(new.id)
    was, now = (doing(structs.replace(step, check=None, when=())) for step in (old, new))
    if was != now:
        yield Difference(_TOPIC, f"The step {name} does something else.", was, now)
    elif (old.route, old.otherwise) != (new.route, new.otherwise):
        yield Difference(_TOPIC, f"The step {name} routes differently.", _ways(old), _ways(new))
    if old.message != new.message and old.message and new.message:
        yield Difference(_TOPIC, f"The message of {name} changed.", old.message, new.message)
    if old.arguments != new.arguments and old.run and new.run:
        was, now = _inputs(old.arguments), _inputs(new.arguments)
        yield Difference(_TOPIC, f"The step {name} gives its action other inputs.", was, now)
    if old.output != new.output:
        words = f"The data that {name} must answer with changed."
        yield Difference(_TOPIC, words, _fields(old), _fields(new))
    if old.concurrency != new.concurrency and new.for_each:
        words = f"How many items {name} works on at once changed."
        yield Difference(_TOPIC, words, str(old.concurrency), str(new.concurrency))


def _conditions(old: Step, new: Step) -> Iterator[Difference]:
    dropped = any(each not in new.when for each in old.when)
    added = any(each not in old.when for each in new.when)
    if dropped or added:
        was, now = (
            f"If {conditions_in_words(*step.when)}" if step.when else "Always"
            for step in (old, new)
        )
        words = f"When the step {quoted(new.id)} runs changed."
        yield Difference(_TOPIC, words, was, now, loosens=dropped, tightens=added)


def _checks(step: str, old: Check | None, new: Check | None) -> Iterator[Difference]:
    name, was, now = quoted(step), _check(old), _check(new)
    if old and new and old != new:
        # Nobody can tell whether other words, or another reviewer, ask as much.
        other = (old.by, old.criteria) != (new.by, new.criteria)
        yield Difference(_TOPIC, f"The check of {name} changed.", was, now, loosens=other)
    elif old and not new:
        yield Difference(_TOPIC, f"The step {name} is no longer checked.", was, loosens=True)
    elif new and not old:
        yield Difference(_TOPIC, f"The step {name} is now checked.", after=now, tightens=True)


def _order(step: str, waited: set[str], waits: set[str]) -> Iterator[Difference]:
    """A step that fails stops those that wait for it, so waiting is a guard too."""
    if gone := listed([*map(quoted, sorted(waited - waits))]):
        words = f"The step {quoted(step)} no longer waits for {gone}."
        yield Difference(_TOPIC, words, loosens=True)
    if added := listed([*map(quoted, sorted(waits - waited))]):
        yield Difference(_TOPIC, f"The step {quoted(step)} now waits for {added}.")


def _check(check: Check | None) -> str:
    if check is None:
        return ""
    tries = "1 try" if check.tries == 1 else f"{check.tries} tries"
    return f"By {quoted(check.by)}, in {tries}" + (f": {check.criteria}" if check.criteria else ".")


def _ways(step: Step) -> str:
    otherwise = [f"otherwise {quoted(step.otherwise)}"] if step.otherwise else []
    return "; ".join([*map(_way, step.route), *otherwise])


def _way(way: Way) -> str:
    about = f" ({way.about})" if way.about else ""
    return f"{quoted(way.to)} on {listed([f'/{way.command}', *way.keywords], 'or')}{about}"


def _inputs(arguments: Mapping[str, Json]) -> str:
    pairs = (f"{key}: {json.dumps(each, ensure_ascii=False)}" for key, each in arguments.items())
    return ", ".join(pairs) or "none"


def _fields(step: Step) -> str:
    if step.output is None:
        return "words"
    return listed([*step.output.get("properties", ())]) or "data"

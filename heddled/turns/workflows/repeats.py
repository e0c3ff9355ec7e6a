"""Whether a retry on changed files could do again what the run has done. Pure."""

from heddled.definitions.values import Version
from heddled.definitions.workflows.values import Step, tools_of, ways_of
from heddled.record.errors import BadInput
from heddled.record.step_words import step_named
from heddled.turns.workflows.progress import Made, Run


def check_repeats_nothing(version: Version, run: Run, step: Step) -> None:
    """Finished work is known by the names of its step and its assistant, and those can change."""
    if not run.retried_by:
        return
    if not (changing := [tool for tool in tools_of(step) if _changes(version, tool)]):
        return
    ids, workers = {each.id for each in version.agent.steps}, [*step.ask, *ways_of(step)]
    is_new = run.of(step.id).started is None
    for asked in (made.asked for made in run.calls.values() if _may_have_acted(made)):
        if is_new and asked.step not in ids and asked.call.tool in changing:
            raise _could_repeat(f"the step {step_named(asked.step)}")
        if workers and asked.step == step.id and asked.worker not in (None, *workers):
            raise _could_repeat(str(asked.worker))


def _changes(version: Version, name: str) -> bool:
    if (agent := name.removeprefix("ask_")) in version.agent.agents and agent != name:
        return agent in version.changers
    return name in version.tools and not version.tools[name].read_only


def _may_have_acted(made: Made) -> bool:
    return made.outcome is not None and not made.outcome.surely_not_done


def _could_repeat(whose: str) -> BadInput:
    return BadInput(
        f"It could repeat what {whose} did earlier in this run. "
        "Put that name back and try again, or send the message anew to start over."
    )

"""New agents, tools and skills. Nothing here ever writes over a file."""

import keyword
import os
import re
from collections.abc import Mapping

from heddled.authoring.bundles_arriving import Parts, Way, plan_arrival
from heddled.authoring.plans import Deed, Plan
from heddled.authoring.review import Desk, Review
from heddled.authoring.saving import checked
from heddled.authoring.steps import Write
from heddled.authoring.subjects import Subject
from heddled.definitions.blanks import blank_agent, blank_skill, blank_tool, blank_workflow
from heddled.definitions.names import MAX_NAME_LENGTH
from heddled.definitions.starter_files import starter
from heddled.policies.words import listed
from heddled.record.errors import Conflict

STARTER_AGENT = "billing_support"

_BLANKS = {"agent": blank_agent, "tool": blank_tool, "skill": blank_skill}
_TAKEN_IN_A_HANDLER = ("args", "ctx")
_EXAMPLE = Way("Nothing was added", "try again", "Created the {} from the gallery.", pauses=True)
_HELPER = "_helper"


def plan_starter(desk: Desk) -> Plan:
    """Unchecked, since it also goes beside an owner's own actions of the same names."""
    files = {
        path: content for path, content in starter().items() if not _owner(path).place(desk.source)
    }
    steps = _new_files(desk, files)
    owners = list(dict.fromkeys(_owner(step.path) for step in steps))
    deeds = [Deed(o.kind, o.name, f"Created the {o.noun} from the example.") for o in owners]
    return Plan(steps, [*deeds, *Review(desk, steps).rule_deeds(owners)])


def plan_blank(desk: Desk, subject: Subject) -> Plan:
    subject.check_free(desk.source)
    files = _BLANKS[subject.kind](subject.name)
    return checked(desk, subject, _new_files(desk, files), f"Created the {subject.noun}.")


def plan_workflow(desk: Desk, name: str, asks: str | None) -> Plan:
    workflow = Subject("agent", name)
    workflow.check_free(desk.source)
    helper = Subject("agent", asks or name[: MAX_NAME_LENGTH - len(_HELPER)] + _HELPER)
    first = Plan() if asks else plan_blank(desk, helper)
    steps = [*first.steps, *_new_files(desk, blank_workflow(name, helper.name))]
    Review(desk, steps).check_sound(workflow)
    return Plan(steps, [*first.deeds, Deed("agent", name, "Created the workflow.")])


def plan_example(desk: Desk, parts: Parts) -> Plan:
    return plan_arrival(desk, parts, _EXAMPLE).plan


def plan_tools(desk: Desk, definitions: Mapping[str, bytes], what: str) -> Plan:
    """Several tools of one file each, by name. One that is taken or unsound stops them all."""
    subjects = [Subject("tool", name) for name in definitions]
    for subject in subjects:
        subject.check_name()
    steps = [Write(f"{s.folder}/tool.yaml", None, definitions[s.name]) for s in subjects]
    taken = [
        subject.name
        for subject, step in zip(subjects, steps, strict=True)
        if subject.place(desk.source) or os.path.lexists(desk.root / step.path)
    ]
    if taken:
        raise Conflict(
            f"Nothing was made, because you already have {listed(taken)}. "
            "Leave out what you have, or start the new names with a word of your own."
        )
    review = Review(desk, steps)
    for subject in subjects:
        review.check_code(subject)
        review.check_sound(subject)
    review.check_breaks_nothing()
    return Plan(steps, [Deed("tool", subject.name, what) for subject in subjects])


def starting_handler(name: str, description: str, inputs: Mapping[str, str]) -> str:
    """Python that runs as it stands. `inputs` gives each one's type, with `?` if optional."""
    variables = _variables(inputs)
    summary = _one_line(description) or _one_line(name)
    lines = [f"# {summary}", "", "", "def handle(args, ctx):"]
    for key, variable in variables.items():
        kind = _one_line(inputs[key])
        if kind.endswith("?") or key.endswith("?"):
            lines.append(
                f"    {variable} = args.get({_literal(key)})  # {kind.rstrip('?')}, or None"
            )
        else:
            lines.append(f"    {variable} = args[{_literal(key)}]  # {kind}")
    received = ", ".join(f"{_literal(key)}: {variable}" for key, variable in variables.items())
    lines += [
        *([""] if variables else []),
        '    # Do the work here. ctx.secret("name") gives a secret; ctx.log(text) keeps a note.',
        f"    ctx.log({_literal(f'{name} ran')})",
        "",
        "    # The assistant reads what you return, or the message of an exception you raise.",
        f'    return {{"received": {{{received}}}}}',
    ]
    return "\n".join(lines) + "\n"


def _variables(inputs: Mapping[str, str]) -> dict[str, str]:
    variables: dict[str, str] = {}
    for key in inputs:
        variable = "_".join(re.findall(r"[a-z0-9]+", key.lower())) or "value"
        if variable[0].isdigit():
            variable = f"input_{variable}"
        while keyword.iskeyword(variable) or variable in (
            *_TAKEN_IN_A_HANDLER,
            *variables.values(),
        ):
            variable += "_"
        variables[key] = variable
    return variables


def _literal(text: str) -> str:
    escaped = text.removesuffix("?").encode("unicode_escape").decode().replace('"', '\\"')
    return f'"{escaped}"'


def _one_line(text: str) -> str:
    """Safe in a comment, where `coding:` on the first line would set the file's encoding."""
    words = "".join(c if c.isprintable() else " " for c in text).split()
    return re.sub(r"coding(?=[:=])", "coding ", " ".join(words))


def _owner(path: str) -> Subject:
    folder, name, *_ = path.split("/")
    return Subject("agent" if folder == "agents" else "tool", name.partition(".")[0])


def _new_files(desk: Desk, files: Mapping[str, bytes]) -> list[Write]:
    # What is pointed at comes first, so that no definition is ever seen half there.
    paths = sorted(files, key=lambda path: (path.endswith(".yaml"), path.startswith("agents/")))
    return [
        Write(path, None, files[path]) for path in paths if not os.path.lexists(desk.root / path)
    ]

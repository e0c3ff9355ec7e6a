"""Everything that is wrong with the files, including what takes more than reading them."""

import difflib
from collections.abc import Collection, Iterator

from heddled.authoring.folders import knowledge_fault, workspace_fault
from heddled.definitions.catalogue import Catalogue
from heddled.definitions.decoding import decode
from heddled.definitions.home import Home
from heddled.definitions.problems import Problem
from heddled.definitions.values import Lookup, Version
from heddled.models.services import SERVICES
from heddled.tools.lookup import check_file


def every_problem(home: Home, catalogue: Catalogue, callers: Collection[str] = ()) -> list[Problem]:
    """`callers` are the names of the people and keys, if there are any yet."""
    problems = list(catalogue.check())
    for entry in catalogue.tools():
        config = entry.tool and entry.tool.config
        if isinstance(config, Lookup) and config.file and (reason := check_file(config)):
            problems.append(Problem(file=config.file.path, line=1, message=reason, fix=""))
    for agent in catalogue.agents():
        if agent.version:
            problems += _doubts(agent.version, agent.file, callers)
            problems += _about_its_folders(home, agent.version, agent.file)
    return problems


def _about_its_folders(home: Home, version: Version, path: str) -> Iterator[Problem]:
    agent = version.agent
    faults = [("workspace", workspace_fault(home, agent.workspace))] if agent.workspace else []
    faults += [("knowledge", knowledge_fault(home, source)) for source in agent.knowledge]
    for key, fault in faults:
        if fault:
            line = f"\n{_text_of(version, path)}".partition(f"\n{key}")[0].count("\n") + 1
            yield Problem(path, line, fault[0], "", warning=fault[1])


def _text_of(version: Version, path: str) -> str:
    return next(decode(file.content) for file in version.files if file.path == path)


def _doubts(version: Version, path: str, callers: Collection[str]) -> Iterator[Problem]:
    """Only warnings: each of these names may be meant, or may come to exist."""
    text = _text_of(version, path)
    for name, what, close in _unknown_names(version, callers):
        line = text.partition(name)[0].count("\n") + 1
        fix = f"Did you mean '{close[0]}'?" if close else "Add them, or correct the name."
        yield Problem(path, line, f"'{name}' is not {what}.", fix, warning=True)


def _unknown_names(
    version: Version, callers: Collection[str]
) -> Iterator[tuple[str, str, list[str]]]:
    agent = version.agent
    for model in agent.models:
        service = model.partition("/")[0]
        if service not in SERVICES and (close := _close(service, SERVICES)):
            yield service, "a model service that Heddled knows", close
    schemas = (
        s for tool in version.tools.values() for s in (tool.input_schema, tool.output_schema)
    )
    fields = {name.lower() for schema in schemas if schema for name in schema.get("properties", {})}
    for rule in agent.policies:
        for name in rule.redact_fields:
            if name.lower() not in fields and (close := _close(name, fields)):
                yield name, "an input or an output of its actions", close
        asked = (*rule.approval.approvers, *rule.approval.callers) if rule.approval else ()
        for name in (*asked, *(rule.allow_callers or ()), *rule.deny_callers):
            if callers and name.lower() not in callers:
                yield name, "the name of a person or a key", _close(name, callers)


def _close(name: str, known: Collection[str]) -> list[str]:
    return difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8)

"""Writing, reading and scheduling the builder's tools and agents. Everything here blocks."""

import posixpath
from contextlib import suppress

from heddled.definitions.catalogue import AgentEntry, ToolEntry
from heddled.definitions.documents import text_of
from heddled.definitions.editing import Append, CannotEdit, Change, Remove, Set, edit, read_document
from heddled.definitions.layout import AGENTS, TOOLS
from heddled.definitions.names import check_name, check_tool_name
from heddled.definitions.problems import quoted
from heddled.definitions.sources import pin
from heddled.definitions.tool_kinds import MAX_LOOKUP_BYTES
from heddled.definitions.values import Files, Lookup, Schedule, Version
from heddled.jarvis.builder.definition import FILED_AS
from heddled.jarvis.builder.tools import MAX_TEXT_CHARACTERS
from heddled.jarvis.shelf import Saved, Shelf
from heddled.policies.restraint import changes_things, unrestrained
from heddled.record.calls import Json
from heddled.record.errors import BadInput, NotFound
from heddled.tools.lookup import check_file
from heddled.workspace.folder import Workspace, safe_name

Report = dict[str, Json]


def write_tool(
    shelf: Shelf, bench: Workspace, name: str, manifest: str, code: str | None, file: str | None
) -> Report:
    check_tool_name(name)
    folder, content, files = f"{TOOLS}/{name}", manifest.encode(), {}
    if code and code.strip():
        content, handler = _naming(content, ("handler",), "handler.py")
        files[f"{folder}/{handler}"] = code.encode()
    if file:
        content, copy = _naming(content, ("config", "file"), safe_name(file))
        files[f"{folder}/{copy}"] = bench.read(file, MAX_LOOKUP_BYTES)
    files[f"{folder}/tool.yaml"] = content
    tool = shelf.would_be(name, files)
    if isinstance(tool.config, Lookup) and (fault := check_file(tool.config)):
        raise BadInput(f"Nothing was written. {fault}")
    report = _written(name, shelf.save("tool", name, files), "try_tool")
    if changes_things(tool):
        report["needs_a_rule"] = (
            "This action counts as changing things, and an action has no rules of its own. Give "
            "each assistant that uses it a rule. Only if it sends and changes nothing, "
            "add 'read_only: true' instead."
        )
    return report


def write_agent(shelf: Shelf, name: str, definition: str) -> Report:
    _check_not_itself(name)
    check_name(name)
    before: list[Report] = []
    with suppress(NotFound, CannotEdit):
        before = _triggers(next(iter(shelf.files_of("agent", name).values()), b""))
    saved = shelf.save("agent", name, {f"{AGENTS}/{name}.yaml": definition.encode()})
    report, version = _written(name, saved, "try_agent"), shelf.version(name)
    beyond_the_bench = (t.name for t in unrestrained(version) if not isinstance(t.config, Files))
    if unruled := ", ".join(beyond_the_bench):
        report["needs_a_rule"] = (
            f"No rule holds back {unruled}, which can change things. "
            "Add one under 'policies', or tell the person why there is none."
        )
    if before or version.agent.triggers:
        report["schedules"] = _schedules(version)  # so that one which was left out is noticed
    return report


def schedule(shelf: Shelf, name: str, cron: str, message: str, timezone: str | None) -> Report:
    entry = {"schedule": cron, "message": message} | ({"timezone": timezone} if timezone else {})
    return _reschedule(shelf, name, cron, Append(("triggers",), entry))


def unschedule(shelf: Shelf, name: str, cron: str | None) -> Report:
    return _reschedule(shelf, name, cron, None)


def list_made(shelf: Shelf) -> Report:
    assistants = [
        _listed(each, each.version.agent.description if each.version else "")
        | ({"schedules": _schedules(each.version)} if each.version else {})
        for each in shelf.agents()
    ]
    actions = [_listed(each, each.tool.description if each.tool else "") for each in shelf.tools()]
    return {"assistants": assistants, "actions": actions}


def read(shelf: Shelf, kind: str, name: str) -> Report:
    files = shelf.files_of(kind, name)
    return {"files": {path: _shown(path, content) for path, content in files.items()}}


def _reschedule(shelf: Shelf, name: str, cron: str | None, new: Change | None) -> Report:
    """Takes off those with this cron, or all for None, and then adds `new`."""
    _check_not_itself(name)
    if not (files := shelf.files_of("agent", name)):
        raise BadInput(f"The file of {quoted(name)} cannot be read. Write the assistant again.")
    path, content = next(iter(files.items()))
    triggers = _triggers(content)
    going = [
        place
        for place, each in enumerate(triggers)
        if cron is None or str(each.get("schedule")).split() == cron.split()
    ]
    if not going and new is None:
        raise NotFound(f"{quoted(name)} has no such schedule. list_made shows those that it has.")
    changes: list[Change] = [Remove(("triggers", place)) for place in reversed(going)]
    if len(going) == len(triggers):
        changes = [Remove(("triggers",))]
    shelf.save("agent", name, {path: edit(content, [*changes, *([new] if new else [])])})
    return {"name": name, "schedules": _schedules(shelf.version(name))}


def _check_not_itself(name: str) -> None:
    if name.strip().lower() == FILED_AS:
        raise BadInput("Jarvis can neither rewrite nor schedule itself. Use an assistant of yours.")


def _naming(manifest: bytes, key: tuple[str, ...], usual: str) -> tuple[bytes, str]:
    """The manifest and the file beside it that `key` names, which is added if it is missing."""
    with suppress(CannotEdit):  # loading it says what is wrong, and on which line
        named = read_document(manifest)
        for step in key:
            named = named.get(step) if isinstance(named, dict) else None
        if isinstance(named, str):
            return manifest, safe_name(posixpath.basename(named))
        manifest = edit(manifest, [Set(key, f"./{usual}")])
    return manifest, usual


def _written(name: str, saved: Saved, tried_with: str) -> Report:
    report: Report = {"name": name, "new": saved.new, "next": f"Try it with {tried_with}."}
    return report | ({"warnings": [str(each) for each in saved.warnings]} if saved.warnings else {})


def _triggers(content: bytes) -> list[Report]:
    document = read_document(content)
    triggers = (document.get("triggers") if isinstance(document, dict) else None) or []
    listed = triggers if isinstance(triggers, list) else [triggers]
    return [each if isinstance(each, dict) else {} for each in listed]


def _schedules(version: Version) -> list[Report]:
    schedules = (each for each in version.agent.triggers if isinstance(each, Schedule))
    return [{"cron": each.cron, "message": each.message} for each in schedules]


def _listed(entry: AgentEntry | ToolEntry, description: str) -> Report:
    errors = [str(problem) for problem in entry.problems if not problem.warning]
    return {"name": entry.name} | ({"errors": errors} if errors else {"description": description})


def _shown(path: str, content: bytes) -> str:
    text = None if path.lower().endswith((".xlsx", ".xlsm")) else text_of(pin(path, content))
    if text is None or len(text) > MAX_TEXT_CHARACTERS:
        return f"({len(content):,} bytes, not shown)"
    return text

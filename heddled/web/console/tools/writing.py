"""The files that a form asks for."""

from heddled.authoring.author import starting_handler
from heddled.definitions.editing import Set, edit, write_document
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.web.console.tools import lookups
from heddled.web.console.tools.drafts import Draft
from heddled.web.console.tools.manifests import HANDLER, check_filled, input_types, manifest, merged
from heddled.web.console.tools.opening import Opened

Files = dict[str, bytes | None]


def new_files(name: str, draft: Draft) -> Files:
    if not name:
        raise BadInput("Give the action a name first.")
    check_filled(draft)
    kept = lookups.keep_new(name, draft) if draft.kind.id == "lookup" else lookups.Kept(draft)
    files = {f"tools/{name}/tool.yaml": write_document(manifest(name, kept.draft, kept.after))}
    if draft.kind.id == "python":
        code = draft.fields["code"].rstrip()
        start = starting_handler(name, draft.fields["description"], input_types(draft))
        files[f"tools/{name}/{HANDLER}"] = (f"{code}\n" if code else start).encode()
    return {**files, **kept.files}


def changed_files(opened: Opened, draft: Draft) -> Files:
    """Empty when the form says what the files say already."""
    check_filled(draft)
    is_lookup = draft.kind.id == "lookup"
    kept = lookups.keep_changed(opened, draft) if is_lookup else lookups.Kept(draft)
    before = manifest(opened.tool.name, opened.draft, kept.before)
    after = manifest(opened.tool.name, kept.draft, kept.after)
    wanted = merged(opened.document, before, after)
    if "input" in after and after["input"] != before.get("input"):
        written = opened.document.get("input") or {}
        wanted = {**wanted, "input": _inputs(written, before.get("input", {}), after["input"])}
    if joined := (wanted.get("config") or {}).get(
        "join"
    ):  # it has no field, so it follows the inputs
        left = {name: mark for name, mark in joined.items() if name in after.get("input", ())}
        wanted = {**wanted, "config": {**wanted["config"], "join": left}}
    definition = opened.files["definition"]
    content = edit(definition.content, [Set((), wanted)])
    return kept.files if content == definition.content else {definition.path: content, **kept.files}


def _inputs(written: Json, before: dict[str, str], after: dict[str, str]) -> dict[str, Json]:
    """An input keeps what a row cannot show, such as its choices, until its type is changed."""
    keys = {key.removesuffix("?"): key for key in written}
    inputs = {}
    for name in dict.fromkeys([*(name for name in keys if name in after), *after]):
        kind, entry = after[name], written.get(keys.get(name))
        if before.get(name) == kind:
            inputs[keys[name]] = entry
        elif isinstance(entry, dict) and before[name].rstrip("?") == kind.rstrip("?"):
            inputs[name + "?" * kind.endswith("?")] = entry
        else:
            inputs[name] = kind
    return inputs

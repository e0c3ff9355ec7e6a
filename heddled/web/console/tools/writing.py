"""The files that a form asks for."""

from heddled.authoring.author import starting_handler
from heddled.definitions.editing import Set, edit, write_document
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
    # `note?: string` has no twin among the form's inputs to be merged with.
    marked = any(key.endswith("?") for key in opened.document.get("input") or ())
    if marked and "input" in after and after["input"] != before["input"]:
        wanted = {**wanted, "input": after["input"]}
    definition = opened.files["definition"]
    content = edit(definition.content, [Set((), wanted)])
    return kept.files if content == definition.content else {definition.path: content, **kept.files}

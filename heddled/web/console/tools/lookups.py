"""A lookup's form: which list it means, and how that list is kept."""

from dataclasses import dataclass, field, replace

from heddled.definitions.editing import rewrite_text
from heddled.definitions.values import Lookup
from heddled.policies.words import listed
from heddled.record.calls import Json
from heddled.record.errors import BadInput, HeddledError
from heddled.record.labels import in_words
from heddled.web.console.manage import as_name
from heddled.web.console.tools import lists
from heddled.web.console.tools.drafts import Draft, InputRow
from heddled.web.console.tools.opening import Opened
from heddled.web.console.tools.spelling import input_name
from heddled.workspace.tables import Table, find_column, read_table

_FILE = "list.csv"
_MOST_DESCRIBED = 8


@dataclass(frozen=True)
class Kept:
    """The draft with its input settled, the config before and after, and the files to write."""

    draft: Draft
    before: dict[str, Json] = field(default_factory=dict)
    after: dict[str, Json] = field(default_factory=dict)
    files: dict[str, bytes | None] = field(default_factory=dict)


def with_upload(draft: Draft, content: bytes, name: str) -> Draft:
    """As text, it survives a refused save and can be edited later."""
    table = read_table(content, name, draft.fields["column"] or None)
    return draft.with_fields(rows=lists.rows_text([table.columns, *table.rows]), inline="")


def preview(draft: Draft, opened: Opened | None) -> lists.Preview:
    column = draft.fields["column"]
    try:
        table = _table(draft, opened)
    except HeddledError as error:
        return lists.Preview(column=column, error=str(error))
    if table is None:
        return lists.Preview(column=column)
    return lists.preview_of(table, column, inline=bool(draft.fields["inline"]))


def keep_new(name: str, draft: Draft) -> Kept:
    table = _filled_table(draft, None)
    column = lists.searched_column(table, draft.fields["column"])
    key = input_name(draft.fields["key"]) or _input_for(column)
    config = {"key": key, "file": f"./{_FILE}", "column": column}
    content = lists.rows_text([table.columns, *table.rows]).encode()
    draft = replace(draft, inputs=(InputRow(key),))
    if not draft.fields["description"].strip():
        draft = draft.with_fields(description=_described(name, table, column))
    return Kept(draft, after=config, files={f"tools/{name}/{_FILE}": content})


def keep_changed(opened: Opened, draft: Draft) -> Kept:
    config = opened.tool.config
    assert isinstance(config, Lookup)
    kept, key = _with_list(opened, config, draft), draft.fields["key"].strip()
    if key in ("", config.key):
        return kept
    if config.file and not config.column and "column" not in kept.after:
        # Until now, the input's name has been what chose the column.
        table = _filled_table(draft, opened)
        kept.after["column"] = lists.searched_column(table, draft.fields["column"])
    return _searching(kept, config.key, input_name(key))


def _with_list(opened: Opened, config: Lookup, draft: Draft) -> Kept:
    if all(draft.fields[k] == opened.draft.fields[k] for k in ("rows", "column", "inline")):
        return Kept(draft)
    table = _filled_table(draft, opened)
    if config.table is not None and draft.fields["inline"]:
        shown = _filled_table(opened.draft, opened) if config.table else replace(table, rows=[])
        before = {"table": lists.inline_entries(shown, config.table)}
        kept = Kept(draft, before, {"table": lists.inline_entries(table, config.table)})
        renamed = table.columns[0] != config.key and not draft.has_input_rows
        return _searching(kept, config.key, input_name(table.columns[0])) if renamed else kept
    return _in_a_file(opened, config, draft, table)


def _in_a_file(opened: Opened, config: Lookup, draft: Draft, table: Table) -> Kept:
    kept, old, rows = Kept(draft), opened.files.get("table"), draft.fields["rows"]
    if rows.strip() and rows != opened.draft.fields["rows"]:
        if old and old.text is not None:
            kept.files[old.path] = rewrite_text(old.content, rows)
        else:
            kept.files[f"tools/{opened.tool.name}/{_FILE}"] = rows.encode()
            kept.before["table"], kept.after["file"] = {}, f"./{_FILE}"
    wanted = config.column or config.key
    found = find_column(table.columns, wanted)
    column = lists.searched_column(table, draft.fields["column"])
    if column == table.columns[found or 0] and not (found is None and config.column):
        return kept
    kept.after["column"] = column
    # A heading that is only spelt anew is no reason to rename an input that rules may name.
    is_another = (found is not None or not config.column) and not draft.has_input_rows
    if not is_another:
        return kept
    as_text = replace(draft, inputs=(InputRow(config.key),))
    return _searching(replace(kept, draft=as_text), config.key, _input_for(column))


def _searching(kept: Kept, old: str, new: str) -> Kept:
    """Searches for the input `new`, which is what an only input is then called."""
    draft = kept.draft
    if not draft.has_input_rows:
        draft = replace(draft, inputs=tuple(replace(row, name=new) for row in draft.inputs))
    return Kept(draft, {**kept.before, "key": old}, {**kept.after, "key": new}, kept.files)


def _described(name: str, table: Table, column: str) -> str:
    others = [each for each in table.columns if each != column][:_MOST_DESCRIBED]
    gives = f", and gives its {listed(others)}" if others else ""
    return f"{in_words(name)}: finds a row by its {column}{gives}."


def _input_for(column: str) -> str:
    name = input_name(as_name(column))
    return name if name.isidentifier() and name.isascii() else "search_for"


def _filled_table(draft: Draft, opened: Opened | None) -> Table:
    table = _table(draft, opened)
    if table is None:
        raise BadInput("There is no list to search. Paste one, or choose a file.")
    if not table.rows:
        raise BadInput("The list has only one row. Put the headings first, and entries below them.")
    return table


def _table(draft: Draft, opened: Opened | None) -> Table | None:
    heading = draft.fields["column"] or None
    if draft.fields["rows"].strip():
        return read_table(draft.fields["rows"].encode(), "The list", heading)
    # A workbook or a long list is not in the box, so an empty box leaves it as it is.
    config = opened.tool.config if opened and not opened.draft.fields["rows"] else None
    if isinstance(config, Lookup) and config.file:
        return read_table(config.file.content, config.file.path, heading)
    return None

"""A test calls actions by today's names, whatever the version that it came from or runs on does."""

from collections.abc import Sequence

from msgspec import structs

from heddled.replay.script import Exchange, Script, ToolCall

Renames = Sequence[tuple[str, str]]  # old and new, in the order in which they were made


def undone(renames: Renames) -> Renames:
    return [(new, old) for old, new in reversed(renames)]


def renamed(script: Script, renames: Renames) -> Script:
    if not renames:
        return script
    ignored = (name.rpartition(".") for name in script.ignore)
    fields = frozenset((_name(tool, renames), name) for tool, name in script.hides.fields)
    return structs.replace(
        script,
        exchanges=tuple(exchange_renamed(each, renames) for each in script.exchanges),
        ignore=tuple(_name(tool, renames) + dot + name for tool, dot, name in ignored),
        hides=structs.replace(script.hides, fields=fields),
    )


def exchange_renamed(exchange: Exchange, renames: Renames) -> Exchange:
    return structs.replace(exchange, calls=_calls(exchange.calls, renames))


def _calls(calls: Sequence[ToolCall], renames: Renames) -> tuple[ToolCall, ...]:
    return tuple(
        structs.replace(each, tool=_name(each.tool, renames), within=_calls(each.within, renames))
        for each in calls
    )


def _name(name: str, renames: Renames) -> str:
    for old, new in renames:
        name = new if name == old else name
    return name

"""With many tools from servers, the model is shown a way to search and only what it has found."""

import math
import re
from collections.abc import Iterable, Mapping

from heddled.definitions.values import Fixed, Served, Tool, Version
from heddled.record.calls import Outcome

FIND_TOOLS = "find_tools"
MOST_SHOWN_UNASKED = 30
MOST_PER_SEARCH = 8
MOST_KEPT = 64  # some model services take no more than 128 tools

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W_][^\W_A-Z]*")


def search_tool(version: Version) -> Tool | None:
    """None while the tools are few enough to show."""
    served = [tool.config for tool in version.tools.values() if isinstance(tool.config, Served)]
    if len(served) <= MOST_SHOWN_UNASKED:
        return None
    servers = ", ".join(dict.fromkeys(each.server.name for each in served))
    return Tool(
        name=FIND_TOOLS,
        description=(
            f"Search {len(served)} more tools, from: {servers}. "
            "Give a few words for what you need to do. Those found can then be called."
        ),
        config=Fixed(None),
        input_schema={
            "type": "object",
            "properties": {"query": {"type": "string", "maxLength": 500}},
            "required": ["query"],
            "additionalProperties": False,
        },
        read_only=True,
    )


def shown(tools: Mapping[str, Tool], found: Iterable[str]) -> list[Tool]:
    if FIND_TOOLS not in tools:
        return list(tools.values())
    own = [tool for tool in tools.values() if not isinstance(tool.config, Served)]
    return [*own, *(tools[name] for name in found if name in tools)]


def with_found(found: list[str], more: list[str]) -> list[str]:
    """In the order of finding. Past the limit, the earliest that are not wanted again go."""
    both = list(dict.fromkeys([*found, *more]))
    going = [name for name in both if name not in more][: max(0, len(both) - MOST_KEPT)]
    return [name for name in both if name not in going]


def search(tools: Iterable[Tool], query: str) -> Outcome:
    """A rare word counts for more than a common one, and for more in a name than elsewhere."""
    words = {
        tool.name: (_stems(tool.name), _stems(tool.description))
        for tool in tools
        if isinstance(tool.config, Served)
    }
    scores: dict[str, float] = {}
    for word in sorted(_stems(query)):
        hits = {
            n: 3 if word in own else 1 for n, (own, rest) in words.items() if word in own | rest
        }
        for name, weight in hits.items():
            scores[name] = scores.get(name, 0) + weight * math.log(1 + len(words) / len(hits))
    if not scores:
        return Outcome("failed", error="No tool has those words. Try others, or a server's name.")
    best = sorted(scores, key=lambda name: (-scores[name], name))
    return Outcome("ok", {"found": best[:MOST_PER_SEARCH]})


def _stems(text: str) -> set[str]:
    return {word.casefold().removesuffix("s")[:6] for word in _WORD.findall(text)}

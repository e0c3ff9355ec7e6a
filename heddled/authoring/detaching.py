"""Taking a tool or an agent out of an agent, with the rules that are about it alone.

Hidden kinds of value and caps on running costs hold for the whole agent, whichever tool their rule
names. They stay, as a rule for every tool.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import structs

from heddled.authoring.references import references, steps_using
from heddled.authoring.subjects import Subject
from heddled.definitions.editing import Change, KeyPath, Remove, Set
from heddled.definitions.rules import EVERY_TOOL, Budget, Policy
from heddled.definitions.values import Agent, McpServer
from heddled.policies.words import listed, sentences
from heddled.record.calls import Json
from heddled.record.errors import Conflict, NotFound

_TOKENS = "max_tokens_per_session"


@dataclass(frozen=True)
class Parting:
    """What becomes of the rules that name a tool, in sentences."""

    going: list[str]
    staying: list[str]


def parting(rules: Sequence[Policy], tool: str) -> Parting:
    named = [rule for rule in rules if rule.tool == tool]
    return Parting(
        [sentence for rule in named for sentence in sentences(_going(rule), rules)],
        [sentence for rule in named for sentence in sentences(_staying(rule), rules)],
    )


def detaching(document: dict[str, Json], target: Subject, rules: Sequence[Policy]) -> list[Change]:
    """`rules` are the document's own as they were read; none when the agent is broken."""
    check_no_step_uses(document, target, "this workflow")
    changes: list[Change] = []
    for reference in reversed(references(document, target)):
        place = reference.item
        if place[0] != "policies":
            changes.append(Remove(place))
            continue
        entries, index = document["policies"], int(place[1])
        entry = entries[index] if isinstance(entries, list) else entries
        changes += _widening(place, entry, rules[index] if rules else None)
    return changes


def check_no_step_uses(document: dict[str, Json] | None, target: Subject, workflow: str) -> None:
    """Dropping a step, a check or a way would change what the rest does, so its owner decides."""
    if steps := steps_using(document, target):
        some, them = ("step", "that step") if len(steps) == 1 else ("steps", "those steps")
        raise Conflict(
            f"{target.name} is used by the {some} {listed(steps)} of {workflow}. "
            f"Change or remove {them} first."
        )


def server_parting(agent: Agent, server: McpServer) -> Parting:
    each = [parting(agent.policies, tool) for tool in _ruled_tools(agent, server)]
    return Parting([s for p in each for s in p.going], [s for p in each for s in p.staying])


def detaching_server(document: dict[str, Json], agent: Agent, server: McpServer) -> list[Change]:
    entries, tools = _as_list(document.get("policies")), _ruled_tools(agent, server)
    changes: list[Change] = []
    for index, rule in reversed(list(enumerate(agent.policies))):
        if rule.tool in tools:
            changes += _widening(("policies", index), entries[index], rule)
    return [*changes, Remove(mount_of(document, server.name)[0][:-1])]


def mount_of(document: dict[str, Json], server: str) -> tuple[KeyPath, Json]:
    """Where a sound agent's file names this MCP server, and what it says there."""
    for index, item in enumerate(_as_list(document["adapters"]["tools"])):
        entry = item.get("mcp") if isinstance(item, dict) else None
        if entry and str(entry["name"]).strip().lower() == server:
            return ("adapters", "tools", index, "mcp"), entry
    raise NotFound(f"The file names no MCP server called '{server}'.")


def _ruled_tools(agent: Agent, server: McpServer) -> list[str]:
    """Not those of its names that another mount may mean."""
    others = tuple(each.prefix for each in agent.mcp_servers if each.name != server.name)
    named = dict.fromkeys(rule.tool for rule in agent.policies if rule.tool not in agent.tools)
    return [
        tool for tool in named if tool.startswith(server.prefix) and not tool.startswith(others)
    ]


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _widening(place: KeyPath, entry: dict[str, Json], rule: Policy | None) -> Iterator[Change]:
    budget = entry["budget"] if isinstance(entry.get("budget"), dict) else {}
    running = not rule.budget.amount if rule and rule.budget else budget.get("amount") == "none"
    kept = ["redact"] if entry.get("redact") else []
    kept += ["budget", "when_untrusted"] if running or _TOKENS in budget else []
    if not kept:
        yield Remove(place)
        return
    yield Set((*place, "tool"), EVERY_TOOL)
    yield from (Remove((*place, key)) for key in entry if key not in ("tool", *kept))
    if not running:
        yield from (Remove((*place, "budget", key)) for key in budget if key != _TOKENS)


def _staying(rule: Policy) -> Policy:
    budget = rule.budget
    if budget and budget.amount:
        budget = Budget(tokens_per_session=budget.tokens_per_session)
    return Policy(
        EVERY_TOOL,
        when_untrusted=rule.when_untrusted,
        budget=budget,
        redact=rule.redact,
        redact_patterns=rule.redact_patterns,
    )


def _going(rule: Policy) -> Policy:
    money = rule.budget if rule.budget and rule.budget.amount else None
    budget = money and structs.replace(money, tokens_per_session=None)
    return structs.replace(rule, budget=budget, redact=(), redact_patterns=())

"""The formats as the builder is told them. The keys and choices come from their readers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from heddled.definitions import agent_file, policy_entries, tool_file
from heddled.definitions.policy_scope import OPERATORS
from heddled.definitions.schemas import TYPES
from heddled.definitions.tool_kinds import KINDS, METHODS
from heddled.definitions.trigger_entries import SCHEDULE_KEYS
from heddled.definitions.values import Email, Fixed, Http, Lookup, Text, Webhook
from heddled.definitions.workflows import entries

_LEAVE_OUT = "leave it out"
_NOT_YOURS = "not for you"


def _any(choices: Iterable[str]) -> str:
    return ", ".join(choices)


@dataclass(frozen=True)
class Part:
    heading: str
    keys: tuple[str, ...]
    meanings: Mapping[str, str]


_TOOL = {
    "name": "the same as the name you write it under",
    "description": "the question it answers or the thing it does; assistants choose by this",
    "input": f"`name: type`, with `?` after an optional one. Types: {_any(TYPES)}. For more, "
    "`name: {type: string, description: …, enum: […]}`, or a whole JSON Schema",
    "output": "optional, written like `input`; results are checked against it",
    "cost_eur": "what one call costs, if anything",
    "timeout_s": f"{tool_file.DEFAULT_TIMEOUT_S} if left out",
    "untrusted": "true if results hold words that outsiders wrote",
    "read_only": "true if it changes nothing. Say so for Python, which is taken to change things",
    "handler": "`./handler.py`, for Python, in place of `type` and `config`",
    "type": _any(KINDS),
    "config": "by type, below. `{input_name}` is filled in; quote a value that starts with one",
    "origin": _LEAVE_OUT,
}
_KINDS = {
    "lookup": (
        Lookup,
        {
            "key": "the input to search for",
            "table": "keys with their values, or else:",
            "file": "`./NAME.csv` or `./NAME.xlsx`, copied there by write_tool's `file`",
            "column": "the heading of the file's column to search; the whole row comes back",
            "default": "the value when nothing matches",
        },
    ),
    "http": (
        Http,
        {
            "url": "a public address",
            "method": f"{_any(METHODS)}; GET if left out",
            "headers": "names with values",
            "query": "names with values",
            "body": "sent as JSON",
            "result_path": "the part of the answer to keep, like `data.items`",
            "form": "names with values, in place of `body`",
            "join": 'what goes between the items of a list input, like `ids: ","`',
            "basic_auth": _NOT_YOURS,
            "oauth": _NOT_YOURS,
        },
    ),
    "fixed": (Fixed, {"value": "what it always gives"}),
    "text": (Text, {"text": "a text with its inputs filled in"}),
    "webhook": (
        Webhook,
        {"url": "a public address", "payload": "posted as JSON", "headers": "names with values"},
    ),
    "email": (
        Email,
        {
            "to": "an address or a list. Mail goes out only once the person has taken the action",
            "subject": "one line",
            "body": "plain text",
        },
    ),
}
_AGENT = {
    "name": "the same as the name you write it under",
    "description": "one line that says what it is for",
    "model": "required, as `service/model`",
    "instructions": "the text itself, in a `|` block",
    "fallback_models": "a list, for when the model fails",
    "max_steps": f"for one message; {agent_file.DEFAULT_MAX_STEPS} if left out",
    "workspace": "`true` gives it list_files, read_file and write_file on the workbench",
    "adapters": "`tools:` lists your actions by name, and your assistants as `agent:NAME`. "
    "`channels:` are its ways in once it is taken: "
    f"{_any(policy_entries.OPEN_CHANNELS)}",
    "triggers": "a list of schedules",
    "policies": "a list of rules",
    "memory": "`session: none` stops long conversations from being summarised",
    "expose": _LEAVE_OUT,
    "knowledge": _LEAVE_OUT,
    "skills": _LEAVE_OUT,
    "steps": "a list of steps, in place of `model` and `instructions`, makes it a workflow",
    "chat": "`people:` lists who may chat with it once it is taken",
    "origin": _LEAVE_OUT,
}
_STEP = {
    "id": "a name. Later steps read its result as `{ID}` or `{ID.field}`; `{input}` is the message",
    "needs": "the steps it waits for. The one above if left out; `[]` for none",
    "when": "skipped unless like `{facts.total: {above: 100}}` holds; the tests are a rule's",
    "ask": "one of your assistants",
    "first_of": "in place of `ask`, a list of assistants; the first good answer counts",
    "route": "in place of `ask`, a list like `{to: billing, keywords: [invoice]}`. When none "
    "matches, the workflow's `model`, if it has one, chooses",
    "run": "one of your actions, with no model",
    "message": "what the assistant is told, in quotes",
    "output": "the data that it must answer with, written like an action's `input`",
    "check": "`{by: ASSISTANT, criteria: TEXT, tries: 3}`: sent back until it is accepted",
    "for_each": 'a list, like `"{facts.topics}"`: the step is done for each `{item}`',
    "concurrency": "how many items at once",
    "otherwise": "where a route goes when nothing decides it",
    "with": "the inputs of `run`",
}
_SCHEDULE = {
    "schedule": "five-part cron, in quotes",
    "message": "what it is told each time",
    "timezone": "like Europe/Amsterdam; the same for all of one assistant's schedules",
    "deliver_to": _NOT_YOURS,
}
_POLICY = {
    "tool": 'an action of this assistant, or "*" for all',
    "when": f"only for calls like `{{amount_eur: {{above: 100}}}}`. Tests: {_any(OPERATORS)}",
    "when_untrusted": "true: only once the conversation has read outsiders' words",
    "deny": "true: never",
    "requires_approval": "true: it waits for a person",
    "approval_callers": "only these callers need approval",
    "approval_reason": "shown to whoever approves",
    "approval_adapter": f"how they are asked: {_any(policy_entries.APPROVAL_ADAPTERS)}",
    "approvers": "who may approve",
    "approvals_needed": "how many of them",
    "approval_expires": "like 4h or 2d",
    "allow_channels": f"only from these: {_any(policy_entries.CHANNELS)}",
    "deny_channels": "never from these",
    "allow_callers": "only for these people or keys",
    "deny_callers": "never for these",
    "rate_limit": "`{max_calls: 5, per_seconds: 60}`",
    "budget": "any of `max_eur_per_day`, `max_eur_per_session`, `max_tokens_per_session`; "
    "`amount:` names the input that holds the euros moved, and `per:` an input to keep totals by",
    "once_per": "inputs for whose values it may run only once, like `[invoice]`",
    "redact": f"hidden in the record: {_any(policy_entries.REDACTIONS)}",
    "redact_fields": "inputs and result fields to hide in the record",
}

PARTS = (
    Part("An action (tool.yaml)", tool_file.KEYS, _TOOL),
    *(
        Part(f"`config` for `type: {kind}`", shape.__struct_fields__, meanings)
        for kind, (shape, meanings) in _KINDS.items()
    ),
    Part("An assistant", agent_file.KEYS, _AGENT),
    Part("A workflow's step", entries.KEYS, _STEP),
    Part("A schedule", SCHEDULE_KEYS, _SCHEDULE),
    Part("A rule", policy_entries.KEYS, _POLICY),
)


def reference() -> str:
    return "\n\n".join(f"### {part.heading}\n\n{_lines(part)}" for part in PARTS)


def _lines(part: Part) -> str:
    return "\n".join(f"- `{key}`: {part.meanings.get(key, _LEAVE_OUT)}" for key in part.keys)

"""The page that builds one rule, and shows what it would have stopped before it is saved."""

import asyncio
from dataclasses import dataclass
from functools import partial

from litestar import get, post
from litestar.params import FromPath
from msgspec import structs

from heddled.authoring.preview import DAYS, Hindsight, hindsight
from heddled.definitions.editing import Append, Change
from heddled.definitions.policy_entries import APPROVAL_ADAPTERS, CHANNELS, REDACTIONS
from heddled.definitions.rules import EVERY_TOOL, Approval, Policy
from heddled.policies import claims, words
from heddled.record.errors import BadInput, Conflict, HeddledError
from heddled.record.labels import details
from heddled.store import invitations, past_calls
from heddled.web.access import BUILDERS
from heddled.web.console.agents.drafts import for_a_file, posted
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.agents.rule_approvers import too_few_approvers
from heddled.web.console.agents.rule_draft import RuleDraft, draft_of
from heddled.web.console.agents.rule_entry import Builder, Unfinished, amounts, counted, refitted
from heddled.web.console.agents.rules import GONE, TAB, RuleGone, place_of
from heddled.web.rendering import Page
from heddled.web.visit import Visit

_ADDRESS = "/agents/{name:str}/rules/{key:str}"
_NEW = "new"
_DAY_MS = 86_400_000
_RECOUNTED = "The action has changed, and with it what the cap counts. Check that, and save again."
_ONLY_SOME = (
    "The condition goes for this rule’s limits too, so they never stop a call that does not meet "
    "it. To limit every call, put them in a second rule with no condition."
)
_TOO_RICH = "This rule says more than the builder can show. Change it under Raw file."


@dataclass(frozen=True)
class Preview:
    sentences: list[str]
    past: Hindsight | None = None  # None for a rule that stops no calls
    caps_running_costs: bool = False
    approval: Approval | None = None
    gap: str = ""  # what the rule lets through, although its writer may not mean that
    problem: str = ""
    unfinished: bool = False


@dataclass(frozen=True)
class Bench:
    opened: Opened
    builder: Builder
    index: int | None  # None for a new rule
    key: str

    @property
    def rule(self) -> Policy | None:
        return None if self.index is None else self.opened.version.agent.policies[self.index]

    @property
    def others(self) -> list[Policy]:
        return [r for at, r in enumerate(self.opened.version.agent.policies) if at != self.index]


@get(_ADDRESS, access=BUILDERS)
async def open_rule(request: Visit, name: FromPath[str], key: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, partial(_open, key))


@post(_ADDRESS, access=BUILDERS, status_code=200)
async def save_rule(request: Visit, name: FromPath[str], key: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, partial(_save, key))


async def _bench(key: str, opened: Opened) -> Bench:
    index = place_of(key, opened.version.agent.policies)
    builder = await asyncio.to_thread(Builder, opened.version)
    return Bench(opened, builder, index, _NEW if index is None else key)


async def _open(key: str, opened: Opened) -> Page:
    bench = await _bench(key, opened)
    if bench.key != key:
        return opened.done("rules", GONE)
    if opened.locked or (bench.rule and not bench.builder.can_show(bench.rule)):
        return opened.done("rules", opened.locked or _TOO_RICH)
    if bench.rule:
        return await _show(bench, draft_of(bench.rule))
    tools = opened.version.tools
    likely = next((name for name, tool in tools.items() if not tool.read_only), EVERY_TOOL)
    asked = opened.request.query_params.get("tool", "")
    draft = RuleDraft(
        tool=asked if asked in tools else likely,
        ask=asked in tools,
        redact=frozenset({"iban", "creditcard"}),
    )
    return await _show(bench, draft)


async def _save(key: str, opened: Opened) -> Page:
    bench, request = await _bench(key, opened), opened.request
    draft = typed = await posted(request, RuleDraft())
    offer = bench.builder.offer(draft.tool)
    if await request.field("drawn_for", draft.tool) != draft.tool:
        draft = refitted(typed, offer)
    if bench.key != key:
        gone = RuleGone(opened.assistant.file, "Saving now adds yours as a new rule.")
        return await _show(bench, draft, gone)
    if await request.field("do") != "save":
        return await _show(bench, draft)
    if draft.capped and (counted(draft, offer), draft.per) != (counted(typed, offer), typed.per):
        return await _show(bench, draft, BadInput(_RECOUNTED))
    try:
        changed = await opened.save(_changes(bench, draft))
    except HeddledError as error:
        return await _show(bench, draft, error)
    return opened.saved("rules", changed)


def _changes(bench: Bench, draft: RuleDraft) -> list[Change]:
    wanted = bench.builder.policy(draft)
    if bench.rule is None or bench.index is None:
        entry = for_a_file(bench.builder.entry(draft))
        return [] if wanted in bench.others else [Append(("policies",), entry)]
    if not bench.builder.can_show(bench.rule):
        raise Conflict(_TOO_RICH)
    entries = bench.opened.document()["policies"]
    in_file = entries[bench.index] if isinstance(entries, list) else entries
    return list(bench.builder.changes(bench.index, in_file, bench.rule, draft))


async def _show(bench: Bench, draft: RuleDraft, error: HeddledError | None = None) -> Page:
    opened, offer = bench.opened, bench.builder.offer(draft.tool)
    accounts = await opened.request.services.accounts.every()
    links = await opened.request.services.store.read(invitations.every)
    preview = await _preview(bench, draft)
    return await opened.show(
        "rule_form",
        error,
        key=bench.key,
        draft=draft,
        actions=list(
            dict.fromkeys(
                [*bench.builder.mounts.offers, *bench.builder.served, EVERY_TOOL, draft.tool]
            )
        ),
        asks_first=offer.asks_first,
        inputs=offer.inputs or {},
        amounts=amounts(offer),
        more_rows=await opened.request.field("do") == "more",
        counted=counted(draft, offer),
        people=[account.name for account in accounts if not account.is_key],
        invited=[each.name for each in links if each.role],
        callers=[account.name for account in accounts],
        channels=CHANNELS,
        adapters=APPROVAL_ADAPTERS,
        kinds=[(kind, _capital(words.hidden_kind(kind))) for kind in REDACTIONS],
        preview=preview,
        warning=too_few_approvers(preview.approval, accounts),
        days=DAYS,
        details=details,
    )


async def _preview(bench: Bench, draft: RuleDraft) -> Preview:
    try:
        rule = bench.builder.policy(draft)
    except BadInput as error:
        return Preview([], problem=str(error), unfinished=isinstance(error, Unfinished))
    said, running = words.sentences(rule, bench.others), bool(claims.running_caps([rule]))
    if not _judges_calls(rule):
        return Preview(said, None, running, gap=_gap(rule))
    engine, version = bench.opened.request.services.engine, bench.opened.version
    since = engine.clock.now() - DAYS * _DAY_MS
    past = await engine.store.read(past_calls.recent, version.agent.name, since)
    zone = (await bench.opened.request.services.settings()).timezone()
    looked_back = await asyncio.to_thread(hindsight, rule, bench.others, version, past, zone)
    return Preview(said, looked_back, running, rule.approval, _gap(rule))


def _gap(rule: Policy) -> str:
    """Asking above €100 with a daily cap, in one rule, leaves small payments uncapped."""
    limits = rule.budget or rule.rate_limit or rule.once_per
    return _ONLY_SOME if limits and rule.approval and (rule.when or rule.when_untrusted) else ""


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _judges_calls(rule: Policy) -> bool:
    money = rule.budget if rule.budget and rule.budget.amount else None
    stopping = structs.replace(
        rule, budget=money, redact=(), redact_patterns=(), redact_fields=(), waives=False
    )
    return stopping != Policy(rule.tool, rule.when, rule.when_untrusted)


ROUTES = [open_rule, save_rule]

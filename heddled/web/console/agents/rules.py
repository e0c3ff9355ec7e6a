"""The tab "What it checks with you first": the rules as sentences, and what they would do."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.editing import Remove
from heddled.definitions.rules import Policy
from heddled.policies.words import sentences
from heddled.record.errors import Conflict, HeddledError
from heddled.store.accounts import Account
from heddled.web.access import BUILDERS, PEOPLE
from heddled.web.console.agents.opened import Opened, on_tab
from heddled.web.console.agents.rule_approvers import too_few_approvers
from heddled.web.console.agents.rule_entry import Builder
from heddled.web.console.agents.what_if import what_if
from heddled.web.rendering import Page
from heddled.web.visit import Visit

TAB = "What it checks with you first"
GONE = "That rule was changed or removed after you opened the page."


class RuleGone(Conflict):
    def __init__(self, path: str, then: str = "") -> None:
        super().__init__(f"{GONE} {then}".strip())
        self.path = path


@dataclass(frozen=True)
class Row:
    rule: Policy
    key: str
    sentences: list[str]
    fits_the_builder: bool
    warning: str


@get("/agents/{name:str}/rules", access=PEOPLE)
async def show_rules(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, _show)


# A POST, so that what is typed stays out of addresses and logs. It changes nothing.
@post("/agents/{name:str}/what-if", access=PEOPLE, status_code=200)
async def ask_what_if(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, _show)


@post("/agents/{name:str}/rules", access=BUILDERS, status_code=200)
async def remove_rule(request: Visit, name: FromPath[str]) -> Page:
    return await on_tab(request, name, TAB, _remove)


def key_of(rule: Policy) -> str:
    """By what it says and not by its place, which another person's change could shift."""
    return hashlib.sha256(msgspec.json.encode(rule)).hexdigest()[:12]


def place_of(key: str, rules: Sequence[Policy]) -> int | None:
    return next((index for index, rule in enumerate(rules) if key_of(rule) == key), None)


async def _remove(opened: Opened) -> Page:
    index = place_of(await opened.request.field("remove"), opened.version.agent.policies)
    if index is None:
        return await _show(opened, RuleGone(opened.assistant.file))
    try:
        await opened.save([Remove(("policies", index))])
    except HeddledError as error:
        return await _show(opened, error)
    return opened.done("rules", "The rule was removed.")


async def _show(opened: Opened, error: HeddledError | None = None) -> Page:
    rows = await asyncio.to_thread(_rows, opened, await opened.request.services.accounts.every())
    return await opened.show("rules", error, rows=rows, trial=await what_if(opened))


def _rows(opened: Opened, accounts: Sequence[Account]) -> list[Row]:
    builder = Builder(opened.version)
    rules = opened.version.agent.policies
    return [
        Row(
            rule,
            key_of(rule),
            sentences(rule, rules),
            builder.can_show(rule),
            too_few_approvers(rule.approval, accounts),
        )
        for rule in rules
    ]


ROUTES = [show_rules, ask_what_if, remove_rule]

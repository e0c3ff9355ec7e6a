"""`approve`, `rules` and `webhook-secret`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import click

from heddled.cli.common import find_home, json_option, print_json, say, with_heddled
from heddled.record.errors import BadInput, NotFound

if TYPE_CHECKING:
    from heddled.cli.following import Followed
    from heddled.policies.signing import Decider
    from heddled.turns.approvals.pending import Pending
    from heddled.web.services import Services

_FROM_BACKUP = "It comes from a restored backup, and may already have been done. Check first."


@click.command()
@click.argument("approval_id", metavar="[ID]", required=False)
@click.option("--deny", is_flag=True, help="Refuse it instead.")
@click.option("--note", default="", help="Goes on the record, and to the assistant.")
@click.option("--args", metavar="JSON", help="The arguments, corrected: all of them.")
@click.option("--as", "name", metavar="NAME", help="Decide as this person.")
@json_option
def approve(
    approval_id: str | None,
    deny: bool,
    note: str,
    args: str | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Decide a request for approval. Without ID, list those that wait."""
    from heddled.cli.following import follow, report
    from heddled.record.limits import parse_json
    from heddled.store import turns
    from heddled.turns.approvals.deciding import Ruling, decide_request

    if approval_id is None:
        if deny or note or args:
            raise BadInput("Say which request. To list them: heddled approve")
        return _list(name, as_json)
    arguments = parse_json(args.encode(), "--args") if args else None
    ruling = Ruling("denied" if deny else "approved", note, arguments)

    async def run(services: Services) -> Followed | None:
        engine, decider = services.engine, await _decider(services, name)
        decided = await engine.store.write(decide_request, engine, approval_id, decider, ruling)
        if decided.still_needed:
            say(f"Approved. It needs {decided.still_needed} more.", aside=as_json)
            return None
        say("Refused." if deny else "Approved.", aside=as_json)
        turn = await engine.store.read(turns.at_the_top, decided.turn_id)
        return await follow(services, turn, live=False, own=False)

    followed = with_heddled(run)
    return report(followed, as_json) if followed else None


@click.command()
@click.argument("agent")
@json_option
def rules(agent: str, as_json: bool) -> None:
    """Say an agent's rules in sentences."""
    from heddled.definitions.catalogue import Catalogue
    from heddled.policies.words import sentences

    policies = Catalogue(find_home()).version(agent).agent.policies
    said = [sentence for policy in policies for sentence in sentences(policy, policies)]
    if as_json:
        print_json(said)
    else:
        say("\n".join(said) or f"{agent} has no rules.")


@click.command("webhook-secret")
def webhook_secret() -> None:
    """Print the secret with which posts to the approval webhook are signed."""
    from heddled.channels.webhook import signing_secret

    async def run(services: Services) -> str:
        vault = services.engine.vault
        return signing_secret(await services.store.read(vault.load), vault.key)

    say(with_heddled(run))


async def _decider(services: Services, name: str | None) -> Decider:
    """Whoever has a terminal here could change any password, so none is asked for."""
    from heddled.people.roster import plain_name
    from heddled.policies.signing import Decider
    from heddled.store import accounts

    if name is None:
        return Decider("the command line", "cli", "admin", anonymous=True)
    account = await services.store.read(accounts.named, plain_name(name))
    if account is None or account.suspended:
        raise NotFound(f"There is no person called '{name}' who can sign in.")
    return Decider(account.name, "cli", account.role)


def _list(name: str | None, as_json: bool) -> None:
    from heddled.turns.approvals.pending import waiting_for

    async def run(services: Services) -> list[Pending]:
        decider = await _decider(services, name)
        return await services.store.read(waiting_for, services.engine, decider, limit=1000)

    found = with_heddled(run)
    if as_json:
        return print_json([each.as_json() for each in found])
    return say("\n\n".join(map(_described, found)) or "Nothing is waiting for approval.")


def _described(pending: Pending) -> str:
    from heddled.channels.notice import NOBODY

    request, session = pending.request, pending.session
    asker = session.caller or NOBODY.get(session.channel, "the command line")
    lines = [
        f"{request.id}  {session.agent} wants to use {request.asked.tool}",
        json.dumps(pending.arguments, ensure_ascii=False),
        f"Asked by {asker}. {request.asked.reason}",
        *(f"Approved by {signer.by}." for signer in request.signers),
        *([_FROM_BACKUP] if pending.from_backup else []),
        *(f"Not delivered to {notice.recipient}: {notice.error}" for notice in pending.failing),
    ]
    return "\n  ".join(lines)


COMMANDS = [approve, rules, webhook_secret]

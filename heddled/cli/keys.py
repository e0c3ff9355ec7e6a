"""`key`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from heddled.cli.common import json_option, print_list, read_stdin, say, with_heddled
from heddled.record.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from heddled.people.key_changes import Change

_TERMS = (
    click.option("--agent", "agents", multiple=True, help="Only this assistant. May be repeated."),
    click.option("--every-agent", is_flag=True, help="Every assistant, also later ones."),
    click.option("--rate", metavar="N/PERIOD", help='Such as 60/minute or 500/day; "" for none.'),
    click.option("--signature", help='How deliveries are signed: standard, stripe, hmac or "".'),
    click.option("--signature-header", help="For hmac: the header that holds the signature."),
    click.option("--secret-stdin", is_flag=True, help="Read the signing secret from stdin."),
    click.option("--callback", metavar="URL", help='Where late answers go; "" for nowhere.'),
    click.option("--new-callback-secret", is_flag=True, help="Replace what signs callbacks."),
)


def _with_terms(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_TERMS):
        command = option(command)
    return command


@click.group()
def key() -> None:
    """Integration keys, for systems that have no account."""


@key.command("add")
@click.argument("name")
@click.option(
    "--env", help="dev, staging or prod. Without it prod, or as the revoked key of this name."
)
@_with_terms
def add_key(name: str, env: str | None, **options: Any) -> None:
    """Make a key and print it. It is not shown again."""
    from heddled.people.keys import make_key
    from heddled.store.audit import COMMAND_LINE

    about = (name, env, _change(**options), COMMAND_LINE)
    made, secret = with_heddled(lambda s: s.store.write(make_key, s.engine, *about))
    say(made)
    _show_once(secret)


@key.command("set")
@click.argument("name")
@_with_terms
def set_key(name: str, **options: Any) -> None:
    """Change a key's limits, signature or callback. What you leave out stays."""
    from heddled.people.key_changes import Change
    from heddled.people.keys import change_key
    from heddled.store.audit import COMMAND_LINE

    if (change := _change(**options)) == Change():
        raise BadInput("Say what to change. See: heddled key set --help")
    secret = with_heddled(lambda s: s.store.write(change_key, s.engine, name, change, COMMAND_LINE))
    say(f"Changed {name}.")
    _show_once(secret)


@key.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """List the keys, with their limits and last use."""
    from heddled.people.keys import every_key
    from heddled.record.clock import as_iso

    rows: list[dict[str, object]] = [
        {
            "name": account.name,
            "env": account.env,
            "status": "revoked" if account.suspended else "active",
            "created_at": as_iso(account.created_at),
            "agents": terms.agents if as_json else _in_a_cell(terms.agents),
            "rate": terms.rate and f"{terms.rate}/{terms.per}",
            "signature": terms.signature,
            "callback": terms.callback,
            "last_used": terms.used_at and as_iso(terms.used_at),
        }
        for account, terms in with_heddled(lambda services: services.store.read(every_key))
    ]
    print_list(rows, ("name", "env", "status", "agents", "rate", "last_used"), "No keys.", as_json)


@key.command("test")
@click.argument("name")
def test_key(name: str) -> None:
    """Send a signed test to a key's callback address."""
    from heddled.operations.callback_probe import try_callback
    from heddled.store.audit import COMMAND_LINE

    finding = with_heddled(lambda services: try_callback(services.engine, name, COMMAND_LINE))
    if not finding.ok:
        raise Unavailable(finding.summary)
    say(finding.summary)


@key.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Stop a key from working."""
    with_heddled(lambda services: services.accounts.suspend(name, key=True))
    say(f"Revoked {name}.")


def _change(agents: tuple[str, ...], secret_stdin: bool, **rest: Any) -> "Change":
    from heddled.people.key_changes import Change

    if agents and rest["every_agent"]:
        raise BadInput("Give --agent or --every-agent, not both.")
    return Change(agents or None, signing_secret=read_stdin() if secret_stdin else None, **rest)


def _in_a_cell(agents: tuple[str, ...] | None) -> str:
    return "all" if agents is None else ",".join(agents)


def _show_once(secret: str | None) -> None:
    if secret:
        say(f"Callbacks are signed with this secret. It is not shown again: {secret}", aside=True)


COMMANDS = [key]

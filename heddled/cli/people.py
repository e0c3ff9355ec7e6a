"""`user`."""

from typing import TYPE_CHECKING

import click

from heddled.cli.common import json_option, print_list, read_hidden, read_stdin, say, with_heddled

if TYPE_CHECKING:
    from heddled.store.accounts import Role

_password_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)


@click.group()
def user() -> None:
    """People who can sign in."""


@user.command("add")
@click.argument("name")
@click.option("--role", type=click.Choice(["admin", "member", "viewer"]), required=True)
@_password_stdin
def add_user(name: str, role: "Role", password_stdin: bool) -> None:
    """Add a person. A new admin is the way back in when you are locked out, as is `passwd`."""
    password = _password(password_stdin)
    account = with_heddled(lambda services: services.accounts.add_person(name, password, role))
    say(f"Added {account.name} as {'an' if role == 'admin' else 'a'} {role}.")


@user.command("list")
@json_option
def list_users(as_json: bool) -> None:
    """List the people."""
    print_list(_rows(), ("name", "role", "email", "status"), "Nobody yet.", as_json)


@user.command()
@click.argument("name")
@_password_stdin
def passwd(name: str, password_stdin: bool) -> None:
    """Set a person's password, and sign them out everywhere."""
    password = _password(password_stdin)
    with_heddled(lambda services: services.accounts.set_password(name, password))
    say(f"Changed the password of {name}.")


@user.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Let them sign in again.")
def suspend(name: str, undo: bool) -> None:
    """Keep a person from signing in. Their record stays."""
    with_heddled(lambda services: services.accounts.suspend(name, suspended=not undo))
    say(f"{name} can sign in again." if undo else f"Suspended {name}.")


@user.command()
@click.argument("name")
@click.argument("address")
def email(name: str, address: str) -> None:
    """Set where a person is mailed when a rule names them as an approver. "" removes it."""
    with_heddled(lambda services: services.accounts.set_email(name, address))
    say(f"Changed the address of {name}.")


@user.command("role")
@click.argument("name")
@click.argument("role", type=click.Choice(["admin", "member", "viewer"]))
def change_role(name: str, role: str) -> None:
    """Change what a person may do."""
    with_heddled(lambda services: services.accounts.change(name, role=role))
    say(f"{name} is now {'an' if role == 'admin' else 'a'} {role}.")


def _password(from_stdin: bool) -> str:
    return read_stdin() if from_stdin else read_hidden("Password", twice=True)


def _rows() -> list[dict[str, object]]:
    from heddled.record.clock import as_iso

    return [
        {
            "name": account.name,
            "role": account.role,
            "email": account.email,
            "status": "suspended" if account.suspended else "active",
            "created_at": as_iso(account.created_at),
        }
        for account in with_heddled(lambda services: services.accounts.every())
        if not account.is_key
    ]


COMMANDS = [user]

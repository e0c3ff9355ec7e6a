"""`setting` and `secret`."""

from typing import TYPE_CHECKING

import click

from heddled.cli.common import json_option, print_list, read_hidden, say, with_heddled

if TYPE_CHECKING:
    from heddled.definitions.settings import Settings


def _as_stored(name: str) -> str:
    """A setting may be named as its environment variable is."""
    return name.lower() if name.isupper() else name


_key_argument = click.argument("name", metavar="KEY", type=_as_stored)


@click.group()
def setting() -> None:
    """Settings. Each wins over the environment variable of its name in capitals."""


@setting.command("set")
@_key_argument
@click.argument("value", required=False)
def set_setting(name: str, value: str | None) -> None:
    """Change a setting. Leave VALUE out to keep it out of the shell's history."""
    given = read_hidden("Value") if value is None else value
    with_heddled(lambda s: s.store.write(s.engine.vault.set_setting, name, given))
    say(f"Set {name}.")


@setting.command("unset")
@_key_argument
def unset_setting(name: str) -> None:
    """Go back to the environment variable, or to the default."""
    with_heddled(lambda s: s.store.write(s.engine.vault.remove, "setting", name))
    say(f"Unset {name}.")


@setting.command("list")
@json_option
def list_settings(as_json: bool) -> None:
    """List the settings with their values. Keys and passwords are never shown."""
    from heddled.definitions.known_settings import SETTINGS, find_setting

    settings = _load()
    rows = []
    for name in dict.fromkeys([*(known.name for known in SETTINGS), *settings.stored]):
        known = find_setting(name)
        value = settings.get(name)
        shown = "(set)" if value and known.sealed else value
        rows.append({"name": name, "value": shown, "meaning": known.meaning})
    print_list(rows, ("name", "value", "meaning"), "", as_json)


@click.group()
def secret() -> None:
    """Secrets, which actions use as {{secret.NAME}}."""


@secret.command("set")
@click.argument("name")
@click.option("--host", "hosts", multiple=True, help="Send it only to this host. May be repeated.")
@click.option("--any-host", is_flag=True, help="Untie it from the hosts that it had.")
def set_secret(name: str, hosts: tuple[str, ...], any_host: bool) -> None:
    """Store a secret. Its value comes from standard input, and it keeps its hosts."""
    if hosts and any_host:
        raise click.UsageError("Give --host or --any-host, not both.")
    if not all(host.strip(" ,;") for host in hosts):  # such as a shell variable that was not set
        raise click.UsageError("--host needs a host, such as api.example.com.")
    value, tied = read_hidden("Value"), " ".join(hosts) if hosts or any_host else None
    with_heddled(lambda s: s.store.write(s.engine.vault.set_secret, name, value, hosts=tied))
    say(f"Stored {name}. Use it as {{{{secret.{name}}}}}.")


@secret.command("list")
@json_option
def list_secrets(as_json: bool) -> None:
    """List the secrets by name, with the hosts that each is tied to."""
    settings = _load()
    rows = [
        {"name": name, "hosts": " ".join(settings.hosts.get(name, ())) or None}
        for name in sorted(settings.secrets)
    ]
    print_list(rows, ("name", "hosts"), "None.", as_json)


@secret.command("rm")
@click.argument("name")
def remove_secret(name: str) -> None:
    """Delete a secret."""
    with_heddled(lambda s: s.store.write(s.engine.vault.remove, "secret", name))
    say(f"Deleted {name}.")


def _load() -> "Settings":
    return with_heddled(lambda services: services.settings())


COMMANDS = [setting, secret]

"""`tool import`."""

from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

import click

from heddled.cli.common import say, with_heddled

if TYPE_CHECKING:
    from heddled.authoring.openapi.importing import Api


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.argument("operations", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Take every operation that can be an action.")
@click.option("--prefix", default="", metavar="WORD", help="Start each name with this.")
@click.option("--server", metavar="URL", help="The document's first, by default.")
@click.option(
    "--sign-in", metavar="WAY", help="none, bearer, header, query, cookie, basic_auth or oauth."
)
@click.option("--secret", metavar="NAME", help="The name of the secret to sign in with.")
@click.option("--key-name", metavar="NAME", help="The header, parameter or cookie for a key.")
@click.option("--user", help="For basic_auth. Without it, the secret is the user.")
@click.option("--token-url", metavar="URL", help="For oauth.")
@click.option("--client-id", help="For oauth.")
@click.option("--scope", help="For oauth. By default, what the operations ask for.")
def import_tools(
    file: BinaryIO, operations: tuple[str, ...], every: bool, prefix: str, **given: str | None
) -> None:
    """Make tools from an OpenAPI document. With no operation named, list them."""
    from heddled.authoring.author import TERMINAL
    from heddled.authoring.openapi.importing import read_api
    from heddled.authoring.openapi.reading import MOST_BYTES

    api = read_api(file.read(MOST_BYTES + 1))
    if not operations and not every:
        _list(api)
        return
    connection = replace(api.connection, **{k: v for k, v in given.items() if v is not None})
    # Never the suggested name, or a document could choose a secret for itself by its title.
    if connection.sign_in != "none" and not given["secret"]:
        raise click.UsageError("Add --secret with the name of the secret, or --sign-in none.")
    if given["secret"] and not given["sign_in"] and connection.sign_in == "none":
        raise click.UsageError("The document does not say how to sign in. Add --sign-in.")
    names = [each.name for each in api.operations if not each.reason] if every else operations
    files = api.files(names, connection, prefix)
    for path in with_heddled(lambda s: s.author.take_operations(TERMINAL, files)):
        say(f"Wrote {path}")
    for each in api.operations:
        if every and each.reason:
            say(f"Left out {each.name}. {each.reason}")
        elif each.note and each.name in names:
            say(f"{each.name}: {each.note}")
    say(f"They call {connection.server}")
    if connection.sign_in == "oauth":
        say(f"They get a token from {connection.token_url}")
    if connection.sign_in != "none":
        say(f"If their secret is not set yet: heddled secret set {connection.secret}")


def _list(api: "Api") -> None:
    say(f"{api.title}, at {api.connection.server or 'an address that it does not give'}")
    say(f"Signs in: {api.connection.sign_in}")
    for each in api.operations:
        remark = f"Cannot be an action. {each.reason}" if each.reason else each.note
        say(f"{each.name}  {each.method} {each.path}  {each.summary}".rstrip())
        if remark:
            say(f"    {remark}")
    say("Name the operations to take, or add --all.")

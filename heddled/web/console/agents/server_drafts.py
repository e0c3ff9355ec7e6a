"""The forms about an MCP server, as entries of an agent's file."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct, structs

from heddled.definitions.editing import Change, KeyPath
from heddled.definitions.names import check_name
from heddled.definitions.values import McpServer
from heddled.record.calls import Json
from heddled.record.errors import BadInput
from heddled.store.listings import Sighting
from heddled.web.console.agents.drafts import changes, given, lines


class NewServer(Struct, frozen=True):
    name: str = ""
    way: str = "url"
    address: str = ""
    token_from: str = ""  # the name of a secret
    command: str = ""
    env: str = ""

    def entry(self) -> dict[str, Json]:
        """With none of its tools, until someone has seen them and chosen."""
        check_name(self.name)
        if self.way == "command":
            how = given(command=self.command, env=dict(map(_variable, lines(self.env))))
        else:
            token = self.token_from and f"{{{{secret.{self.token_from}}}}}"
            how = given(url=self.address, token=token)
        if not how.keys() & {"url", "command"}:
            raise BadInput(f"Fill in its {'command' if self.way == 'command' else 'address'}.")
        return {"name": self.name, **how, "only": []}


class Choice(Struct, frozen=True):
    every: bool = False
    only: frozenset[str] = frozenset()
    read_only: frozenset[str] = frozenset()

    def changes(self, before: "Choice", place: KeyPath, in_file: Json) -> Iterator[Change]:
        # Unticking one tool must take it away, also when "all of them" was left ticked.
        unticked = before.every and before.only - self.only
        after = structs.replace(self, every=False) if unticked else self
        return changes(place, in_file, before._entry(), after._entry())

    def _entry(self) -> dict[str, Json]:
        # An empty `only` has to stay in the file: without it, every tool is allowed.
        return {
            "only": None if self.every else self.only or [],
            "read_only": self.read_only or None,
        }


@dataclass(frozen=True)
class Row:
    name: str
    description: str
    listed: bool


def choice_of(server: McpServer, found: Sighting) -> Choice:
    only = [tool.name for tool in found.tools or ()] if server.only is None else server.only
    return Choice(server.only is None, frozenset(only), frozenset(server.read_only))


def rows_of(server: McpServer, found: Sighting) -> list[Row]:
    """Also those that only the file names, so that saving the form never drops one unseen."""
    rows = {tool.name: Row(tool.name, tool.description, True) for tool in found.tools or ()}
    for name in (*(server.only or ()), *server.read_only):
        rows.setdefault(name, Row(name, "", False))
    return list(rows.values())


def _variable(line: str) -> tuple[str, str]:
    name, equals, value = line.partition("=")
    if not equals:
        raise BadInput("Write each variable as NAME=value, one to a line.")
    return name.strip(), value.strip()

"""From a document to the files of the operations that someone chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from heddled.authoring.openapi import naming
from heddled.authoring.openapi.connecting import Connection, schemes_of, servers_of, suggested
from heddled.authoring.openapi.document import CannotCarry, Document, items, part, prose, text
from heddled.authoring.openapi.files import tool_file
from heddled.authoring.openapi.operations import Operation, operations_of
from heddled.authoring.openapi.reading import read_values
from heddled.definitions.editing import CannotEdit
from heddled.definitions.problems import quoted, suggest
from heddled.record.errors import BadInput, TooLarge

MOST_AT_ONCE = 100


@dataclass(frozen=True)
class Api:
    document: Document
    title: str
    servers: Sequence[str]
    connection: Connection  # as the document suggests it
    operations: Sequence[Operation]

    def files(self, names: Sequence[str], connection: Connection, prefix: str) -> dict[str, bytes]:
        """Each tool.yaml, by the name of its action."""
        chosen = self._chosen(names)
        connection.check()
        connection = replace(connection, scope=connection.scope or self._scope(chosen))
        files: dict[str, bytes] = {}
        for operation in chosen:
            wanted = naming.shortened(f"{naming.snake(prefix)}_{operation.name}".lstrip("_"))
            name = naming.unused(wanted, files)
            try:
                files[name] = tool_file(self.document, operation, name, connection)
            except (CannotCarry, CannotEdit) as why:
                raise _refusal(operation, str(why)) from None
        return files

    def _chosen(self, names: Sequence[str]) -> list[Operation]:
        if not names:
            raise BadInput("Choose at least one operation.")
        if len(set(names)) > MOST_AT_ONCE:
            raise TooLarge(
                f"That is {len(names):,} operations. Take at most {MOST_AT_ONCE} at once."
            )
        known = {operation.name: operation for operation in self.operations}
        for name in names:
            if name not in known:
                raise BadInput(f"There is no operation {quoted(name)}. {suggest(name, known)}")
            if known[name].reason:
                raise _refusal(known[name], known[name].reason)
        return [known[name] for name in dict.fromkeys(names)]

    def _scope(self, chosen: Sequence[Operation]) -> str:
        """What the chosen operations ask for and no more, in one token that they share."""
        ways = [name for name, its in schemes_of(self.document).items() if _is_own_app(its)]
        asked = (text(s) for each in chosen for way in ways for s in items(each.security.get(way)))
        return " ".join(sorted({scope for scope in asked if scope and "{" not in scope}))


def read_api(content: bytes) -> Api:
    document = Document(read_values(content))
    title = prose(part(document.values.get("info")).get("title"), 80) or "The API"
    words = [word for word in naming.snake(title).split("_") if word not in ("", "the", "api")]
    connection = suggested(document, "_".join([*words[:2], "api_key"]))
    return Api(document, title, servers_of(document), connection, operations_of(document))


def _is_own_app(scheme: dict[str, object]) -> bool:
    return scheme.get("flow") == "application" or "clientCredentials" in part(scheme.get("flows"))


def _refusal(operation: Operation, why: str) -> BadInput:
    return BadInput(f"Nothing was made, because {operation.name} cannot be an action. {why}")

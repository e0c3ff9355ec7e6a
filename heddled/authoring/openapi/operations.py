"""A document's operations, each with what it sends or the reason why it cannot be an action."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from heddled.authoring.openapi import naming
from heddled.authoring.openapi.connecting import addresses_in
from heddled.authoring.openapi.document import CannotCarry, Document, Part, items, part, prose, text
from heddled.authoring.openapi.requests import FILE_TYPE, Request, json_among, read_request
from heddled.definitions.tool_kinds import METHODS
from heddled.policies.words import listed
from heddled.record.errors import BadInput, TooLarge
from heddled.record.labels import full_stop

MOST_OPERATIONS = 5000


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    summary: str = ""
    description: str = ""
    group: str = ""
    deprecated: bool = False
    request: Request = field(default_factory=Request)
    accept: str | None = None
    security: Part = field(default_factory=dict)  # scopes, by the name of a way to sign in
    note: str = ""
    reason: str = ""  # why it cannot be an action


def operations_of(document: Document) -> list[Operation]:
    found: dict[str, Operation] = {}
    for operation in _every(document):
        if len(found) == MOST_OPERATIONS:
            raise TooLarge(f"The document has more than {MOST_OPERATIONS:,} operations.")
        name = naming.unused(operation.name, found)
        found[name] = replace(operation, name=name)
    if not found:
        raise BadInput(
            "The document lists no operations under 'paths', so there is nothing to call."
        )
    return list(found.values())


def _every(document: Document) -> Iterator[Operation]:
    for written, entry in part(document.values.get("paths")).items():
        if written.startswith("x-"):
            continue
        path = "/" + text(written).strip().removeprefix("/")
        try:
            shared = document.follow(entry)
        except CannotCarry as why:
            yield Operation(naming.action_name("", "", "ANY", path), "ANY", path, reason=str(why))
            continue
        for method, own in shared.items():
            if method.upper() in (*METHODS, "OPTIONS", "TRACE", "QUERY"):
                yield _operation(document, method.upper(), path, shared, part(own))


def _operation(document: Document, method: str, path: str, shared: Part, own: Part) -> Operation:
    summary, more = prose(own.get("summary"), 200), prose(own.get("description"), 400)
    name = naming.action_name(text(own.get("operationId")), summary, method, path)
    repeats = more.lower().startswith(summary.lower().rstrip(".…"))
    ways = items(own.get("security", document.values.get("security")))
    operation = Operation(
        name,
        method,
        path,
        summary=summary or prose(more, 120),
        description=(more if repeats else f"{full_stop(summary)} {more}".strip())
        or f"Sends {method} to {path}.",
        group=prose(next(iter(items(own.get("tags"))), ""), 60),
        deprecated=own.get("deprecated") is True,
        security={way: scopes for each in ways for way, scopes in part(each).items()},
    )
    try:
        if method not in METHODS:
            raise CannotCarry(f"An action cannot send {method}.")
        request = read_request(document, method, path, shared.get("parameters"), own)
        answers = _answer_types(document, own)
        if method == "GET" and answers and all(map(FILE_TYPE.match, answers)):
            raise CannotCarry("It answers with a file, which an action cannot read.")
    except CannotCarry as why:
        return replace(operation, reason=str(why))
    note = _note(document, request, own.get("servers") or shared.get("servers"))
    return replace(operation, request=request, accept=json_among(answers), note=note)


def _answer_types(document: Document, own: Part) -> list[str]:
    if document.is_swagger:
        return [*map(text, items(own.get("produces") or document.values.get("produces")))]
    good = [each for status, each in part(own.get("responses")).items() if status[:1] == "2"]
    try:
        return [kind for each in good for kind in part(document.follow(each).get("content"))]
    except CannotCarry:  # the request can be made without knowing its answer
        return []


def _note(document: Document, request: Request, servers: object) -> str:
    notes = [f"Leaves out {listed(request.left_out)}."] if request.left_out else []
    # Not used unasked, since the secret would go there too.
    own = addresses_in(servers)
    if own and own[0] not in addresses_in(document.values.get("servers")):
        notes.append(f"It has an address of its own, {own[0]}. Import it with that one.")
    return " ".join(notes)

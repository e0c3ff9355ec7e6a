"""The `config` of each kind of tool that needs no code."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from heddled.definitions.documents import Document
from heddled.definitions.fields import Field, Section
from heddled.definitions.hosts import is_web_address
from heddled.definitions.nodes import Entries, Items, Scalar
from heddled.definitions.placeholders import PLACEHOLDER
from heddled.definitions.problems import quoted, suggest
from heddled.definitions.sign_ins import read_basic_auth, read_oauth
from heddled.definitions.sources import MEGABYTE
from heddled.definitions.values import Email, Fixed, Http, Lookup, Text, ToolConfig, Webhook
from heddled.record.calls import Json

MAX_LOOKUP_BYTES = 20 * MEGABYTE
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")
_HTTP_KEYS = (
    *("method", "url", "headers", "query", "body", "form", "join", "result_path"),
    *("basic_auth", "oauth"),
)
_HTTP_POINTERS = {
    **dict.fromkeys(("auth", "basic", "oauth2"), "Write 'basic_auth', 'oauth' or a header."),
    **dict.fromkeys(("user", "username", "password"), "Indent it under 'basic_auth:'."),
    **dict.fromkeys(("token_url", "client_id", "client_secret"), "Indent it under 'oauth:'."),
}
_LOOKUP_FILES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_NEARLY_A_SECRET = re.compile(r"\{\{?\s*secrets?[.:][^{}\n]{0,100}\}\}?", re.IGNORECASE)


@dataclass(frozen=True)
class Config:
    field: Field
    document: Document
    inputs: Collection[str]

    def template(self, field: Field) -> str:
        self._check_placeholders(field)
        return field.text() or ""

    def templates(self, field: Field) -> dict[str, str]:
        field.refuse_stray_key()
        return {key: self.template(entry) for key, entry in field.entries().items()}

    def json_template(self, field: Field) -> Json:
        self._check_placeholders(field)
        return field.json()

    def _check_placeholders(self, field: Field) -> None:
        node = field.node
        if isinstance(node, Scalar):
            self._check_text(node.text, field)
        elif isinstance(node, Items):
            for item in node.items:
                self._check_placeholders(Field(field.name, item, item.line, field.report))
        elif isinstance(node, Entries):
            for entry in field.entries().values():
                self._check_placeholders(entry)

    def _check_text(self, text: str, field: Field) -> None:
        for name in dict.fromkeys(match["input"] for match in PLACEHOLDER.finditer(text)):
            if name and name not in self.inputs:
                field.error(
                    f"{quoted('{' + name + '}')} is not one of this action's inputs.",
                    suggest(name, self.inputs, f"Add '{name}: string' under 'input'."),
                )
        if mistyped := _NEARLY_A_SECRET.search(PLACEHOLDER.sub("", text)):
            field.error(
                f"{quoted(mistyped[0])} would be sent as it stands.",
                "Write a secret like {{secret.billing_api_key}}",
            )


def _lookup(config: Config) -> Lookup:
    section = config.field.section(("key", "table", "file", "column", "default"))
    table, file = section["table"], section["file"]
    if table.given == file.given and section.sound:
        config.field.error(
            "A lookup needs either a 'table' or a 'file'.", "Give exactly one of them in 'config'."
        )
    if table.given and section["column"].given:
        section["column"].error("'column' only goes with 'file'.", "Remove it.")
    pinned = config.document.attach(file, MAX_LOOKUP_BYTES)
    if pinned and not pinned.path.lower().endswith(_LOOKUP_FILES):
        file.must_be("a CSV or Excel file", "Save it as .csv or .xlsx.")
    table.refuse_stray_key()
    return Lookup(
        key=_lookup_key(section["key"], config.inputs),
        table={key: row.json() for key, row in table.entries().items()} if table.given else None,
        file=pinned,
        column=section["column"].word(),
        default=section["default"].json(),
    )


def _lookup_key(field: Field, inputs: Collection[str]) -> str:
    if not inputs:
        field.error("A lookup needs an input to search for.", "Add one under 'input'.")
    elif field.given:
        return field.choice(inputs, "one of this action's inputs") or ""
    elif len(inputs) > 1:
        field.error("'key' is missing.", f"Name the input to search for: {', '.join(inputs)}.")
    return next(iter(inputs), "")


def _http(config: Config) -> Http:
    section = config.field.section(_HTTP_KEYS, _HTTP_POINTERS)
    method = (section["method"].word() or "GET").upper()
    if method not in METHODS:
        section["method"].error(f"{quoted(method)} is not a method.", suggest(method, METHODS))
    for sent in (section["body"], section["form"]):
        if method in ("GET", "HEAD") and sent.given:
            sent.error(f"A {method} sends no {sent.name}.", "Add 'method: POST', or use 'query'.")
    _refuse_rivals(section)
    return Http(
        url=_url(config, section.required("url", "https://api.example.com/invoices")),
        method=method,
        headers=_headers(config, section["headers"]),
        query=config.templates(section["query"]),
        body=config.json_template(section["body"]),
        result_path=section["result_path"].word(),
        form=config.templates(section["form"]) if section["form"].given else None,
        join=_separators(section["join"], config.inputs),
        basic_auth=read_basic_auth(section["basic_auth"]),
        oauth=read_oauth(section["oauth"]),
    )


def _refuse_rivals(section: Section) -> None:
    if section["body"].given and section["form"].given:
        section["form"].error("A request has a 'body' or a 'form', not both.", "Remove one.")
    headers = section["headers"].node
    names = headers.values if isinstance(headers, Entries) else {}
    ways = ["an Authorization header" for name in names if name.lower() == "authorization"][:1]
    for field in (section["basic_auth"], section["oauth"]):
        if field.given and ways:
            field.error(f"It signs in with both {ways[0]} and '{field.name}'.", "Remove one.")
        ways += [f"'{field.name}'"] if field.given else []


def _separators(field: Field, inputs: Collection[str]) -> dict[str, str]:
    separators = {}
    for name, entry in field.entries().items():
        separators[name] = entry.text() or ""
        if name not in inputs:
            entry.error(
                f"{quoted(name)} is not one of this action's inputs.", suggest(name, inputs)
            )
        elif not separators[name]:
            entry.error("Nothing is given to go between the items.", f'Write it like {name}: ","')
    return separators


def _webhook(config: Config) -> Webhook:
    section = config.field.section(("url", "payload", "headers"))
    return Webhook(
        url=_url(config, section.required("url", "https://hooks.example.com/orders")),
        payload=config.json_template(section["payload"]),
        headers=_headers(config, section["headers"]),
    )


def _url(config: Config, field: Field) -> str:
    url = config.template(field).strip()
    if isinstance(field.node, Scalar) and field.given and not PLACEHOLDER.match(url):
        check_url(PLACEHOLDER.sub("1", url), field)
    return url


def check_url(url: str, field: Field) -> None:
    if not is_web_address(url):
        field.must_be("a web address", "Write it like https://api.example.com/invoices")


def _headers(config: Config, field: Field) -> dict[str, str]:
    headers = {name: value.strip() for name, value in config.templates(field).items()}
    for name, entry in field.entries().items():
        if not _HEADER_NAME.fullmatch(name):
            entry.error(f"{quoted(name)} cannot name a header.", "Use letters, digits and '-'.")
        elif re.search(r"[\x00-\x08\n-\x1f]", headers[name]):
            entry.must_be("one line of text", "Put it on one line.")
    return headers


def _fixed(config: Config) -> Fixed:
    return Fixed(config.field.section(("value",)).required("value", "{open: true}").json())


def _text(config: Config) -> Text:
    return Text(config.template(config.field.section(("text",)).required("text", '"Hello {name}"')))


def _email(config: Config) -> Email:
    section = config.field.section(("to", "subject", "body"))
    to = section.required("to", "finance@example.com")
    addresses = []
    for item in to.items() if isinstance(to.node, Items) else [to]:
        addresses.append(address := config.template(item).strip())
        if item.given and isinstance(item.node, Scalar) and not re.search("[@{]", address):
            item.must_be("an email address", "Write it like finance@example.com")
    if isinstance(to.node, Items) and not to.node.items:
        to.error("'to' names nobody.", "Write it like to: finance@example.com")
    return Email(
        to=", ".join(addresses),
        subject=config.template(section.required("subject", "A new request")).strip(),
        body=config.template(section.required("body", '"{message}"')),
    )


KINDS: dict[str, Callable[[Config], ToolConfig]] = {
    "lookup": _lookup,
    "http": _http,
    "fixed": _fixed,
    "text": _text,
    "webhook": _webhook,
    "email": _email,
}

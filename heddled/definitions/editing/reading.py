"""A file as plain values, by the same rules as when it runs."""

from collections.abc import Hashable

from heddled.definitions import yaml_tree
from heddled.definitions.documents import MAX_DEFINITION_BYTES, NOT_TEXT, text_of
from heddled.definitions.nodes import Items, Node, Scalar
from heddled.definitions.problems import GaveUp, Report
from heddled.definitions.sources import pin, too_large
from heddled.record.calls import Json
from heddled.record.errors import Conflict


class CannotEdit(Conflict):
    """A file cannot be changed field by field. It can still be changed as text."""


def text_in(content: bytes) -> str:
    if len(content) > MAX_DEFINITION_BYTES:
        fault = too_large(MAX_DEFINITION_BYTES)
        raise CannotEdit(f"This file {fault.reason}. {fault.fix}")
    text = text_of(pin("", content))
    if text is None:
        raise CannotEdit(f"This file is not text. {NOT_TEXT}")
    return text


def value_in(text: str) -> Json:
    """Raises `CannotEdit` for a fault in the YAML itself, a repeated key included."""
    report = Report("")
    try:
        root = yaml_tree.parse(text, report)
    except GaveUp:
        root = None
    if root is None or report.errors:
        first = next(problem for problem in report.problems if not problem.warning)
        raise CannotEdit(f"Line {first.line} cannot be read. {first.message} {first.fix}")
    return _value(root)


def identity(value: Json) -> Hashable:
    """Equal for values that mean the same: keys in any order, but `true` is not `1`."""
    if isinstance(value, dict):
        return frozenset((key, identity(each)) for key, each in value.items())
    if isinstance(value, list):
        return ("list", *map(identity, value))
    return ("truth", value) if isinstance(value, bool) else ("value", value)


def same(one: Json, other: Json) -> bool:
    return bool(one == other) and identity(one) == identity(other)


def _value(node: Node) -> Json:
    if isinstance(node, Scalar):
        return node.value()
    if isinstance(node, Items):
        return [_value(item) for item in node.items]
    return {key: _value(each) for key, each in node.values.items()}

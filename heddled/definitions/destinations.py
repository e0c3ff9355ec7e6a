"""A trigger's `deliver_to`: where its results are sent."""

import re
from typing import Literal
from urllib.parse import urlsplit

from heddled.definitions.fields import Field
from heddled.definitions.nodes import Entries, Scalar
from heddled.definitions.placeholders import SECRET_NAME
from heddled.definitions.tool_kinds import check_url
from heddled.definitions.values import Destination

Way = Literal["email", "slack", "webhook"]
WAYS: tuple[Way, ...] = ("email", "slack", "webhook")
WHOLE_SECRET = re.compile(rf"\{{\{{ *secret\.({SECRET_NAME}) *\}}\}}")
_ADDRESS = re.compile(r"[^@<>\s,;:/]+@[^@<>\s,;:/]+")
_FIX = "Write an email address, a web address, slack or webhook, or a list of them."


def read_destinations(field: Field) -> tuple[Destination, ...]:
    found = [each for item in field.items() for each in _destinations(item)]
    return tuple(dict.fromkeys(found))


def _destinations(item: Field) -> list[Destination]:
    if not isinstance(item.node, Entries):
        return _by_its_look(item)
    section = item.section(WAYS).refuse_blanks()
    return [each for way in WAYS for to in section[way].items() for each in _by_way(way, to)]


def _by_its_look(item: Field) -> list[Destination]:
    word = item.word() or ""
    if word in WAYS:
        return [Destination(way) for way in WAYS if way == word]
    if _ADDRESS.fullmatch(word):
        return [Destination("email", word)]
    if word.lower().startswith(("http://", "https://")):
        return _by_way("slack" if _is_slack(word) else "webhook", item)
    if word:
        item.must_be("somewhere to send to", _FIX)
    return []


def _by_way(way: Way, to: Field) -> list[Destination]:
    if isinstance(to.node, Scalar) and (on := to.node.flag()) is not None:
        return [Destination(way)] if on else []
    word = to.word() or ""
    if way == "email" and word and not _ADDRESS.fullmatch(word):
        to.must_be("an email address", "Write it like jo@example.com, or several as a list.")
    elif way != "email" and word and not WHOLE_SECRET.fullmatch(word):
        check_url(word, to)
    return [Destination(way, word)]


def _is_slack(url: str) -> bool:
    try:
        return urlsplit(url).hostname == "hooks.slack.com"
    except ValueError:
        return False

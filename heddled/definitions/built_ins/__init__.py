"""The tools that come with Heddled. An agent has none of them until its file asks."""

from collections.abc import Mapping
from types import MappingProxyType

from heddled.definitions.built_ins.reading import READ_PAGE, READ_PICTURE, WEB_SEARCH
from heddled.definitions.built_ins.talking import ASK_USER, PLAN
from heddled.definitions.values import Tool

_NAMED: tuple[Tool, ...] = (ASK_USER, PLAN, READ_PAGE, WEB_SEARCH, READ_PICTURE)

# Those that are listed under `adapters.tools`. A tool of the owner's by the same name comes first.
BY_NAME: Mapping[str, Tool] = MappingProxyType({tool.name: tool for tool in _NAMED})

"""Whatever a user can type is in the manual."""

import re
from pathlib import Path

import click

from heddled.cli import heddled as command_line
from heddled.definitions.known_settings import SETTINGS
from heddled.record.events import PAYLOADS
from heddled.web.api import ROUTES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands(group, prefix="heddled"):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"


def test_every_command_is_documented():
    assert [name for name in commands(command_line) if f"`{name}" not in MANUAL] == []


def test_every_setting_and_event_is_documented():
    names = [*(setting.name for setting in SETTINGS), *PAYLOADS]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_every_api_route_is_documented():
    routes = [
        f"`{method} {re.sub(r':[a-z]+}', '}', path)}`"
        for handler in ROUTES
        for method in handler.http_methods
        for path in handler.paths
    ]
    assert [route for route in routes if route not in MANUAL] == []


def test_every_link_between_pages_leads_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

"""`chat`, `sessions` and `trace`."""

from __future__ import annotations

import sys
import textwrap
from datetime import tzinfo
from typing import TYPE_CHECKING, get_args

import click

from heddled.cli.common import json_option, print_json, print_list, read_stdin, say, with_heddled
from heddled.definitions.environments import ENVIRONMENTS
from heddled.record.events import Event, Status

if TYPE_CHECKING:
    from heddled.cli.following import Followed
    from heddled.web.services import Services


@click.command()
@click.argument("agent")
@click.argument("message")
@click.option("--session", metavar="ID", help="Carry on a conversation begun here.")
@click.option("--env", type=click.Choice(ENVIRONMENTS), default="dev", show_default=True)
@json_option
def chat(agent: str, message: str, session: str | None, env: str, as_json: bool) -> None:
    """Send an agent one message and print its reply. With - as MESSAGE, read standard input."""
    from heddled.cli.following import follow, report
    from heddled.turns.inbox import Incoming

    text = read_stdin() if message == "-" else message
    incoming = Incoming(agent, text, "cli", None, env, session)

    async def run(services: Services) -> Followed:
        turn = await services.inbox.accept(incoming)
        return await follow(services, turn, live=sys.stdout.isatty() and not as_json, own=True)

    followed = with_heddled(run)
    again = f'heddled chat {agent} "ANSWER" --session {followed.answer.session_id}'
    report(followed, as_json, again if env == "dev" else f"{again} --env {env}")


@click.command("sessions")
@click.option("--agent", help="Only this agent's.")
@click.option("--status", type=click.Choice(get_args(Status)), help="Only those with this status.")
@click.option("--search", metavar="WORDS", help="Only those in which these words were said.")
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, show_default=True)
@json_option
def list_sessions(
    agent: str | None, status: str | None, search: str | None, limit: int, as_json: bool
) -> None:
    """List conversations, newest first."""
    from heddled.store import sessions
    from heddled.store.views import session_view

    wanted = sessions.Search(agent=agent, status=status, words=search, limit=limit)
    found = with_heddled(lambda services: services.store.read(sessions.find, wanted))
    columns = ("id", "agent", "channel", "status", "title")
    print_list([session_view(each) for each in found], columns, "No conversations.", as_json)


@click.command()
@click.argument("session_id", metavar="SESSION")
@json_option
def trace(session_id: str, as_json: bool) -> None:
    """Tell what happened in a conversation. --json gives every event."""
    from heddled.store import log, sessions, turns
    from heddled.store.views import event_view

    async def run(services: Services) -> None:
        store = services.store
        session = await store.read(sessions.get, session_id)
        events = await store.read(log.read, session_id)
        if as_json:
            versions = await store.read(turns.versions_of, session_id)
            return print_json([event_view(e, session.agent, versions[e.turn_id]) for e in events])
        zone = (await services.settings()).timezone()
        say(f"{session.agent}, by {session.channel}: {session.status}")
        for event in events:
            _tell(event, zone)
        return None

    with_heddled(run)


def _tell(event: Event, zone: tzinfo) -> None:
    from heddled.record.account import tell
    from heddled.record.clock import as_datetime

    if line := tell(event):
        say(f"{as_datetime(event.ts, zone):%Y-%m-%d %H:%M:%S}  {line.sentence}")
        for detail in line.details:
            say(textwrap.indent(f"{detail.label}: {detail.value}", " " * 23))


COMMANDS = [chat, list_sessions, trace]

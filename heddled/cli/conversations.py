"""`chat`, `sessions` and `trace`."""

from __future__ import annotations

import sys
import textwrap
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from heddled.cli.common import json_option, print_json, print_list, read_stdin, say, with_heddled

if TYPE_CHECKING:
    from heddled.record.events import Event
    from heddled.turns.answers import Answer
    from heddled.turns.inbox import Incoming
    from heddled.web.services import Services


@click.command()
@click.argument("agent")
@click.argument("message")
@click.option("--session", metavar="ID", help="Carry on a conversation begun here.")
@json_option
def chat(agent: str, message: str, session: str | None, as_json: bool) -> None:
    """Send an agent one message and print its reply. With - as MESSAGE, read standard input."""
    from msgspec import structs

    from heddled.turns.inbox import Incoming

    text = read_stdin() if message == "-" else message
    incoming = Incoming(agent, text, "cli", None, "dev", session)
    live = sys.stdout.isatty() and not as_json
    answer, shown = with_heddled(lambda services: _converse(services, incoming, live))
    if as_json:
        print_json(structs.asdict(answer))
    else:
        if answer.reply and answer.reply.strip() != shown.strip():
            say(answer.reply)
        if answer.error:
            say(f"Error: {answer.error}", aside=True)
        say(f"Conversation {answer.session_id}", aside=True)
    sys.exit(1 if answer.status == "error" else 0)


async def _converse(services: Services, incoming: Incoming, live: bool) -> tuple[Answer, str]:
    """Also returns the words that were last shown as they were written."""
    from heddled.app import make_worker
    from heddled.record.events import ModelInvoked, ToolCalled
    from heddled.store.feed import Draft
    from heddled.turns.answers import Answer, watch

    turn = await services.inbox.accept(incoming)
    answer, shown, mid_line = Answer(turn.session_id, turn.id), "", False
    async with make_worker(services, only=turn.session_id).working():
        async for item in watch(services.store, turn, answer, drafts=live):
            if mid_line and (not isinstance(item, Draft) or item.replaces):
                say("")
            mid_line = isinstance(item, Draft)
            if isinstance(item, Draft):
                shown = item.text if item.replaces else shown + item.text
                say(item.text, end=False)
            elif isinstance(item.payload, ModelInvoked):
                shown = ""
            elif live and isinstance(item.payload, ToolCalled):
                say(f"· {item.payload.tool}", aside=True)
    return answer, shown


@click.command("sessions")
@click.option("--agent", help="Only this agent's.")
@click.option("--status", help="Only those with this status.")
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
        zone = (await store.read(services.engine.vault.load)).timezone()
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

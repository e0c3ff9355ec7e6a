"""Putting something in the outbox, in the transaction that gives rise to it."""

from sqlalchemy import Connection

from heddled.definitions.settings import Settings
from heddled.record.outgoing import Dispatch
from heddled.store import dispatches, facts, jobs
from heddled.turns.engine import DISPATCH_JOB, Engine


def queue(conn: Connection, engine: Engine, dispatch: Dispatch) -> None:
    dispatches.add(conn, engine.vault.key, dispatch)
    jobs.add(conn, DISPATCH_JOB, dispatch.id, engine.clock.now())


def own_address(conn: Connection, settings: Settings) -> str:
    """Never from a request's Host header, with which a caller could have links point anywhere."""
    served_at = facts.get(conn, "address") or f"http://localhost:{settings.get('heddled_port')}"
    return (settings.get("public_url") or served_at).rstrip("/")

"""Sessions and events as other programs see them, through the API and `--json`."""

from msgspec import Struct, structs

from heddled.record.calls import Json
from heddled.record.clock import as_iso
from heddled.record.events import Event
from heddled.record.money import to_euros
from heddled.store.sessions import Session


def session_view(session: Session) -> dict[str, Json]:
    times = {"created_at": as_iso(session.created_at), "updated_at": as_iso(session.updated_at)}
    view = {**_plain(session), **times, "hiding": session.hiding is not None}
    for book_keeping in ("number", "calls_back", "source", "link", "pruned_to", "is_new"):
        del view[book_keeping]
    return view


def event_view(event: Event, agent: str, version: str | None) -> dict[str, Json]:
    return {
        "seq": event.seq,
        "type": event.payload.type,
        "session_id": event.session_id,
        "turn_id": event.turn_id,
        "agent": agent,
        "agent_version": version,
        "ts": as_iso(event.ts),
        "payload": _plain(event.payload),
    }


def _plain(value: Json) -> Json:
    """Every field is there, also those that storage leaves out, and money is in euros."""
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if not isinstance(value, Struct):
        return value
    fields = {name: _plain(field) for name, field in structs.asdict(value).items()}
    for book_keeping in ("reserved", "rate_marked_at", "moved"):
        fields.pop(book_keeping, None)
    for name in sorted(fields.keys() & {"cost", "most_cost", "child_cost"}):
        cost = fields.pop(name)
        fields[f"{name}_eur"] = None if cost is None else to_euros(cost)
    if "expires_at" in fields:
        fields["expires_at"] = as_iso(fields["expires_at"])
    return fields

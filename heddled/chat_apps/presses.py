"""What a button does. Its value only says what is meant: whoever pressed is judged afresh."""

from typing import NamedTuple

from heddled.chat_apps.seat import Seat
from heddled.policies.signing import Decider
from heddled.record.errors import BadInput, Conflict
from heddled.record.events import QuestionAsked
from heddled.store import approvals, backups, log
from heddled.turns.approvals.deciding import Ruling, decide_request
from heddled.turns.approvals.in_chat import APPROVE, REFUSE
from heddled.turns.approvals.requests import Requests
from heddled.turns.outgoing.chats import CHOICE, question_mark

_FROM_A_BACKUP = (
    "This comes from a restored backup, and may already have been done. Decide it in Heddled."
)


class Receipt(NamedTuple):
    text: str
    settled: bool = False  # the buttons are of no more use


def press(seat: Seat, value: str) -> Receipt:
    match value.split(" "):
        case [kind, about, number] if number.isascii() and number.isdigit() and len(number) < 6:
            if kind in (APPROVE, REFUSE):
                return _decide(seat, about, Ruling(kind, seen=int(number)))
            if kind == CHOICE:
                return _answer(seat, about, int(number))
    raise BadInput("That button does nothing.")


def _answer(seat: Seat, mark: str, number: int) -> Receipt:
    """Looked for in the conversation of whoever pressed, so nobody answers for another."""
    session, key = seat.session(), seat.engine.vault.key
    events = seat.events_of_turn() if session and session.status == "waiting-answer" else []
    for event in reversed(events):
        if isinstance(asked := event.payload, QuestionAsked):
            if question_mark(key, event.turn_id, asked) != mark or number >= len(asked.choices):
                break
            seat.send(choice := asked.choices[number], answers=event.seq)
            return Receipt(f"You chose “{choice}”." if seat.place.private else "Chosen.", True)
    raise Conflict("That question is closed, or was put to someone else.")


def _decide(seat: Seat, approval_id: str, ruling: Ruling) -> Receipt:
    if ruling.decision == APPROVE and _is_from_a_backup(seat, approval_id):
        raise Conflict(_FROM_A_BACKUP)
    decider = Decider(seat.account.name, seat.bot.app, seat.account.role)
    decided = decide_request(seat.conn, seat.engine, approval_id, decider, ruling)
    said = {
        "approved": "You approved this.",
        "denied": "You refused this.",
        "pending": "You approved this. It waits for someone else now.",
    }
    return Receipt(said[decided.status], settled=True)


def _is_from_a_backup(seat: Seat, approval_id: str) -> bool:
    """Its message was sent before the restore, so it carries no warning."""
    row = approvals.get(seat.conn, approval_id)
    request = Requests(log.read(seat.conn, row.session_id, row.seq - 1)).by_id[row.id]
    return row.waiting and request.asked_at <= backups.restored_at(seat.conn)

"""What follows from the end of a turn that nobody is waiting for."""

import logging

from heddled.record.events import ErrorRaised, MessageSent
from heddled.record.ids import new_id
from heddled.record.labels import in_words
from heddled.record.outgoing import Dispatch
from heddled.record.sealing import CannotUnseal
from heddled.store import dispatches
from heddled.store.dispatches import Route
from heddled.turns.outgoing import alerts, callbacks, chats
from heddled.turns.outgoing.queueing import own_address, queue
from heddled.turns.scene import Scene

logger = logging.getLogger(__name__)

_ROUTED_CHANNELS = ("schedule", "poll")


def answered(scene: Scene, turn_id: str, sent: MessageSent) -> None:
    callbacks.turn_ended(scene, turn_id, reply=sent.text)
    chats.answered(scene, turn_id, sent)
    if not (route := _route(scene)):
        return
    session, hidden = scene.session, scene.journal.redactor.hide(sent)
    url = f"{own_address(scene.conn, scene.settings)}/activity/{session.id}"
    for recipient in route.recipients:
        text = sent.text if recipient.asked else hidden.text
        data = {
            "type": "turn.completed",
            **{"agent": session.agent, "session_id": session.id, "turn_id": turn_id},
            **{"status": "completed", "reply": text, "url": url},
        }
        subject = f"{in_words(session.agent)}: {session.title}"
        about = (session.id, turn_id, route.trigger_id)
        dispatch = Dispatch(new_id(f"{session.id}_d"), recipient, subject, text, data, *about)
        queue(scene.conn, scene.engine, dispatch)
    if route.trigger_id:
        alerts.worked(scene.conn, scene.engine, route.trigger_id, "turn")


def failed(scene: Scene, turn_id: str, error: ErrorRaised) -> None:
    callbacks.turn_ended(scene, turn_id, error=error.message)
    chats.failed(scene, turn_id, error)
    if error.kind != "cancelled" and (route := _route(scene)) and route.trigger_id:
        said = scene.journal.redactor.hide(error).message
        alerts.failed(scene.conn, scene.engine, route.trigger_id, "turn", said, scene.session.id)


def is_unattended(scene: Scene) -> bool:
    return scene.session.channel in _ROUTED_CHANNELS


def replies_to_sender(scene: Scene) -> bool:
    route = _route(scene)
    return route is not None and any(recipient.asked for recipient in route.recipients)


def _route(scene: Scene) -> Route | None:
    if scene.session.channel not in _ROUTED_CHANNELS:
        return None
    try:
        return dispatches.route_of(scene.conn, scene.engine.vault.key, scene.session.id)
    except CannotUnseal as error:  # the turn must still end
        logger.warning("%s", error)
        return None

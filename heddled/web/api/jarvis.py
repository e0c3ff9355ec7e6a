"""Talking to Jarvis from a program."""

from litestar import Response, post

from heddled.definitions.realm import BUILDER, CHANNEL
from heddled.record.errors import BadInput
from heddled.turns.answers import Answer
from heddled.web.access import ADMINS
from heddled.web.api.messages import read_message
from heddled.web.api.webhook import send
from heddled.web.jarvis_gate import require_on
from heddled.web.visit import Visit


@post("/api/jarvis/messages", access=ADMINS)
async def message_jarvis(request: Visit) -> Response[Answer]:
    await require_on(request)
    message = await read_message(request, whole=request.flag("whole"))
    if message.env not in (None, "prod"):
        raise BadInput("Jarvis has no environments. Leave out 'env'.")
    return await send(request, message, BUILDER, CHANNEL, "prod")


ROUTES = [message_jarvis]

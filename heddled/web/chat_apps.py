"""Where a chat app posts its messages. Its signature takes the place of signing in."""

from litestar import Response, post
from litestar.params import FromPath

from heddled.chat_apps.pushes import take_pushed
from heddled.web.access import UNCHECKED
from heddled.web.visit import Visit

# Far more than a message in Teams can be. Anyone can post here.
_MOST_BYTES = 1_000_000


@post("/chat-apps/{bot:str}", access=UNCHECKED, request_max_body_size=_MOST_BYTES)
async def pushed(request: Visit, bot: FromPath[str]) -> Response[bytes]:
    services, body = request.services, await request.body()
    answer = await take_pushed(services.engine, services.home, bot, dict(request.headers), body)
    return Response(answer, media_type="application/json", status_code=200)


ROUTES = [pushed]

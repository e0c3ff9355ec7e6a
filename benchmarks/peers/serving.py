"""The bare HTTP route that every peer stands behind.

python -m benchmarks.peers.NAME MODEL_URL DATABASE
"""

import json
import socket
import sys

import uvicorn
import uvloop

INSTRUCTIONS = "Help."


def hours() -> str:
    """Does hours."""
    return "9 to 5"


def serve(prepare):
    """`await prepare(model_url, database)` gives the function from a message to its reply."""
    uvloop.run(_serve(prepare))


async def _serve(prepare):
    answer = await prepare(*sys.argv[1:])

    async def route(_scope, receive, send):
        reply = await answer(json.loads((await receive())["body"])["text"])
        body = json.dumps({"status": "completed", "reply": reply}).encode()
        headers = [(b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(
        route, lifespan="off", access_log=False, log_level="error", backlog=4096
    )
    await uvicorn.Server(config).serve([listener])

"""What the benchmarks share: a scripted model and a Heddled, each in a process of its own."""

import asyncio
import json
import multiprocessing
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.heddled import Command
from tests.support.model_server import ModelServer, Say, Use


def _serve_model(pipe, delay):
    def answer(body):
        if body["messages"][-1]["role"] == "user":
            return Use(("hours", {}), delay=delay)
        return Say("We are open from nine to five, Monday to Friday.", delay=delay)

    with ModelServer() as server:
        server.respond(answer)
        pipe.send(server.url)
        pipe.recv()


@contextmanager
def heddled_with_model(delay, **agent):
    """`heddled serve` on default settings. Each turn is two model calls and one action."""
    ours, theirs = multiprocessing.Pipe()
    model = multiprocessing.Process(target=_serve_model, args=(theirs, delay), daemon=True)
    model.start()
    with tempfile.TemporaryDirectory() as home:
        command = Command(Path(home), SCRIPTED_BASE_URL=ours.recv())
        command.tool("hours", type="fixed", config={"value": "9 to 5"})
        command.agent(model="scripted/one", tools=["hours"], **agent)
        key = command("key", "add", "benchmark").stdout.strip()
        try:
            _, api = command.serve(key)
            yield Caller(api.base_url.port, key)
        finally:
            command.close()
            model.kill()


class Caller:
    """Bare sockets, so that the client's own work stays out of the figures."""

    def __init__(self, port, key):
        body = json.dumps({"text": "When are you open?", "sync": True})
        self.port = port
        self.request = (
            "POST /api/agents/helper/webhook HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {key}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}"
        ).encode()

    async def turn(self):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(self.request)
        response = await asyncio.wait_for(reader.read(), 60)
        writer.close()
        answer = json.loads(response.partition(b"\r\n\r\n")[2])
        if answer.get("status") != "completed":
            raise SystemExit(f"A turn did not complete: {answer}")
